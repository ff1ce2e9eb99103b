//! A compiled schema.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use serde_json::Value;

use super::pattern::Regex;
use crate::json::Key;
use crate::util::names::Names;

/// A set of JSON types.
pub(super) type Types = u8;
pub(super) const NULL: Types = 1;
pub(super) const BOOLEAN: Types = 2;
pub(super) const INTEGER: Types = 4;
pub(super) const FRACTION: Types = 8;
pub(super) const NUMBER: Types = INTEGER | FRACTION;
pub(super) const STRING: Types = 16;
pub(super) const ARRAY: Types = 32;
pub(super) const OBJECT: Types = 64;
pub(super) const ALL: Types = 127;

/// The types that a value starting with `byte` may have.
#[inline(always)]
pub(super) fn types_of(byte: u8) -> Types {
    match byte {
        b'"' => STRING,
        b'{' => OBJECT,
        b'[' => ARRAY,
        b't' | b'f' => BOOLEAN,
        b'n' => NULL,
        _ => NUMBER,
    }
}

/// What one schema or subschema asserts.
pub(super) struct Node {
    pub(super) types: Types,
    pub(super) combinators: Option<Box<Combinators>>,
    /// Whether a reference is somewhere below, so that this node may be reached again.
    pub(super) refers: bool,
    /// Whether this is a property that may be left out.
    pub(super) optional: bool,
    pub(super) format: String,

    pub(super) integers: RangeInclusive<i128>,
    pub(super) floats: RangeInclusive<f64>,
    /// The bounds as the schema gives them, in words.
    pub(super) range: String,

    pub(super) length: RangeInclusive<usize>,
    pub(super) pattern: Option<Box<Pattern>>,
    /// An `enum` or `const` of strings.
    pub(super) choices: Option<Box<Names>>,
    pub(super) choice_aliases: Vec<Alias>,

    pub(super) item_count: RangeInclusive<usize>,
    pub(super) prefix: Vec<Node>,
    pub(super) items: Option<Box<Node>>,

    pub(super) member_count: RangeInclusive<usize>,
    pub(super) names: Names,
    /// The required ones come first.
    pub(super) properties: Vec<Property>,
    pub(super) required: usize,
    pub(super) first: Guess,
    pub(super) pattern_properties: Vec<(Regex, Node)>,
    pub(super) additional: Option<Box<Node>>,
    pub(super) form: ObjectKind,
    pub(super) key_aliases: Vec<Alias>,
    /// Fields that the Rust type would read, and that no caller may set.
    pub(super) skipped: Vec<String>,
    /// The keys of all the variants that this node is one of, or is made of.
    pub(super) variant_keys: Option<Arc<[VariantKey]>>,
}

/// Another name for a key or a choice.
#[derive(Clone)]
pub(super) struct Alias {
    pub(super) alias: String,
    pub(super) name: String,
}

/// The name that `text` is an alias of.
pub(super) fn unalias<'a>(aliases: &'a [Alias], text: &str) -> Option<&'a str> {
    aliases.iter().find(|known| known.alias == text).map(|known| known.name.as_str())
}

/// A key that a branch of a union declares.
#[derive(Clone)]
pub(super) struct VariantKey {
    pub(super) name: String,
    /// Whether `null` is its only value, as for a flattened unit variant.
    pub(super) is_unit: bool,
    /// The union's [`Union::forms`].
    pub(super) forms: Arc<str>,
}

/// What an object's node describes, which decides whether undeclared keys are hidden from serde.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ObjectKind {
    /// Nothing is declared, so every key is data.
    Map,
    /// Only an enum's tag is declared. It may stand alone, or beside the members of a `Value`.
    Tag,
    Struct,
}

pub(super) struct Property {
    pub(super) name: String,
    pub(super) key: Key,
    pub(super) next: Guess,
    pub(super) node: Node,
}

/// The position of the property that came at some place last time. Callers keep to one order.
pub(super) type Guess = AtomicUsize;

pub(super) struct Pattern {
    pub(super) regex: Regex,
    pub(super) source: String,
}

/// The assertions that need more than one look at a value.
#[derive(Default)]
pub(super) struct Combinators {
    /// An index into the checker's roots.
    pub(super) reference: Option<usize>,
    pub(super) all: Vec<Node>,
    pub(super) unions: Vec<Union>,
    pub(super) not: Option<Node>,
    /// `if`, `then` and `else`.
    pub(super) conditional: Option<[Node; 3]>,
    /// `enum`s and `const`s that are not all strings.
    pub(super) allowed: Vec<Vec<Value>>,
    pub(super) unique_items: bool,
    pub(super) unique_keys: bool,
    pub(super) unevaluated: Option<Node>,
    /// Whether the node asserts only types and one reference or union, and so can hand over to it.
    pub(super) delegates: bool,
}

/// An `anyOf` or a `oneOf`.
pub(super) struct Union {
    pub(super) branches: Vec<Node>,
    pub(super) exclusive: bool,
    pub(super) label: Option<Label>,
    pub(super) label_aliases: Vec<Alias>,
    /// Whether only the first branch that matches counts, as in serde's untagged enums.
    pub(super) takes_first: bool,
    /// Whether the last branch stands for the `None` of a flattened `Option`.
    pub(super) optional: bool,
    pub(super) keys: Vec<VariantKey>,
    /// The branches, in words.
    pub(super) forms: Arc<str>,
}

/// Where an object names the only branch that it can match.
pub(super) enum Label {
    /// In the value of this key, as in serde's internally and adjacently tagged enums.
    Tag(String),
    /// In its only key, as in serde's externally tagged enums.
    Key,
}

/// The schema `true`.
pub(super) static ANY: Node = Node::any();

impl Node {
    pub(super) const fn any() -> Self {
        Self {
            types: ALL,
            combinators: None,
            refers: false,
            optional: false,
            format: String::new(),
            integers: i128::MIN..=i128::MAX,
            floats: f64::MIN..=f64::MAX,
            range: String::new(),
            length: 0..=usize::MAX,
            pattern: None,
            choices: None,
            choice_aliases: Vec::new(),
            item_count: 0..=usize::MAX,
            prefix: Vec::new(),
            items: None,
            member_count: 0..=usize::MAX,
            names: Names::NONE,
            properties: Vec::new(),
            required: 0,
            first: Guess::new(0),
            pattern_properties: Vec::new(),
            additional: None,
            form: ObjectKind::Map,
            key_aliases: Vec::new(),
            skipped: Vec::new(),
            variant_keys: None,
        }
    }

    #[inline(always)]
    pub(super) fn item(&self, index: usize) -> &Node {
        self.prefix.get(index).or(self.items.as_deref()).unwrap_or(&ANY)
    }

    pub(super) fn property(&self, name: &str) -> Option<&Node> {
        self.index_of(name).map(|index| &self.properties[index].node)
    }

    /// The position of the property that has this name or alias.
    pub(super) fn index_of(&self, name: &str) -> Option<usize> {
        self.names.find(name).or_else(|| self.names.find(unalias(&self.key_aliases, name)?))
    }

    /// The names and aliases of the properties, each with its property.
    pub(super) fn keys(&self) -> impl Iterator<Item = (&str, &Property)> {
        let aliases = self.key_aliases.iter().filter_map(|known| {
            Some((known.alias.as_str(), &self.properties[self.names.find(&known.name)?]))
        });
        self.properties.iter().map(|property| (property.name.as_str(), property)).chain(aliases)
    }

    /// The unions that apply to this node's own value, without going through a reference.
    pub(super) fn unions(&self) -> Vec<&Union> {
        let Some(combinators) = &self.combinators else { return Vec::new() };
        combinators.unions.iter().chain(combinators.all.iter().flat_map(Self::unions)).collect()
    }

    pub(super) fn matching<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a Node> {
        let matching = self.pattern_properties.iter().filter(|(regex, _)| regex.is_match(key));
        matching.map(|(_, node)| node)
    }

    /// The node of every member, if this is a map that treats all keys alike.
    #[inline(always)]
    pub(super) fn uniform_member(&self) -> Option<&Node> {
        let is_uniform = self.form == ObjectKind::Map
            && self.properties.is_empty()
            && self.pattern_properties.is_empty();
        let member = self.additional.as_deref().or(self.combinators.is_none().then_some(&ANY))?;
        (is_uniform && member.types != 0).then_some(member)
    }

    pub(super) fn unevaluated(&self) -> Option<&Node> {
        self.combinators.as_ref()?.unevaluated.as_ref()
    }

    /// The one string that this node accepts.
    pub(super) fn constant(&self) -> Option<&str> {
        let mut choices = self.choices.as_ref()?.iter();
        match (choices.next(), choices.next()) {
            (only, None) if self.types == STRING => only,
            _ => None,
        }
    }

    /// The label that an object must bear to match this node.
    pub(super) fn label(&self, label: &Label) -> Option<&str> {
        let required = &self.properties[..self.required];
        match label {
            Label::Tag(tag) => required.iter().find(|p| p.name == *tag)?.node.constant(),
            Label::Key => {
                let closed =
                    self.pattern_properties.is_empty() && self.additional.as_ref()?.types == 0;
                (closed && self.properties.len() == 1).then_some(&required.first()?.name)
            }
        }
    }
}

impl Union {
    pub(super) fn branches_of_type(&self, types: Types) -> impl Iterator<Item = &Node> + Clone {
        self.branches.iter().filter(move |branch| branch.types & types != 0)
    }
}
