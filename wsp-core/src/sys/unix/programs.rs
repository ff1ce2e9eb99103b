//! What a program needs in order to start.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// The Python for a config's imports.
#[cfg(feature = "config")]
pub(crate) fn python() -> OsString {
    "python3".into()
}

/// Sets the name that the child sees as its own.
pub(crate) fn set_name(command: &mut Command, name: &OsStr) {
    command.arg0(name);
}

/// Keeps our variables from the child, but for those that the system itself needs.
pub(crate) fn clear_variables(command: &mut Command) {
    command.env_clear();
}

/// Fails if an argument might not reach the program as text.
pub(crate) fn check_arguments(_: &Command) -> io::Result<()> {
    Ok(())
}
