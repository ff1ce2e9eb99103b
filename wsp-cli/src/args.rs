//! Reads the command line, up to a method's own flags.

use std::ffi::OsString;
use std::path::PathBuf;

use lexopt::{Arg, Parser, ValueExt};
use wsp_core::{Kind, Protocol, environment};

use crate::failure::{Failure, Result};
use crate::grammar::{self, BuiltinCommand, FORMATS, KINDS, Program, SHELLS};
use crate::limits;

/// What the command line asks for.
pub(crate) enum Action {
    /// The method's flags are still in the parser.
    Call(String),
    Help(Option<String>),
    Serve,
    Completions(&'static str),
    Version,
}

/// Where the methods come from.
pub(crate) enum Origin {
    Config(PathBuf),
    Adapter(String),
    Tool(Vec<OsString>),
}

impl Origin {
    /// The flag and its value, quoted for a shell.
    pub(crate) fn as_typed(&self) -> String {
        let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let (flag, value) = match self {
            Self::Config(path) => ("--config", path.display().to_string()),
            Self::Adapter(name) => ("--adapter", name.clone()),
            Self::Tool(words) => {
                let words: Vec<_> = words.iter().map(|w| quoted(&w.to_string_lossy())).collect();
                ("--tool", words.join(" "))
            }
        };
        format!("{flag} {}", quoted(&value))
    }
}

/// The values of the built-in flags.
#[derive(Default)]
pub(crate) struct Options {
    pub(crate) origin: Option<Origin>,
    pub(crate) limits: limits::Changes,
    pub(crate) params_json: Option<String>,
    pub(crate) raw: bool,
    pub(crate) kind: Option<Kind>,
    pub(crate) format: Option<&'static str>,
    pub(crate) protocol: Option<Protocol>,
    pub(crate) only: Vec<String>,
    pub(crate) check: bool,
    help: bool,
    version: bool,
}

pub(crate) fn parse(program: &Program, parser: &mut Parser) -> Result<(Action, Options)> {
    let mut options = Options::default();
    let first = options.read_flags(program, None, parser);
    let action = match first.map_err(|failure| failure.see_help(&program.name, ""))? {
        None => Action::Help(None),
        Some(word) => match grammar::command(&word) {
            Some(command) => options
                .read_command(program, command, parser)
                .map_err(|failure| failure.see_help(&program.name, command.name))?,
            None if options.help => Action::Help(Some(word)),
            None => Action::Call(word),
        },
    };
    Ok((if options.version { Action::Version } else { action }, options))
}

impl Options {
    fn read_command(
        &mut self,
        program: &Program,
        command: &'static BuiltinCommand,
        parser: &mut Parser,
    ) -> Result<Action> {
        if self.raw || self.params_json.is_some() {
            let name = command.name;
            let message = format!("--raw and --params-json are for calling a method, not '{name}'");
            return Err(Failure::usage(message));
        }
        let mut operand = None;
        while let Some(word) = self.read_flags(program, Some(command), parser)? {
            if command.operand.is_empty() || operand.is_some() {
                let advice = match self.origin {
                    Some(Origin::Tool(_)) => "; put all of --tool's command in quotes",
                    _ => "",
                };
                return Err(Failure::unexpected(word, advice));
            }
            operand = Some(word);
        }
        Ok(match command.name {
            _ if self.help => Action::Help(operand.or(Some(command.name.into()))),
            "help" => Action::Help(operand),
            "serve" => Action::Serve,
            _ => Action::Completions(choose("SHELL", &operand.unwrap_or_default(), &SHELLS)?),
        })
    }

    /// Reads flags up to the next plain word, which it returns.
    fn read_flags(
        &mut self,
        program: &Program,
        command: Option<&BuiltinCommand>,
        parser: &mut Parser,
    ) -> Result<Option<String>> {
        loop {
            let given = match parser.next()? {
                None => return Ok(None),
                Some(Arg::Value(word)) => return Ok(Some(word.string()?)),
                Some(Arg::Short('h')) => "--help".into(),
                Some(Arg::Short('V')) => "--version".into(),
                Some(Arg::Short(letter)) => format!("-{letter}"),
                Some(Arg::Long(name)) => format!("--{name}"),
            };
            let known = program.flags(command);
            match known.iter().find(|flag| given.strip_prefix("--") == Some(flag.name)) {
                Some(flag) => self.set(program, flag.name, parser)?,
                None => {
                    return Err(
                        match grammar::command_with(&given).filter(|_| command.is_none()) {
                            Some(owner) => {
                                Failure::unexpected(given, &format!("; put it after '{owner}'"))
                            }
                            None => Failure::unknown_flag(&given, known.iter().map(|f| f.name)),
                        },
                    );
                }
            }
        }
    }

    fn set(&mut self, program: &Program, flag: &str, parser: &mut Parser) -> Result<()> {
        const SOURCE: &str = "source of methods (--config, --adapter or --tool)";
        const PROTOCOL: &str = "of --lines and --mcp";
        let mut value = || parser.value()?.string();
        match flag {
            "config" => once(&mut self.origin, Origin::Config(parser.value()?.into()), SOURCE)?,
            "adapter" => {
                let name = choose("--adapter", &value()?, &program.choices(flag))?;
                once(&mut self.origin, Origin::Adapter(name.into()), SOURCE)?;
            }
            "tool" => once(&mut self.origin, Origin::Tool(tool_command(parser)?), SOURCE)?,
            "params-json" => once(&mut self.params_json, value()?, "--params-json")?,
            "limit" => {
                let setting = value()?;
                let (name, amount) = setting.split_once('=').unwrap_or((&setting, ""));
                self.limits.add(name, amount)?;
            }
            "jobs" => self.limits.add(flag, &value()?)?,
            "kind" => {
                let kind = choose("--kind", &value()?, &KINDS)?.parse().map_err(Failure::usage)?;
                once(&mut self.kind, kind, "--kind")?;
            }
            "format" => {
                once(&mut self.format, choose("--format", &value()?, &FORMATS)?, "--format")?;
            }
            "lines" => once(&mut self.protocol, Protocol::Lines, PROTOCOL)?,
            "mcp" => once(&mut self.protocol, Protocol::Mcp, PROTOCOL)?,
            "only" => self.only.push(value()?),
            "check" => self.check = true,
            "raw" => self.raw = true,
            "help" => self.help = true,
            "version" => self.version = true,
            _ => unreachable!("--{flag} is in the grammar but is never read"),
        }
        Ok(())
    }
}

fn once<T>(slot: &mut Option<T>, value: T, what: &str) -> Result<()> {
    match slot.replace(value) {
        None => Ok(()),
        Some(_) => Err(Failure::usage(format_args!("give only one {what}"))),
    }
}

fn choose<'a>(what: &str, given: &str, choices: &[&'a str]) -> Result<&'a str> {
    choices.iter().copied().find(|choice| *choice == given).ok_or_else(|| {
        let not = if given.is_empty() { String::new() } else { format!(", not '{given}'") };
        Failure::usage(format_args!("{what} must be one of {}{not}", choices.join(", ")))
    })
}

/// The words of `--tool 'mytool serve'`, or of `--tool mytool serve environment/list`.
fn tool_command(parser: &mut Parser) -> Result<Vec<OsString>> {
    let attached = parser.optional_value();
    let may_continue = attached.is_none();
    let value = attached.map_or_else(|| parser.value(), Ok)?.string()?;
    let Some(words) = shlex::split(&value).filter(|words| !words.is_empty()) else {
        let message = format!("--tool needs a command whose quotes are closed, not '{value}'");
        return Err(Failure::usage(message));
    };
    let mut words: Vec<OsString> = words.into_iter().map(Into::into).collect();
    if may_continue && words.len() == 1 {
        let rest = parser.raw_args()?;
        let count = unquoted_words(rest.as_slice());
        words.extend(rest.take(count));
    }
    Ok(words)
}

/// How many of the words after `--tool PROGRAM` are that program's. Only one of WSP's five methods
/// can mark where they end.
fn unquoted_words(rest: &[OsString]) -> usize {
    let is_any = |word: &OsString, names: &[&str]| names.iter().any(|name| word == name);
    if rest.first().is_some_and(|word| is_any(word, &["help", "--help", "--limit"])) {
        return 0;
    }
    let method = rest.iter().position(|word| is_any(word, &environment::NAMES)).unwrap_or(0);
    let own_flag = rest[..method].iter().position(|word| is_any(word, &["--raw", "--params-json"]));
    own_flag.unwrap_or(method)
}
