//! The values of keys that may be written in several ways.

use std::time::Duration;

use serde_json::{Value, json};

use super::document::{Node, NodeKind};
use super::format::BlockTable;
use super::read::{FromNode, Members, Spanned, expected};
use super::source::Report;
use crate::config::jq::Filter;

/// An item of `command`, as it is written.
pub(crate) enum RawArg {
    Text(Spanned<String>),
    Group(Spanned<Vec<RawArg>>),
    Block(Box<BlockTable>),
}

impl FromNode for RawArg {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        match node.kind {
            NodeKind::Array(_) => FromNode::read(node, report).map(Self::Group),
            NodeKind::Table(_) => FromNode::read(node, report).map(Box::new).map(Self::Block),
            _ => FromNode::read(node, report).map(Self::Text),
        }
    }

    fn schema() -> Value {
        json!({ "$ref": "#/$defs/arg" })
    }
}

/// A JSON value whose strings keep their places, since they take placeholders.
pub(crate) enum RawJson {
    Constant(Value),
    Text(Spanned<String>),
    Array(Vec<RawJson>),
    Table(Members<RawJson>),
}

impl FromNode for RawJson {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        match node.kind {
            NodeKind::String(_) => FromNode::read(node, report).map(Self::Text),
            NodeKind::Array(_) => FromNode::read(node, report).map(Self::Array),
            NodeKind::Table(_) => FromNode::read(node, report).map(Self::Table),
            _ => FromNode::read(node, report).map(Self::Constant),
        }
    }

    fn schema() -> Value {
        Value::schema()
    }
}

/// An item of `env`, as it is written.
#[derive(Clone)]
pub(crate) enum RawEnv {
    Table(Members<Spanned<String>>),
    /// A placeholder for a dict.
    Dict(Spanned<String>),
}

impl FromNode for RawEnv {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        match node.kind {
            NodeKind::String(_) => FromNode::read(node, report).map(Self::Dict),
            _ => FromNode::read(node, report).map(Self::Table),
        }
    }

    fn schema() -> Value {
        let placeholder = json!({ "type": "string", "pattern": PLACEHOLDER });
        json!({ "anyOf": [Members::<String>::schema(), placeholder] })
    }
}

/// The whole of a string that is one placeholder.
const PLACEHOLDER: &str = r"^\{[^{}]+\}$";

#[derive(Clone)]
pub(crate) enum RawTimeout {
    /// `None` is no limit.
    Fixed(Option<Duration>),
    /// A placeholder for a number.
    Param(Spanned<String>),
}

impl FromNode for RawTimeout {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        let timeout = match &node.kind {
            NodeKind::String(word) if word == "none" => Some(Self::Fixed(None)),
            NodeKind::String(text) if text.starts_with('{') && text.ends_with('}') => {
                return FromNode::read(node, report).map(Self::Param);
            }
            // More seconds than a `Duration` holds are as good as no limit.
            NodeKind::Number(seconds) => seconds
                .as_f64()
                .filter(|&s| s > 0.0)
                .map(|s| Self::Fixed(Duration::try_from_secs_f64(s).ok())),
            _ => None,
        };
        let what = "a positive number of seconds, or \"none\", or a placeholder";
        timeout.or_else(|| expected(what, &node, report))
    }

    fn schema() -> Value {
        let number = json!({ "type": "number", "exclusiveMinimum": 0 });
        json!({ "anyOf": [number, { "const": "none" }, { "type": "string", "pattern": PLACEHOLDER }] })
    }
}

/// A number of bytes. `None` is no limit.
#[derive(Clone, Copy)]
pub(crate) struct Size(pub(crate) Option<usize>);

impl Size {
    const UNITS: [(&str, usize); 8] = [
        ("", 1),
        ("B", 1),
        ("kB", 1000),
        ("MB", 1_000_000),
        ("GB", 1_000_000_000),
        ("KiB", 1 << 10),
        ("MiB", 1 << 20),
        ("GiB", 1 << 30),
    ];

    fn parse(text: &str) -> Option<usize> {
        let digits = text.trim_end_matches(|c: char| !c.is_ascii_digit());
        let unit = text[digits.len()..].trim_start();
        let (_, bytes) = Self::UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
        digits.parse::<usize>().ok()?.checked_mul(*bytes)
    }
}

impl FromNode for Size {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        let bytes = match &node.kind {
            NodeKind::String(word) if word == "none" => return Some(Self(None)),
            NodeKind::String(text) => Self::parse(text),
            NodeKind::Number(bytes) => bytes.as_u64().and_then(|bytes| bytes.try_into().ok()),
            _ => None,
        };
        let what = "a positive number of bytes, a size such as \"50KiB\", or \"none\"";
        bytes
            .filter(|&bytes| bytes > 0)
            .map(Some)
            .map(Self)
            .or_else(|| expected(what, &node, report))
    }

    fn schema() -> Value {
        let text =
            json!({ "type": "string", "pattern": "^(none|[0-9]+ *(([KkMmGg][Ii]?)?[Bb])?)$" });
        json!({ "anyOf": [{ "type": "integer", "minimum": 1 }, text] })
    }
}

/// A JSON Schema.
pub(crate) struct JsonSchema(pub(crate) Value);

impl FromNode for JsonSchema {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        match node.kind {
            NodeKind::Table(_) => Value::read(node, report).map(Self),
            _ => expected("a table", &node, report),
        }
    }

    fn schema() -> Value {
        json!({ "type": "object" })
    }
}

impl Spanned<Filter> {
    /// Compiles the filter, and adds what is wrong with it.
    pub(crate) fn check(&self, report: &mut Report) {
        for found in self.value.diagnostics() {
            let diagnostic = report.add(self.span.part(found.range.clone()), &found.message);
            if let Some(help) = &found.help {
                diagnostic.help(help);
            }
        }
    }
}

impl FromNode for Filter {
    fn read(node: Node<'_>, report: &mut Report) -> Option<Self> {
        let Spanned { value, span } = Spanned::<String>::read(node, report)?;
        let filter = Spanned { value: Self::new(value), span };
        if cfg!(not(feature = "filters")) {
            filter.check(report);
        }
        Some(filter.value)
    }

    fn schema() -> Value {
        String::schema()
    }
}
