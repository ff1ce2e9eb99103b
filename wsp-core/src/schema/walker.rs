//! Checks one value at a time against its node.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::node::{ANY, FRACTION, INTEGER, Node, Pattern, Types};
use crate::json::{Number, Reader, Syntax};

pub(super) type Step<T = ()> = Result<T, Fault>;

/// A position in some JSON text, and what has been found wrong so far.
pub(super) struct Walker<'de, 's> {
    pub(super) reader: Reader<'de>,
    /// The targets of references.
    pub(super) roots: &'s [Node],
    pub(super) findings: Vec<Finding<'s>>,
    /// The walk stops when this many findings have been made.
    pub(super) stop_at: usize,
    /// The outcomes of trying a node at a position, so that recursive unions stay polynomial.
    pub(super) trials: Option<Trials<'s>>,
    /// The offset of the last value that was read without a type being asked for.
    pub(super) untyped_at: usize,
}

pub(super) type Trials<'s> = HashMap<(*const Node, usize), Option<Vec<&'s Node>>>;

/// A rule broken by the value at an offset. The path to it is worked out only for a report.
pub(super) struct Finding<'s> {
    pub(super) at: usize,
    pub(super) rule: Rule<'s>,
}

pub(super) enum Rule<'s> {
    Type(Types),
    Range(&'s str),
    Length(&'s RangeInclusive<usize>, &'static str),
    Pattern(&'s Pattern),
    Choice(Vec<&'s str>),
    Allowed(&'s [Value]),
    /// Found at the object that lacks the key.
    Required(&'s str),
    Unknown(&'s Node),
    Alias,
    Twice,
    RepeatedItem,
    Shape,
    /// The Rust type refused a value that the schema allows.
    Other(String),
}

/// Why a walk stopped: a type's own complaint, or else a finding or broken JSON.
#[derive(Debug)]
pub struct Fault(pub(super) Option<Box<Complaint>>);

#[derive(Debug)]
pub(super) struct Complaint {
    pub(super) at: Option<usize>,
    pub(super) message: String,
}

impl Fault {
    /// Blames the value at `at`, unless one inside it has the blame already.
    #[cold]
    pub(super) fn at(mut self, at: usize) -> Self {
        if let Some(complaint) = &mut self.0 {
            complaint.at.get_or_insert(at);
        }
        self
    }
}

impl From<Syntax> for Fault {
    #[inline(always)]
    fn from(_: Syntax) -> Self {
        Self(None)
    }
}

impl serde::de::Error for Fault {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        let message = crate::error::clip(&message.to_string()).into();
        Self(Some(Box::new(Complaint { at: None, message })))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_ref().map_or("invalid params", |complaint| &complaint.message))
    }
}

impl std::error::Error for Fault {}

/// A number that has passed its checks.
pub(super) enum Checked {
    Integer(i128),
    Float(f64),
}

impl<'de, 's> Walker<'de, 's> {
    #[inline]
    pub(super) fn new(reader: Reader<'de>, roots: &'s [Node], stop_at: usize) -> Self {
        Self { reader, roots, findings: Vec::new(), stop_at, trials: None, untyped_at: 0 }
    }

    #[cold]
    pub(super) fn report(&mut self, at: usize, rule: Rule<'s>) -> Step {
        self.findings.push(Finding { at, rule });
        if self.findings.len() < self.stop_at { Ok(()) } else { Err(Fault(None)) }
    }

    /// Checks that `node` allows `types` here. If not, the value is held to nothing further.
    #[inline(always)]
    pub(super) fn admit(&mut self, node: &'s Node, types: Types) -> Step<&'s Node> {
        if node.types & types != 0 {
            return Ok(node);
        }
        let at = self.reader.position();
        self.report(at, Rule::Type(node.types)).map(|()| &ANY)
    }

    #[inline(always)]
    pub(super) fn string(&mut self, node: &'s Node) -> Step<Cow<'de, str>> {
        let at = self.reader.position();
        let text = self.reader.string()?;
        // A character is one to four bytes, so most strings need no counting.
        let fits =
            text.len() <= *node.length.end() && text.len().div_ceil(4) >= *node.length.start();
        if !fits || node.pattern.is_some() || node.choices.is_some() {
            self.check_string(node, &text, at, fits)?;
        }
        Ok(text)
    }

    fn check_string(&mut self, node: &'s Node, text: &str, at: usize, fits: bool) -> Step {
        if !fits && !node.length.contains(&text.chars().count()) {
            self.report(at, Rule::Length(&node.length, "character"))?;
        }
        if let Some(pattern) = node.pattern.as_deref().filter(|p| !p.regex.is_match(text)) {
            self.report(at, Rule::Pattern(pattern))?;
        }
        match &node.choices {
            Some(choices) if choices.names.find(text).is_none() => {
                self.report(at, Rule::Choice(choices.listed.iter().map(String::as_str).collect()))
            }
            _ => Ok(()),
        }
    }

    /// Reads a number. `3.0` counts as an integer if the schema or `wanted` allows nothing else.
    #[inline(always)]
    pub(super) fn number(&mut self, node: &'s Node, wanted: Types) -> Step<Checked> {
        let at = self.reader.position();
        let checked = match self.reader.number()? {
            Number::Small(small) => Checked::Integer(small.into()),
            // The length leaves only integers too long to be small.
            Number::Text(text) if node.types & wanted & FRACTION != 0 && text.len() < 19 => {
                Checked::Float(Number::Text(text).float())
            }
            Number::Text(text) => self.unusual_number(node, wanted, text, at)?,
        };
        let fits = match checked {
            Checked::Integer(integer) => within(&node.integers, integer),
            Checked::Float(float) => within(&node.floats, float),
        };
        if !fits {
            self.report(at, Rule::Range(&node.range))?;
        }
        Ok(checked)
    }

    fn unusual_number(
        &mut self,
        node: &'s Node,
        wanted: Types,
        text: &str,
        at: usize,
    ) -> Step<Checked> {
        let number = Number::Text(text);
        let whole = match node.types & wanted {
            INTEGER => number.integer(),
            _ => text.parse::<u64>().map(i128::from).or(text.parse::<i64>().map(i128::from)).ok(),
        };
        if whole.is_none() && node.types & FRACTION == 0 {
            self.report(at, Rule::Type(node.types))?;
        }
        // Those two stand for everything beyond them.
        let exact = whole.filter(|whole| ![i128::MIN, i128::MAX].contains(whole));
        Ok(exact.map_or_else(|| Checked::Float(number.float()), Checked::Integer))
    }
}

#[inline(always)]
pub(super) fn within<T: PartialOrd>(range: &RangeInclusive<T>, value: T) -> bool {
    *range.start() <= value && value <= *range.end()
}
