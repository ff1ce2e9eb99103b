//! Shortens long text to its head and its tail.

use std::borrow::Cow;

use crate::error::secrets::Secrets;

/// The most bytes of text that a caller wants in a config entry's result, where the entry sets no
/// `max_output`. It is read from a context's extensions.
#[cfg(feature = "config")]
#[derive(Clone, Copy)]
pub(crate) struct TextCap(pub(crate) usize);

#[cfg(feature = "config")]
impl TextCap {
    /// Some clients refuse a tool's result from about 25,000 tokens, and a token may be two bytes.
    pub(crate) const MCP: Self = Self(48 << 10);
}

/// `text`, or at most `cap` bytes of it around a notice, which is a line of its own. `dropped`
/// bytes are already gone from its middle, beyond the first and before the last `cap`.
pub(crate) fn cut<'a>(
    text: &'a str,
    cap: usize,
    dropped: usize,
    secrets: &Secrets,
) -> Cow<'a, str> {
    let body = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text);
    if body.len() <= cap && dropped == 0 {
        return text.into();
    }
    let mut head = &body[..body.floor_char_boundary(cap.div_ceil(2))];
    let mut tail = &body[body.ceil_char_boundary(body.len().saturating_sub(cap / 2))..];
    // Whole lines, unless that would cost most of the text.
    if let Some(end) = head.rfind('\n').filter(|end| end * 2 >= head.len()) {
        head = &head[..=end];
    }
    if let Some(end) = tail.find('\n').filter(|end| end * 2 <= tail.len())
        && !body[..body.len() - tail.len()].ends_with('\n')
    {
        tail = &tail[end + 1..];
    }
    // Half of a secret would not be recognised, if the text went on into an error.
    let before_any_secret = |at: usize| secrets.settled(&body.as_bytes()[..at]);
    head = &body[..before_any_secret(head.len())];
    tail = &body[before_any_secret(body.len() - tail.len()).max(head.len())..];
    let count = dropped + body.len() - head.len() - tail.len();
    let (head_end, tail_end) = (if head.ends_with('\n') { "" } else { "\n" }, &text[body.len()..]);
    format!(
        "{head}{head_end}[... {count} bytes were cut here; narrow the call, or raise max_output ...]\n\
         {tail}{tail_end}"
    )
    .into()
}

/// Removes the middle of `bytes`, between characters, leaving what [`cut`] and a search for a few
/// lines need at each end. Gives the number of bytes removed.
pub(super) fn drop_middle(bytes: &mut Vec<u8>, cap: usize) -> usize {
    let keep = kept_bytes(cap);
    let boundary = |at: usize| {
        (at..at + 3).find(|&at| bytes[at] & 0b1100_0000 != 0b1000_0000).unwrap_or(at + 3)
    };
    bytes.drain(boundary(keep)..boundary(bytes.len() - keep)).len()
}

/// About how much [`drop_middle`] leaves at each end.
pub(super) fn kept_bytes(cap: usize) -> usize {
    cap.max(4096)
}
