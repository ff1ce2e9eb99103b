//! The real stdin and stdout, kept from the rest of the program.

use std::fs::File;
use std::io::{self, Read, Write};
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

/// One end of a pipe, which grows when a large message passes. Each time that a pipe fills, the two
/// processes must wake each other. It is not grown sooner, since a user's pipes share one quota.
pub(crate) struct Elastic {
    pipe: File,
    has_grown: bool,
}

impl Elastic {
    const LARGE: usize = 256 << 10;

    pub(crate) fn new(pipe: File) -> Self {
        Self { pipe, has_grown: false }
    }

    fn fit(&mut self, bytes: usize) {
        if bytes >= Self::LARGE && !std::mem::replace(&mut self.has_grown, true) {
            // It may be no pipe, or the quota may be used up. Either way it works as it is.
            #[cfg(target_os = "linux")]
            let _ = rustix::pipe::fcntl_setpipe_size(&self.pipe, 2 * Self::LARGE);
        }
    }
}

impl Read for Elastic {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        self.fit(room.len());
        self.pipe.read(room)
    }
}

impl Write for Elastic {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.fit(bytes.len());
        self.pipe.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pipe.flush()
    }
}
