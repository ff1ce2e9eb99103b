//! Turns one word of the command line into JSON text of the type that a schema asks for.

use serde_json::value::RawValue;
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
    // It may be a string, so it is anything else only if that loses nothing: `3.10` and `007` stay.
    Ok(match serde_json::from_str::<Value>(word) {
        Ok(value @ Value::String(_)) => value.to_string(),
        Ok(value) if (allows(type_of(&value)) || value.is_number() && allows("number")) => {
            Some(value.to_string()).filter(|json| json == word).unwrap_or_else(|| quote(word))
        }
        _ => quote(word),
    })
}

pub(crate) fn quote(text: &str) -> String {
    Value::from(text).to_string()
}

fn json(word: &str) -> serde_json::Result<String> {
    serde_json::from_str::<&RawValue>(word).map(|raw| raw.get().into())
}

/// Numbers that people write but JSON does not, such as `+5`, `007` and `.5`.
fn number(word: &str) -> Option<String> {
    match word.parse::<i128>() {
        Ok(integer) => Some(integer.to_string()),
        Err(_) => Some(Number::from_f64(word.parse().ok()?)?.to_string()),
    }
}
