//! `METHOD [--param VALUE]…`: one call, and its result.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};

use wsp_core::{Error, Stdio, code};

use crate::dispatch::Run;
use crate::failure::{Failure, Result};
use crate::line::Origin;
use crate::output::Format;
use crate::progress::Spinner;
#[cfg(feature = "questions")]
use crate::questions::Answerer;
use crate::raw::RawOutput;
use crate::stdin::Stdin;
use crate::target::{Call, Listener, Reply, Target};
use crate::{flags, help, output, raw, setup};

/// Returns the exit status. `words` follow the method's name, and `origin` is where it came from.
pub(crate) fn run(
    run: &mut Run,
    mut target: Box<dyn Target>,
    origin: Option<Origin>,
    method: &str,
    words: Vec<OsString>,
) -> Result<u8> {
    let flags = flags::of(target.input_schema(method)?);
    if let Some(clash) = flags::clash(&flags) {
        return Err(clash_error(method, &clash));
    }
    let params = run.line.read_call(method, &flags, words);
    let is_default = run.line.program.default_method.as_deref() == Some(method);
    let (invocation, topic) = (run.line.invocation(), if is_default { "" } else { method });
    let see_help = |failure: Failure| failure.see_help(&invocation, topic);
    let params = params.map_err(|failure| {
        target.schema_error(method).map_or_else(|| see_help(failure), Into::into)
    })?;
    let (line, options) = (&run.line, &run.line.options);
    if options.help {
        return help::method(line, &*target, method);
    }
    if options.version {
        return run.version();
    }
    if options.origin != origin {
        let [flag, _] =
            options.origin.as_ref().or(origin.as_ref()).map(Origin::words).unwrap_or_default();
        return Err(see_help(Failure::unexpected(flag, "; put it before the method's name")));
    }
    let mut stdin = Stdin::new(run.limits(&*target).message_bytes);
    let params = params.to_json(options.params_json.as_deref(), &mut stdin)?;
    let own_options = line.own.to_json(None, &mut stdin)?;

    let failure = |error| Failure::io("take over stdio", error);
    let real = Stdio::take().map_err(failure)?;
    let passes_through =
        Stdio::CAN_BE_LENT && options.raw && raw::may_give_output(&target.info(method)?);
    let stdio = passes_through.then(|| real.try_clone()).transpose().map_err(failure)?;
    let Stdio {
        #[cfg(feature = "questions")]
        input,
        output: stdout,
        ..
    } = real;
    if let Some(registry) = target.local_mut() {
        setup::prepare(run.setup.take(), line, &own_options, registry)?;
    }
    #[cfg(feature = "questions")]
    let answerer = Answerer::new(options.yes, input, stdin.is_used());
    let is_for_person = stdout.is_terminal() || run.own_command(method).is_some();
    let wants_text = Format::choose(options.format, is_for_person) == Format::Text;
    let call = |listener| {
        let (name, params, cancel) = (method, &*params, &run.cancel);
        let result = target.call(Call {
            name,
            params,
            cancel,
            listener,
            stdio,
            #[cfg(feature = "questions")]
            answerer,
            wants_text,
        });
        // Half a line that the handler printed belongs before the result, not after it.
        let _ = io::stdout().flush();
        result
    };
    let outcome = if options.raw {
        let raw = RawOutput::new(stdout, run.cancel.clone());
        raw.finish(call(Some(Box::new(raw.listener()) as Listener)).map(|reply| reply.json))
    } else {
        let spinner = Spinner::start(method);
        let result = call(spinner.as_ref().map(|spinner| Box::new(spinner.listener()) as Listener));
        if spinner.is_some_and(|_| run.cancel.is_cancelled()) {
            // The terminal has echoed `^C`.
            let _ = io::stderr().write_all(b"\r\x1b[K");
        }
        let print = |reply: Reply| match wants_text {
            true => output::print_text(stdout, &target.info(method)?, &reply),
            false => output::print_json(stdout, reply.json),
        };
        result.map_err(Into::into).and_then(print).map(|()| 0)
    };
    outcome.map_err(|failure| match (failure.error.code(), target.input_schema(method)) {
        (code::INVALID_PARAMS, Ok(schema)) => {
            see_help(failure.of_flags(method, &flags::of(schema)))
        }
        _ => failure,
    })
}

/// The author's mistake that [`flags::clash`] found.
pub(crate) fn clash_error(owner: &str, clash: &str) -> Failure {
    Error::new(code::INTERNAL_ERROR, format!("{owner}: {clash}")).into()
}
