//! Writes to standard output.

mod json;
mod people;
mod table;

use std::io::{ErrorKind, IsTerminal, Write};

pub(crate) use self::people::print_text;
use crate::failure::{Failure, Result};

/// Whom a result or an error is written for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Json,
    Text,
}

impl Format {
    /// The one that a flag asked for, or else the one that suits the stream.
    pub(crate) fn choose(asked: Option<Self>, is_terminal: bool) -> Self {
        asked.unwrap_or(if is_terminal { Self::Text } else { Self::Json })
    }
}

/// A reader that has seen enough, such as `head`, is no error.
pub(crate) fn print(mut stdout: impl Write, text: impl AsRef<[u8]>) -> Result<()> {
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::io("write to stdout", error))
        }
        _ => Ok(()),
    }
}

pub(crate) fn print_json(stdout: impl Write + IsTerminal, json: String) -> Result<()> {
    let json = if stdout.is_terminal() { json::indent(&json) } else { json };
    crate::sys::in_utf8(|| print(stdout, json + "\n"))
}
