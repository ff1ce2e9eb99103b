//! `METHOD [--param VALUE]…`: one call, and its result.

use std::io::{self, Write};

use lexopt::Parser;
use wsp_core::{Cancel, Stdio, code};

use crate::args::Options;
use crate::failure::{Failure, Result};
use crate::grammar::Program;
use crate::params::Params;
use crate::progress::Spinner;
use crate::raw::Relay;
use crate::target::{Listener, Target};
use crate::{flags, help, output};

/// Returns the exit status. The method's flags are still in `parser`.
pub(crate) fn run(
    program: &Program,
    target: &Target,
    method: &str,
    mut options: Options,
    parser: &mut Parser,
    cancel: &Cancel,
) -> Result<u8> {
    let see_help = |failure: Failure| failure.see_help(&program.name, method);
    let schema = target.input_schema(method).map_err(|f| f.see_help(&program.name, ""))?;
    let flags = flags::of(schema);
    let params =
        Params::read(method, &flags, options.params_json.take(), parser).map_err(see_help)?;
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
        let relay = Relay::new(stdout, cancel.clone());
        relay.finish(call(Some(Box::new(relay.listener()) as Listener)))
    } else {
        let spinner = Spinner::start(method);
        let result = call(spinner.as_ref().map(|spinner| Box::new(spinner.listener()) as Listener));
        drop(spinner);
        result.map_err(Into::into).and_then(|json| output::print_json(stdout, json)).map(|()| 0)
    };
    outcome.map_err(|failure| match failure.error.code() {
        code::INVALID_PARAMS => see_help(failure),
        _ => failure,
    })
}
