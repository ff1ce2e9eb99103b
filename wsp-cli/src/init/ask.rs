//! Runs a program to ask for its help, and in no other way.

use std::path::Path;
use std::time::Duration;

use wsp_core::{Cancel, Context, Error, Limits, Registry};

use super::page::{self, Page, Subcommand};
use crate::terminal;

const TIMEOUT: Duration = Duration::from_secs(10);
const MOST_BYTES: usize = 1 << 20;

/// English text, with long lines and no colour or pager.
const PLAIN_OUTPUT: [(&str, &str); 8] = [
    ("LC_ALL", "C.UTF-8"),
    ("LANGUAGE", "en"),
    ("COLUMNS", "200"),
    ("NO_COLOR", "1"),
    ("TERM", "dumb"),
    ("PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("GIT_PAGER", "cat"),
];

/// How to ask for the help of a subcommand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Request {
    /// `PROGRAM SUBCOMMAND --help`, or another flag.
    Flag(&'static str),
    /// `PROGRAM help SUBCOMMAND`.
    HelpCommand,
}

pub(super) struct Help {
    /// The command line that printed it.
    pub(super) source: String,
    pub(super) text: String,
    pub(super) page: Page,
}

pub(super) struct Program {
    /// The program, and any arguments that the user quoted with it.
    pub(super) argv: Vec<String>,
    context: Context,
    timeout: Duration,
}

impl Program {
    pub(super) fn new(argv: Vec<String>, cancel: &Cancel) -> Self {
        let mut limits = Limits::default();
        limits.output_bytes = MOST_BYTES;
        let context = Registry::new().with_limits(limits).context().with_cancel(cancel.clone());
        Self { argv, context, timeout: TIMEOUT }
    }

    fn is(&self, name: &str) -> bool {
        Path::new(&self.argv[0]).file_stem().is_some_and(|stem| stem == name)
    }

    /// The request to use where the user has named the command. `-h` is never tried blindly: to
    /// `shutdown` it means halt.
    pub(super) fn usual_request(&self) -> Request {
        // `git commit --help` opens the manual, which may be in a browser.
        Request::Flag(if self.is("git") { "-h" } else { "--help" })
    }

    /// A request that the subcommands of `parent` are known to answer. A script that reads only
    /// its first argument would take `deploy --help` for an order to deploy.
    pub(super) fn safe_request(&self, parent: &Help) -> Option<Request> {
        // What clap, argparse and Click say of their own flag, and advice such as Cobra gives.
        let promise = regex!(
            r"(?i)--help\s+(print help|show this (help )?message and exit)|(command|cmd)[>\]]? --help"
        );
        let has_help_command = parent.page.subcommands.iter().any(|one| one.name == "help")
            || regex!(r"(?i) help [<\[]?(sub)?command").is_match(&parent.text);
        if self.is("git") || promise.is_match(&parent.text) {
            Some(self.usual_request())
        } else {
            has_help_command.then_some(Request::HelpCommand)
        }
    }

    /// All the subcommands of a program whose help lists only the common ones. Aliases are not
    /// among them, since they may stand for anything.
    pub(super) fn all_subcommands(&self) -> Result<Vec<Subcommand>, Error> {
        let args: &[&str] = match () {
            () if self.is("git") => &["help", "--all", "--no-aliases", "--no-external-commands"],
            () if self.is("cargo") => &["--list"],
            () => return Ok(Vec::new()),
        };
        let mut all = page::bare_list(&self.run(args)?.1);
        all.retain(|one| !one.description.starts_with("alias:"));
        Ok(all)
    }

    /// The help of the subcommand that `path` leads to, or of the program if it is empty.
    pub(super) fn help(&self, path: &[String], request: Request) -> Result<Help, Error> {
        let mut args: Vec<_> = path.iter().map(String::as_str).collect();
        match request {
            Request::Flag(flag) => args.push(flag),
            Request::HelpCommand => args.insert(0, "help"),
        }
        let (source, text) = self.run(&args)?;
        let page = Page::parse(&text, path.last().or(self.argv.last()).map_or("", String::as_str));
        if !page.is_empty() {
            return Ok(Help { source, text, page });
        }
        let message = match text.lines().map(str::trim).find(|line| !line.is_empty()) {
            Some(line) => {
                let line: String = terminal::without_escapes(line).chars().take(120).collect();
                format!("'{source}' printed no usage, flags or subcommands. It began: {line}")
            }
            None => format!("'{source}' printed no help"),
        };
        Err(Error::failed("no-help", message))
    }

    /// The command line, and what it printed. Many programs print help with a failing status.
    fn run(&self, args: &[&str]) -> Result<(String, String), Error> {
        let argv: Vec<_> = self.argv.iter().map(String::as_str).chain(args.to_vec()).collect();
        let source = argv.join(" ");
        let command = self.context.command(argv).timeout(self.timeout);
        let command = command.env_remove("FORCE_COLOR").env_remove("CLICOLOR_FORCE");
        let command = PLAIN_OUTPUT.iter().fold(command, |it, (name, value)| it.env(name, value));
        let output = command.output().map_err(|error| {
            let (reason, what) = match error.data().and_then(|data| data["reason"].as_str()) {
                Some("timeout") => ("timeout", format!("took more than {:?}", self.timeout)),
                Some("output-too-large") => ("output-too-large", "printed more than 1 MiB".into()),
                _ => return error,
            };
            Error::failed(reason, format!("'{source}' {what}, and was stopped"))
        })?;
        let is_on_stderr = output.stdout.trim().is_empty()
            || (output.exit_code != 0 && output.stderr.len() > output.stdout.len());
        Ok((source, if is_on_stderr { output.stderr } else { output.stdout }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_does_not_answer_is_stopped() {
        let argv =
            [crate::sys::PYTHON, "-c", "import time; time.sleep(600)"].map(String::from).into();
        let timeout = Duration::from_millis(50);
        let program = Program { timeout, ..Program::new(argv, &Cancel::new()) };
        let error = program.help(&[], program.usual_request()).err().unwrap();
        assert!(error.message().ends_with(" --help' took more than 50ms, and was stopped"));
    }
}
