//! Checks one value at a time against its node.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::error::ReadError;
use super::node::{ANY, Node, Types};
use crate::json::Reader;

pub(super) type ReadResult<T = ()> = Result<T, ReadError>;

/// A position in some JSON text, and what has been found wrong so far.
pub(super) struct Walker<'de, 's> {
    pub(super) reader: Reader<'de>,
    /// The targets of references.
    pub(super) roots: &'s [Node],
    pub(super) broken_rules: Vec<BrokenRule<'s>>,
    /// The walk stops when this many broken rules have been made.
    pub(super) stop_at: usize,
    /// The outcomes of trying a node at a position, so that recursive unions stay polynomial.
    pub(super) match_cache: Option<MatchCache<'s>>,
    /// The offset of the last value that was read without a type being asked for.
    pub(super) untyped_at: usize,
    pub(super) checked_prefixes: Vec<CheckedPrefix<'s>>,
    /// Whether the value will be read again by another node, which knows all its declared keys.
    pub(super) in_place: bool,
    /// Whether an integer beyond 64 bits is given as a string where no type is asked for.
    pub(super) quotes_wide_integers: bool,
    /// Keys that the schema lacks and the Rust type has turned out to read.
    pub(super) learned: Vec<LearnedKey<'s>>,
    /// If set, collects the offsets of the optional params that are as good as absent.
    pub(super) absent: Option<Vec<usize>>,
}

pub(super) struct LearnedKey<'s> {
    pub(super) object: &'s Node,
    pub(super) key: String,
    /// The position of the property that it is an alias of, or `None` for a skipped field.
    pub(super) property: Option<usize>,
}

pub(super) type MatchCache<'s> = HashMap<(*const Node, usize), Option<Vec<&'s Node>>>;

/// How much of an array the first walk had found good when it stopped. Later walks skip that part.
#[derive(Clone, Copy)]
pub(super) struct CheckedPrefix<'s> {
    pub(super) node: &'s Node,
    pub(super) start: usize,
    pub(super) count: usize,
    /// The offset after those items.
    pub(super) end: usize,
}

/// The `stop_at` of the first walk, which builds a value. A trial's is less, and a later walk's more.
pub(super) const STOP_AT_FIRST: usize = 1;

/// A rule broken by the value at an offset. The path to it is worked out only for a report.
pub(super) struct BrokenRule<'s> {
    pub(super) at: usize,
    pub(super) rule: Rule<'s>,
}

pub(super) enum Rule<'s> {
    Type(Types),
    Range(&'s str),
    /// The Rust type would round this integer.
    WideInteger,
    Length(&'s RangeInclusive<usize>, &'static str),
    /// The string does not match this node's pattern.
    Pattern(&'s Node),
    Choice(Vec<&'s str>),
    Allowed(&'s [Value]),
    /// Found at the object that lacks the key.
    Required(&'s str),
    /// As `Required`, for a tag with these choices.
    RequiredTag(&'s str, Vec<&'s str>),
    /// As `Required`, for a key that the second one needs.
    RequiredBy(&'s str, &'s str),
    Unknown(&'s Node),
    /// The key differs from this declared one only in style.
    Misspelt(&'s str),
    /// The key belongs to another of these forms than the one given.
    OtherVariant(&'s str),
    /// The Rust type reads a key that this object's node does not declare.
    Undeclared(&'s Node),
    Twice,
    RepeatedItem,
    /// The value has none, or several, of these forms. Empty where they have no description.
    Shape(&'s str),
    /// The Rust type refused a value that this node allows.
    Other(&'s Node, String),
}

impl<'de, 's> Walker<'de, 's> {
    #[inline]
    pub(super) fn new(reader: Reader<'de>, roots: &'s [Node], stop_at: usize) -> Self {
        Self {
            reader,
            roots,
            broken_rules: Vec::new(),
            stop_at,
            match_cache: None,
            untyped_at: 0,
            checked_prefixes: Vec::new(),
            in_place: false,
            quotes_wide_integers: false,
            learned: Vec::new(),
            absent: None,
        }
    }

    #[cold]
    pub(super) fn report(&mut self, at: usize, rule: Rule<'s>) -> ReadResult {
        self.broken_rules.push(BrokenRule { at, rule });
        if self.broken_rules.len() < self.stop_at { Ok(()) } else { Err(ReadError(None)) }
    }

    /// Checks that `node` allows `types` here. If not, the value is held to nothing further.
    #[inline(always)]
    pub(super) fn check_type(&mut self, node: &'s Node, types: Types) -> ReadResult<&'s Node> {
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
