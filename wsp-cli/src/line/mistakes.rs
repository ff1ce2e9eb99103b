//! Clap's errors, in the words and with the statuses of the manual.

use std::ffi::OsString;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, Command};

use super::syntax::longs;
use crate::failure::{Failure, Result};
use crate::flags::{self, Flag};
use crate::{advice, builtin};

/// `flags` are the method's, if it is known yet, and `own` the tool's.
pub(super) fn explain(
    error: &clap::Error,
    command: &Command,
    flags: &[Flag],
    own: &[Flag],
) -> Failure {
    let text = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    // Clap writes a flag with its value's name: `--kind <KIND>`.
    let name = |kind| text(kind).split([' ', '[']).next().unwrap_or_default().to_owned();
    let (flag, other) = (name(ContextKind::InvalidArg), name(ContextKind::PriorArg));
    let value = text(ContextKind::InvalidValue);
    match (error.kind(), error.get(ContextKind::ValidValue)) {
        (ErrorKind::UnknownArgument, _) => {
            unknown(&text(ContextKind::InvalidArg), command, flags, own)
        }
        (ErrorKind::InvalidValue, Some(ContextValue::Strings(choices))) if !choices.is_empty() => {
            Failure::not_among(&flag, &value, choices.iter().map(String::as_str))
        }
        (ErrorKind::InvalidValue, _) => Failure::usage(format_args!("{flag} needs a value")),
        (ErrorKind::WrongNumberOfValues, _) => {
            let count = text(ContextKind::ExpectedNumValues);
            Failure::usage(format_args!("{flag} needs {count} values"))
        }
        (ErrorKind::TooManyValues, _) => Failure::usage(format_args!("{flag} takes no value")),
        (ErrorKind::ArgumentConflict, _) if flag == other => Failure::repeated(&flag),
        (ErrorKind::ArgumentConflict, _) => {
            Failure::usage(format_args!("give only one of {flag} and {other}"))
        }
        (ErrorKind::InvalidUtf8, _) => Failure::not_unicode("an argument"),
        // Only built-in flags have other rules, and none of them is a secret.
        _ => {
            let report = error.to_string();
            let first = report.trim_start_matches("error: ").split("\n\n").next();
            Failure::usage(crate::text::line(first.unwrap_or_default()))
        }
    }
}

fn unknown(given: &str, command: &Command, flags: &[Flag], own: &[Flag]) -> Failure {
    let name = given.trim_start_matches('-');
    let known = || command.get_arguments().filter(|arg| !arg.is_hide_set()).flat_map(longs);
    let unique_completion = || {
        let mut longer = known().filter(|long| given.starts_with("--") && long.starts_with(name));
        longer.next().filter(|_| longer.next().is_none())
    };
    let near = wsp_core::nearest_name(name, known().filter(|_| name.chars().count() > 1))
        .or_else(unique_completion);
    if flags.iter().chain(own).any(|flag| flag.options.secret) {
        // The word may be a secret that begins with a dash, or one that has run into its flag.
        let before_secret = known().filter(|long| name.starts_with(long)).max_by_key(|l| l.len());
        match before_secret {
            Some(long) => return Failure::unknown_flag(&format!("--{long}…"), Some(long), ""),
            None if near.is_none() && given.starts_with("--") => {
                return Failure::unknown_flag(
                    "--…",
                    None,
                    "; it is not shown, as it may be a secret",
                );
            }
            None => {}
        }
    }
    if let Some(owner) = builtin::with_flag(name)
        && command.is_allow_external_subcommands_set()
    {
        return Failure::unexpected(given, &format!("; put it after '{}'", owner.name));
    }
    if let Some(advice) = advice::nested_flag(flags, given) {
        return Failure::unexpected(given, &advice);
    }
    let takes_words = flags::rest(flags).is_some() || flags.iter().any(Flag::is_positional);
    let advice = "; put '--' before values that begin with a dash";
    Failure::unknown_flag(given, near, if takes_words && near.is_none() { advice } else { "" })
}

/// A value may begin with a dash, but is not silently another param's flag.
pub(super) fn check_forgotten_values(command: &Command, words: &[OsString]) -> Result<()> {
    let find = |word: &str| {
        command.get_arguments().find(|arg| match word.strip_prefix("--") {
            Some(long) => longs(arg).any(|own| own == long),
            None => word.strip_prefix('-').and_then(|s| s.parse().ok()).is_some_and(|short| {
                !char::is_ascii_digit(&short) && arg.get_short() == Some(short)
            }),
        })
    };
    let is_param = |arg: &Arg| {
        let id = arg.get_id().as_str();
        id.starts_with(['0', '1']) || matches!(id, "help" | "params-json")
    };
    let mut words = words.iter().map(|word| word.to_str().unwrap_or_default());
    while let Some(flag) = words.next().filter(|&word| word != "--") {
        let Some(arg) = find(flag).filter(|arg| arg.is_allow_hyphen_values_set()) else { continue };
        if arg.get_value_terminator().is_some() {
            words.find(|&word| word == ";");
            continue;
        }
        let count = arg.get_num_args().map_or(1, |range| range.min_values());
        if count == 0 {
            break;
        }
        for value in words.by_ref().take(count) {
            let (next, _) = value.split_once('=').unwrap_or((value, ""));
            if find(next).is_some_and(is_param) {
                let shown = if next == value { next.into() } else { format!("{next}=…") };
                return Err(Failure::usage(format_args!(
                    "{flag} needs a value; if that is '{shown}', write {flag}={shown}"
                )));
            }
        }
    }
    Ok(())
}
