//! Functions of strings, and conversions to and from them.

use super::super::number::Number;
use super::super::{Result, Value, error, json, operators, type_error};
use super::Table;

pub(super) const TABLE: Table = &[
    ("tostring", 0, |input, _| Ok(Value::String(input.to_text()))),
    ("tojson", 0, |input, _| Ok(json::to_string(&input).into())),
    ("fromjson", 0, |input, _| {
        let text =
            input.as_str().ok_or_else(|| type_error(&input, "only strings can be parsed"))?;
        json::read(text.strip_prefix('\u{feff}').unwrap_or(text))
            .map_err(|why| type_error(&input, &format!("is not JSON: {why}")))
    }),
    ("tonumber", 0, |input, _| match input {
        Value::Number(_) => Ok(input),
        _ => input
            .as_str()
            .and_then(Number::parse)
            .map(Value::Number)
            .ok_or_else(|| type_error(&input, "cannot be parsed as a number")),
    }),
    ("toboolean", 0, |input, _| match input {
        Value::Bool(_) => Ok(input),
        _ => input
            .as_str()
            .and_then(|text| text.parse().ok())
            .map(Value::Bool)
            .ok_or_else(|| type_error(&input, "cannot be parsed as a boolean")),
    }),
    ("utf8bytelength", 0, |input, _| {
        let text = input
            .as_str()
            .ok_or_else(|| type_error(&input, "only strings have UTF-8 byte length"))?;
        Ok(text.len().into())
    }),
    ("startswith", 1, |input, args| {
        both(&input, args, "startswith() requires string inputs")
            .map(|(text, start)| text.starts_with(start).into())
    }),
    ("endswith", 1, |input, args| {
        both(&input, args, "endswith() requires string inputs")
            .map(|(text, end)| text.ends_with(end).into())
    }),
    ("split", 1, |input, args| {
        both(&input, args, "split input and separator must be strings")
            .map(|(text, separator)| operators::split(text, separator))
    }),
    ("_offsets", 1, |input, args| both(&input, args, "indices needs strings").map(offsets)),
    ("join", 1, |input, args| join(&input, &args[0])),
    ("trim", 0, |input, _| Ok(text(&input, "trim")?.trim().into())),
    ("ltrim", 0, |input, _| Ok(text(&input, "trim")?.trim_start().into())),
    ("rtrim", 0, |input, _| Ok(text(&input, "trim")?.trim_end().into())),
    ("ascii_downcase", 0, |input, _| Ok(text(&input, "explode")?.to_ascii_lowercase().into())),
    ("ascii_upcase", 0, |input, _| Ok(text(&input, "explode")?.to_ascii_uppercase().into())),
    ("explode", 0, |input, _| Ok(text(&input, "explode")?.chars().map(|c| c as usize).collect())),
    ("implode", 0, |input, _| implode(&input)),
];

fn text<'a>(input: &'a Value, function: &str) -> Result<&'a str> {
    input.as_str().ok_or_else(|| error(format!("{function} input must be a string")))
}

fn both<'a>(input: &'a Value, args: &'a [Value], complaint: &str) -> Result<(&'a str, &'a str)> {
    input.as_str().zip(args[0].as_str()).ok_or_else(|| error(complaint))
}

/// Where `part` begins in `text`, in code points, overlaps included.
fn offsets((text, part): (&str, &str)) -> Value {
    let starts = text.char_indices().enumerate();
    starts
        .filter(|(_, (at, _))| !part.is_empty() && text[*at..].starts_with(part))
        .map(|(offset, _)| offset)
        .collect()
}

fn join(items: &Value, separator: &Value) -> Result {
    items.children()?.enumerate().try_fold("".into(), |joined, (index, item)| {
        let joined = if index > 0 { operators::add(joined, separator)? } else { joined };
        match item {
            Value::Bool(_) | Value::Number(_) => {
                operators::add(joined, &Value::String(item.to_text()))
            }
            _ => operators::add(joined, item),
        }
    })
}

fn implode(codes: &Value) -> Result {
    let codes = codes.as_array().ok_or_else(|| error("implode input must be an array"))?;
    let characters = codes.iter().map(|code| match code.as_float().filter(|code| !code.is_nan()) {
        Some(code) => Ok(char::from_u32(code as i32 as u32).unwrap_or(char::REPLACEMENT_CHARACTER)),
        None => Err(type_error(code, "can't be imploded, unicode codepoint needs to be numeric")),
    });
    characters.collect::<Result<String>>().map(Value::from)
}
