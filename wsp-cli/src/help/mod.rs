//! `help`, in each of its formats.

mod authored;
mod markdown;
mod outline;
mod terminal;

use std::io;

use serde::Serialize;
use wsp_core::Error;

use self::markdown::Descriptions;
use crate::args::Options;
use crate::failure::{Failure, Result};
use crate::grammar::{self, Program};
use crate::output;
use crate::target::Target;

/// Describes `topic`, which is a method or a built-in command, or else lists every method.
pub(crate) fn run(
    program: &Program,
    target: &dyn Target,
    topic: Option<&str>,
    options: &Options,
) -> Result<()> {
    let print = |page: String| output::print(io::stdout(), &page);
    let format = options.format.unwrap_or("text");
    if let Some(command) = topic.and_then(grammar::command) {
        return match format {
            "text" => print(terminal::command(program, command)),
            _ => Err(Failure::usage(format_args!("--format {format} describes only methods"))),
        };
    }
    let method = topic.map(|name| target.info(name).map_err(Failure::unknown)).transpose();
    let method = method.map_err(|failure| failure.see_help(&program.invocation, ""))?;
    match (format, method) {
        ("text", Some(method)) => match target.schema_error(&method.name) {
            Some(error) => Err(error.into()),
            None => print(terminal::method(program, &method)),
        },
        ("text", None) => print(terminal::listing(program, &target.entries(), options.kind)),
        ("json", Some(method)) => print_json(&method),
        (_, method) => {
            let methods = method.map_or_else(|| target.list(options.kind), |only| vec![only]);
            match format {
                "json" => print_json(&methods),
                "markdown" => {
                    let descriptions =
                        if target.is_local() { Descriptions::Markdown } else { Descriptions::Text };
                    print(markdown::reference(program, &methods, descriptions))
                }
                _ => print_json(&wsp_core::openrpc(&program.name, &program.version, &methods)),
            }
        }
    }
}

fn print_json(value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string(value)
        .map_err(|error| Error::new(wsp_core::code::INTERNAL_ERROR, error.to_string()))?;
    output::print_json(io::stdout(), json)
}
