//! Finds the ids in a message that cannot be parsed, so that its sender does not wait for ever.
//!
//! It follows only strings and brackets, a piece at a time and in constant space, so the message
//! may be too large, too deep or not UTF-8.

/// A longer id is taken for none.
const MAX_ID_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct IdScanner {
    depth: usize,
    /// The depth of a request's own members: 2 in a batch, and 0 before the first bracket.
    member_depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    is_finished: bool,
    /// The current member of a request, without white space or anything nested.
    member: Vec<u8>,
    id: Option<String>,
    has_method: bool,
}

impl IdScanner {
    /// Goes on through `bytes`. `found` gets each request's id as JSON text, which may be malformed.
    pub(super) fn scan(&mut self, bytes: &[u8], mut found: impl FnMut(String)) {
        for &byte in bytes {
            if self.is_finished {
                return;
            }
            match byte {
                _ if self.is_in_string => {
                    self.is_in_string = self.is_escaped || byte != b'"';
                    self.is_escaped = !self.is_escaped && byte == b'\\';
                    self.keep(byte);
                }
                b'{' | b'[' => {
                    if self.depth == 0 {
                        self.member_depth = if byte == b'[' { 2 } else { 1 };
                    }
                    self.depth += 1;
                }
                // White space or a byte-order mark may come first.
                _ if self.depth == 0 => self.is_finished = byte.is_ascii_graphic(),
                b',' | b'}' | b']' => {
                    if self.depth == self.member_depth {
                        self.end_member(byte != b',').map(&mut found);
                    }
                    self.depth -= usize::from(byte != b',');
                    self.is_finished = self.depth == 0;
                }
                _ if byte.is_ascii_whitespace() => {}
                _ => {
                    self.is_in_string = byte == b'"';
                    self.keep(byte);
                }
            }
        }
    }

    /// Whether the message's brackets have all closed. If not, it was cut short.
    pub(super) fn is_whole(&self) -> bool {
        self.is_finished
    }

    pub(super) fn is_batch(&self) -> bool {
        self.member_depth == 2
    }

    fn keep(&mut self, byte: u8) {
        if self.depth == self.member_depth && self.member.len() < MAX_ID_BYTES {
            self.member.push(byte);
        }
    }

    /// Gives the id as soon as a method has been seen too, since a response has an id of ours.
    fn end_member(&mut self, is_last: bool) -> Option<String> {
        self.has_method |= self.member.starts_with(br#""method":"#);
        if let Some(id) =
            self.member.strip_prefix(br#""id":"#).filter(|_| self.member.len() < MAX_ID_BYTES)
        {
            self.id = String::from_utf8(id.into()).ok();
        }
        self.member.clear();
        let id = self.id.take_if(|_| self.has_method);
        if is_last {
            (self.id, self.has_method) = (None, false);
        }
        id
    }
}
