//! Reads the format's types from a document, going on past each mistake.
//!
//! serde would stop at the first. Each type also gives its JSON Schema, beside the code that reads
//! it, so that the two cannot drift apart.

use serde_json::{Map, Number, Value, json};

use super::document::{Member, Node, NodeKind};
use super::source::{Report, Span};

pub(crate) trait FromNode: Sized {
    /// Gives `None` only after adding a mistake.
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self>;
    fn schema() -> Value;
}

pub(crate) fn expected<T>(what: &str, node: &Node<'_>, report: &mut Report) -> Option<T> {
    report.add(node.span, format!("expected {what}, found {}", node.kind.describe()));
    None
}

/// A value and its place.
#[derive(Clone, Debug)]
pub(crate) struct Spanned<T> {
    pub(crate) value: T,
    pub(crate) span: Span,
}

impl<T: FromNode> FromNode for Spanned<T> {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        let span = node.span;
        T::read(node, report).map(|value| Self { value, span })
    }

    fn schema() -> Value {
        T::schema()
    }
}

macro_rules! scalars {
    ($($type:ty: $what:literal, $schema:literal, $item:pat => $value:expr;)*) => {$(
        impl FromNode for $type {
            fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
                let value = if let $item = &node.kind { $value } else { None };
                value.or_else(|| expected($what, &node, report))
            }

            fn schema() -> Value {
                json!({ "type": $schema })
            }
        }
    )*};
}

scalars! {
    bool: "true or false", "boolean", NodeKind::Bool(value) => Some(*value);
    String: "a string", "string", NodeKind::String(value) => Some(value.to_string());
    Number: "a number", "number", NodeKind::Number(value) => Some(value.clone());
    i32: "a 32-bit integer", "integer", NodeKind::Number(value) => value.as_f64().filter(|&float| f64::from(float as i32) == float).map(|float| float as i32);
}

/// For a large table that is seldom there.
impl<T: FromNode> FromNode for Box<T> {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        T::read(node, report).map(Self::new)
    }

    fn schema() -> Value {
        T::schema()
    }
}

impl FromNode for char {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        let value = if let NodeKind::String(text) = &node.kind { text.parse().ok() } else { None };
        value.or_else(|| expected("one character", &node, report))
    }

    fn schema() -> Value {
        json!({ "type": "string", "minLength": 1, "maxLength": 1 })
    }
}

impl FromNode for Value {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        match node.kind {
            NodeKind::Null => Some(Self::Null),
            NodeKind::Bool(value) => Some(value.into()),
            NodeKind::Number(value) => Some(value.into()),
            NodeKind::String(value) => Some(value.into()),
            NodeKind::Array(_) => Vec::read(node, report).map(Self::Array),
            NodeKind::Table(_) => {
                let members = Members::<Self>::read(node, report)?.0.into_iter();
                Some(members.map(|(key, value)| (key.value, value)).collect())
            }
            NodeKind::NotJson(_) => expected("a value that JSON can hold", &node, report),
        }
    }

    fn schema() -> Value {
        json!({})
    }
}

/// An item with a mistake is left out, so that the others are still checked.
impl<T: FromNode> FromNode for Vec<T> {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        let NodeKind::Array(items) = node.kind else { return expected("an array", &node, report) };
        let (was_empty, mut read) = (items.is_empty(), Self::with_capacity(items.len()));
        read.extend(items.into_iter().filter_map(|item| T::read(item, report)));
        (was_empty || !read.is_empty()).then_some(read)
    }

    fn schema() -> Value {
        json!({ "type": "array", "items": T::schema() })
    }
}

/// A value, or an array of them.
#[derive(Clone)]
pub(crate) struct OneOrMany<T>(pub(crate) Vec<T>);

impl<T: FromNode> FromNode for OneOrMany<T> {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        match node.kind {
            NodeKind::Array(_) => Vec::read(node, report).map(Self),
            _ => T::read(node, report).map(|one| Self(vec![one])),
        }
    }

    fn schema() -> Value {
        json!({ "anyOf": [T::schema(), Vec::<T>::schema()] })
    }
}

/// A table whose keys the author chooses.
#[derive(Clone)]
pub(crate) struct Members<T>(pub(crate) Vec<(Spanned<String>, T)>);

impl<T: FromNode> FromNode for Members<T> {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        let NodeKind::Table(members) = node.kind else { return expected("a table", &node, report) };
        let mut named = Vec::with_capacity(members.len());
        let members = members.into_iter().filter_map(|Member { key, span, value }| {
            Some((Spanned { value: key.into_owned(), span }, T::read(value, report)?))
        });
        named.extend(members);
        Some(Self(named))
    }

    fn schema() -> Value {
        json!({ "type": "object", "additionalProperties": T::schema() })
    }
}

/// The keys that a table gave, even those whose value had a mistake.
#[derive(Clone, Default)]
pub(crate) struct GivenKeys {
    /// The table's.
    pub(crate) span: Span,
    given: Vec<(&'static str, Span)>,
    /// Whether there was an unknown key, which may be a misspelling of one that seems missing.
    pub(crate) has_unknown: bool,
}

impl GivenKeys {
    pub(crate) fn get(&self, key: &str) -> Option<Span> {
        self.given.iter().find(|(given, _)| *given == key).map(|(_, span)| *span)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub(crate) fn has_only(&self, key: &str) -> bool {
        self.given.iter().all(|(given, _)| *given == key)
    }

    /// The place of `key`, or else of the table.
    pub(crate) fn span_of(&self, key: &str) -> Span {
        self.get(key).unwrap_or(self.span)
    }

    /// Adds the mistake "'KEY' `why`" for each of `keys` that was given.
    pub(crate) fn forbid(&self, keys: &[&str], why: &str, report: &mut Report) {
        for (key, span) in self.given.iter().filter(|(key, _)| keys.contains(key)) {
            report.add(*span, format!("'{key}' {why}"));
        }
    }

    /// Reports that the table lacks something, unless a misspelling may explain it.
    pub(crate) fn report_missing(&self, message: &str, report: &mut Report) {
        if !self.has_unknown {
            report.add(self.span, message);
        }
    }
}

/// A table with fixed keys, declared with [`table!`].
pub(crate) trait Table: Default {
    /// Reads `member` into its field and gives its key, or gives it back if it has no field.
    fn set<'a>(
        &mut self,
        member: Member<'a>,
        report: &mut Report,
    ) -> Result<&'static str, Member<'a>>;
    fn properties() -> Map<String, Value>;
}

/// Keys that few tables have, and that take no room in the others.
impl<T: Table> Table for Option<Box<T>> {
    fn set<'a>(
        &mut self,
        member: Member<'a>,
        report: &mut Report,
    ) -> Result<&'static str, Member<'a>> {
        self.get_or_insert_default().set(member, report)
    }

    fn properties() -> Map<String, Value> {
        T::properties()
    }
}

pub(crate) fn read_table<T: Table>(node: Node<'_>, report: &mut Report) -> Option<(T, GivenKeys)> {
    let NodeKind::Table(members) = node.kind else { return expected("a table", &node, report) };
    let (mut table, mut keys) =
        (T::default(), GivenKeys { span: node.span, ..GivenKeys::default() });
    keys.given.reserve_exact(members.len());
    for member in members {
        let span = member.span;
        match table.set(member, report) {
            Ok(key) => keys.given.push((key, span)),
            Err(member) => {
                keys.has_unknown = true;
                unknown_key(&member, &T::properties(), report);
            }
        }
    }
    Some((table, keys))
}

fn unknown_key(
    Member { key, span, value }: &Member<'_>,
    known: &Map<String, Value>,
    report: &mut Report,
) {
    let names: Vec<_> = known.keys().map(String::as_str).collect();
    let help = match &value.kind {
        NodeKind::Table(inner)
            if !inner.is_empty() && inner.iter().all(|member| known.contains_key(&*member.key)) =>
        {
            "a name with a dot needs quotes, as in [handlers.\"a.b\"]".into()
        }
        _ => format!("the keys here are {}", names.join(", ")),
    };
    report.add(*span, format!("unknown key '{key}'")).help(help).suggest(key, names);
}

pub(crate) fn property<T: FromNode>(doc: &[&str]) -> Value {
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
            $(..$rest:ident: $other:ty,)*
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Default)]
        pub(crate) struct $name {
            $($(#[doc = $doc])+ pub(crate) $field: Option<$type>,)*
            $(pub(crate) $rest: $other,)*
            #[allow(dead_code, reason = "a table that only lends its keys has no list of its own")]
            pub(crate) keys: GivenKeys,
        }

        impl Table for $name {
            fn set<'a>(&mut self, member: Member<'a>, report: &mut Report) -> Result<&'static str, Member<'a>> {
                $(
                    let key = [$($key,)? stringify!($field)][0];
                    if member.key == key {
                        self.$field = FromNode::read(member.value, report);
                        return Ok(key);
                    }
                )*
                Err(member)$(.or_else(|member| self.$rest.set(member, report)))*
            }

            fn properties() -> Map<String, Value> {
                let own = [$(([$($key,)? stringify!($field)][0], property::<$type>(&[$($doc),+]))),*];
                let own = own.into_iter().map(|(key, schema)| (key.to_owned(), schema));
                own$(.chain(<$other>::properties()))*.collect()
            }
        }

        impl FromNode for $name {
            fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
                read_table(node, report).map(|(table, keys)| Self { keys, ..table })
            }

            fn schema() -> Value {
                json!({ "type": "object", "properties": Self::properties(), "additionalProperties": false })
            }
        }
    )*};
}

/// Declares an enum that is written as one of some words.
macro_rules! keywords {
    ($($(#[$meta:meta])* enum $name:ident { $($variant:ident = $word:literal),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name { $($variant),* }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self { $(Self::$variant => $word),* })
            }
        }

        impl FromNode for $name {
            fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
                read_keyword(node, &[$($word),*], report).map(|index| [$(Self::$variant),*][index])
            }

            fn schema() -> Value {
                json!({ "enum": [$($word),*] })
            }
        }
    )*};
}

pub(crate) fn read_keyword(node: Node<'_>, words: &[&str], report: &mut Report) -> Option<usize> {
    let Spanned { value, span } = Spanned::<String>::read(node, report)?;
    let index = words.iter().position(|word| *word == value);
    if index.is_none() {
        let message = format!("'{value}' is not one of {}", words.join(", "));
        report.add(span, message).suggest(&value, words.iter().copied());
    }
    index
}

pub(crate) use {keywords, table};
