//! Checks strings, numbers, booleans and null.
//!
//! These functions are not generic, which keeps an author's build small and quick.

use std::borrow::Cow;

use serde::de::{self, Expected};

use super::error::{ErrorKind, ReadError};
use super::node::{BOOLEAN, FRACTION, INTEGER, NULL, NUMBER, Node, STRING, Types, unalias};
use super::walker::{ReadResult, Rule, Walker, within};
use crate::json::Number;

/// A number that has passed its checks.
pub(super) enum CheckedNumber {
    Unsigned(u64),
    Signed(i64),
    Float(f64),
}

impl<'de, 's> Walker<'de, 's> {
    /// The node to read the next value by, which must be of the kind that the Rust type `expects`.
    #[inline(always)]
    pub(super) fn expect(
        &mut self,
        node: &'s Node,
        is_kind: bool,
        expects: &dyn Expected,
    ) -> ReadResult<&'s Node> {
        if is_kind { self.enter(node) } else { Err(self.mismatch(node, expects)) }
    }

    /// The value is not what the Rust type wants. Usually the schema says so too, and better.
    #[cold]
    pub(super) fn mismatch(&mut self, node: &'s Node, expects: &dyn Expected) -> ReadError {
        match self.check(node) {
            Ok(()) => ReadError::new(ErrorKind::Mismatch, format_args!("expected {expects}")),
            Err(error) => error,
        }
    }

    pub(super) fn typed_string(
        &mut self,
        node: &'s Node,
        expects: &dyn Expected,
    ) -> ReadResult<Cow<'de, str>> {
        let is_string = self.reader.peek() == b'"';
        let node = self.expect(node, is_string, expects)?;
        self.string(node)
    }

    /// Most integers are plain and in range, and need none of [`Self::typed_number`].
    pub(super) fn typed_integer(
        &mut self,
        node: &'s Node,
        expects: &dyn Expected,
    ) -> ReadResult<CheckedNumber> {
        let is_allowed = |number: u64| {
            node.combinators.is_none()
                && node.types & INTEGER != 0
                && within(&node.integers, number.into())
        };
        match self.reader.natural(is_allowed) {
            Some(number) => Ok(CheckedNumber::Unsigned(number)),
            None => self.typed_number(node, INTEGER, expects),
        }
    }

    #[inline(never)]
    pub(super) fn typed_number(
        &mut self,
        node: &'s Node,
        wanted: Types,
        expects: &dyn Expected,
    ) -> ReadResult<CheckedNumber> {
        let is_number = matches!(self.reader.peek(), b'-' | b'0'..=b'9');
        let node = self.expect(node, is_number, expects)?;
        self.number(node, wanted)
    }

    pub(super) fn typed_bool(
        &mut self,
        node: &'s Node,
        expects: &dyn Expected,
    ) -> ReadResult<bool> {
        let is_bool = matches!(self.reader.peek(), b't' | b'f');
        let node = self.expect(node, is_bool, expects)?;
        self.bool(node)
    }

    pub(super) fn typed_null(&mut self, node: &'s Node, expects: &dyn Expected) -> ReadResult {
        let is_null = self.reader.peek() == b'n';
        let node = self.expect(node, is_null, expects)?;
        self.null(node)
    }

    #[inline(always)]
    pub(super) fn null(&mut self, node: &'s Node) -> ReadResult {
        self.check_type(node, NULL)?;
        Ok(self.reader.null()?)
    }

    #[inline(always)]
    pub(super) fn bool(&mut self, node: &'s Node) -> ReadResult<bool> {
        self.check_type(node, BOOLEAN)?;
        Ok(self.reader.bool()?)
    }

    #[inline(always)]
    pub(super) fn string(&mut self, node: &'s Node) -> ReadResult<Cow<'de, str>> {
        let (node, at) = (self.check_type(node, STRING)?, self.reader.offset());
        let text = self.reader.string()?;
        // A character is one to four bytes, so most strings need no counting.
        let fits =
            text.len() <= *node.length.end() && text.len().div_ceil(4) >= *node.length.start();
        if !fits || node.pattern.is_some() || node.choices.is_some() {
            self.check_string(node, &text, at, fits)?;
        }
        Ok(text)
    }

    #[inline(never)]
    fn check_string(&mut self, node: &'s Node, text: &str, at: usize, fits: bool) -> ReadResult {
        if !fits && !node.length.contains(&text.chars().count()) {
            self.report(at, Rule::Length(&node.length, "character"))?;
        }
        if node.pattern.as_deref().is_some_and(|pattern| !pattern.regex.is_match(text)) {
            self.report(at, Rule::Pattern(node))?;
        }
        match &node.choices {
            Some(choices)
                if choices
                    .find(text)
                    .or_else(|| choices.find(unalias(&node.choice_aliases, text)?))
                    .is_none() =>
            {
                self.report(at, Rule::Choice(choices.iter().collect()))
            }
            _ => Ok(()),
        }
    }

    /// Reads a number. `3.0` counts as an integer if the schema or `wanted` allows nothing else.
    #[inline(always)]
    pub(super) fn number(&mut self, node: &'s Node, wanted: Types) -> ReadResult<CheckedNumber> {
        let (node, at) = (self.check_type(node, NUMBER)?, self.reader.offset());
        let (checked, fits) = match self.reader.number()? {
            Number::Integer(integer) => {
                let checked = u64::try_from(integer)
                    .map_or(CheckedNumber::Signed(integer), CheckedNumber::Unsigned);
                (checked, within(&node.integers, integer.into()))
            }
            Number::Decimal(float) if node.types & wanted & FRACTION != 0 => {
                (CheckedNumber::Float(float), within(&node.floats, float))
            }
            number => self.unusual_number(node, wanted, number, at)?,
        };
        if !fits {
            self.report(at, Rule::Range(&node.range))?;
        }
        Ok(checked)
    }

    #[inline(never)]
    fn unusual_number(
        &mut self,
        node: &'s Node,
        wanted: Types,
        number: Number,
        at: usize,
    ) -> ReadResult<(CheckedNumber, bool)> {
        let text = self.reader.since(at);
        let whole = match node.types & wanted {
            INTEGER => Number::whole(text),
            _ => text.parse().ok().filter(|&whole| whole != 0),
        };
        if whole.is_none() && node.types & FRACTION == 0 {
            self.report(at, Rule::Type(node.types))?;
        }
        let float =
            || if let Number::Decimal(float) = number { float } else { Number::float(text) };
        // The two extremes stand for everything beyond them.
        let Some(whole) = whole.filter(|whole| ![i128::MIN, i128::MAX].contains(whole)) else {
            let float = float();
            return Ok((CheckedNumber::Float(float), within(&node.floats, float)));
        };
        let checked = u64::try_from(whole)
            .map(CheckedNumber::Unsigned)
            .or(i64::try_from(whole).map(CheckedNumber::Signed));
        Ok((
            checked.unwrap_or_else(|_| CheckedNumber::Float(float())),
            within(&node.integers, whole),
        ))
    }

    /// The text of the number just read from `at` as `float`, if it is an integer that a type which
    /// takes any number would lose digits of.
    #[cold]
    pub(super) fn rounded_integer(&self, node: &Node, at: usize, float: f64) -> Option<&'de str> {
        let text = self.reader.since(at);
        let is_float = matches!(&*node.format, "float" | "double")
            || (node.types & !NULL == NUMBER && format!("{float:.0}") == text);
        (!is_float && !text.contains(['.', 'e', 'E'])).then_some(text)
    }

    /// Reads an integer of 128 bits.
    pub(super) fn read_128_bits<T: std::str::FromStr + TryFrom<i128>>(
        &mut self,
        node: &'s Node,
    ) -> ReadResult<T> {
        let start = self.reader.position();
        self.typed_number(node, INTEGER, &"an integer")?;
        let text = self.reader.since(start);
        let exact = || Number::whole(text).filter(|whole| ![i128::MIN, i128::MAX].contains(whole));
        let value = text.parse().ok().or_else(|| exact()?.try_into().ok());
        value.ok_or_else(|| de::Error::custom("expected a 128-bit integer"))
    }
}
