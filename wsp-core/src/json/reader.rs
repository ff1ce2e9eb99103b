//! A cursor over JSON text. Copy it to look ahead.

use std::borrow::Cow;

use super::key::Key;
use super::number::Number;
use super::string::{plain_until, unescape};

/// Why the text at the reader's position cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Value,
    Key,
    Colon,
    Separator,
    String,
    Trailing,
    TooDeep,
}

#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    text: &'a str,
    at: usize,
    levels_left: usize,
}

impl<'a> Reader<'a> {
    /// A reader that accepts `nesting` levels of arrays and objects.
    pub(crate) fn new(text: &'a str, nesting: usize) -> Self {
        Self { text, at: 0, levels_left: nesting }
    }

    /// The offset of the next token.
    #[inline(always)]
    pub(crate) fn position(&mut self) -> usize {
        self.peek();
        self.at
    }

    /// The offset reached so far. After a peek, that is the next token's.
    #[inline(always)]
    pub(crate) fn offset(&self) -> usize {
        self.at
    }

    /// The text read since `start`.
    #[inline(always)]
    pub(crate) fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    /// A reader of the same text, from `position`.
    pub(crate) fn at(&self, position: usize) -> Self {
        Self { at: position, ..*self }
    }

    /// The first byte of the next token, or 0 at the end.
    #[inline(always)]
    pub(crate) fn peek(&mut self) -> u8 {
        match self.text.as_bytes().get(self.at) {
            Some(&byte) if byte > b' ' => byte,
            _ => self.peek_past_space(),
        }
    }

    #[inline(never)]
    fn peek_past_space(&mut self) -> u8 {
        let (bytes, mut at) = (self.text.as_bytes(), self.at);
        while let Some(b' ' | b'\n' | b'\r' | b'\t') = bytes.get(at) {
            at += 1;
        }
        self.at = at;
        bytes.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8, otherwise: Syntax) -> Result<(), Syntax> {
        if self.peek() != byte {
            return Err(otherwise);
        }
        self.at += 1;
        Ok(())
    }

    /// Reads `null`, after a peek.
    #[inline(always)]
    pub(crate) fn null(&mut self) -> Result<(), Syntax> {
        if !self.text.as_bytes()[self.at..].starts_with(b"null") {
            return Err(Syntax::Value);
        }
        self.at += 4;
        Ok(())
    }

    /// Reads `true` or `false`, after a peek.
    #[inline(always)]
    pub(crate) fn bool(&mut self) -> Result<bool, Syntax> {
        // Which it is cannot be predicted, so there is no branch on that.
        let rest = &self.text.as_bytes()[self.at..];
        let (is_true, is_false) =
            (rest.first_chunk() == Some(b"true"), rest.first_chunk() == Some(b"false"));
        if !(is_true | is_false) {
            return Err(Syntax::Value);
        }
        self.at += 4 + usize::from(is_false);
        Ok(is_true)
    }

    /// Reads a number, after a peek.
    #[inline(always)]
    pub(crate) fn number(&mut self) -> Result<Number, Syntax> {
        let (number, end) = Number::read(self.text.as_bytes(), self.at).ok_or(Syntax::Value)?;
        self.at = end;
        Ok(number)
    }

    /// Reads the next value if it is digits and nothing else, and `accept` takes their number.
    #[inline(always)]
    pub(crate) fn natural(&mut self, accept: impl FnOnce(u64) -> bool) -> Option<u64> {
        let (number, end) = Number::read_natural(self.text.as_bytes(), self.at)?;
        accept(number).then(|| self.at = end).map(|()| number)
    }

    /// Reads a string, after a peek has found its quote.
    #[inline(always)]
    pub(crate) fn string(&mut self) -> Result<Cow<'a, str>, Syntax> {
        let (bytes, start) = (self.text.as_bytes(), self.at + 1);
        if bytes.get(self.at) != Some(&b'"') {
            return Err(Syntax::Value);
        }
        let end = plain_until(bytes, start);
        if bytes.get(end) != Some(&b'"') {
            return self.escaped_string(end).map(Cow::Owned);
        }
        self.at = end + 1;
        // SAFETY: `start..end` lies between two quotes of the text, and so on characters' bounds.
        Ok(Cow::Borrowed(unsafe { self.text.get_unchecked(start..end) }))
    }

    #[inline(never)]
    fn escaped_string(&mut self, plain_end: usize) -> Result<String, Syntax> {
        let mut string = String::with_capacity(plain_end - self.at + 64);
        self.pieces(|plain, escaped| {
            string.push_str(plain);
            if let Some(character) = escaped {
                string.push(character);
            }
        })?;
        Ok(string)
    }

    /// Goes through a string, giving each run of plain text and the escape that follows it.
    #[inline(always)]
    fn pieces(&mut self, mut each: impl FnMut(&'a str, Option<char>)) -> Result<(), Syntax> {
        let bytes = self.text.as_bytes();
        self.at += 1;
        loop {
            let start = self.at;
            self.at = plain_until(bytes, start);
            let plain = self.text.get(start..self.at).unwrap_or_default();
            match bytes.get(self.at) {
                Some(b'"') => {
                    self.at += 1;
                    each(plain, None);
                    return Ok(());
                }
                Some(b'\\') => {
                    let (character, length) = unescape(&bytes[self.at..]).ok_or(Syntax::String)?;
                    self.at += length;
                    each(plain, Some(character));
                }
                _ => return Err(Syntax::String),
            }
        }
    }

    /// Enters an array or object, after a peek has found its bracket.
    #[inline(always)]
    pub(crate) fn open(&mut self) -> Result<(), Syntax> {
        self.levels_left = self.levels_left.checked_sub(1).ok_or(Syntax::TooDeep)?;
        self.at += 1;
        Ok(())
    }

    #[inline(always)]
    fn next(&mut self, first: bool, close: u8) -> Result<bool, Syntax> {
        match self.peek() {
            b',' if !first => self.at += 1,
            byte if byte == close => {
                self.at += 1;
                self.levels_left += 1;
                return Ok(false);
            }
            _ if !first => return Err(Syntax::Separator),
            _ => {}
        }
        Ok(true)
    }

    /// Moves to the array's next item, or leaves the array and gives `false`.
    #[inline(always)]
    pub(crate) fn next_item(&mut self, first: bool) -> Result<bool, Syntax> {
        self.next(first, b']')
    }

    /// Reads the object's next key and its colon, or leaves the object.
    #[inline(always)]
    pub(crate) fn next_key(&mut self, first: bool) -> Result<Option<Cow<'a, str>>, Syntax> {
        if self.next_member(first)? { self.key().map(Some) } else { Ok(None) }
    }

    /// Moves to the object's next key, or leaves the object and gives `false`.
    #[inline(always)]
    pub(crate) fn next_member(&mut self, first: bool) -> Result<bool, Syntax> {
        self.next(first, b'}')
    }

    /// Reads a key and its colon.
    #[inline(always)]
    pub(crate) fn key(&mut self) -> Result<Cow<'a, str>, Syntax> {
        if self.peek() != b'"' {
            return Err(Syntax::Key);
        }
        let key = self.string()?;
        self.expect(b':', Syntax::Colon)?;
        Ok(key)
    }

    /// Reads `key` and its colon, if they come next and are written in the usual way.
    #[inline(always)]
    pub(crate) fn expected_key(&mut self, key: &Key) -> Option<&'a str> {
        let start = self.position();
        let length = key.length_in(&self.text.as_bytes()[start..])?;
        self.at += length;
        self.text.get(start + 1..self.at - 2)
    }

    /// Reads an array, after a peek. `each` must read one value.
    #[inline]
    pub(crate) fn items(
        &mut self,
        mut each: impl FnMut(&mut Self) -> Result<(), Syntax>,
    ) -> Result<(), Syntax> {
        self.open()?;
        let mut first = true;
        while self.next_item(std::mem::take(&mut first))? {
            each(self)?;
        }
        Ok(())
    }

    /// Reads an object, after a peek. `each` gets a key and must read its value.
    #[inline]
    pub(crate) fn members(
        &mut self,
        mut each: impl FnMut(&mut Self, Cow<'a, str>) -> Result<(), Syntax>,
    ) -> Result<(), Syntax> {
        self.open()?;
        let mut first = true;
        while let Some(key) = self.next_key(std::mem::take(&mut first))? {
            each(self, key)?;
        }
        Ok(())
    }

    /// As [`Self::members`], for an object that mostly begins with these keys, in this order and
    /// without spaces. Matching a constant is several times quicker than reading a string.
    #[inline(always)]
    pub(crate) fn members_usually(
        &mut self,
        usual: &[&'static str],
        mut each: impl FnMut(&mut Self, &str) -> Result<(), Syntax>,
    ) -> Result<(), Syntax> {
        self.open()?;
        let mut first = true;
        // Unrolled, so that each key is a constant.
        macro_rules! try_keys {
            ($($index:literal)*) => {$(
                if let Some(key) = usual.get($index)
                    && (first || self.text.as_bytes().get(self.at) == Some(&b','))
                    && self.eat(usize::from(!first), ["\"", key, "\":"])
                {
                    first = false;
                    each(self, key)?;
                }
            )*};
        }
        try_keys!(0 1 2 3);
        while let Some(key) = self.next_key(std::mem::take(&mut first))? {
            each(self, &key)?;
        }
        Ok(())
    }

    /// Reads these texts, if they all come after `skipped` more bytes.
    #[inline(always)]
    pub(crate) fn eat<const N: usize>(&mut self, skipped: usize, texts: [&str; N]) -> bool {
        let mut rest = &self.text.as_bytes()[self.at + skipped..];
        for text in texts {
            let Some(after) = rest.strip_prefix(text.as_bytes()) else { return false };
            rest = after;
        }
        self.at = self.text.len() - rest.len();
        true
    }

    /// Reads past one value, as strictly as if it were wanted.
    #[inline(never)]
    pub(crate) fn skip(&mut self) -> Result<(), Syntax> {
        self.skip_inline()
    }

    #[inline(always)]
    fn skip_inline(&mut self) -> Result<(), Syntax> {
        match self.peek() {
            b'"' => self.pieces(|_, _| {}),
            b'-' | b'0'..=b'9' => self.number().map(drop),
            _ => self.skip_other(),
        }
    }

    fn skip_other(&mut self) -> Result<(), Syntax> {
        match self.peek() {
            b'{' => self.members(|reader, _| reader.skip_inline()),
            b'[' => self.items(Self::skip_inline),
            b't' | b'f' => self.bool().map(drop),
            _ => self.null(),
        }
    }

    /// Reads one value, and gives its text.
    #[inline]
    pub(crate) fn raw(&mut self) -> Result<&'a str, Syntax> {
        let start = self.position();
        self.skip()?;
        Ok(self.since(start))
    }

    /// Reads one value, and gives it if it is a string.
    #[inline(always)]
    pub(crate) fn string_or_skip(&mut self) -> Result<Option<Cow<'a, str>>, Syntax> {
        if self.peek() == b'"' { self.string().map(Some) } else { self.skip().map(|()| None) }
    }

    /// A reader of the value of `key`, if the next value is an object that has it.
    pub(crate) fn member(mut self, key: &str) -> Option<Self> {
        (self.peek() == b'{').then(|| self.open().ok())??;
        let mut first = true;
        while self.next_key(std::mem::take(&mut first)).ok()?? != key {
            self.skip().ok()?;
        }
        Some(self)
    }

    /// Checks that only white space is left.
    #[inline]
    pub(crate) fn end(&mut self) -> Result<(), Syntax> {
        if self.position() == self.text.len() { Ok(()) } else { Err(Syntax::Trailing) }
    }

    /// Says what is wrong and where, given the fault that this reader last gave.
    pub(crate) fn explain(&self, fault: Syntax, nesting: usize) -> String {
        let what = match fault {
            Syntax::Value => "expected a JSON value",
            Syntax::Key => "expected a key in double quotes",
            Syntax::Colon => "expected ':'",
            Syntax::Separator => "expected ',' or a closing bracket",
            Syntax::String => "a string has a bad escape, a raw control character or no end",
            Syntax::Trailing => "expected nothing after the value",
            Syntax::TooDeep => &format!("nested deeper than the limit 'nesting' of {nesting}"),
        };
        format!("{what} at byte {}", self.at)
    }
}
