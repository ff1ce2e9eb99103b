//! Enforces a schema while params are deserialised.
//!
//! A schema is compiled to a tree of `Node`s. A `Walker` goes through JSON text beside that tree,
//! and is itself a serde deserialiser, so one pass both checks the text and builds the params.
//! When that pass meets a fault, the same walker goes round again to find all the others.

mod combine;
mod compile;
mod containers;
mod de;
mod key;
mod node;
mod pattern;
mod raw;
mod report;
mod scalars;
mod walker;

use serde::Deserialize;
use serde_json::Value;

use self::compile::compile;
use self::de::Next;
pub use self::de::Params;
use self::node::{ANY, Node};
pub(crate) use self::pattern::{bad_pattern, pattern};
pub(crate) use self::raw::Raw;
use self::report::violations;
pub use self::walker::Fault;
use self::walker::{FIRST_WALK, Finding, Rule, Walker};
use crate::error::{Subject, Violation};
use crate::json::{Reader, Syntax};
use crate::task::limits::Limits;

/// How many findings [`Checker::unquote`] looks at, which bounds its memory.
const MOST_UNQUOTED: usize = 100_000;

pub(crate) struct Checker {
    /// The root first, then the other targets of references.
    roots: Vec<Node>,
}

/// Why a value was not read.
pub(crate) enum Refusal {
    /// The reader is left at the fault.
    Syntax(Syntax),
    /// The reader is left after the value.
    Invalid(Vec<Violation>),
}

impl Checker {
    pub(crate) fn new(schema: &Value) -> Result<Self, String> {
        compile(schema).map(|roots| Self { roots })
    }

    /// Checks the reader's next value as a method's params, while `read` builds something of it.
    #[inline]
    pub(crate) fn read_params<'de, T>(
        &self,
        reader: &mut Reader<'de>,
        most_violations: usize,
        read: impl FnOnce(Params<'_, 'de, '_>) -> Result<T, Fault>,
    ) -> Result<T, Refusal> {
        let mut none = Reader::new("{}", 1);
        let reader = if reader.peek() != b'{' && skip_empty(reader) { &mut none } else { reader };
        read_by(&self.roots, reader, most_violations, read)
    }

    /// Everything wrong with `json`, up to the default limit.
    pub(crate) fn violations(&self, json: &str) -> Vec<Violation> {
        self.violations_within(json, &Limits::default())
    }

    /// Everything wrong with `json`, up to `limits`.
    pub(crate) fn violations_within(&self, json: &str, limits: &Limits) -> Vec<Violation> {
        let mut reader = Reader::new(json, limits.nesting);
        let ignore = |params: Params<'_, '_, '_>| params.read::<serde::de::IgnoredAny>();
        match read_by(&self.roots, &mut reader, limits.violations, ignore) {
            Ok(_) => Vec::new(),
            Err(Refusal::Invalid(violations)) => violations,
            Err(Refusal::Syntax(fault)) => {
                vec![Violation::new("", "syntax", reader.explain(fault, limits.nesting))]
            }
        }
    }

    /// `json` with each string that stands where no string may replaced by the JSON written in it.
    /// Gives `None` if there is no such string.
    pub(crate) fn unquote(&self, json: &str, nesting: usize) -> Option<String> {
        let reader = Reader::new(json, nesting);
        let mut walker = Walker::new(reader, &self.roots, MOST_UNQUOTED);
        // A walk that stops early has still found something to mend.
        let _ = walker.check(&self.roots[0]);
        walker.findings.sort_by_key(|finding| finding.at);
        let (mut mended, mut copied) = (String::new(), 0);
        for Finding { at, rule } in walker.findings {
            let mut value = reader.at(at);
            let Ok(Some(text)) = value.string_or_skip() else { continue };
            let mut inner = Reader::new(&text, nesting);
            let fits = match (rule, inner.peek()) {
                (_, b'"') => false,
                (Rule::Type(_), _)
                | (Rule::Choice(_) | Rule::Allowed(_) | Rule::Shape, b'{' | b'[') => true,
                _ => false,
            };
            if fits && at >= copied && inner.skip().and_then(|()| inner.end()).is_ok() {
                mended.extend([&json[copied..at], &text]);
                copied = at + value.since(at).len();
            }
        }
        (copied > 0).then(|| mended + &json[copied..])
    }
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

/// Reads JSON that has no schema, such as a result.
pub(crate) fn from_json<'de, T: Deserialize<'de>>(json: &'de str) -> Result<T, String> {
    // Well above what a message may hold, and well within the stack.
    const NESTING: usize = 1000;
    let mut reader = Reader::new(json, NESTING);
    let value = read_by(std::slice::from_ref(&ANY), &mut reader, 1, |params| params.read());
    match value.and_then(|value| reader.end().map(|()| value).map_err(Refusal::Syntax)) {
        Ok(value) => Ok(value),
        Err(Refusal::Syntax(fault)) => Err(reader.explain(fault, NESTING)),
        Err(Refusal::Invalid(violations)) => {
            Err(violations.iter().map(|violation| violation.describe(Subject::Value)).collect())
        }
    }
}

#[inline]
fn read_by<'de, T>(
    roots: &[Node],
    reader: &mut Reader<'de>,
    most_violations: usize,
    read: impl FnOnce(Params<'_, 'de, '_>) -> Result<T, Fault>,
) -> Result<T, Refusal> {
    let mut walker = Walker::new(*reader, roots, FIRST_WALK);
    match read(Params(Next { walker: &mut walker, node: &roots[0] })) {
        // A type may swallow an error, but it cannot take back a finding.
        Ok(value) if walker.findings.is_empty() => {
            *reader = walker.reader;
            Ok(value)
        }
        outcome => Err(refuse(walker, reader, most_violations.max(1), outcome.err())),
    }
}

/// Goes through the value again, this time to find everything that is wrong with it.
#[cold]
fn refuse<'de>(
    mut walker: Walker<'de, '_>,
    reader: &mut Reader<'de>,
    most: usize,
    fault: Option<Fault>,
) -> Refusal {
    let start = *reader;
    // Only the first walk had a Rust type to learn these from.
    walker.findings.retain(|finding| matches!(finding.rule, Rule::Alias));
    if let Some(complaint) = fault.and_then(|fault| fault.0) {
        let at = complaint.at.unwrap_or(0);
        walker.findings.push(Finding { at, rule: Rule::Other(complaint.message) });
    }
    (walker.reader, walker.stop_at) = (start, most + 1);
    if walker.check(&walker.roots[0]).is_ok() {
        *reader = walker.reader;
    } else if let Err(syntax) = reader.skip() {
        return Refusal::Syntax(syntax);
    }
    let more = walker.findings.len() > most;
    walker.findings.truncate(most);
    let mut violations = violations(start, walker.findings, &walker.shortcuts);
    if let Some(last) = violations.last_mut().filter(|_| more) {
        last.add_note(format!("and more, past the limit 'violations' of {most}"));
    }
    if violations.is_empty() {
        violations.push(Violation::at([""; 0], "format", "could not be read"));
    }
    Refusal::Invalid(violations)
}
