//! Message framing, cheap enough that neither the driver nor the bare pipe hides a server's cost.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::fd::AsFd;

use anyhow::{Context, Result, ensure};
use memchr::memchr;

const HEADER: &[u8] = b"Content-Length: ";
const PIPE_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Headers,
    Lines,
}

impl Framing {
    /// Appends `body`, framed.
    pub fn write(self, body: &[u8], out: &mut Vec<u8>) {
        if self == Self::Headers {
            write!(out, "Content-Length: {}\r\n\r\n", body.len()).expect("a Vec takes any bytes");
        }
        out.extend_from_slice(body);
        if self == Self::Lines {
            out.push(b'\n');
        }
    }
}

/// Reads messages into one buffer, where they stay until [`Reader::discard`].
pub struct Reader<R> {
    input: R,
    framing: Framing,
    buffer: Vec<u8>,
    unread: Range<usize>,
    /// How many of the unread bytes are known to hold no line end.
    searched: usize,
}

impl<R: Read> Reader<R> {
    pub fn new(input: R, framing: Framing) -> Self {
        Self { input, framing, buffer: vec![0; PIPE_BYTES], unread: 0..0, searched: 0 }
    }

    /// Waits for a message, and returns the place of its body.
    pub fn receive(&mut self) -> Result<Range<usize>> {
        loop {
            if let Some(body) = self.buffered()? {
                return Ok(body);
            }
            ensure!(self.fill()?, "the output ended before the reply");
        }
    }

    pub fn body(&self, place: Range<usize>) -> &[u8] {
        &self.buffer[place]
    }

    /// Makes room by forgetting the messages received so far.
    pub fn discard(&mut self) {
        if self.unread.start > 0 {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
        }
    }

    fn buffered(&mut self) -> Result<Option<Range<usize>>> {
        let (start, unread) = (self.unread.start, &self.buffer[self.unread.clone()]);
        let Some(line) = memchr(b'\n', &unread[self.searched..]).map(|at| at + self.searched)
        else {
            self.searched = unread.len();
            return Ok(None);
        };
        let (body, end) = match self.framing {
            Framing::Lines => (0..line, line + 1),
            Framing::Headers => {
                let digits = unread[..line].strip_prefix(HEADER).context("not a frame header")?;
                let length: usize = str::from_utf8(digits.trim_ascii_end())?.parse()?;
                let body = line + "\n\r\n".len();
                (body..body + length, body + length)
            }
        };
        if end > unread.len() {
            return Ok(None);
        }
        (self.unread.start, self.searched) = (start + end, 0);
        Ok(Some(start + body.start..start + body.end))
    }

    /// Reads once. False at the end of the input.
    fn fill(&mut self) -> io::Result<bool> {
        if self.unread.end == self.buffer.len() {
            self.buffer.resize(self.buffer.len() * 2, 0);
        }
        let count = self.input.read(&mut self.buffer[self.unread.end..])?;
        self.unread.end += count;
        Ok(count > 0)
    }
}

/// Answers each message on stdio, with reused buffers that are flushed when the input runs dry.
pub fn serve(
    framing: Framing,
    mut handle: impl FnMut(&[u8], &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let (mut reader, mut replies) = (Reader::new(input, framing), Vec::new());
    while reader.fill()? {
        while let Some(body) = reader.buffered()? {
            handle(reader.body(body), &mut replies)?;
        }
        output.write_all(&replies)?;
        replies.clear();
        reader.discard();
    }
    Ok(())
}
