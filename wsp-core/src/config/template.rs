//! The syntax of strings with `{placeholders}`.

use std::fmt;
use std::ops::Range;

/// A string, split at its placeholders.
#[derive(Debug)]
pub(super) struct Template(Vec<Part>);

#[derive(Debug)]
pub(super) enum Part {
    Literal(String),
    Placeholder(Placeholder),
}

/// `{name}` or `{name.field.field}`.
#[derive(Debug)]
pub(super) struct Placeholder {
    path: String,
    /// Where it stands in the string, braces included.
    pub(super) range: Range<usize>,
}

impl Template {
    /// Fails with the range of each brace or pair of braces that is no placeholder.
    pub(super) fn parse(text: &str) -> Result<Self, Vec<Range<usize>>> {
        let (mut parts, mut strays) = (Vec::with_capacity(1), Vec::new());
        let (mut literal, mut at) = (String::new(), 0);
        while let Some(start) = text[at..].find(['{', '}']).map(|found| at + found) {
            literal += &text[at..start];
            let (brace, rest) = text[start..].split_at(1);
            if rest.starts_with(brace) {
                literal += brace;
                at = start + 2;
                continue;
            }
            let inside = &rest[..rest.find(['{', '}']).unwrap_or(rest.len())];
            let closed = brace == "{" && rest[inside.len()..].starts_with('}');
            at = if closed { start + inside.len() + 2 } else { start + 1 };
            if !closed || !inside.split('.').all(is_name) {
                strays.push(start..at);
                continue;
            }
            if !literal.is_empty() {
                parts.push(Part::Literal(std::mem::take(&mut literal)));
            }
            parts.push(Part::Placeholder(Placeholder { path: inside.into(), range: start..at }));
        }
        literal += &text[at..];
        if !literal.is_empty() {
            parts.push(Part::Literal(literal));
        }
        if strays.is_empty() { Ok(Self(parts)) } else { Err(strays) }
    }

    pub(super) fn parts(&self) -> &[Part] {
        &self.0
    }

    pub(super) fn placeholders(&self) -> impl Iterator<Item = &Placeholder> {
        self.0.iter().filter_map(|part| match part {
            Part::Placeholder(placeholder) => Some(placeholder),
            Part::Literal(_) => None,
        })
    }

    /// The placeholder, if it is the whole string.
    pub(super) fn sole(&self) -> Option<&Placeholder> {
        match &self.0[..] {
            [Part::Placeholder(placeholder)] => Some(placeholder),
            _ => None,
        }
    }

    /// The text, if there is no placeholder.
    pub(super) fn literal(&self) -> Option<&str> {
        match &self.0[..] {
            [] => Some(""),
            [Part::Literal(text)] => Some(text),
            _ => None,
        }
    }
}

impl Placeholder {
    pub(super) fn name(&self) -> &str {
        self.path.split_once('.').map_or(&self.path, |(name, _)| name)
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &str> {
        self.path.split('.').skip(1)
    }

    pub(super) fn path(&self) -> &str {
        &self.path
    }
}

impl fmt::Display for Placeholder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{{{}}}", self.path)
    }
}

/// Whether a placeholder can hold `name`.
pub(super) fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
}
