//! What help says of a method, before it is laid out. Nothing here is escaped yet.

use std::collections::HashSet;

use serde_json::Value;
use wsp_core::{JsonType, Kind, MethodInfo, SchemaView};

use crate::flags::{self, Flag, Form};
use crate::text::{self, plain};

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
        let params = flags.iter().filter(|flag| !flag.options.hidden).flat_map(rows).collect();
        let mut result = Vec::new();
        let schema = method.output_schema.as_ref().map(SchemaView::new);
        if let Some(schema) = schema.filter(|schema| schema.only_type() != Some(JsonType::Null)) {
            let (label, facts) = (type_name(&schema, 0), facts(&schema, false));
            add_rows(&mut result, 0, label, &schema, facts, &mut HashSet::new());
            if schema.is_content() {
                let description = "Text, an image, audio or a resource.".into();
                result =
                    vec![Row { depth: 0, label: "content".into(), description, facts: vec![] }];
            }
        }
        Self { usage: usage(&flags), params, result }
    }
}

/// The row of a param, and then those of its fields and described choices.
pub(super) fn rows(flag: &Flag) -> Vec<Row> {
    let (schema, options) = (&flag.param.schema, &flag.options);
    let mut facts = facts(schema, flag.is_needed());
    match &flag.form {
        Form::Rest(_) => facts.push("takes the rest of the line".into()),
        Form::Count => facts = vec!["may be repeated".into()],
        Form::Switch => facts.retain(|fact| fact != "default: false"),
        Form::Single if placeholder(schema) == "JSON" => facts.insert(0, type_name(schema, 0)),
        Form::Words { is_list: false, .. } => facts.retain(|fact| !fact.starts_with("exactly")),
        Form::Words { .. } => facts = vec!["may be repeated".into()],
        _ if flag.takes_many_words() => facts.push("takes the words up to ';'".into()),
        Form::List(_) | Form::Map(_) if !flag.is_positional() => {
            facts.push("may be repeated".into());
        }
        _ => {}
    }
    let others = |names: &[String]| {
        let flag = |name: &String| format!("--{}", wsp_core::kebab_case(name));
        (!names.is_empty()).then(|| names.iter().map(flag).collect::<Vec<_>>().join(", "))
    };
    let more = [
        options.delimiter.map(|delimiter| format!("separated by '{delimiter}'")),
        options.default_missing_value.as_ref().map(|value| format!("alone: {value}")),
        options.stdin.then(|| "read from stdin if absent or -".into()),
        options.env.as_ref().map(|name| format!("env: {name}")),
        others(&options.aliases).map(|aliases| format!("alias: {aliases}")),
        others(&options.conflicts_with).map(|flags| format!("not with {flags}")),
        others(&options.requires).map(|flags| format!("needs {flags}")),
    ];
    facts.extend(more.into_iter().flatten());
    let mut rows = Vec::new();
    add_rows(&mut rows, 0, label(flag), schema, facts, &mut HashSet::new());
    rows
}

/// The method's kind, and what it may change.
pub(super) fn kind_label(method: &MethodInfo) -> String {
    let traits = [
        (method.read_only, ", read-only"),
        (method.destructive, ", destructive"),
        (method.idempotent, ", idempotent"),
    ];
    let traits = traits.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word);
    method.kind.to_string() + &String::from_iter(traits)
}

fn usage(flags: &[Flag]) -> Vec<String> {
    let is_named = |flag: &&Flag| !flag.is_positional() && !matches!(flag.form, Form::Rest(_));
    let required = flags.iter().filter(is_named).filter(|flag| flag.is_needed());
    let mut usage = vec!["[OPTIONS]".into()];
    usage.extend(required.map(|flag| format!("--{} <{}>", flag.name, value_name(flag))));
    usage.extend(flags::positionals(flags).into_iter().map(|flag| {
        let (name, dots) = (flag.value_name(), if flag.is_repeated() { "..." } else { "" });
        if flag.is_needed() { format!("<{name}>{dots}") } else { format!("[{name}]{dots}") }
    }));
    usage.extend(flags::rest(flags).map(|flag| {
        let escape = if flag.options.rest { "[--]" } else { "--" };
        let words = format!("{escape} <{}>...", value_name(flag));
        if flag.param.is_required { words } else { format!("[{words}]") }
    }));
    usage
}

fn label(flag: &Flag) -> String {
    let short = flag.options.short.map(|short| format!("-{short}, ")).unwrap_or_default();
    let word = if flag.is_positional() { flag.value_name() + ", " } else { String::new() };
    let value = match flag.form {
        Form::Switch | Form::Count => String::new(),
        Form::Rest(_) => format!(" {}...", value_name(flag)),
        _ => format!(" {}", value_name(flag)),
    };
    format!("{word}{short}--{}{value}", long_name(flag))
}

/// The flag's name, with `[no-]` where turning it off differs from leaving it out.
pub(super) fn long_name(flag: &Flag) -> String {
    let schema = &flag.param.schema;
    let is_off = flag.param.is_required || schema.keyword("default") == Some(&Value::Bool(false));
    let has_both = matches!(flag.form, Form::Switch) && !is_off && !flag.name.starts_with("no-");
    format!("{}{}", if has_both { "[no-]" } else { "" }, flag.name)
}

/// What help calls the value that follows the flag.
pub(super) fn value_name(flag: &Flag) -> String {
    flag.options.value_name.clone().unwrap_or_else(|| match &flag.form {
        Form::Map(value) => format!("KEY={}", placeholder(value)),
        Form::Rest(_) => "ARG".into(),
        _ => placeholder(flag.word_schema()),
    })
}

impl Row {
    /// Its description and its facts, on one line that is safe to show.
    pub(super) fn about(&self) -> String {
        let about = text::line(&self.description);
        if self.facts.is_empty() {
            return about;
        }
        format!("{about} [{}]", text::literal(&self.facts.join("; "))).trim_start().into()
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
