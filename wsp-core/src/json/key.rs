//! A key that is likely to come next, which is quicker to recognise than to read and look up.

use super::string::write_key;

/// A key with its quotes and its colon.
pub(crate) struct Key {
    text: Vec<u8>,
    /// The first eight bytes, and which of them there are.
    head: u64,
    mask: u64,
}

impl Key {
    pub(crate) fn new(name: &str) -> Self {
        let (mut text, mut head, mut mask) = (Vec::new(), [0; 8], [0; 8]);
        write_key(name, &mut text);
        for (at, &byte) in text.iter().take(8).enumerate() {
            (head[at], mask[at]) = (byte, u8::MAX);
        }
        // The text of a name that needs an escape is not the name, so it is made to match nothing.
        let mask = if text.len() == name.len() + 3 { u64::from_ne_bytes(mask) } else { 0 };
        Self { text, head: u64::from_ne_bytes(head), mask }
    }

    /// Its length, if `json` begins with it.
    #[inline(always)]
    pub(super) fn length_in(&self, json: &[u8]) -> Option<usize> {
        let is_match = u64::from_ne_bytes(*json.first_chunk()?) & self.mask == self.head
            && match self.text.len() {
                ..=8 => true,
                length @ ..=16 => json.get(..length)?.last_chunk::<8>() == self.text.last_chunk(),
                _ => json.starts_with(&self.text),
            };
        is_match.then_some(self.text.len())
    }
}
