//! The schemas that we publish for Rust types.

pub(super) mod formats;
pub(super) mod hints;
mod order;

use schemars::generate::SchemaSettings;
use schemars::transform::Transform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::schema::each_schema;
use crate::schema::options::{self, ParamOptions};

/// A keyword that makes a schema be refused, with its value as the reason.
pub(super) const MISUSE: &str = "x-wsp-misuse";

/// The schema of a method's params.
pub(crate) fn input_schema<T: JsonSchema>() -> Value {
    published(hinted_input_schema::<T>())
}

/// An input schema as it is published.
pub(crate) fn published(schema: Value) -> Value {
    let mut schema = without_private_parts(schema);
    each_schema(&mut schema, &mut |object| {
        // What the environment can give, a caller need not.
        let properties = object.as_value()["properties"].as_object().into_iter().flatten();
        let from_env = properties.filter(|(_, of)| of[ParamOptions::KEYWORD]["env"].is_string());
        let from_env: Vec<Value> = from_env.map(|(name, _)| name.as_str().into()).collect();
        if let Some(Value::Array(required)) = object.get_mut("required") {
            required.retain(|name| !from_env.contains(name));
        }
    });
    schema
}

/// Without hints, and without any value that is or holds a secret.
fn without_private_parts(mut schema: Value) -> Value {
    let is_secret = |keyword: &str, options: &Value| {
        keyword == ParamOptions::KEYWORD && options["secret"] == true
    };
    each_schema(&mut schema, &mut |schema| {
        hints::remove_hints(schema);
        for keyword in ["default", "examples"] {
            if schema.get(keyword).is_some() && options::has_keyword(schema.as_value(), &is_secret)
            {
                schema.remove(keyword);
            }
        }
    });
    schema
}

/// The schema of a method's params, with the [`hints`] that only the checker reads.
pub(crate) fn hinted_input_schema<T: JsonSchema>() -> Value {
    let mut schema = generate::<T>(settings());
    each_schema(&mut schema, &mut refuse_crossed_bounds);
    let object = schema.as_object_mut().expect("schemars makes the root an object");
    // An enum of structs has no type of its own.
    if object.entry("type").or_insert("object".into()) != "object" {
        let reason = "params must be a struct with named fields; put this type in a field of one";
        object.insert(MISUSE.into(), reason.into());
    }
    schema
}

/// The schema of a method's result.
pub(crate) fn output_schema<T: JsonSchema + ?Sized>() -> Value {
    without_private_parts(generate::<T>(settings().for_serialize()))
}

/// The schema of a method that takes no params.
pub(crate) fn no_params() -> Value {
    json!({ "type": "object", "properties": {} })
}

fn settings() -> SchemaSettings {
    SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    })
}

fn generate<T: JsonSchema + ?Sized>(settings: SchemaSettings) -> Value {
    finish(order::numbering(|| settings.into_generator().into_root_schema_for::<T>()))
}

fn finish(mut schema: Schema) -> Value {
    // The title is the name of a Rust type, which means nothing to a caller.
    schema.remove("title");
    let mut schema = schema.into();
    each_schema(&mut schema, &mut |schema| {
        formats::spell_out(schema);
        order::record(schema);
    });
    schema
}

fn refuse_crossed_bounds(schema: &mut Schema) {
    for (min, max) in [
        ("minimum", "maximum"),
        ("minLength", "maxLength"),
        ("minItems", "maxItems"),
        ("minProperties", "maxProperties"),
    ] {
        if let Some((min, max)) = schema.get(min).zip(schema.get(max))
            && min.as_f64() > max.as_f64()
        {
            let reason = format!("no value is at least {min} and at most {max}; change one bound");
            schema.insert(MISUSE.into(), reason.into());
        }
    }
}

/// One of a param's [options](ParamOptions), as a schemars transform.
pub struct ParamOption {
    key: &'static str,
    value: Value,
}

impl ParamOption {
    /// `key` is a field of [`ParamOptions`], or `positional` to take the next position.
    pub fn new(key: &'static str, value: impl Into<Value>) -> Self {
        Self { key, value: value.into() }
    }
}

impl Transform for ParamOption {
    fn transform(&mut self, schema: &mut Schema) {
        match self.key {
            "positional" => options::set(schema, "position", order::next_position().into()),
            key => options::set(schema, key, self.value.take()),
        }
    }
}

/// A bound or a pattern of `#[param(…)]`, as a schemars transform.
pub struct Constraint {
    key: &'static str,
    value: Value,
}

impl Constraint {
    /// `key` is `min`, `max` or `pattern`.
    pub fn new(key: &'static str, value: impl Into<Value>) -> Self {
        Self { key, value: value.into() }
    }
}

impl Transform for Constraint {
    fn transform(&mut self, schema: &mut Schema) {
        let key = self.key;
        if let ("pattern", Some(Ok(items))) = (key, schema.get_mut("items").map(TryInto::try_into))
        {
            return self.transform(items);
        }
        let types = schema.get("type").map(|types| match types {
            Value::Array(types) => types.as_slice(),
            one => std::slice::from_ref(one),
        });
        let keywords: Vec<String> = (types.into_iter().flatten())
            .filter_map(|name| match (key, name.as_str()?) {
                ("pattern", "string") => Some(""),
                ("pattern", _) => None,
                (_, "integer" | "number") => Some("imum"),
                (_, "string") => Some("Length"),
                (_, "array") => Some("Items"),
                (_, "object") => Some("Properties"),
                _ => None,
            })
            .map(|ending| format!("{key}{ending}"))
            .collect();
        if keywords.is_empty() {
            let reason = format!("#[param({key})] does not apply to this field's type; remove it");
            schema.insert(MISUSE.into(), reason.into());
        }
        for keyword in keywords {
            schema.insert(keyword, self.value.clone());
        }
    }
}
