//! What a program needs in order to start.

use std::ffi::{OsStr, OsString};
use std::path;
use std::process::Command;
use std::{env, io};

/// The Python for a config's imports. The Microsoft Store's comes last, since where it is not
/// installed a stub has its name.
#[cfg(feature = "config")]
pub(crate) fn python() -> OsString {
    let found = ["python.exe", "py.exe"].into_iter().flat_map(which::which_all).flatten();
    let is_from_store = |path: &path::Path| path.iter().any(|it| it.eq_ignore_ascii_case("WindowsApps"));
    let mut installed = found.filter(|path| !is_from_store(path));
    installed.next().map_or_else(|| "python".into(), Into::into)
}

/// A child's name is its path.
pub(crate) fn set_name(_: &mut Command, _: &OsStr) {}

/// Keeps our variables from the child, but for one without which it cannot open a socket.
pub(crate) fn clear_variables(command: &mut Command) {
    command.env_clear().envs(env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
}

/// Fails if an argument might not reach the program as text.
///
/// The standard library quotes arguments for the `cmd.exe` that starts a batch file. But a `call`
/// or a delayed expansion in the file reads them again, and no quoting holds for both readings.
pub(crate) fn check_arguments(command: &Command) -> io::Result<()> {
    // This drops the dots and spaces at its end, as the system will.
    let program = path::absolute(command.get_program())?;
    let is_batch = |end: &OsStr| end.eq_ignore_ascii_case("bat") || end.eq_ignore_ascii_case("cmd");
    if !program.extension().is_some_and(is_batch) {
        return Ok(());
    }
    for (argument, number) in command.get_args().zip(1..) {
        if let Some(&byte) = argument.as_encoded_bytes().iter().find(|it| b"\r\n\"%!".contains(it)) {
            let what = char::from(byte);
            let why = format!(
                "argument {number} has {what:?}, which cannot be passed safely to a batch file; \
                 run the program that the file starts instead"
            );
            return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        }
    }
    Ok(())
}
