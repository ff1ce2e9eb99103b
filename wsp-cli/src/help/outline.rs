//! What help says of a method, before it is laid out. Nothing here is escaped yet.

use std::collections::HashSet;

use serde_json::Value;
use wsp_core::{JsonType, Kind, MethodInfo, SchemaView};

use crate::flags::{self, Flag, Form};
use crate::text::plain;

/// How deep fields and types are spelled out. `--format json` has the rest.
const MAX_DEPTH: usize = 6;

pub(super) const GROUPS: [(Kind, &str); 3] =
    [(Kind::Command, "Commands"), (Kind::Composite, "Composites"), (Kind::Workflow, "Workflows")];

pub(super) struct Outline {
    /// The parts of a call that follow the method's name.
    pub(super) usage: Vec<String>,
    pub(super) params: Vec<Row>,
    pub(super) result: Vec<Row>,
}

/// A param, a result, or one of their fields.
pub(super) struct Row {
    pub(super) depth: usize,
    pub(super) label: String,
    pub(super) description: String,
    /// Whether it is required, its default, its bounds and the like.
    pub(super) facts: Vec<String>,
}

impl Outline {
    pub(super) fn of(method: &MethodInfo) -> Self {
        let flags = flags::of(&method.input_schema);
        let mut params = Vec::new();
        for flag in &flags {
            let mut facts = facts(&flag.param.schema, flag.param.is_required);
            match &flag.form {
                Form::Rest(_) => facts.push("takes the rest of the line".into()),
                Form::List(_) | Form::Map(_) => facts.push("may be repeated".into()),
                Form::Single if placeholder(&flag.param.schema) == "JSON" => {
                    facts.insert(0, type_name(&flag.param.schema, 0));
                }
                Form::Single | Form::Switch => {}
            }
            add_rows(&mut params, 0, label(flag), &flag.param.schema, facts, &mut HashSet::new());
        }
        let mut result = Vec::new();
        if let Some(schema) = method.output_schema.as_ref().map(SchemaView::new) {
            let (label, facts) = (type_name(&schema, 0), facts(&schema, false));
            add_rows(&mut result, 0, label, &schema, facts, &mut HashSet::new());
        }
        Self { usage: usage(&flags), params, result }
    }
}

/// The method's kind, and whether it changes anything.
pub(super) fn kind_label(method: &MethodInfo) -> String {
    format!("{}{}", method.kind, if method.read_only { ", read-only" } else { "" })
}

fn usage(flags: &[Flag]) -> Vec<String> {
    let (rest, named): (Vec<_>, Vec<_>) =
        flags.iter().partition(|flag| matches!(flag.form, Form::Rest(_)));
    let required = named.iter().filter(|flag| flag.param.is_required);
    let mut usage: Vec<_> = required.map(|flag| label(flag)).collect();
    if usage.len() < named.len() {
        usage.push("[FLAGS]".into());
    }
    let tail = |flag: &&Flag| if flag.param.is_required { "-- ARG..." } else { "[-- ARG...]" };
    usage.extend(rest.iter().map(tail).map(String::from));
    usage
}

fn label(flag: &Flag) -> String {
    let (name, value) = (&flag.name, placeholder(flag.word_schema()));
    match flag.form {
        Form::Switch => format!("--[no-]{name}"),
        Form::Single | Form::List(_) => format!("--{name} {value}"),
        Form::Map(_) => format!("--{name} KEY={value}"),
        Form::Rest(_) => format!("--{name} ARG..."),
    }
}

fn placeholder(schema: &SchemaView) -> String {
    match schema.only_type() {
        _ if schema.is_anything() => "VALUE".into(),
        _ if schema.allows(JsonType::Array) || schema.allows(JsonType::Object) => "JSON".into(),
        Some(JsonType::Null) | None => "VALUE".into(),
        Some(kind) => kind.name().to_uppercase(),
    }
}

/// Adds a row for `schema`, and below it one for each of its, or its items', fields and
/// described choices.
fn add_rows<'a>(
    rows: &mut Vec<Row>,
    depth: usize,
    label: String,
    schema: &SchemaView<'a>,
    own_facts: Vec<String>,
    seen: &mut HashSet<SchemaView<'a>>,
) {
    rows.push(Row { depth, label, description: schema.description().into(), facts: own_facts });
    let inner = schema.items().or_else(|| schema.values());
    let inner = inner.as_ref().unwrap_or(schema);
    let described = inner.choices().into_iter().filter(|choice| !choice.description.is_empty());
    rows.extend(described.map(|choice| Row {
        depth: depth + 1,
        label: plain(choice.value),
        description: choice.description.into(),
        facts: Vec::new(),
    }));
    for field in inner.fields() {
        if depth < MAX_DEPTH && seen.insert(field.schema.clone()) {
            let label = format!("{}: {}", field.name, type_name(&field.schema, 0));
            let facts = facts(&field.schema, field.is_required);
            add_rows(rows, depth + 1, label, &field.schema, facts, seen);
        }
    }
}

fn type_name(schema: &SchemaView, depth: usize) -> String {
    if schema.is_anything() {
        return "any".into();
    }
    let name = |kind: JsonType| match (kind, schema.items(), schema.values(), schema.tuple()) {
        _ if depth >= MAX_DEPTH => kind.to_string(),
        (JsonType::Array, Some(item), ..) => format!("list of {}", type_name(&item, depth + 1)),
        (JsonType::Array, .., Some(items)) => {
            let items: Vec<_> = items.iter().map(|item| type_name(item, MAX_DEPTH)).collect();
            format!("[{}]", items.join(", "))
        }
        (JsonType::Object, _, Some(value), _) if !value.is_anything() => {
            format!("map of {}", type_name(&value, depth + 1))
        }
        _ => kind.to_string(),
    };
    schema.types().into_iter().map(name).collect::<Vec<_>>().join(" or ")
}

fn facts(schema: &SchemaView, is_required: bool) -> Vec<String> {
    let default = schema.keyword("default").map(Value::to_string);
    let default = default.filter(|json| !matches!(json.as_str(), "null" | "[]" | "{}"));
    let mut facts = Vec::from_iter(is_required.then(|| "required".into()));
    facts.extend(default.map(|default| format!("default: {default}")));
    facts.extend(bounds(schema));
    if let Some(inner) = schema.items().or_else(|| schema.values()) {
        let each = |b: String| if b.starts_with("choices:") { b } else { format!("each: {b}") };
        facts.extend(bounds(&inner).into_iter().map(each));
    }
    facts
}

fn bounds(schema: &SchemaView) -> Vec<String> {
    let mut bounds = Vec::new();
    let choices: Vec<_> = schema.choices().iter().map(|choice| plain(choice.value)).collect();
    if !choices.is_empty() {
        bounds.push(format!("choices: {}", choices.join(", ")));
    }
    let pair = |min, max| [schema.keyword(min), schema.keyword(max)];
    for ([min, max], unit) in [
        (schema.bounds(), ""),
        (pair("minLength", "maxLength"), " character"),
        (pair("minItems", "maxItems"), " item"),
        (pair("minProperties", "maxProperties"), " key"),
    ] {
        let amount =
            |n: &Value| format!("{n}{unit}{}", if unit.is_empty() || n == 1 { "" } else { "s" });
        bounds.extend(match (min, max) {
            (Some(min), Some(max)) if min == max => Some(format!("exactly {}", amount(max))),
            (Some(min), Some(max)) => Some(format!("{min} to {}", amount(max))),
            (Some(min), None) => Some(format!("at least {}", amount(min))),
            (None, Some(max)) => Some(format!("at most {}", amount(max))),
            (None, None) => None,
        });
    }
    for (keyword, wording) in [
        ("exclusiveMinimum", "above"),
        ("exclusiveMaximum", "below"),
        ("multipleOf", "a multiple of"),
        ("pattern", "pattern:"),
        ("contentEncoding", "encoding:"),
    ] {
        bounds.extend(schema.keyword(keyword).map(|value| format!("{wording} {}", plain(value))));
    }
    bounds
}
