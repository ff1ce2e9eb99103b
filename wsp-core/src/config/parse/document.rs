//! TOML and JSON as one tree, in which every key and value knows its place.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use serde_json::Number;
use toml::Spanned as TomlSpanned;
use toml::de::{DeTable, DeValue};

use super::plain_toml;
use super::source::{Report, Span};
use crate::json::{Reader, Syntax};

/// As deep as the TOML parser goes.
const MAX_NESTING: usize = 80;

pub(crate) struct Node<'a> {
    pub(crate) span: Span,
    pub(crate) kind: NodeKind<'a>,
}

pub(crate) enum NodeKind<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(Cow<'a, str>),
    Array(Vec<Node<'a>>),
    Table(Vec<Member<'a>>),
    /// Something that JSON cannot hold, described.
    NotJson(&'static str),
}

pub(crate) struct Member<'a> {
    pub(crate) key: Cow<'a, str>,
    /// The key's.
    pub(crate) span: Span,
    pub(crate) value: Node<'a>,
}

impl NodeKind<'_> {
    /// What to call it in "expected …, found …".
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Bool(value) => value.to_string(),
            Self::Number(value) => value.to_string(),
            Self::String(_) => "a string".into(),
            Self::Array(_) => "an array".into(),
            Self::Table(_) => "a table".into(),
            Self::NotJson(what) => (*what).into(),
        }
    }

    fn number(number: Option<Number>) -> Self {
        number.map_or(Self::NotJson("a number beyond 64 bits, which needs quotes"), Self::Number)
    }
}

pub(crate) fn toml<'a>(text: &'a str, report: &mut Report) -> Option<Node<'a>> {
    let mut errors = match toml_from(text, 0) {
        Ok(node) => return Some(node),
        Err(errors) => errors,
    };
    // Later errors on a line follow from the first.
    let start = |error: &toml::de::Error| error.span().map_or(0, |span| span.start);
    errors.sort_by_key(start);
    errors.dedup_by(|next, first| {
        text.get(start(first)..start(next)).is_some_and(|between| !between.contains('\n'))
    });
    for error in errors {
        syntax_error(text, error.span().unwrap_or_default(), error.message(), report);
    }
    None
}

/// Parses `text[start..]`.
pub(crate) fn toml_from(text: &str, start: usize) -> Result<Node<'_>, Vec<toml::de::Error>> {
    match plain_toml::parse(text, start) {
        Some(members) => Ok(Node { span: Span::default(), kind: NodeKind::Table(members) }),
        None => any_toml(text, start),
    }
}

pub(super) fn any_toml(text: &str, start: usize) -> Result<Node<'_>, Vec<toml::de::Error>> {
    let (table, errors) = DeTable::parse_recoverable(&text[start..]);
    let table = TomlSpanned::new(0..0, DeValue::Table(table.into_inner()));
    if errors.is_empty() { Ok(from_toml(table, text, start)) } else { Err(errors) }
}

/// `offset` is where in `text` the parser began.
fn from_toml<'a>(value: TomlSpanned<DeValue<'a>>, text: &str, offset: usize) -> Node<'a> {
    let place = |range: Range<usize>| Span::new(offset + range.start..offset + range.end);
    let mut span = place(value.span());
    let kind = match value.into_inner() {
        DeValue::Boolean(value) => NodeKind::Bool(value),
        DeValue::Integer(value) => {
            let value = i128::from_str_radix(value.as_str(), value.radix());
            NodeKind::number(value.ok().and_then(Number::from_i128))
        }
        DeValue::Float(value) => {
            NodeKind::number(value.as_str().parse().ok().and_then(Number::from_f64))
        }
        DeValue::String(value) => {
            span = span.with_content(&value, text);
            NodeKind::String(value)
        }
        DeValue::Datetime(_) => NodeKind::NotJson("a date or time without quotes"),
        DeValue::Array(items) => {
            NodeKind::Array(items.into_iter().map(|item| from_toml(item, text, offset)).collect())
        }
        DeValue::Table(table) => {
            let members = table.into_iter().map(|(key, value)| Member {
                span: place(key.span()),
                key: key.into_inner(),
                value: from_toml(value, text, offset),
            });
            let mut members: Vec<_> = members.collect();
            members.sort_by_key(|member| member.span);
            NodeKind::Table(members)
        }
    };
    Node { span, kind }
}

/// Adds a parser's complaint, with the likely cause where that is hard to see.
fn syntax_error(text: &str, range: Range<usize>, message: &str, report: &mut Report) {
    let (before, after) = text.split_at(text.floor_char_boundary(range.start));
    let line = [before.rsplit('\n').next(), after.split('\n').next()]
        .map(Option::unwrap_or_default)
        .concat();
    let diagnostic = report.add(Span::new(range), message);
    if line.contains('\u{a0}') {
        diagnostic.help("this line has a no-break space (U+00A0); retype it as a plain one");
    } else if line.contains(['“', '”', '‘', '’']) {
        diagnostic.help("this line has curly quotes; retype them as straight ones");
    } else if line.starts_with("```") {
        diagnostic.help("remove the Markdown fence");
    } else if after.starts_with("//") || after.starts_with("/*") {
        diagnostic.help("JSON has no comments, and TOML's begin with #");
    } else if after.starts_with(['}', ']']) && before.trim_end().ends_with(',') {
        diagnostic.help("remove the comma before it");
    }
}

pub(crate) fn json<'a>(text: &'a str, report: &mut Report) -> Option<Node<'a>> {
    let mut reader = Reader::new(text, MAX_NESTING);
    match from_json(&mut reader, text, report).and_then(|node| reader.end().map(|()| node)) {
        Ok(node) => Some(node),
        Err(fault) => {
            let at = reader.position().min(text.trim_end().len());
            let why = reader.explain(fault, MAX_NESTING);
            syntax_error(text, at..at, why.split(" at byte").next().unwrap_or(&why), report);
            None
        }
    }
}

fn from_json<'a>(
    reader: &mut Reader<'a>,
    text: &'a str,
    report: &mut Report,
) -> Result<Node<'a>, Syntax> {
    let start = reader.position();
    let kind = match reader.peek() {
        b'"' => NodeKind::String(reader.string()?),
        b'[' => {
            let mut items = Vec::new();
            reader.items(|reader| from_json(reader, text, report).map(|item| items.push(item)))?;
            NodeKind::Array(items)
        }
        b'{' => NodeKind::Table(json_members(reader, text, report)?),
        _ => match reader.raw()? {
            "null" => NodeKind::Null,
            "true" => NodeKind::Bool(true),
            "false" => NodeKind::Bool(false),
            integer if !integer.contains(['.', 'e', 'E']) => {
                NodeKind::number(integer.parse().ok().and_then(Number::from_i128))
            }
            number => NodeKind::number(crate::schema::from_json(number).ok()),
        },
    };
    let span = Span::new(start..start + reader.since(start).len());
    let span =
        if let NodeKind::String(content) = &kind { span.with_content(content, text) } else { span };
    Ok(Node { span, kind })
}

fn json_members<'a>(
    reader: &mut Reader<'a>,
    text: &'a str,
    report: &mut Report,
) -> Result<Vec<Member<'a>>, Syntax> {
    let (mut members, mut seen) = (Vec::new(), HashSet::new());
    reader.open()?;
    loop {
        let before = reader.position();
        let Some(key) = reader.next_key(seen.is_empty())? else { return Ok(members) };
        let read = reader.since(before);
        let quote = |found: Option<usize>| before + found.unwrap_or_default();
        let span = Span::new(quote(read.find('"'))..quote(read.rfind('"')) + 1);
        let value = from_json(reader, text, report)?;
        if seen.insert(key.clone()) {
            members.push(Member { key, span, value });
        } else {
            report.add(span, "duplicate key");
        }
    }
}
