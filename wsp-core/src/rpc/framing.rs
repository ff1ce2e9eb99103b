//! Cutting a stream of bytes into messages, and joining messages into one.

use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::id_scan::IdScanner;

/// The least room to read into: what a pipe holds.
const READ_BYTES: usize = 64 << 10;
/// A buffer larger than this is let go after use, and a smaller one is kept for the next message.
pub(crate) const MAX_KEPT_BYTES: usize = 16 << 20;
const MAX_HEADER_BYTES: usize = 8 << 10;
const LENGTH_HEADER: &[u8] = b"Content-Length:";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    /// `Content-Length: N`, an empty line and N bytes, as in LSP.
    Headers,
    /// One message per line.
    Lines,
}

impl Framing {
    /// Appends `message`, which has no line end in it, as one frame.
    #[inline]
    pub(crate) fn write(self, message: &[u8], out: &mut Vec<u8>) {
        out.reserve(message.len() + 48);
        if self == Self::Headers {
            out.extend_from_slice(b"Content-Length: ");
            out.extend_from_slice(itoa::Buffer::new().format(message.len()).as_bytes());
            out.extend_from_slice(b"\r\n\r\n");
        }
        out.extend_from_slice(message);
        if self == Self::Lines {
            out.push(b'\n');
        }
    }
}

pub(crate) enum Frame {
    Message(Message),
    /// A message over the limit, which is skipped, and its id if that has been seen. If none of its
    /// body has come, it is reported without an id at once, and again if it turns out to have one.
    TooLarge(Option<String>),
}

/// A message's bytes. They stay where they were read, even if another thread goes on reading.
pub(crate) struct Message(Arc<Vec<u8>>, Range<usize>);

impl Deref for Message {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

pub(crate) struct FrameReader<R> {
    input: R,
    limit: usize,
    buffer: Arc<Vec<u8>>,
    /// A buffer that was left to a running handler, to use again once that is done.
    spare: Arc<Vec<u8>>,
    /// What has been read and not yet cut.
    unread: Range<usize>,
    state: State,
    /// Looks for the id of a message that is being skipped, until it is found.
    scanner: Option<IdScanner>,
    is_unreported: bool,
}

#[derive(Clone, Copy)]
enum State {
    Header {
        length: Option<usize>,
        begun: bool,
    },
    /// After a bad header, until a length turns up anywhere in a line.
    Lost,
    Body(usize),
    Skip(usize),
    /// Holds how many bytes are known to have no line end.
    Line(usize),
    SkipLine,
}

const BETWEEN_FRAMES: State = State::Header { length: None, begun: false };

impl<R: Read> FrameReader<R> {
    pub(crate) fn new(input: R, framing: Framing, limit: usize) -> Self {
        let state = if framing == Framing::Lines { State::Line(0) } else { BETWEEN_FRAMES };
        let (buffer, spare, scanner) = Default::default();
        Self { input, limit, buffer, spare, unread: 0..0, state, scanner, is_unreported: false }
    }

    /// Waits for the next frame. Gives `None` at the end of input.
    pub(crate) fn next(&mut self) -> io::Result<Option<Frame>> {
        loop {
            match self.buffered() {
                None if self.fill()? => {}
                frame => return Ok(frame),
            }
        }
    }

    /// Whether more has arrived than has been handed out.
    #[inline]
    pub(crate) fn has_backlog(&self) -> bool {
        !self.unread.is_empty()
    }

    /// The next frame, if all of it has been read.
    #[inline]
    pub(crate) fn buffered(&mut self) -> Option<Frame> {
        loop {
            let (start, unread) = (self.unread.start, &self.buffer[self.unread.clone()]);
            match self.state {
                State::Body(length) if length > self.limit => {
                    (self.state, self.scanner) = (State::Skip(length), Some(IdScanner::default()));
                    self.is_unreported = !unread.is_empty();
                    if unread.is_empty() {
                        return Some(Frame::TooLarge(None));
                    }
                }
                State::Body(length) if length > unread.len() => return None,
                State::Body(length) => {
                    (self.state, self.unread.start) = (BETWEEN_FRAMES, start + length);
                    return Some(self.hand_out(start..start + length));
                }
                State::Skip(_) | State::SkipLine if unread.is_empty() => return None,
                State::Skip(left) => {
                    let count = left.min(unread.len());
                    self.state =
                        if count == left { BETWEEN_FRAMES } else { State::Skip(left - count) };
                    if let Some(frame) = self.skip(count, count == left) {
                        return Some(frame);
                    }
                }
                State::Header { begun: false, .. }
                    if let Some((length, end)) = usual_header(unread) =>
                {
                    (self.state, self.unread.start) = (State::Body(length), start + end);
                }
                State::Header { .. } | State::Lost => {
                    let Some(end) = memchr::memchr(b'\n', unread) else {
                        if unread.len() > MAX_HEADER_BYTES {
                            // Its last bytes may be the start of the next frame.
                            (self.state, self.unread.start) =
                                (self.state.lost(), self.unread.end - 64);
                        }
                        return None;
                    };
                    let state = if end > MAX_HEADER_BYTES { self.state.lost() } else { self.state };
                    (self.state, self.unread.start) =
                        (state.after(&unread[..end]), start + end + 1);
                }
                State::Line(searched) => {
                    let end = memchr::memchr(b'\n', &unread[searched..]).map(|end| searched + end);
                    let line = &unread[..end.unwrap_or(unread.len())];
                    if line.strip_suffix(b"\r").unwrap_or(line).len() > self.limit {
                        (self.state, self.scanner) = (State::SkipLine, Some(IdScanner::default()));
                        self.is_unreported = true;
                        continue;
                    }
                    self.state = State::Line(if end.is_some() { 0 } else { line.len() });
                    self.unread.start += end? + 1;
                    if !line.trim_ascii_start().is_empty() {
                        return Some(self.hand_out(start..start + line.len()));
                    }
                }
                State::SkipLine => {
                    let end = memchr::memchr(b'\n', unread);
                    self.state = if end.is_some() { State::Line(0) } else { State::SkipLine };
                    if let Some(frame) =
                        self.skip(end.map_or(unread.len(), |end| end + 1), end.is_some())
                    {
                        return Some(frame);
                    }
                }
            }
        }
    }

    /// Passes over part of a message that is too large, and reports it at its id or else at its end.
    #[cold]
    fn skip(&mut self, count: usize, is_last: bool) -> Option<Frame> {
        let (skipped, mut id) = (&self.buffer[self.unread.start..][..count], None);
        self.unread.start += count;
        let scanner = self.scanner.as_mut()?;
        scanner.scan(skipped, |found| id = id.take().or(Some(found)));
        // No one of a batch's ids stands for it.
        let id = id.filter(|_| !scanner.is_batch());
        (id.is_some() || (is_last && self.is_unreported)).then(|| {
            self.scanner = None;
            Frame::TooLarge(id)
        })
    }

    #[inline]
    fn hand_out(&mut self, range: Range<usize>) -> Frame {
        let message = Message(self.buffer.clone(), range);
        if self.buffer.len() > MAX_KEPT_BYTES && self.unread.len() < message.len() {
            self.move_to(Arc::new(vec![0; self.unread.len() + READ_BYTES]));
        }
        Frame::Message(message)
    }

    /// Waits for more bytes. Gives `false` at the end of input.
    pub(crate) fn fill(&mut self) -> io::Result<bool> {
        self.make_room();
        let buffer = Arc::get_mut(&mut self.buffer).expect("`make_room` leaves it unshared");
        let room = &mut buffer[self.unread.end..];
        match (self.input.read(room), self.state) {
            // The last line needs no line end.
            (Ok(0), State::Line(1..) | State::SkipLine) => {
                (room[0], self.unread.end) = (b'\n', self.unread.end + 1)
            }
            (Ok(0), state) => {
                if matches!(state, State::Body(_)) {
                    log::warn!("the input ended inside a message");
                }
                return Ok(false);
            }
            (Ok(count), _) => self.unread.end += count,
            (Err(error), _) if error.kind() == io::ErrorKind::Interrupted => {}
            (Err(error), _) => return Err(error),
        }
        Ok(true)
    }

    /// Leaves the unread bytes at the start of an unshared buffer with room for the rest.
    fn make_room(&mut self) {
        let held = self.unread.len();
        let needed =
            if let State::Body(length) = self.state { length } else { held } + READ_BYTES / 2;
        let oversized = self.buffer.len() > MAX_KEPT_BYTES && needed <= READ_BYTES;
        if let Some(buffer) =
            Arc::get_mut(&mut self.buffer).filter(|b| b.len() >= needed && !oversized)
        {
            if self.unread.start > 0 {
                buffer.copy_within(self.unread.clone(), 0);
                self.unread = 0..held;
            }
            return;
        }
        let mut next = std::mem::take(&mut self.spare);
        if Arc::get_mut(&mut next).is_none_or(|spare| spare.len() < needed) {
            // Zeroed pages cost nothing until they are read into.
            next = Arc::new(vec![0; needed.max(held * 2) + READ_BYTES / 2]);
        }
        let last = self.move_to(next);
        if Arc::strong_count(&last) > 1 && last.len() <= MAX_KEPT_BYTES {
            self.spare = last;
        }
    }

    fn move_to(&mut self, mut next: Arc<Vec<u8>>) -> Arc<Vec<u8>> {
        let held = self.unread.len();
        let unread = std::mem::replace(&mut self.unread, 0..held);
        Arc::make_mut(&mut next)[..held].copy_from_slice(&self.buffer[unread]);
        std::mem::replace(&mut self.buffer, next)
    }
}

impl State {
    /// The state after one line of a header.
    fn after(self, line: &[u8]) -> Self {
        let line = line.trim_ascii_end();
        let Self::Header { length, begun } = self else { return Self::recover(line) };
        if line.is_empty() {
            return match length {
                Some(length) => Self::Body(length),
                None if begun => self.lost(),
                None => self,
            };
        }
        match line.split_at_checked(LENGTH_HEADER.len()) {
            Some((name, value)) if name.eq_ignore_ascii_case(LENGTH_HEADER) => {
                parse_length(value).map_or_else(|| self.lost(), Self::with_length)
            }
            _ if is_header(line) => Self::Header { length, begun: true },
            _ => {
                self.lost();
                Self::recover(line)
            }
        }
    }

    fn with_length(length: usize) -> Self {
        Self::Header { length: Some(length), begun: true }
    }

    #[cold]
    fn lost(self) -> Self {
        if !matches!(self, Self::Lost) {
            log::warn!(
                "skipping to the next frame: each must start with 'Content-Length: N' and an empty \
                 line; for one message per line, use 'serve --lines'"
            );
        }
        Self::Lost
    }

    /// A body ends in no line end, so the next header may begin anywhere in `line`.
    #[cold]
    fn recover(line: &[u8]) -> Self {
        let mut windows = line.windows(LENGTH_HEADER.len());
        let at = windows.rposition(|name| name.eq_ignore_ascii_case(LENGTH_HEADER));
        let length = at.and_then(|at| parse_length(&line[at + LENGTH_HEADER.len()..]));
        length.map_or(Self::Lost, Self::with_length)
    }
}

/// The length in a header that is written as we write ours, and where that header ends.
#[inline(always)]
fn usual_header(bytes: &[u8]) -> Option<(usize, usize)> {
    let (mut rest, mut length) = (bytes.strip_prefix(b"Content-Length: ")?, None);
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        let so_far = length.unwrap_or(0_usize).checked_mul(10)?;
        (rest, length) = (after, Some(so_far.checked_add(usize::from(digit - b'0'))?));
    }
    Some((length?, bytes.len() - rest.strip_prefix(b"\r\n\r\n")?.len()))
}

fn parse_length(value: &[u8]) -> Option<usize> {
    let digits = Some(value.trim_ascii_start()).filter(|digits| !digits.is_empty())?;
    digits.iter().try_fold(0_usize, |length, &digit| {
        length.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)? as usize)
    })
}

fn is_header(line: &[u8]) -> bool {
    let name =
        line.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    line.first().is_some_and(u8::is_ascii_alphabetic) && line.get(name.count()) == Some(&b':')
}
