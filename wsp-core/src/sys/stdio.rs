//! The real stdin and stdout, kept from the rest of the program.

use std::fs::File;
use std::io::{self, Write};

use super::streams;
pub(crate) use super::streams::{GrowingPipe, HangupWatch};

/// The process's real stdin and stdout, which nothing else can reach any more.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stdio {
    /// What was stdin.
    pub input: File,
    /// What was stdout.
    pub output: File,
}

impl Stdio {
    /// Whether this build has commands, which [`Context::with_stdio`](crate::Context::with_stdio)
    /// could lend the streams to.
    pub const CAN_BE_LENT: bool = cfg!(feature = "commands");

    /// Takes both. From then on, what the program prints goes to stderr, and its stdin is empty.
    pub fn take() -> io::Result<Self> {
        io::stdout().flush()?;
        streams::take().map(|(input, output)| Self { input, output })
    }

    /// Other handles to the same two streams.
    pub fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { input: self.input.try_clone()?, output: self.output.try_clone()? })
    }
}

/// Which of the process's streams the client has closed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hangup {
    pub(crate) input: bool,
    pub(crate) output: bool,
}
