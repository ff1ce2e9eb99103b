//! Enforces a schema while params are deserialised.
//!
//! A schema is compiled to a tree of `Node`s. A `Walker` goes through JSON text beside that tree,
//! and is itself a serde deserialiser, so one pass both checks the text and builds the params.
//! When that pass meets an error, the same walker goes round again to find all the others.

mod combine;
mod compile;
mod containers;
mod de;
mod error;
mod key;
mod node;
mod pattern;
mod raw;
mod repair;
mod report;
mod retry;
mod scalars;
mod variants;
mod walker;

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use self::compile::{Features, compile};
pub use self::de::ParamsReader;
use self::de::ValueDeserializer;
pub use self::error::ReadError;
use self::error::{ErrorKind, INVALID, MISSING_FIELD, take_kinds};
use self::node::{ANY, Node};
pub(crate) use self::pattern::{bad_pattern, pattern};
pub(crate) use self::raw::Raw;
use self::report::violations;
use self::retry::{ReadType, Retry, learn_key};
use self::walker::{BrokenRule, CheckedPrefix, Rule, STOP_AT_FIRST, Walker};
use crate::error::{Subject, Violation};
use crate::json::{Reader, Syntax};
use crate::task::limits::Limits;

/// Up to this size, params that break the schema are also searched for what only their type refuses.
const SMALL_PARAMS_BYTES: usize = 4096;

#[derive(Default)]
pub(crate) struct Checker {
    /// The root first, then the other targets of references.
    roots: Vec<Node>,
    features: Features,
    read_type: Option<Box<ReadType>>,
    /// The kinds of swallowed error that may mean that a param was dropped.
    suspect_kinds: u8,
}

/// Why a value was not read.
pub(crate) enum CheckError {
    /// The reader is left at the error.
    Syntax(Syntax),
    /// The reader is left after the value.
    Invalid(Vec<Violation>),
}

impl Checker {
    pub(crate) fn new(schema: &Value) -> Result<Self, String> {
        compile(schema, false).map(|(roots, features)| Self { roots, features, ..Self::default() })
    }

    /// The checker of the type that `read_type` reads, whose schema `is_generated` or hand-written.
    pub(crate) fn for_type(
        schema: &Value,
        is_generated: bool,
        read_type: Box<ReadType>,
    ) -> Result<Self, String> {
        let (roots, features) = compile(schema, is_generated)?;
        let suspect_kinds = INVALID | if features.flattened_option { MISSING_FIELD } else { 0 };
        Ok(Self { roots, features, read_type: Some(read_type), suspect_kinds })
    }

    /// Checks the reader's next value as a method's params, while `read` builds something of it.
    #[inline]
    pub(crate) fn read_params<'de, T>(
        &self,
        reader: &mut Reader<'de>,
        max_violations: usize,
        read: impl Fn(ParamsReader<'_, 'de, '_>) -> Result<T, ReadError>,
    ) -> Result<T, CheckError> {
        let mut none = Reader::new("{}", 1);
        let reader = if reader.peek() != b'{' && skip_empty(reader) { &mut none } else { reader };
        self.read(reader, max_violations, read)
    }

    /// Everything wrong with `json`, up to `limits`.
    pub(crate) fn violations_within(&self, json: &str, limits: &Limits) -> Vec<Violation> {
        let mut reader = Reader::new(json, limits.nesting);
        let ignore = |params: ParamsReader<'_, '_, '_>| params.read::<serde::de::IgnoredAny>();
        match self.read(&mut reader, limits.violations, ignore) {
            Ok(_) => Vec::new(),
            Err(CheckError::Invalid(violations)) => violations,
            Err(CheckError::Syntax(error)) => {
                vec![Violation::new("", "syntax", reader.explain(error, limits.nesting))]
            }
        }
    }

    #[inline]
    fn read<'de, T>(
        &self,
        reader: &mut Reader<'de>,
        max_violations: usize,
        read: impl Fn(ParamsReader<'_, 'de, '_>) -> Result<T, ReadError>,
    ) -> Result<T, CheckError> {
        let mut walker = Walker::new(*reader, &self.roots, STOP_AT_FIRST);
        loop {
            let error = match read(ParamsReader(ValueDeserializer {
                walker: &mut walker,
                node: &self.roots[0],
            })) {
                // A type may swallow an error, but it cannot take back a broken_rule.
                Ok(value) if walker.broken_rules.is_empty() => {
                    if take_kinds() & self.suspect_kinds != 0 {
                        self.refuse_dropped(&walker, reader, max_violations.max(1))?;
                    }
                    *reader = walker.reader;
                    return Ok(value);
                }
                outcome => outcome.err(),
            };
            if !self.learn(&mut walker, *reader) {
                return Err(self.refuse(&mut walker, reader, max_violations.max(1), error));
            }
        }
    }

    /// Refuses params that the type accepted, if it did so by dropping some.
    #[cold]
    fn refuse_dropped<'de>(
        &self,
        walker: &Walker<'de, '_>,
        reader: &mut Reader<'de>,
        most: usize,
    ) -> Result<(), CheckError> {
        let Some(read) = &self.read_type else { return Ok(()) };
        let broken_rules = Retry::search(read, walker, *reader, true, most + 1);
        take_kinds();
        if broken_rules.is_empty() {
            return Ok(());
        }
        Err(CheckError::Invalid(listed(
            std::mem::replace(reader, walker.reader),
            broken_rules,
            &[],
            most,
        )))
    }

    /// If the walk stopped at a key that the type reads and the schema lacks, finds out what it is,
    /// and readies the walker to start again. Each such key is learned once, so this ends.
    #[cold]
    fn learn<'de>(&self, walker: &mut Walker<'de, '_>, start: Reader<'de>) -> bool {
        let (Some(read), Some(&BrokenRule { at, rule: Rule::Undeclared(object) })) =
            (&self.read_type, walker.broken_rules.first())
        else {
            return false;
        };
        let Some(key) = learn_key(read, object, start, at) else { return false };
        let mut learned = std::mem::take(&mut walker.learned);
        let is_new =
            !learned.iter().any(|old| std::ptr::eq(old.object, object) && old.key == key.key);
        if is_new {
            learned.push(key);
            *walker = Walker::new(start, walker.roots, STOP_AT_FIRST);
        }
        walker.learned = learned;
        is_new
    }

    /// Goes through the value again, this time to find everything that is wrong with it.
    #[cold]
    fn refuse<'de>(
        &self,
        walker: &mut Walker<'de, '_>,
        reader: &mut Reader<'de>,
        most: usize,
        error: Option<ReadError>,
    ) -> CheckError {
        let (start, stopped_at) = (*reader, walker.reader.offset());
        // Only the first walk had a Rust type to learn these from.
        walker.broken_rules.retain(|broken_rule| {
            matches!(broken_rule.rule, Rule::Undeclared(_) | Rule::WideInteger)
        });
        (walker.reader, walker.stop_at) = (start, most + 1);
        if walker.check(&walker.roots[0]).is_ok() {
            *reader = walker.reader;
        } else if let Err(syntax) = reader.skip() {
            return CheckError::Syntax(syntax);
        }
        let type_error = error.and_then(|error| error.0);
        let has_more_text = reader.offset() - start.offset() <= SMALL_PARAMS_BYTES
            && has_string_value(reader.since(stopped_at.min(reader.offset())));
        let mut refused =
            match (&self.read_type, (most + 1).saturating_sub(walker.broken_rules.len())) {
                (Some(read), room @ 1..)
                    if type_error.is_some() || self.features.formatted_text || has_more_text =>
                {
                    Retry::search(read, walker, start, false, room)
                }
                _ => Vec::new(),
            };
        if let Some(type_error) = type_error {
            let is_placed =
                |broken_rule: &BrokenRule<'_>| match (&broken_rule.rule, type_error.kind) {
                    (Rule::Other(_, message), _) => *message == type_error.message,
                    (Rule::Twice, ErrorKind::DuplicateField(_)) => true,
                    _ => false,
                };
            if !refused.iter().chain(&walker.broken_rules).any(is_placed) {
                let at = type_error.at.unwrap_or(0);
                refused.push(BrokenRule { at, rule: Rule::Other(&ANY, type_error.message) });
            }
        }
        // The errors of this call must not make the next one suspect.
        take_kinds();
        refused.append(&mut walker.broken_rules);
        CheckError::Invalid(listed(start, refused, &walker.checked_prefixes, most))
    }
}

/// Whether a stretch of JSON may hold a string that is no key.
fn has_string_value(json: &str) -> bool {
    json.rmatch_indices('"').any(|(at, _)| json[at + 1..].trim_start().starts_with([',', ']', '}']))
}

/// The first `most` broken rules in the value at `start`, as violations. There is at least one.
fn listed<'s>(
    start: Reader<'_>,
    mut broken_rules: Vec<BrokenRule<'s>>,
    checked_prefixes: &'s [CheckedPrefix<'s>],
    most: usize,
) -> Vec<Violation> {
    let has_more = broken_rules.len() > most;
    broken_rules.truncate(most);
    let mut violations = violations(start, broken_rules, checked_prefixes);
    let last =
        violations.pop().unwrap_or_else(|| Violation::at([""; 0], "format", "could not be read"));
    violations.push(match has_more {
        true => last.with_note(format!("and more, past the limit 'violations' of {most}")).worded(),
        false => last,
    });
    violations
}

/// Reads past `null` or `[]`, which clients send for no params.
fn skip_empty(reader: &mut Reader<'_>) -> bool {
    let mut ahead = *reader;
    let empty = match ahead.peek() {
        b'[' => ahead.open().and_then(|()| ahead.next_item(true)) == Ok(false),
        _ => ahead.null().is_ok(),
    };
    if empty {
        *reader = ahead;
    }
    empty
}

/// Reads JSON that has no schema, such as a result. No integer is rounded.
pub(crate) fn from_json<'de, T: Deserialize<'de>>(json: &'de str) -> Result<T, String> {
    read_any(json, false)
}

/// As [`from_json`], for JSON that must not be lost over one number, such as an error's data.
/// An integer beyond 64 bits that `T` cannot hold becomes a string of its digits.
pub(crate) fn from_json_lenient<'de, T: Deserialize<'de>>(json: &'de str) -> Result<T, String> {
    read_any(json, true)
}

fn read_any<'de, T: Deserialize<'de>>(json: &'de str, quotes_wide: bool) -> Result<T, String> {
    // Well above what a message may hold, and well within the stack.
    const NESTING: usize = 1000;
    let mut reader = Reader::new(json, NESTING);
    static ANYTHING: LazyLock<Checker> =
        LazyLock::new(|| Checker { roots: vec![Node::any()], ..Checker::default() });
    let value = ANYTHING.read(&mut reader, 1, |params| {
        params.0.walker.quotes_wide_integers = quotes_wide;
        params.read()
    });
    match value.and_then(|value| reader.end().map(|()| value).map_err(CheckError::Syntax)) {
        Ok(value) => Ok(value),
        Err(CheckError::Syntax(error)) => Err(reader.explain(error, NESTING)),
        Err(CheckError::Invalid(violations)) => {
            Err(violations.iter().map(|violation| violation.describe(Subject::Value)).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn a_lenient_read_keeps_a_wide_integers_digits() {
        let digits = "100000000000000000000000000001";
        assert_eq!(
            super::from_json_lenient::<Value>(&format!("[{digits}, 1]")),
            Ok(json!([digits, 1]))
        );
    }
}
