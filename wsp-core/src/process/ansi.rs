//! Removes terminal escape sequences from a stream.
//!
//! anstream's stripper also drops NUL and other control characters, which separate the fields of
//! `git -z` and `find -print0`.

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;

/// Where in a sequence of ECMA-48 the stream is. A sequence may span several reads.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum AnsiStripper {
    #[default]
    Text,
    Escape,
    /// After the `(` of `ESC ( B`, for example.
    Intermediate,
    /// After `ESC [`, as in a colour.
    Control,
    /// After `ESC ]` or the like, as in a title or a link's address.
    String,
}

impl AnsiStripper {
    /// Strips `bytes[start..]`, which is the next part of the stream.
    pub(super) fn strip(&mut self, bytes: &mut Vec<u8>, start: usize) {
        let (mut kept, mut at) = (start, start);
        while at < bytes.len() {
            let text = match self {
                Self::Text => memchr::memchr(ESC, &bytes[at..]).unwrap_or(bytes.len() - at),
                _ => 0,
            };
            let length = text.max(1);
            if text > 0 || !self.takes(bytes[at]) {
                bytes.copy_within(at..at + length, kept);
                kept += length;
            }
            at += length;
        }
        bytes.truncate(kept);
    }

    /// Whether `byte` is part of a sequence.
    fn takes(&mut self, byte: u8) -> bool {
        let (next, is_taken) = match (*self, byte) {
            (_, ESC) => (Self::Escape, true),
            // A sequence that is never closed must not swallow the lines after it.
            (_, b'\n') => (Self::Text, false),
            (Self::Escape, b'[') | (Self::Control, 0x20..=0x3f) => (Self::Control, true),
            (Self::String, BEL) => (Self::Text, true),
            (Self::Escape, b']' | b'P' | b'X' | b'^' | b'_') | (Self::String, _) => {
                (Self::String, true)
            }
            (Self::Escape | Self::Intermediate, 0x20..=0x2f) => (Self::Intermediate, true),
            (Self::Escape | Self::Intermediate | Self::Control, 0x30..=0x7e) => (Self::Text, true),
            _ => (Self::Text, false),
        };
        *self = next;
        is_taken
    }
}
