//! TOML and JSON as one tree, in which every key and value knows its place.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use serde_json::Number;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::source::{Mistakes, Span};
use crate::json::{Reader, Syntax};

/// As deep as the TOML parser goes.
const NESTING: usize = 80;

pub(super) struct Node<'a> {
    pub(super) span: Span,
    pub(super) item: Item<'a>,
}

pub(super) enum Item<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(Cow<'a, str>),
    Array(Vec<Node<'a>>),
    Table(Vec<Member<'a>>),
    /// Something that JSON cannot hold, described.
    Foreign(&'static str),
}

pub(super) struct Member<'a> {
    pub(super) key: Cow<'a, str>,
    /// The key's.
    pub(super) span: Span,
    pub(super) value: Node<'a>,
}

impl Item<'_> {
    /// What to call it in "expected …, found …".
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Bool(value) => value.to_string(),
            Self::Number(value) => value.to_string(),
            Self::String(_) => "a string".into(),
            Self::Array(_) => "an array".into(),
            Self::Table(_) => "a table".into(),
            Self::Foreign(what) => (*what).into(),
        }
    }

    fn number(number: Option<Number>) -> Self {
        number.map_or(Self::Foreign("a number out of range"), Self::Number)
    }
}

pub(super) fn toml<'a>(text: &'a str, mistakes: &mut Mistakes) -> Option<Node<'a>> {
    if let Some(node) = toml_in_pieces(text) {
        return Some(node);
    }
    let (table, mut errors) = DeTable::parse_recoverable(text);
    if errors.is_empty() {
        return Some(from_toml(Spanned::new(0..0, DeValue::Table(table.into_inner())), text, 0));
    }
    // Later errors on a line follow from the first.
    let start = |error: &toml::de::Error| error.span().map_or(0, |span| span.start);
    errors.sort_by_key(start);
    errors.dedup_by(|next, first| {
        text.get(start(first)..start(next)).is_some_and(|between| !between.contains('\n'))
    });
    for error in errors {
        syntax_error(text, error.span().unwrap_or_default(), error.message(), mistakes);
    }
    None
}

/// Parses a long file a few entries at a time. The parser needs fifty times its input's size, and
/// getting that memory from the system takes longer than the parsing; this way it is reused.
///
/// Gives `None` unless each piece is valid alone and holds only entries of its own. A cut inside a
/// string or an array leaves a piece that is not.
fn toml_in_pieces(text: &str) -> Option<Node<'_>> {
    const PIECE: usize = 8192;
    const HEADER: &str = "\n[handlers.";
    let begins_entry = |at: &usize| {
        let key = text[at + HEADER.len()..].split([']', '\n']).next().unwrap_or_default();
        !key.rsplit(['"', '\'']).next().unwrap_or_default().contains('.')
    };
    let mut cuts = memchr::memmem::find_iter(text.as_bytes(), HEADER).filter(begins_entry);
    let (mut entries, mut names, mut start) = (Vec::new(), HashSet::new(), 0);
    while start < text.len() && text.len() > PIECE {
        let end = cuts.find(|&cut| cut > start + PIECE).unwrap_or(text.len());
        for (key, value) in DeTable::parse(&text[start..end]).ok()?.into_inner() {
            let ("handlers", Item::Table(members)) =
                (&**key.get_ref(), from_toml(value, text, start).item)
            else {
                return None;
            };
            members.iter().all(|member| names.insert(member.key.clone())).then_some(())?;
            entries.extend(members);
        }
        start = end;
    }
    let table = |members| Node { span: Span::default(), item: Item::Table(members) };
    (!entries.is_empty()).then(|| {
        table(vec![Member { key: "handlers".into(), span: Span::default(), value: table(entries) }])
    })
}

/// `offset` is where in `text` the parser began.
fn from_toml<'a>(value: Spanned<DeValue<'a>>, text: &str, offset: usize) -> Node<'a> {
    let place = |range: Range<usize>| Span::new(offset + range.start..offset + range.end);
    let mut span = place(value.span());
    let item = match value.into_inner() {
        DeValue::Boolean(value) => Item::Bool(value),
        DeValue::Integer(value) => {
            let value = i128::from_str_radix(value.as_str(), value.radix());
            Item::number(value.ok().and_then(Number::from_i128))
        }
        DeValue::Float(value) => {
            Item::number(value.as_str().parse().ok().and_then(Number::from_f64))
        }
        DeValue::String(value) => {
            span = span.holding(&value, text);
            Item::String(value)
        }
        DeValue::Datetime(_) => Item::Foreign("a date or time without quotes"),
        DeValue::Array(items) => {
            Item::Array(items.into_iter().map(|item| from_toml(item, text, offset)).collect())
        }
        DeValue::Table(table) => {
            let members = table.into_iter().map(|(key, value)| Member {
                span: place(key.span()),
                key: key.into_inner(),
                value: from_toml(value, text, offset),
            });
            Item::Table(members.collect())
        }
    };
    Node { span, item }
}

/// Adds a parser's complaint, with the likely cause where that is hard to see.
fn syntax_error(text: &str, range: Range<usize>, message: &str, mistakes: &mut Mistakes) {
    let (before, after) = text.split_at(text.floor_char_boundary(range.start));
    let line = [before.rsplit('\n').next(), after.split('\n').next()]
        .map(Option::unwrap_or_default)
        .concat();
    let mistake = mistakes.add(Span::new(range), message);
    if line.contains('\u{a0}') {
        mistake.help("this line has a no-break space (U+00A0); retype it as a plain one");
    } else if line.contains(['“', '”', '‘', '’']) {
        mistake.help("this line has curly quotes; retype them as straight ones");
    } else if line.starts_with("```") {
        mistake.help("remove the Markdown fence");
    } else if after.starts_with("//") || after.starts_with("/*") {
        mistake.help("JSON has no comments, and TOML's begin with #");
    } else if after.starts_with(['}', ']']) && before.trim_end().ends_with(',') {
        mistake.help("remove the comma before it");
    }
}

pub(super) fn json<'a>(text: &'a str, mistakes: &mut Mistakes) -> Option<Node<'a>> {
    let mut reader = Reader::new(text, NESTING);
    match from_json(&mut reader, text, mistakes).and_then(|node| reader.end().map(|()| node)) {
        Ok(node) => Some(node),
        Err(fault) => {
            let at = reader.position().min(text.trim_end().len());
            let why = reader.explain(fault, NESTING);
            syntax_error(text, at..at, why.split(" at byte").next().unwrap_or(&why), mistakes);
            None
        }
    }
}

fn from_json<'a>(
    reader: &mut Reader<'a>,
    text: &'a str,
    mistakes: &mut Mistakes,
) -> Result<Node<'a>, Syntax> {
    let start = reader.position();
    let item = match reader.peek() {
        b'"' => Item::String(reader.string()?),
        b'[' => {
            let mut items = Vec::new();
            reader
                .items(|reader| from_json(reader, text, mistakes).map(|item| items.push(item)))?;
            Item::Array(items)
        }
        b'{' => Item::Table(json_members(reader, text, mistakes)?),
        _ => match reader.raw()? {
            "null" => Item::Null,
            "true" => Item::Bool(true),
            "false" => Item::Bool(false),
            number => Item::number(crate::schema::from_json(number).ok()),
        },
    };
    let span = Span::new(start..start + reader.since(start).len());
    let span = if let Item::String(content) = &item { span.holding(content, text) } else { span };
    Ok(Node { span, item })
}

fn json_members<'a>(
    reader: &mut Reader<'a>,
    text: &'a str,
    mistakes: &mut Mistakes,
) -> Result<Vec<Member<'a>>, Syntax> {
    let (mut members, mut seen) = (Vec::new(), HashSet::new());
    reader.open()?;
    loop {
        let before = reader.position();
        let Some(key) = reader.next_key(seen.is_empty())? else { return Ok(members) };
        let read = reader.since(before);
        let quote = |found: Option<usize>| before + found.unwrap_or_default();
        let span = Span::new(quote(read.find('"'))..quote(read.rfind('"')) + 1);
        let value = from_json(reader, text, mistakes)?;
        if seen.insert(key.clone()) {
            members.push(Member { key, span, value });
        } else {
            mistakes.add(span, "duplicate key");
        }
    }
}
