//! The schemas that we publish for Rust types.

use schemars::generate::SchemaSettings;
use schemars::transform::Transform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::schema::each_schema;

/// A keyword that makes a schema be refused, with its value as the reason.
pub(super) const MISUSE: &str = "x-wsp-misuse";

/// The schema of a method's params.
pub(crate) fn input_schema<T: JsonSchema>() -> Value {
    let mut schema = finish(settings().into_generator().into_root_schema_for::<T>());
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
    finish(settings().for_serialize().into_generator().into_root_schema_for::<T>())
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

fn finish(mut schema: Schema) -> Value {
    // The title is the name of a Rust type, which means nothing to a caller.
    schema.remove("title");
    let mut schema = schema.into();
    each_schema(&mut schema, &mut spell_out_formats);
    schema
}

/// A `format` is only an annotation, so this adds the assertions that it stands for.
fn spell_out_formats(schema: &mut Schema) {
    let (min, max): (Value, Value) = match schema.get("format").and_then(Value::as_str) {
        Some("int8") => (i8::MIN.into(), i8::MAX.into()),
        Some("int16") => (i16::MIN.into(), i16::MAX.into()),
        Some("int32") => (i32::MIN.into(), i32::MAX.into()),
        Some("int64") => (i64::MIN.into(), i64::MAX.into()),
        Some("int") => (isize::MIN.into(), isize::MAX.into()),
        Some("uint8") => (0.into(), u8::MAX.into()),
        Some("uint16") => (0.into(), u16::MAX.into()),
        Some("uint32") => (0.into(), u32::MAX.into()),
        Some("uint64") => (0.into(), u64::MAX.into()),
        Some("uint") => (0.into(), usize::MAX.into()),
        Some("email") => return or_pattern(schema, r"^[^@\s]+@[^@\s]+$"),
        Some("uri") => return or_pattern(schema, r"^[A-Za-z][A-Za-z0-9+.-]*:\S*$"),
        _ => return,
    };
    for (keyword, own, sign) in [("minimum", min, 1.0), ("maximum", max, -1.0)] {
        let tightness = |bound: &Value| bound.as_f64().map(|bound| bound * sign);
        if schema.get(keyword).and_then(tightness) < tightness(&own) {
            schema.insert(keyword.into(), own);
        }
    }
}

fn or_pattern(schema: &mut Schema, pattern: &str) {
    schema.ensure_object().entry("pattern").or_insert(pattern.into());
}

/// One key of `#[param(…)]`, as a schemars transform.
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
