//! Turns one word of the command line into JSON text of the type that a schema asks for.

use serde::de::IgnoredAny;
use serde_json::{Number, Value};
use wsp_core::{JsonType, SchemaView};

/// A word of the wrong type is passed on as a string, so that the method's own check reports it
/// together with every other mistake. Only broken JSON is an error here.
pub(crate) fn from_word(word: &str, schema: &SchemaView) -> serde_json::Result<String> {
    if schema.only_type() == Some(JsonType::String) {
        return Ok(quote(word));
    }
    let allows = |kind| schema.allows(kind);
    let is_nested = match word.trim_start().bytes().next() {
        Some(b'[') => allows(JsonType::Array),
        Some(b'{') => allows(JsonType::Object),
        _ => false,
    };
    if is_nested || matches!(schema.only_type(), Some(JsonType::Array | JsonType::Object)) {
        return json(word);
    }
    if !allows(JsonType::String) {
        return Ok(json(word).ok().or_else(|| number(word)).unwrap_or_else(|| quote(word)));
    }
    // It may be a string, so it is anything else only if it would be written back the same way.
    let round_trips = |value: Value| match JsonType::of(&value) {
        JsonType::String => false,
        JsonType::Number => {
            let is_plain =
                value.as_f64().is_some_and(|n| n.fract() != 0.0 && n.to_string() == word);
            allows(JsonType::Number) && is_plain
        }
        kind => allows(kind) && word == word.trim(),
    };
    Ok(if serde_json::from_str(word).is_ok_and(round_trips) { word.into() } else { quote(word) })
}

pub(crate) fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

fn json(word: &str) -> serde_json::Result<String> {
    serde_json::from_str(word).map(|IgnoredAny| word.trim().into())
}

/// Numbers that people write but JSON does not, such as `+5`, `007` and `.5`.
fn number(word: &str) -> Option<String> {
    match word.parse::<i128>() {
        Ok(integer) => Some(integer.to_string()),
        Err(_) => Some(Number::from_f64(word.parse().ok()?)?.to_string()),
    }
}
