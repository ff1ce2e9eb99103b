//! Checks one value at a time against its node.

use std::collections::HashMap;
use std::fmt;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::node::{ANY, Node, Pattern, Types};
use crate::json::{Reader, Syntax};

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
    pub(super) shortcuts: Vec<Shortcut<'s>>,
}

pub(super) type Trials<'s> = HashMap<(*const Node, usize), Option<Vec<&'s Node>>>;

/// How much of an array the first walk had found good when it stopped. Later walks skip that part.
#[derive(Clone, Copy)]
pub(super) struct Shortcut<'s> {
    pub(super) node: &'s Node,
    pub(super) start: usize,
    pub(super) count: usize,
    /// The offset after those items.
    pub(super) end: usize,
}

/// The `stop_at` of the first walk, which builds a value. A trial's is less, and a later walk's more.
pub(super) const FIRST_WALK: usize = 1;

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

impl<'de, 's> Walker<'de, 's> {
    #[inline]
    pub(super) fn new(reader: Reader<'de>, roots: &'s [Node], stop_at: usize) -> Self {
        Self {
            reader,
            roots,
            findings: Vec::new(),
            stop_at,
            trials: None,
            untyped_at: 0,
            shortcuts: Vec::new(),
        }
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
}

#[inline(always)]
pub(super) fn within<T: PartialOrd>(range: &RangeInclusive<T>, value: T) -> bool {
    *range.start() <= value && value <= *range.end()
}
