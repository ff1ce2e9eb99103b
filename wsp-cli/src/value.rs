//! Turns one word of the command line into JSON text of the type that a schema asks for.

use serde::de::IgnoredAny;
use serde_json::{Number, Value};

use crate::schema::{Schema, type_of};

/// A word of the wrong type is passed on as a string, so that the method's own check reports it
/// together with every other mistake. Only broken JSON is an error here.
pub(crate) fn from_word(word: &str, schema: &Schema) -> serde_json::Result<String> {
    if schema.only_type() == Some("string") {
        return Ok(quote(word));
    }
    let types = schema.types();
    let allows = |name| types.contains(&name);
    let is_nested = match word.trim_start().bytes().next() {
        Some(b'[') => allows("array"),
        Some(b'{') => allows("object"),
        _ => false,
    };
    if is_nested || matches!(schema.only_type(), Some("array" | "object")) {
        return json(word);
    }
    if !allows("string") {
        return Ok(json(word).ok().or_else(|| number(word)).unwrap_or_else(|| quote(word)));
    }
    // It may be a string, so it is anything else only if it would be written back the same way.
    let is_faithful = |value: Value| match type_of(&value) {
        "string" => false,
        "number" => {
            let is_plain =
                value.as_f64().is_some_and(|n| n.fract() != 0.0 && n.to_string() == word);
            allows("number") && is_plain
        }
        name => (allows(name) || name == "integer" && allows("number")) && word == word.trim(),
    };
    Ok(if serde_json::from_str(word).is_ok_and(is_faithful) { word.into() } else { quote(word) })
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
