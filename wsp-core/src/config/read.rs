//! Reads the format's types from a document, going on past each mistake.
//!
//! serde would stop at the first. Each type also gives its JSON Schema, beside the code that reads
//! it, so that the two cannot drift apart.

use serde_json::{Map, Number, Value, json};

use super::document::{Item, Member, Node};
use super::source::{Mistakes, Span};

pub(super) trait Read: Sized {
    /// Gives `None` only after adding a mistake.
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self>;
    fn schema() -> Value;
}

pub(super) fn expected<T>(what: &str, node: &Node<'_>, mistakes: &mut Mistakes) -> Option<T> {
    mistakes.add(node.span, format!("expected {what}, found {}", node.item.describe()));
    None
}

/// A value and its place.
#[derive(Clone, Debug)]
pub(super) struct At<T> {
    pub(super) value: T,
    pub(super) span: Span,
}

impl<T: Read> Read for At<T> {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        let span = node.span;
        T::read(node, mistakes).map(|value| Self { value, span })
    }

    fn schema() -> Value {
        T::schema()
    }
}

macro_rules! scalars {
    ($($type:ty: $what:literal, $schema:literal, $item:pat => $value:expr;)*) => {$(
        impl Read for $type {
            fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
                let value = if let $item = &node.item { $value } else { None };
                value.or_else(|| expected($what, &node, mistakes))
            }

            fn schema() -> Value {
                json!({ "type": $schema })
            }
        }
    )*};
}

scalars! {
    bool: "true or false", "boolean", Item::Bool(value) => Some(*value);
    String: "a string", "string", Item::String(value) => Some(value.to_string());
    Number: "a number", "number", Item::Number(value) => Some(value.clone());
    i32: "a 32-bit integer", "integer", Item::Number(value) => value.as_f64().filter(|&float| f64::from(float as i32) == float).map(|float| float as i32);
}

impl Read for Value {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        match node.item {
            Item::Null => Some(Self::Null),
            Item::Bool(value) => Some(value.into()),
            Item::Number(value) => Some(value.into()),
            Item::String(value) => Some(value.into()),
            Item::Array(_) => Vec::read(node, mistakes).map(Self::Array),
            Item::Table(_) => {
                let members = Named::<Self>::read(node, mistakes)?.0.into_iter();
                Some(members.map(|(key, value)| (key.value, value)).collect())
            }
            Item::Foreign(_) => expected("a value that JSON can hold", &node, mistakes),
        }
    }

    fn schema() -> Value {
        json!({})
    }
}

/// An item with a mistake is left out, so that the others are still checked.
impl<T: Read> Read for Vec<T> {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        let Item::Array(items) = node.item else { return expected("an array", &node, mistakes) };
        let (was_empty, mut read) = (items.is_empty(), Self::with_capacity(items.len()));
        read.extend(items.into_iter().filter_map(|item| T::read(item, mistakes)));
        (was_empty || !read.is_empty()).then_some(read)
    }

    fn schema() -> Value {
        json!({ "type": "array", "items": T::schema() })
    }
}

/// A value, or an array of them.
pub(super) struct Several<T>(pub(super) Vec<T>);

impl<T: Read> Read for Several<T> {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        match node.item {
            Item::Array(_) => Vec::read(node, mistakes).map(Self),
            _ => T::read(node, mistakes).map(|one| Self(vec![one])),
        }
    }

    fn schema() -> Value {
        json!({ "anyOf": [T::schema(), Vec::<T>::schema()] })
    }
}

/// A table whose keys the author chooses.
pub(super) struct Named<T>(pub(super) Vec<(At<String>, T)>);

impl<T: Read> Read for Named<T> {
    fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
        let Item::Table(members) = node.item else { return expected("a table", &node, mistakes) };
        let mut named = Vec::with_capacity(members.len());
        let members = members.into_iter().filter_map(|Member { key, span, value }| {
            Some((At { value: key.into_owned(), span }, T::read(value, mistakes)?))
        });
        named.extend(members);
        Some(Self(named))
    }

    fn schema() -> Value {
        json!({ "type": "object", "additionalProperties": T::schema() })
    }
}

/// The keys that a table gave, even those whose value had a mistake.
#[derive(Default)]
pub(super) struct Keys {
    /// The table's.
    pub(super) span: Span,
    given: Vec<(&'static str, Span)>,
    /// Whether there was an unknown key, which may be a misspelling of one that seems missing.
    pub(super) has_unknown: bool,
}

impl Keys {
    pub(super) fn get(&self, key: &str) -> Option<Span> {
        self.given.iter().find(|(given, _)| *given == key).map(|(_, span)| *span)
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The place of `key`, or else of the table.
    pub(super) fn place(&self, key: &str) -> Span {
        self.get(key).unwrap_or(self.span)
    }

    /// Adds the mistake "'KEY' `why`" for each of `keys` that was given.
    pub(super) fn forbid(&self, keys: &[&str], why: &str, mistakes: &mut Mistakes) {
        for (key, span) in self.given.iter().filter(|(key, _)| keys.contains(key)) {
            mistakes.add(*span, format!("'{key}' {why}"));
        }
    }

    /// Reports that the table lacks something, unless a misspelling may explain it.
    pub(super) fn lacks(&self, message: &str, mistakes: &mut Mistakes) {
        if !self.has_unknown {
            mistakes.add(self.span, message);
        }
    }
}

/// A table with fixed keys, declared with [`table!`].
pub(super) trait Table: Default {
    /// Reads `member` into its field and gives its key, or gives it back if it has no field.
    fn set<'a>(
        &mut self,
        member: Member<'a>,
        mistakes: &mut Mistakes,
    ) -> Result<&'static str, Member<'a>>;
    fn properties() -> Map<String, Value>;
}

pub(super) fn read_table<T: Table>(node: Node<'_>, mistakes: &mut Mistakes) -> Option<(T, Keys)> {
    let Item::Table(members) = node.item else { return expected("a table", &node, mistakes) };
    let (mut table, mut keys) = (T::default(), Keys { span: node.span, ..Keys::default() });
    for member in members {
        let span = member.span;
        match table.set(member, mistakes) {
            Ok(key) => keys.given.push((key, span)),
            Err(member) => {
                keys.has_unknown = true;
                unknown_key(&member, &T::properties(), mistakes);
            }
        }
    }
    Some((table, keys))
}

fn unknown_key(
    Member { key, span, value }: &Member<'_>,
    known: &Map<String, Value>,
    mistakes: &mut Mistakes,
) {
    let names: Vec<_> = known.keys().map(String::as_str).collect();
    let help = match &value.item {
        Item::Table(inner)
            if !inner.is_empty() && inner.iter().all(|member| known.contains_key(&*member.key)) =>
        {
            "a name with a dot needs quotes, as in [handlers.\"a.b\"]".into()
        }
        _ => format!("the keys here are {}", names.join(", ")),
    };
    mistakes.add(*span, format!("unknown key '{key}'")).help(help).suggest(key, names);
}

pub(super) fn property<T: Read>(doc: &[&str]) -> Value {
    let mut schema = T::schema();
    schema["description"] = doc.concat().trim().into();
    schema
}

/// Declares a table. Each field is optional, and its doc comment describes it in the schema.
/// `..name: Other` adds the keys of another table.
macro_rules! table {
    ($(
        $(#[$meta:meta])*
        struct $name:ident {
            $($(#[doc = $doc:literal])+ $field:ident $(as $key:literal)?: $type:ty,)*
            $(..$rest:ident: $other:ty)?
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Default)]
        pub(super) struct $name {
            $($(#[doc = $doc])+ pub(super) $field: Option<$type>,)*
            $(pub(super) $rest: $other,)?
            #[allow(dead_code, reason = "a table that only lends its keys has no list of its own")]
            pub(super) keys: Keys,
        }

        impl Table for $name {
            fn set<'a>(&mut self, member: Member<'a>, mistakes: &mut Mistakes) -> Result<&'static str, Member<'a>> {
                $(
                    let key = [$($key,)? stringify!($field)][0];
                    if member.key == key {
                        self.$field = Read::read(member.value, mistakes);
                        return Ok(key);
                    }
                )*
                Err(member)$(.or_else(|member| self.$rest.set(member, mistakes)))?
            }

            fn properties() -> Map<String, Value> {
                let own = [$(([$($key,)? stringify!($field)][0], property::<$type>(&[$($doc),+]))),*];
                let own = own.into_iter().map(|(key, schema)| (key.to_owned(), schema));
                own$(.chain(<$other>::properties()))?.collect()
            }
        }

        impl Read for $name {
            fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
                read_table(node, mistakes).map(|(table, keys)| Self { keys, ..table })
            }

            fn schema() -> Value {
                json!({ "type": "object", "properties": Self::properties(), "additionalProperties": false })
            }
        }
    )*};
}

/// Declares an enum that is written as one of some words.
macro_rules! words {
    ($($(#[$meta:meta])* enum $name:ident { $($variant:ident = $word:literal),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum $name { $($variant),* }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self { $(Self::$variant => $word),* })
            }
        }

        impl Read for $name {
            fn read(node: Node<'_>, mistakes: &mut Mistakes) -> Option<Self> {
                read_word(node, &[$($word),*], mistakes).map(|index| [$(Self::$variant),*][index])
            }

            fn schema() -> Value {
                json!({ "enum": [$($word),*] })
            }
        }
    )*};
}

pub(super) fn read_word(node: Node<'_>, words: &[&str], mistakes: &mut Mistakes) -> Option<usize> {
    let At { value, span } = At::<String>::read(node, mistakes)?;
    let index = words.iter().position(|word| *word == value);
    if index.is_none() {
        let message = format!("'{value}' is not one of {}", words.join(", "));
        mistakes.add(span, message).suggest(&value, words.iter().copied());
    }
    index
}

pub(super) use {table, words};
