//! Keeping stdin and stdout from the rest of the program.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

use rustix::stdio::{dup2_stdin, dup2_stdout};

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
    /// Takes both. From then on, what the program prints goes to stderr, and its stdin is empty.
    pub fn take() -> io::Result<Self> {
        io::stdout().flush()?;
        let input = io::stdin().as_fd().try_clone_to_owned()?.into();
        let output = io::stdout().as_fd().try_clone_to_owned()?.into();
        dup2_stdin(File::open("/dev/null")?)?;
        dup2_stdout(io::stderr())?;
        Ok(Self { input, output })
    }
}
