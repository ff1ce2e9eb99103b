//! `help`, in each of its formats.

#[cfg(feature = "markdown")]
mod authored;
mod commands;
#[cfg(feature = "man")]
mod man;
#[cfg(feature = "markdown")]
mod markdown;
mod outline;
mod terminal;

use std::io;

use clap::{Arg, ArgMatches};
use serde::Serialize;
use wsp_core::{Error, MethodInfo};

#[cfg(feature = "markdown")]
use self::markdown::Descriptions;
use crate::builtin::{self, Builtin};
use crate::failure::{Failure, Result};
use crate::flags;
#[cfg(feature = "questions")]
use crate::flags::{Flag, Form};
use crate::line::{Line, valued};
use crate::output::{self, Format};
use crate::target::Target;
use crate::{call, dispatch, names};

pub(crate) const COMMAND: Builtin = Builtin {
    name: "help",
    operand: "[COMMAND]...",
    about: "List the commands, or describe one.",
    flags,
};

fn flags() -> Vec<Arg> {
    let formats = vec![
        "text",
        "json",
        #[cfg(feature = "markdown")]
        "markdown",
        "openrpc",
        #[cfg(feature = "man")]
        "man",
    ];
    let kinds = vec!["command", "composite", "workflow"];
    vec![
        valued("kind", "KIND", "List only methods of this kind.").value_parser(kinds),
        valued("format", "FORMAT", "How to write it; text by default.").value_parser(formats),
    ]
}

/// Describes `topic`: a method, a group or a built-in command, or if it is empty the program.
pub(crate) fn run(line: &Line, target: &dyn Target, topic: &str, flags: &ArgMatches) -> Result<u8> {
    let kind = flags.get_one::<String>("kind").and_then(|kind| kind.parse().ok());
    let usual = if line.options.format == Some(Format::Json) { "json" } else { "text" };
    let format = flags.get_one::<String>("format").map_or(usual, String::as_str);
    if let Some(command) = builtin::find(topic) {
        return match format {
            "text" => self::builtin(line, command),
            _ => Err(Failure::usage(format_args!("--format {format} describes only methods"))),
        };
    }
    let entries = target.entries();
    let name = names::method(&entries, topic);
    if name.is_none() && !topic.is_empty() && !names::is_group(&entries, topic) {
        return Err(dispatch::unknown_method(target, topic, None).see_help(&line.invocation(), ""));
    }
    let methods = || -> Result<Vec<MethodInfo>, Error> {
        let Some(name) = name else {
            let mut methods = target.list(kind);
            methods.retain(|method| names::within(topic, &method.name).is_some());
            return Ok(methods);
        };
        Ok(vec![target.info(name)?])
    };
    let program = line.program;
    match (format, name) {
        ("text", Some(name)) => method(line, target, name),
        ("text", None) if topic.is_empty() && kind.is_none() => overview(line, target),
        ("text", None) => print(terminal::listing(line, &entries, topic, kind)),
        ("json", Some(name)) => print_json(&target.info(name)?),
        ("json", None) => print_json(&methods()?),
        #[cfg(feature = "markdown")]
        ("markdown", _) => {
            let is_ours = target.local().is_some();
            let descriptions = if is_ours { Descriptions::Markdown } else { Descriptions::Text };
            print(markdown::reference(program, &methods()?, descriptions))
        }
        #[cfg(feature = "man")]
        ("man", Some(name)) => print(man::method(line, &entries, &target.info(name)?)),
        #[cfg(feature = "man")]
        ("man", None) => print(man::page(line, &entries, &methods()?)),
        _ => print_json(&wsp_core::openrpc(&program.name, &program.version, &methods()?)),
    }
}

pub(crate) fn overview(line: &Line, target: &dyn Target) -> Result<u8> {
    let default = line.program.default_method.as_ref().map(|name| usable(target, name));
    print(terminal::overview(line, &target.entries(), default.transpose()?.as_ref()))
}

pub(crate) fn group(line: &Line, target: &dyn Target, name: &str) -> Result<u8> {
    print(terminal::listing(line, &target.entries(), name, None))
}

pub(crate) fn builtin(line: &Line, command: &Builtin) -> Result<u8> {
    print(terminal::builtin(line, command))
}

pub(crate) fn method(line: &Line, target: &dyn Target, name: &str) -> Result<u8> {
    if line.program.default_method.as_deref() == Some(name) {
        return overview(line, target);
    }
    print(terminal::method(line, &target.entries(), &usable(target, name)?))
}

/// What asks a person for one field of a form.
#[cfg(feature = "questions")]
pub(crate) fn prompt(flag: &Flag) -> String {
    let mut row = outline::rows(flag).swap_remove(0);
    row.facts.retain(|fact| fact != "required" && fact != "may be repeated");
    match flag.form {
        Form::Switch => row.facts.insert(0, "y/n".into()),
        Form::List(_) => row.facts.push("separated by ','".into()),
        _ => {}
    }
    row.description = row.description.trim().trim_end_matches('.').into();
    if row.description.is_empty() {
        row.description = flag.param.name.replace('_', " ");
    }
    row.about() + ": "
}

/// The method, or the author's mistake that leaves it without the flags it was meant to have.
fn usable(target: &dyn Target, name: &str) -> Result<MethodInfo> {
    let info = target.info(name)?;
    if let Some(clash) = flags::clash(&flags::of(&info.input_schema)) {
        return Err(call::clash_error(name, &clash));
    }
    target.schema_error(name).map_or(Ok(info), |error| Err(error.into()))
}

fn print(page: String) -> Result<u8> {
    output::print(io::stdout(), page).map(|()| 0)
}

fn print_json(value: &impl Serialize) -> Result<u8> {
    let json = serde_json::to_string(value)
        .map_err(|error| Error::new(wsp_core::code::INTERNAL_ERROR, error.to_string()))?;
    output::print_json(io::stdout(), json).map(|()| 0)
}
