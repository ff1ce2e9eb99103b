//! Reads the command line with clap, one part at a time: the options, a name, and its flags. So
//! only the command that was asked for is ever built.

mod mistakes;
mod options;
mod syntax;

use std::ffi::{OsStr, OsString};

use clap::{ArgMatches, Command};

#[cfg(feature = "client")]
pub(crate) use self::options::quote_tool_command;
pub(crate) use self::options::{Options, Origin, SOURCE_FLAGS};
pub(crate) use self::syntax::{Owner, Syntax, WORDS, switch, valued};
use crate::builtin::Builtin;
use crate::failure::{Failure, Result};
use crate::flags::{self, Flag};
use crate::params::Params;
use crate::program::Program;

/// What the parts that have been read say.
#[derive(Clone)]
pub(crate) struct Line<'a> {
    pub(crate) program: &'a Program,
    pub(crate) options: Options,
    /// The tool's own options.
    pub(crate) own: Params<'a>,
}

/// A part of the line.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    /// What comes before a name.
    Options,
    Builtin(&'a Builtin),
    Method(&'a [Flag<'a>]),
}

impl<'a> Line<'a> {
    pub(crate) fn new(program: &'a Program, own: &'a [Flag<'a>]) -> Self {
        let own = Params::new(program, &program.name, Owner::Tool, own);
        Self { program, options: Options::default(), own }
    }

    /// The name and any source flag: what a command line needs to reach the same methods again.
    pub(crate) fn invocation(&self) -> String {
        let source = self.options.origin.as_ref().map(|origin| options::join(&origin.words()));
        self.program.name.clone() + &source.map(|words| format!(" {words}")).unwrap_or_default()
    }

    /// The flags that `part` may have.
    pub(crate) fn syntax(&self, part: Part) -> Syntax {
        let mut syntax = Syntax::default();
        match part {
            Part::Options => {}
            Part::Builtin(command) => syntax.extend((command.flags)()),
            Part::Method(flags) => syntax.add_params(Owner::Method, flags),
        }
        syntax.add_params(Owner::Tool, self.own.flags);
        if !matches!(part, Part::Builtin(_)) {
            syntax.extend(options::for_calls());
        }
        syntax.extend(options::shared(self.program));
        syntax
    }

    /// Reads the options that `words` begin with, and leaves the others.
    pub(crate) fn read_options(&mut self, words: &mut Vec<OsString>) -> Result<()> {
        if words.first().is_some_and(|word| word.as_encoded_bytes().starts_with(b"-")) {
            let command = self.syntax(Part::Options).into_command();
            let matches = self.parse(command.allow_external_subcommands(true), words, &[])?;
            let after = |rest: &ArgMatches| rest.get_raw("").map_or(0, |words| words.len());
            let left = matches.subcommand().map_or(0, |(_, rest)| 1 + after(rest));
            words.drain(..words.len() - left);
        }
        Ok(())
    }

    /// Reads what follows a built-in command: its flags, and its plain words.
    pub(crate) fn read_builtin(
        &mut self,
        command: &Builtin,
        words: &[OsString],
    ) -> Result<(ArgMatches, Vec<String>)> {
        let mut syntax = self.syntax(Part::Builtin(command));
        syntax.add_words(None, false);
        let matches = self.parse(syntax.into_command(), words, &[])?;
        let operands = plain_words(&matches).into_iter().map(|word| word.to_string_lossy().into());
        let operands = operands.collect();
        Ok((matches, operands))
    }

    /// Reads what follows a method's name.
    pub(crate) fn read_call<'f>(
        &mut self,
        method: &'f str,
        flags: &'f [Flag<'f>],
        mut words: Vec<OsString>,
    ) -> Result<Params<'f>> {
        if let Some(rest) = flags::rest(flags).filter(|rest| !rest.options.rest) {
            detach_rest(&rest.name, &mut words);
        }
        let mut syntax = self.syntax(Part::Method(flags));
        syntax.add_positionals(flags, &words, &|| self.syntax(Part::Method(flags)));
        let matches = self.parse(syntax.into_command(), &words, flags)?;
        let mut params = Params::new(self.program, method, Owner::Method, flags);
        if !self.options.help {
            params.hides_words = params.hides_words || self.own.hides_words;
            params.read_flags(&matches)?;
            params.read_words(&plain_words(&matches), &words)?;
        }
        Ok(params)
    }

    pub(crate) fn parse(
        &mut self,
        mut command: Command,
        words: &[OsString],
        flags: &[Flag],
    ) -> Result<ArgMatches> {
        let parsed = command.try_get_matches_from_mut(words);
        // What clap took as the rest of the line, or left for a later part, holds no flags of ours.
        let foreign = parsed.as_ref().map_or(0, |matches| match matches.subcommand() {
            Some((_, rest)) => rest.get_raw("").map_or(0, |words| words.len()),
            None if command.get_positionals().any(|word| word.is_trailing_var_arg_set()) => {
                matches.get_raw(WORDS).map_or(0, |words| words.len())
            }
            None => 0,
        });
        if parsed.is_err() {
            self.options.read_format(&command, words);
        }
        mistakes::check_forgotten_values(&command, &words[..words.len() - foreign])?;
        let matches =
            parsed.map_err(|error| mistakes::explain(&error, &command, flags, self.own.flags))?;
        self.options.read(&matches)?;
        self.own.read_flags(&matches)?;
        Ok(matches)
    }

    /// The error for a word that nothing takes.
    pub(crate) fn unexpected(&self, word: &str) -> Failure {
        let advice = match self.options.origin {
            Some(Origin::Tool(_)) => "; put all of --tool's command in quotes",
            _ => "",
        };
        Failure::unexpected(if self.own.hides_words { "…" } else { word }, advice)
    }
}

/// The words that follow no flag.
pub(crate) fn plain_words(matches: &ArgMatches) -> Vec<&OsStr> {
    let get = |id: &str| matches.try_get_raw(id).ok().flatten();
    let leading = (0..).map_while(|at| get(&format!("{WORDS}{at}")));
    leading.chain(get(WORDS)).flatten().collect()
}

/// To clap, `--argv=a` has all its values. To us it is `--argv a`, and the line goes on.
fn detach_rest(name: &str, words: &mut Vec<OsString>) {
    let flag = format!("--{name}");
    let before_rest = words.iter().take_while(|&word| word != "--" && *word != *flag);
    let attached = before_rest.zip(0..).find_map(|(word, at)| {
        Some((at, OsString::from(word.to_str()?.strip_prefix(&flag)?.strip_prefix('=')?)))
    });
    if let Some((at, first)) = attached {
        words.splice(at..=at, [flag.into(), first]);
    }
}
