//! One of a command's two outputs, as it arrives.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use super::ansi::AnsiStripper;
use super::cap::{cut, drop_middle, kept_bytes};
use crate::error::secrets::Secrets;
use crate::task::progress::{Progress, Stream};

/// Is shown all of a capped output, in runs of whole lines, before any is dropped.
pub(crate) type Inspector = Arc<dyn Fn(&[u8]) + Send + Sync>;

/// What is done to a command's output while it is read.
#[derive(Clone, Default)]
pub(crate) struct Shaping {
    pub(crate) strip_ansi: bool,
    /// Longer output keeps only its head and tail, and so may be of any length.
    pub(crate) cap: Option<usize>,
    pub(crate) inspector: Option<Inspector>,
    /// Those of the call, which no cut may split.
    pub(crate) secrets: Secrets,
}

pub(super) struct Captured {
    stream: Stream,
    shaping: Shaping,
    stripper: AnsiStripper,
    pub(super) bytes: Vec<u8>,
    reported: usize,
    /// How many bytes are gone from the middle.
    dropped: usize,
    /// Where the inspector goes on from.
    inspected: usize,
}

impl Captured {
    pub(super) fn new(stream: Stream, shaping: Shaping) -> Self {
        let (stripper, bytes) = Default::default();
        Self { stream, shaping, stripper, bytes, reported: 0, dropped: 0, inspected: 0 }
    }

    /// Takes what `read` appends.
    pub(super) fn fill(
        &mut self,
        read: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    ) -> io::Result<()> {
        self.make_room();
        let start = self.bytes.len();
        read(&mut self.bytes)?;
        if self.shaping.strip_ansi {
            self.stripper.strip(&mut self.bytes, start);
        }
        Ok(())
    }

    pub(super) fn exceeds(&self, limit: usize) -> bool {
        self.shaping.cap.is_none() && self.bytes.len() > limit
    }

    fn make_room(&mut self) {
        let is_full = |cap: &usize| self.bytes.len() / 3 > kept_bytes(*cap);
        let Some(cap) = self.shaping.cap.filter(is_full) else { return };
        let tail = self.bytes.len() - kept_bytes(cap) + 3;
        let line_ends = || memchr::memchr_iter(b'\n', &self.bytes[tail..]).map(|at| tail + at + 1);
        if let Some(inspect) = &self.shaping.inspector {
            inspect(
                &self.bytes[self.inspected..line_ends().next_back().unwrap_or(self.bytes.len())],
            );
        }
        // The next run overlaps this one, for a match that spans lines.
        let resume = line_ends().next().unwrap_or(tail);
        let dropped = drop_middle(&mut self.bytes, cap);
        self.inspected = resume - dropped;
        self.reported = self.reported.saturating_sub(dropped);
        self.dropped += dropped;
    }

    /// What has not been reported yet, up to the end of its last whole character.
    pub(super) fn news(&mut self, is_result: bool, is_last: bool) -> Option<Progress> {
        let fresh = &self.bytes[self.reported..];
        let tail = &fresh[fresh.len().saturating_sub(3)..];
        let partial =
            tail.utf8_chunks().last().filter(|_| !is_last).map_or(0, |chunk| chunk.invalid().len());
        let bytes = fresh[..fresh.len() - partial].to_vec();
        self.reported += bytes.len();
        (!bytes.is_empty()).then_some(Progress::Output { stream: self.stream, bytes, is_result })
    }

    pub(super) fn into_text(self) -> String {
        let rest = &self.bytes[self.inspected..];
        if let Some(inspect) = &self.shaping.inspector {
            inspect(rest);
        }
        let text = String::from_utf8(self.bytes)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into());
        match self.shaping.cap.map(|cap| cut(&text, cap, self.dropped, &self.shaping.secrets)) {
            Some(Cow::Owned(shorter)) => shorter,
            _ => text,
        }
    }
}
