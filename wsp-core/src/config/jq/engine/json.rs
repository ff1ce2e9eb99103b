//! Between JSON text and values.

use std::io::Write;

use ecow::EcoString;

use super::Value;
use super::number::Number;
use crate::json::{self, Reader, Syntax};

/// The deepest text that jq reads.
const MOST_LEVELS: usize = 10_000;

/// Reads one value, or says what is wrong with the text.
pub(crate) fn read(text: &str) -> Result<Value, String> {
    let mut reader = Reader::new(text, MOST_LEVELS);
    let value = Parser { text, items: Vec::new(), entries: Vec::new() }.value(&mut reader);
    value
        .and_then(|value| reader.end().map(|()| value))
        .map_err(|fault| reader.explain(fault, MOST_LEVELS))
}

/// Open arrays and objects gather their contents here, so that each is allocated at its exact size.
struct Parser<'a> {
    text: &'a str,
    items: Vec<Value>,
    entries: Vec<(EcoString, Value)>,
}

impl Parser<'_> {
    fn value(&mut self, reader: &mut Reader<'_>) -> Result<Value, Syntax> {
        match reader.peek() {
            b'"' => Ok((&*reader.string()?).into()),
            b'[' => {
                let start = self.items.len();
                reader.items(|reader| self.value(reader).map(|item| self.items.push(item)))?;
                Ok(self.items.drain(start..).collect())
            }
            b'{' => {
                let start = self.entries.len();
                reader.members(|reader, key| {
                    self.value(reader).map(|value| self.entries.push(((&*key).into(), value)))
                })?;
                Ok(Value::object(self.entries.drain(start..)))
            }
            _ => {
                let start = reader.position();
                let rest = &self.text.as_bytes()[start..];
                let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
                let end = start + rest.iter().take_while(is_word).count();
                let value = match &self.text[start..end] {
                    "null" => Value::Null,
                    "true" => true.into(),
                    "false" => false.into(),
                    number => Value::Number(Number::parse(number).ok_or(Syntax::Value)?),
                };
                *reader = reader.at(end);
                Ok(value)
            }
        }
    }
}

/// The text of `tojson`.
pub(super) fn to_string(value: &Value) -> String {
    prefix(value, usize::MAX)
}

/// The start of [`to_string`]: at least `bytes` of it, if it has that many.
pub(super) fn prefix(value: &Value, bytes: usize) -> String {
    let mut writer = Writer { out: Vec::new(), bytes, is_result: false };
    let _ = writer.value(value, usize::MAX);
    // Only a string can hold DEL, which jq escapes.
    let text = json::into_text(writer.out);
    if text.contains('\x7f') { text.replace('\x7f', "\\u007f") } else { text }
}

/// A filter's result as JSON, or what it is that cannot be one.
pub(crate) fn write_result(value: &Value, nesting: usize, bytes: usize) -> Result<String, String> {
    let mut writer = Writer { out: Vec::new(), bytes, is_result: true };
    writer.value(value, nesting).map(|()| json::into_text(writer.out))
}

struct Writer {
    out: Vec<u8>,
    bytes: usize,
    /// A result has no NaN or infinity, for which `tojson` writes null and the largest double.
    is_result: bool,
}

impl Writer {
    fn string(&mut self, text: &str) {
        match self.is_result {
            true => json::write_string(text, &mut self.out),
            // It writes `\b` and `\f` as jq does.
            false => drop(serde_json::to_writer(&mut self.out, text)),
        }
    }

    fn value(&mut self, value: &Value, levels: usize) -> Result<(), String> {
        let deeper = || levels.checked_sub(1).ok_or("a value deeper than the limit 'nesting'");
        match value {
            Value::Null => self.out.extend(b"null"),
            Value::Bool(true) => self.out.extend(b"true"),
            Value::Bool(false) => self.out.extend(b"false"),
            Value::Number(number) if self.is_result && !number.is_json() => {
                let name = if number.float.is_nan() { "NaN" } else { "Infinity" };
                return Err(format!("{name}, which JSON cannot hold"));
            }
            Value::Number(number) => drop(write!(self.out, "{number}")),
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                let levels = deeper()?;
                self.out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    self.out.extend((index > 0).then_some(b','));
                    self.value(item, levels)?;
                }
                self.out.push(b']');
            }
            Value::Object(object) => {
                let levels = deeper()?;
                self.out.push(b'{');
                for (index, (key, item)) in object.entries().iter().enumerate() {
                    self.out.extend((index > 0).then_some(b','));
                    self.string(key);
                    self.out.push(b':');
                    self.value(item, levels)?;
                }
                self.out.push(b'}');
            }
        }
        match self.out.len() > self.bytes {
            true => Err(format!("more than the limit 'output-bytes' of {}", self.bytes)),
            false => Ok(()),
        }
    }
}
