//! Templates as a call uses them, with every placeholder resolved, and their syntax.

use std::ops::Range;

use serde_json::Value;

/// A string, split at its placeholders.
#[derive(Clone, Default)]
pub(crate) struct Template(pub(crate) Vec<Part>);

#[derive(Clone)]
pub(crate) enum Part {
    Literal(String),
    Reference(Reference),
}

/// A param or a step's result, or a part of one.
#[derive(Clone)]
pub(crate) struct Reference {
    /// `name` or `name.field.field`.
    pub(crate) path: String,
    /// The same for each use of the path in an entry, counting from 0.
    pub(crate) id: usize,
    /// The index of the step, or `None` for a param.
    pub(crate) step: Option<usize>,
    /// In an `each`, the part of the dict's current member that it stands for.
    pub(crate) member: Option<MemberPart>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MemberPart {
    Key,
    Value,
}

/// An item of `command`.
pub(crate) enum Arg {
    Text(Template),
    /// Left out if a value in it is absent, and repeated for each item of a list.
    Group(Vec<Arg>),
    /// Kept if the flag is the same as the bool.
    If(Reference, bool, Vec<Arg>),
    /// Repeated for each member of a dict.
    Each(Reference, Vec<Arg>),
}

/// A JSON value whose strings have placeholders.
#[derive(Clone)]
pub(crate) enum JsonTemplate {
    Constant(Value),
    /// A placeholder that is a whole string, and so keeps its type.
    Value(Reference),
    Text(Template),
    /// Text in which an absent value is empty.
    LenientText(Template),
    Array(Vec<JsonTemplate>),
    Object(Vec<(String, JsonTemplate)>),
}

/// One change to a command's environment variables.
#[derive(Clone)]
pub(crate) enum EnvChange {
    Remove(String),
    Set(String, Template),
    /// Sets one for each key of a dict.
    SetAll(Reference),
}

impl Template {
    pub(crate) fn push_literal(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Part::Literal(last)) => *last += text,
            _ => self.push(Part::Literal(text.into())),
        }
    }

    pub(crate) fn push(&mut self, part: Part) {
        // Most have one part, and `push` would make room for four.
        self.0.reserve_exact(usize::from(self.0.is_empty()));
        self.0.push(part);
    }

    pub(crate) fn references(&self) -> impl Iterator<Item = &Reference> {
        self.0.iter().filter_map(|part| match part {
            Part::Reference(reference) => Some(reference),
            Part::Literal(_) => None,
        })
    }

    /// The reference, if it is the whole string.
    pub(crate) fn as_reference(&self) -> Option<&Reference> {
        if let [Part::Reference(reference)] = &self.0[..] { Some(reference) } else { None }
    }

    /// The text, if there is no reference.
    pub(crate) fn as_literal(&self) -> Option<&str> {
        if let [Part::Literal(text)] = &self.0[..] { Some(text) } else { None }
    }
}

impl Reference {
    pub(crate) fn name(&self) -> &str {
        self.path.split_once('.').map_or(&self.path, |(name, _)| name)
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = &str> {
        self.path.split('.').skip(1)
    }
}

impl Arg {
    pub(crate) fn as_text(&self) -> Option<&Template> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

pub(crate) enum Token<'a> {
    Literal(&'a str),
    /// What stands between the braces.
    Placeholder(&'a str),
    /// A brace, or a pair of them, that is no placeholder.
    Invalid,
}

/// Splits `text` into tokens, each with its range.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
    let to_brace = |text: &str| text.find(['{', '}']).unwrap_or(text.len());
    let mut end = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (end, &text[end..]);
        let (token, length) = match rest.as_bytes() {
            [] => return None,
            [b'{', b'{', ..] | [b'}', b'}', ..] => (Token::Literal(&rest[..1]), 2),
            [b'{', ..] => match rest[1..].split_at(to_brace(&rest[1..])) {
                (_, after) if !after.starts_with('}') => (Token::Invalid, 1),
                (path, _) if path.split('.').all(is_name) => {
                    (Token::Placeholder(path), path.len() + 2)
                }
                (inside, _) => (Token::Invalid, inside.len() + 2),
            },
            [b'}', ..] => (Token::Invalid, 1),
            _ => (Token::Literal(&rest[..to_brace(rest)]), to_brace(rest)),
        };
        end += length;
        Some((token, start..end))
    })
}

/// Whether a placeholder can hold `name`.
pub(crate) fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
}

pub(crate) fn is_env_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(['=', '\0'])
}
