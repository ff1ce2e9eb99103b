//! A result as a person reads it.

use std::borrow::Cow;
use std::fs::File;
use std::io::IsTerminal;

use serde::Deserialize;
use serde_json::Value;
use wsp_core::{Bytes, MethodInfo, RawJson, SchemaView};

use super::table::Table;
use crate::failure::Result;
use crate::target::Reply;
use crate::{terminal, text};

/// What lies deeper than this is shown as JSON.
const MAX_DEPTH: usize = 8;

pub(crate) fn print_text(stdout: File, info: &MethodInfo, reply: &Reply) -> Result<()> {
    let mut page = Page {
        bytes: Vec::new(),
        is_terminal: stdout.is_terminal(),
        has_colour: terminal::has_colour(&stdout),
        width: terminal_size::terminal_size_of(&stdout).map(|(width, _)| width.0.into()),
    };
    let schema = info.output_schema.as_ref().map(SchemaView::new);
    let is_bytes = |schema: &SchemaView| {
        schema.keyword("contentEncoding").is_some_and(|encoding| encoding == "base64")
    };
    let parsed = || serde_json::from_str(&reply.json).unwrap_or(Value::Null);
    match (&reply.text, schema) {
        (Some(text), _) if text.is_empty() => {}
        (Some(text), _) => page.text(text),
        (None, Some(schema)) if schema.is_content() => match parsed() {
            Value::Array(blocks) => blocks.iter().for_each(|block| page.content(block)),
            block => page.content(&block),
        },
        (None, Some(schema)) if is_bytes(&schema) => page.binary(&parsed(), info.mime.as_deref()),
        _ => page.value(RawJson::parse(&reply.json)?, 0),
    }
    crate::sys::in_utf8(|| super::print(stdout, page.bytes))
}

struct Page {
    bytes: Vec<u8>,
    is_terminal: bool,
    has_colour: bool,
    /// `None` where there is no edge to keep within.
    width: Option<usize>,
}

impl Page {
    /// Text that stands alone. Only a terminal would obey its control characters.
    fn text(&mut self, text: &str) {
        let shown = if self.is_terminal { Cow::from(text::lines(text)) } else { text.into() };
        self.bytes.extend(shown.as_bytes());
        if !text.ends_with('\n') {
            self.bytes.push(b'\n');
        }
    }

    fn line(&mut self, depth: usize, line: &str) {
        self.bytes.extend(std::iter::repeat_n(b' ', if line.is_empty() { 0 } else { 2 * depth }));
        self.bytes.extend(line.as_bytes());
        self.bytes.push(b'\n');
    }

    fn binary(&mut self, base64: &Value, mime: Option<&str>) {
        let Ok(Bytes(bytes)) = Bytes::deserialize(base64) else { return };
        if self.is_terminal {
            let (mime, size) = (mime.unwrap_or("application/octet-stream"), bytes.len());
            self.text(&format!("{mime}, {size} bytes (to save them, add --text > FILE)"));
        } else {
            self.bytes.extend(bytes);
        }
    }

    /// One block of `Content`.
    fn content(&mut self, block: &Value) {
        let block = block.get("resource").unwrap_or(block);
        match (block["text"].as_str(), block.get("data").or(block.get("blob"))) {
            (Some(text), _) => self.text(text),
            (_, Some(base64)) => self.binary(base64, block["mimeType"].as_str()),
            _ => block["uri"].as_str().into_iter().for_each(|uri| self.text(uri)),
        }
    }

    fn value(&mut self, json: RawJson, depth: usize) {
        if depth >= MAX_DEPTH {
            self.line(depth, &cell(json));
        } else if let Some(members) = json.members() {
            members.iter().for_each(|(key, value)| self.member(key, *value, depth));
        } else if let Some(items) = json.items() {
            self.list(&items, depth);
        } else if let Some(string) = string(json) {
            match depth {
                0 => self.text(&string),
                _ => text::lines(&string).lines().for_each(|line| self.line(depth, line)),
            }
        } else if json.as_str() != "null" {
            self.line(depth, json.as_str());
        }
    }

    fn member(&mut self, key: &str, value: RawJson, depth: usize) {
        let key = text::literal(key);
        let inline = match string(value) {
            Some(string) => Some(string.trim_end_matches(['\r', '\n']))
                .filter(|line| !line.contains('\n'))
                .map(text::literal),
            None if value.as_str().starts_with('{') => None,
            None if value.items().is_some_and(|items| items.iter().any(is_nested)) => None,
            None => Some(cell(value).into()),
        };
        match inline {
            Some(inline) if !inline.is_empty() => self.line(depth, &format!("{key}: {inline}")),
            Some(_) => self.line(depth, &format!("{key}:")),
            None => {
                self.line(depth, &format!("{key}:"));
                self.value(value, depth + 1);
            }
        }
    }

    fn list(&mut self, items: &[RawJson], depth: usize) {
        if !items.iter().all(|item| item.as_str().starts_with('{')) {
            return items.iter().for_each(|&item| self.line(depth, &cell(item)));
        }
        let width = self.width.map(|width| width.saturating_sub(2 * depth));
        match Table::new(items, width) {
            Some(table) => table.lines(self.has_colour, |line| self.line(depth, line)),
            None => {
                for (at, &item) in items.iter().enumerate() {
                    self.bytes.extend((at > 0).then_some(b'\n'));
                    self.value(item, depth);
                }
            }
        }
    }
}

/// A value on one line, safe to show.
pub(super) fn cell(json: RawJson<'_>) -> Cow<'_, str> {
    let flat = || json.items().filter(|items| !items.iter().any(is_nested));
    let text: Cow<str> = match json.as_str().as_bytes().first() {
        Some(b'"') => string(json).unwrap_or_default(),
        Some(b'n') => "".into(),
        Some(b'[') if let Some(items) = flat() => {
            items.into_iter().map(cell).collect::<Vec<_>>().join(", ").into()
        }
        _ => json.as_str().into(),
    };
    match text.contains(text::is_unprintable) {
        true => text::literal(&text.replace('\n', "\\n").replace('\t', "\\t")).into(),
        false => text,
    }
}

fn string(json: RawJson<'_>) -> Option<Cow<'_, str>> {
    let inner = json.as_str().strip_prefix('"')?.strip_suffix('"')?;
    let unescaped = || serde_json::from_str::<String>(json.as_str()).ok();
    Some(inner.contains('\\').then(unescaped).flatten().map_or(inner.into(), Cow::Owned))
}

fn is_nested(json: &RawJson) -> bool {
    json.as_str().starts_with(['{', '['])
}
