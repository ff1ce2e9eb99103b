//! The commands that are not methods.

use clap::Arg;

use crate::{help, serve};

pub(crate) struct Builtin {
    pub(crate) name: &'static str,
    /// What help calls the words that follow it. Empty if it takes none.
    pub(crate) operand: &'static str,
    pub(crate) about: &'static str,
    pub(crate) flags: fn() -> Vec<Arg>,
}

pub(crate) static ALL: &[Builtin] = &[
    help::COMMAND,
    serve::COMMAND,
    #[cfg(feature = "completions")]
    crate::completions::COMMAND,
];

pub(crate) fn find(name: &str) -> Option<&'static Builtin> {
    ALL.iter().find(|command| command.name == name)
}

/// Whether the command line has a use of its own for a word, so that no method may be called it.
pub(crate) fn is_reserved(name: &str) -> bool {
    name.starts_with('-') || find(name).is_some()
}

/// The built-in command that has `flag`, which is written without its dashes.
pub(crate) fn with_flag(flag: &str) -> Option<&'static Builtin> {
    ALL.iter().find(|command| (command.flags)().iter().any(|own| own.get_long() == Some(flag)))
}
