//! `completions SHELL`: a script that, on each Tab, runs `completions SHELL -- WORD…` for offers.

mod offers;
mod shell;

use std::{env, io, path};

use wsp_core::Stdio;

use self::shell::Shell;
use crate::builtin::Builtin;
use crate::dispatch::Run;
use crate::failure::{Failure, Result};
use crate::line::Origin;
use crate::output;

pub(crate) const COMMAND: Builtin = Builtin {
    name: "completions",
    operand: "<SHELL>",
    about: "Print a completion script for bash, zsh, fish or powershell.",
    flags: Vec::new,
};

pub(crate) fn run(run: &mut Run, operands: &[String]) -> Result<u8> {
    let name = operands.first().map_or("", String::as_str);
    let shell =
        Shell::named(name).ok_or_else(|| Failure::not_among("SHELL", name, Shell::NAMES))?;
    match &operands[1..] {
        [] => {
            // A source with a mistake is reported now, and not hidden behind each Tab.
            run.open(false)?;
            let script = shell.script(&run.line.program.name, &own_command(run));
            output::print(io::stdout(), script)
        }
        [before @ .., last] if let Some(current) = last.strip_prefix('=') => {
            // What a `complete` function prints is no offer.
            let stdio = Stdio::take().map_err(|error| Failure::io("take over stdio", error))?;
            let typed = shell.read(before, current);
            output::print(stdio.output, shell.write(&typed, &offers::find(run, &typed)))
        }
        [word, ..] => Err(run.line.unexpected(word)),
    }
    .map(|()| 0)
}

/// The words that start this program with these methods, from any folder.
fn own_command(run: &Run) -> Vec<String> {
    let absolute = |path: &path::Path| path::absolute(path).unwrap_or_else(|_| path.into());
    let program = path::PathBuf::from(env::args_os().next().unwrap_or_default());
    let program = if program.components().count() > 1 { absolute(&program) } else { program };
    let origin = run.line.options.origin.clone().map(|origin| match origin {
        Origin::Config(path) => Origin::Config(absolute(&path)),
        other => other,
    });
    [program.display().to_string()]
        .into_iter()
        .chain(origin.iter().flat_map(Origin::words))
        .collect()
}
