//! The flags that every tool has.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
#[cfg(feature = "client")]
use wsp_core::environment;

use super::{switch, valued};
use crate::failure::{Failure, Result};
use crate::limits;
use crate::output::Format;
use crate::program::Program;

/// The flags that choose an [`Origin`].
pub(crate) const SOURCE_FLAGS: [&str; 3] = ["config", "adapter", "tool"];

/// Where the methods come from.
#[derive(Clone, PartialEq)]
pub(crate) enum Origin {
    Config(PathBuf),
    Adapter(String),
    Tool(Vec<String>),
}

/// The values of those flags.
#[derive(Clone, Default)]
pub(crate) struct Options {
    pub(crate) origin: Option<Origin>,
    pub(crate) limits: limits::Changes,
    pub(crate) params_json: Option<String>,
    pub(crate) raw: bool,
    pub(crate) format: Option<Format>,
    pub(crate) yes: bool,
    pub(crate) help: bool,
    pub(crate) version: bool,
}

/// Those that go with a method's call, and with no built-in command.
pub(super) fn for_calls() -> Vec<Arg> {
    vec![
        switch("json", "Print JSON, even on a terminal."),
        switch("text", "Print text, even into a pipe."),
        #[cfg(feature = "questions")]
        switch("yes", "Answer yes when asked to confirm.").short('y'),
        valued("params-json", "JSON", "Params as a JSON object, or - to read one from stdin."),
        switch("raw", "Pass on a command's own output and exit status."),
    ]
}

/// Those that go with every command.
pub(super) fn shared(program: &Program) -> Vec<Arg> {
    let mut args = Vec::new();
    if cfg!(feature = "config") {
        let config = valued("config", "FILE", "Load methods from a TOML or JSON file.");
        args.push(config.value_parser(value_parser!(PathBuf)).action(ArgAction::Append));
    }
    if let Some(names) = &program.adapters {
        let adapter = valued("adapter", "NAME", "Manage environments with another tool.");
        let tool = valued("tool", "COMMAND", "Start another WSP server and use its methods.");
        let adapter = adapter.value_parser(PossibleValuesParser::new(names));
        args.extend([adapter, tool].map(|arg| arg.action(ArgAction::Append)));
    }
    args.extend([
        valued("limit", "NAME=VALUE", "Change a limit. May be repeated.").action(ArgAction::Append),
        switch("help", "Show help.").short('h'),
        switch("version", "Show the version.").short('V'),
    ]);
    args
}

const FORMATS: [(&str, Format); 2] = [("json", Format::Json), ("text", Format::Text)];

impl Options {
    /// Finds how to write the error about `words`, which cannot be parsed as `command`.
    pub(crate) fn read_format(&mut self, command: &Command, words: &[OsString]) {
        for (flag, format) in FORMATS {
            if command.get_arguments().any(|arg| arg.get_id() == flag)
                && words.iter().any(|word| *word == *format!("--{flag}"))
            {
                self.format.get_or_insert(format);
            }
        }
    }

    /// Adds those of one part of the line.
    pub(super) fn read(&mut self, matches: &ArgMatches) -> Result<()> {
        let is_set = |id| matches!(matches.try_get_one(id), Ok(Some(true)));
        let values = |id| matches.try_get_raw(id).ok().flatten().into_iter().flatten();
        for flag in SOURCE_FLAGS {
            for value in values(flag) {
                if self.origin.replace(Origin::new(flag, value.into())?).is_some() {
                    return Err(Failure::usage(
                        "give only one source of methods (--config, --adapter or --tool)",
                    ));
                }
            }
        }
        for setting in values("limit").map(|setting| setting.to_string_lossy()) {
            let (name, amount) = setting.split_once('=').unwrap_or((&setting, ""));
            self.limits.add(name, amount)?;
        }
        for json in values("params-json") {
            if self.params_json.replace(json.to_string_lossy().into()).is_some() {
                return Err(Failure::repeated("--params-json"));
            }
        }
        for (flag, format) in FORMATS {
            if is_set(flag) && self.format.replace(format).is_some_and(|other| other != format) {
                return Err(Failure::usage("give only one of --json and --text"));
            }
        }
        self.raw |= is_set("raw");
        self.yes |= is_set("yes");
        self.help |= is_set("help");
        self.version |= is_set("version");
        Ok(())
    }
}

impl Origin {
    /// `flag` is one of [`SOURCE_FLAGS`].
    pub(crate) fn new(flag: &str, value: OsString) -> Result<Self> {
        let text = value.to_string_lossy();
        Ok(match flag {
            "config" => Self::Config(value.into()),
            "adapter" => Self::Adapter(text.into()),
            _ => Self::Tool(
                crate::sys::split_words(&text).filter(|words| !words.is_empty()).ok_or_else(
                    || {
                        Failure::usage(format_args!(
                            "--tool needs a command whose quotes are closed, not '{text}'"
                        ))
                    },
                )?,
            ),
        })
    }

    /// The flag and its value.
    pub(crate) fn words(&self) -> [String; 2] {
        match self {
            Self::Config(path) => ["--config".into(), path.display().to_string()],
            Self::Adapter(name) => ["--adapter".into(), name.clone()],
            Self::Tool(words) => ["--tool".into(), join(words)],
        }
    }
}

/// Words as a shell would need them.
pub(crate) fn join(words: &[impl AsRef<str>]) -> String {
    crate::sys::join_words(words.iter().map(AsRef::as_ref))
}

/// Turns `--tool mytool serve environment/list` into `--tool 'mytool serve' environment/list`.
/// Only one of WSP's five methods can mark where such a command ends.
#[cfg(feature = "client")]
pub(crate) fn quote_tool_command(words: &mut Vec<OsString>) {
    let text: Vec<_> = words.iter().map_while(|word| word.to_str()).collect();
    let Some(method) = text.iter().position(|word| environment::NAMES.contains(word)) else {
        return;
    };
    let Some(start) = text[..method].iter().position(|&word| word == "--tool") else { return };
    let [program, arguments @ ..] = &text[start + 1..method] else { return };
    let is_ours = |word: &&str| matches!(*word, "--raw" | "--params-json");
    let arguments = &arguments[..arguments.iter().position(is_ours).unwrap_or(arguments.len())];
    let is_option =
        |word| ["help", "--help", "--limit", "--json", "--text", "--yes"].contains(word);
    if crate::sys::split_words(program).is_some_and(|words| words.len() == 1)
        && arguments.first().is_some_and(|first| !is_option(first))
    {
        let (command, count) = (format!("{program} {}", join(arguments)), arguments.len());
        words.splice(start + 1..start + 2 + count, [command.into()]);
    }
}
