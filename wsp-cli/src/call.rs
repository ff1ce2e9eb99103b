//! `METHOD [--param VALUE]…`: one call, and its result.

use std::ffi::OsString;
use std::io::{self, Write};

use lexopt::Parser;
use wsp_core::{Cancel, Stdio, code};

use crate::args::Options;
use crate::failure::{Failure, Result};
use crate::grammar::Program;
use crate::params::Params;
use crate::progress::Spinner;
use crate::raw::RawOutput;
use crate::target::{Listener, Target};
use crate::{advice, flags, help, output};

/// Returns the exit status. The method's flags are still in `parser`.
pub(crate) fn run(
    program: &Program,
    target: &dyn Target,
    method: &str,
    mut options: Options,
    parser: &mut Parser,
    cancel: &Cancel,
) -> Result<u8> {
    let see_help = |failure: Failure| failure.see_help(&program.invocation, method);
    let schema = target.input_schema(method).map_err(Failure::unknown).map_err(|failure| {
        let rest = parser.try_raw_args();
        let rest = rest.as_ref().map_or(&[][..], |rest| rest.as_slice());
        explain_unknown(failure, program, target, method, rest).see_help(&program.invocation, "")
    })?;
    let flags = flags::of(schema);
    let params = Params::read(program, method, &flags, options.params_json.take(), parser)
        .map_err(|failure| {
            target.schema_error(method).map_or_else(|| see_help(failure), Into::into)
        })?;
    if params.wants_help {
        return help::run(program, target, Some(method), &options).map(|()| 0);
    }
    let params = params.into_json(target.limits().message_bytes)?;

    let stdout = Stdio::take().map_err(|error| Failure::io("take over stdio", error))?.output;
    let call = |listener| {
        let result = target.call(method, &params, cancel, listener);
        // Half a line that the handler printed belongs before the result, not after it.
        let _ = io::stdout().flush();
        result
    };
    let outcome = if options.raw {
        let raw = RawOutput::new(stdout, cancel.clone());
        raw.finish(call(Some(Box::new(raw.listener()) as Listener)))
    } else {
        let spinner = Spinner::start(method);
        let result = call(spinner.as_ref().map(|spinner| Box::new(spinner.listener()) as Listener));
        drop(spinner);
        result.map_err(Into::into).and_then(|json| output::print_json(stdout, json)).map(|()| 0)
    };
    outcome.map_err(|failure| match failure.error.code() {
        code::INVALID_PARAMS => see_help(failure.in_call_of(method)),
        _ => failure,
    })
}

/// Adds what `rest`, the words after an unknown method, show of what was meant.
fn explain_unknown(
    mut failure: Failure,
    program: &Program,
    target: &dyn Target,
    method: &str,
    rest: &[OsString],
) -> Failure {
    let words = || rest.iter().map_while(|word| word.to_str()).take_while(|&word| word != "--");
    let is_source = |flag: &&str| {
        matches!(*flag, "--config" | "--adapter" | "--tool") && program.has_global_flag(flag)
    };
    let late_source = words().filter_map(|word| word.split('=').next()).find(is_source);
    if let Some(flag) = late_source.filter(|_| program.invocation == program.name) {
        let message = format!("{}; put {flag} before the method's name", failure.error.message());
        failure.error = failure.error.with_message(message);
    } else if let Some(meant) = advice::method(&target.entries(), method, words().next()) {
        failure.error = failure.error.with_field("suggestion", meant);
    }
    failure
}
