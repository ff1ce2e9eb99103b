//! Published schemas, made plain enough for every MCP client. Params are still checked in full.

use schemars::Schema;
use serde_json::{Value, json};

use crate::schema::view::SchemaView;
use crate::schema::{each_schema, rebase};

const COMBINATORS: [&str; 3] = ["oneOf", "anyOf", "allOf"];
/// The formats that clients' validators know. Some refuse a schema with any other.
const FORMATS: [&str; 10] =
    ["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uuid"];

/// A tool's `inputSchema`.
pub(super) fn input(mut schema: Value) -> Value {
    each_schema(&mut schema, &mut |schema| {
        simplify(schema);
        omit_instead_of_null(schema);
    });
    if has_combinator(&schema) {
        let whole = schema.clone();
        without_combinators(&mut schema);
        let fields = SchemaView::new(&whole).fields();
        schema["required"] = fields.iter().filter(|f| f.is_required).map(|f| f.name).collect();
        let mut properties = json!({ "properties": {} });
        properties["properties"] = fields.iter().map(|f| (f.name, f.schema.to_json())).collect();
        rebase(&mut properties, "/$defs/Whole");
        schema["properties"] = properties["properties"].take();
    }
    let mut schema = if schema.is_object() { schema } else { json!({}) };
    schema["type"] = "object".into();
    if schema["properties"].is_null() {
        schema["properties"] = json!({});
    }
    schema
}

/// What an output schema says about whether the result is an object.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Object,
    /// Not always an object.
    Other,
    Unknown,
}

pub(super) fn shape(schema: Option<&Value>) -> Shape {
    let Some(schema) = schema else { return Shape::Unknown };
    let all_objects = |keyword: &&str| {
        let branches = schema[keyword].as_array();
        branches.is_some_and(|branches| {
            branches.iter().all(|branch| shape(Some(branch)) == Shape::Object)
        })
    };
    match &schema["type"] {
        kind if kind == "object" || COMBINATORS.iter().any(all_objects) => Shape::Object,
        Value::Null if !has_combinator(schema) => Shape::Unknown,
        _ => Shape::Other,
    }
}

/// A tool's `outputSchema`, for a client that `needs_object` results or one that does not.
pub(super) fn output(schema: Option<Value>, needs_object: bool) -> Option<Value> {
    let shape = shape(schema.as_ref());
    let mut schema = schema.filter(|_| shape != Shape::Unknown)?;
    each_schema(&mut schema, &mut simplify);
    if shape == Shape::Other && needs_object {
        rebase(&mut schema, "/properties/result");
        return Some(
            json!({ "type": "object", "properties": { "result": schema }, "required": ["result"] }),
        );
    }
    if has_combinator(&schema) {
        without_combinators(&mut schema);
    }
    if shape == Shape::Object {
        schema["type"] = "object".into();
    }
    Some(schema)
}

fn has_combinator(schema: &Value) -> bool {
    COMBINATORS.iter().any(|keyword| schema.get(keyword).is_some())
}

/// Loosens a root to what it asserts by itself, and gives it as it was. References go on meaning
/// what they did.
fn without_combinators(schema: &mut Value) -> Value {
    let refers = rebase(schema, "/$defs/Whole");
    let whole = schema.clone();
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|keyword, _| {
            matches!(keyword.as_str(), "type" | "description" | "properties" | "required")
        });
        if refers {
            keywords.insert("$defs".into(), json!({ "Whole": whole }));
        }
    }
    whole
}

fn simplify(schema: &mut Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.remove("$schema");
    if keywords.get("format").is_some_and(|format| !FORMATS.iter().any(|known| format == known)) {
        keywords.remove("format");
    }
    // Some clients drop every tool when one schema is a bare `true`.
    for (keyword, value) in keywords {
        let inner: Vec<&mut Value> = match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(schemas)) => schemas.values_mut().collect(),
            ("prefixItems" | "oneOf" | "anyOf" | "allOf", Value::Array(schemas)) => {
                schemas.iter_mut().collect()
            }
            ("items", schema) => vec![schema],
            _ => continue,
        };
        for schema in inner {
            if let Some(allows) = schema.as_bool() {
                *schema = if allows { json!({}) } else { json!({ "not": {} }) };
            }
        }
    }
}

/// Shows each optional property that may be null as plainly optional.
fn omit_instead_of_null(schema: &mut Schema) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    for (name, property) in properties {
        let Some(keywords) =
            property.as_object_mut().filter(|_| !required.iter().any(|r| r == name))
        else {
            continue;
        };
        keywords.retain(|keyword, value| keyword != "default" || !value.is_null());
        if let Some(Value::Array(values)) = keywords.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
        if let Some(only) = besides(keywords.get("type"), |kind| kind == "null") {
            keywords.insert("type".into(), only);
        }
        if let Some(Value::Object(only)) =
            besides(keywords.get("anyOf"), |branch| branch["type"] == "null")
        {
            keywords.remove("anyOf");
            for (keyword, value) in only {
                keywords.entry(keyword).or_insert(value);
            }
        }
    }
}

/// The other of a list of two, one of which `is_null`.
fn besides(list: Option<&Value>, is_null: impl Fn(&Value) -> bool) -> Option<Value> {
    match list?.as_array()?.as_slice() {
        [only, null] | [null, only] if is_null(null) => Some(only.clone()),
        _ => None,
    }
}
