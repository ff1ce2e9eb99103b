//! A tool's `outputSchema`. Clients reject a result that fails it, so it is only ever loosened.

use std::collections::HashSet;

use schemars::Schema;
use serde_json::{Map, Value, json};

use super::notes;
use crate::schema::view::{JsonType, SchemaView};
use crate::schema::{each_schema, rebase};

/// What every client's validator reads alike, or ignores. That leaves out `format` and `pattern`,
/// which validators read more strictly than Rust's types write, and `uniqueItems`, which fails on
/// wide integers once JavaScript has rounded them.
const KEYWORDS: &[&str] = &[
    "$defs",
    "$ref",
    "additionalProperties",
    "allOf",
    "anyOf",
    "const",
    "contentEncoding",
    "contentMediaType",
    "default",
    "definitions",
    "deprecated",
    "description",
    "enum",
    "items",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "prefixItems",
    "properties",
    "required",
    "title",
    "type",
];

/// What an output schema says about whether the result is an object.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Object,
    /// Not always an object.
    Other,
    Unknown,
}

pub(crate) fn shape(schema: Option<&Value>) -> Shape {
    match schema.map(SchemaView::new).filter(|view| !view.is_anything()) {
        None => Shape::Unknown,
        Some(view) if view.types() == [JsonType::Object] => Shape::Object,
        Some(_) => Shape::Other,
    }
}

/// A tool's `outputSchema`, for a client that `needs_object` results or one that does not.
pub(crate) fn output(schema: Option<Value>, needs_object: bool) -> Option<Value> {
    let shape = shape(schema.as_ref());
    let mut schema = schema.filter(|schema| shape != Shape::Unknown && schema.is_object())?;
    each_schema(&mut schema, &mut loosen);
    remove_broken_references(&mut schema);
    if shape == Shape::Other && needs_object {
        rebase(&mut schema, "/properties/result");
        return Some(
            json!({ "type": "object", "properties": { "result": schema }, "required": ["result"] }),
        );
    }
    if ["anyOf", "allOf"].iter().any(|keyword| schema.get(keyword).is_some()) {
        remove_root_combinators(&mut schema);
    }
    if shape == Shape::Object {
        schema["type"] = "object".into();
    }
    Some(schema)
}

/// Loosens a root to what it asserts by itself. References go on meaning what they did.
fn remove_root_combinators(schema: &mut Value) {
    let whole = rebase(schema, "/$defs/Whole").then(|| json!({ "Whole": schema }));
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|keyword, _| {
            matches!(keyword.as_str(), "type" | "description" | "properties" | "required")
        });
        keywords.extend(whole.map(|whole| ("$defs".into(), whole)));
    }
}

/// A validator refuses a schema that refers to another document, or to a part that was left out.
fn remove_broken_references(root: &mut Value) {
    let mut references = HashSet::new();
    each_schema(root, &mut |schema| {
        references.extend(schema.get("$ref").and_then(Value::as_str).map(String::from));
    });
    references.retain(|reference| crate::schema::view::resolve(root, reference).is_none());
    if references.is_empty() {
        return;
    }
    each_schema(root, &mut |schema| {
        if schema.get("$ref").and_then(Value::as_str).is_some_and(|to| references.contains(to)) {
            schema.remove("$ref");
        }
    });
}

fn remove_integer_range(schema: &mut Schema) {
    let view = SchemaView::new(schema.as_value());
    let range = view.integer_range().unwrap_or_default();
    let is_authored = |bound: &Value| bound == 0 || !range.contains(bound);
    let kept = view.bounds().map(|bound| bound.is_some_and(is_authored));
    for (keyword, _) in ["minimum", "maximum"].into_iter().zip(kept).filter(|(_, kept)| !kept) {
        schema.remove(keyword);
    }
}

fn loosen(schema: &mut Schema) {
    if schema.get("minimum").or(schema.get("maximum")).is_some() {
        remove_integer_range(schema);
    }
    let is_text = schema.get("format").is_some()
        && SchemaView::new(schema.as_value()).allows(JsonType::String);
    let Some(keywords) = schema.as_object_mut() else { return };
    if let Some(format) = keywords.get("format").and_then(Value::as_str).filter(|_| is_text) {
        let description = keywords.get("description").and_then(Value::as_str).unwrap_or_default();
        let description = notes::join(description, [notes::format(format)]);
        keywords.insert("description".into(), description.into());
    }
    // Loosened branches may overlap, which `oneOf` forbids.
    if let Some(branches) = keywords.remove("oneOf") {
        keywords.entry("anyOf").or_insert(branches);
    }
    // A validator of draft 7, as in the TypeScript SDK, would apply it to the tuple's own items.
    if keywords.contains_key("prefixItems") {
        keywords.remove("items");
    }
    if let Some(Value::Object(patterns)) = keywords.remove("patternProperties") {
        let is_closed = keywords.remove("additionalProperties").is_some_and(|rest| rest == false);
        if is_closed && patterns.len() == 1 {
            keywords.extend(patterns.into_values().map(|of| ("additionalProperties".into(), of)));
        }
    }
    keywords.retain(|keyword, _| KEYWORDS.contains(&keyword.as_str()));
    spell_out_booleans(keywords);
}

/// Some clients drop every tool when one schema is a bare `true` or `false`.
fn spell_out_booleans(keywords: &mut Map<String, Value>) {
    for (keyword, value) in keywords {
        let inner: Vec<&mut Value> = match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(schemas)) => schemas.values_mut().collect(),
            ("prefixItems" | "anyOf" | "allOf", Value::Array(schemas)) => {
                schemas.iter_mut().collect()
            }
            ("items", schema) => vec![schema],
            _ => continue,
        };
        inner.into_iter().filter(|schema| schema.is_boolean()).for_each(|any| *any = json!({}));
    }
}
