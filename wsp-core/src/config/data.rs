//! A result on its way through an entry, left as text until something needs a tree.

use std::borrow::Cow;

use jaq_json::{Num, Val};
use jaq_std::ValT;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Error;
use crate::json::{self, Reader, Syntax};
use crate::schema::from_json;

pub(super) enum Data {
    /// Valid JSON on one line.
    Json(String),
    Value(Value),
}

impl Data {
    /// A program's output, which keeps its numbers, its escapes and the order of its keys.
    pub(super) fn parse(text: String, nesting: usize) -> Result<Self, String> {
        let json = text.trim_start_matches('\u{feff}');
        let mut reader = Reader::new(json, nesting);
        reader
            .skip()
            .and_then(|()| reader.end())
            .map_err(|fault| reader.explain(fault, nesting))?;
        let mark = text.len() - json.len();
        let mut bytes = text.into_bytes();
        bytes.drain(..mark);
        // In valid JSON, a line's end and the indentation after it lie between tokens.
        let (mut kept, mut at) = (0, 0);
        while at < bytes.len() {
            at = bytes.len() - bytes[at..].trim_ascii_start().len();
            let line = memchr::memchr2(b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at);
            if kept != at {
                bytes.copy_within(at..at + line, kept);
            }
            (kept, at) = (kept + line, at + line);
        }
        bytes.truncate(kept);
        Ok(Self::Json(String::from_utf8(bytes).expect("only ASCII was removed")))
    }

    pub(super) fn lines(text: &str) -> Self {
        struct Lines<'a>(&'a str);
        impl Serialize for Lines<'_> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.lines())
            }
        }
        Self::Json(to_json(&Lines(text)))
    }

    pub(super) fn to_jq(&self) -> Result<Val, Error> {
        match self {
            Self::Value(value) => {
                Val::deserialize(value).map_err(|error| invalid(error.to_string()))
            }
            Self::Json(json) => {
                let whole = Val::utf8_str(json.clone());
                let text = json::as_text(whole.as_bytes().unwrap_or_default());
                let mut reader = Reader::new(text, usize::MAX);
                read_jq(&mut reader, &whole)
                    .map_err(|fault| invalid(reader.explain(fault, usize::MAX)))
            }
        }
    }

    /// Fails with the part of `value` that JSON cannot hold.
    pub(super) fn from_jq(value: &Val, nesting: usize) -> Result<Self, String> {
        let mut json = Vec::new();
        write_jq(value, nesting, &mut json)?;
        Ok(Self::Json(String::from_utf8(json).expect("only text was written")))
    }

    pub(super) fn into_json(self) -> String {
        match self {
            Self::Json(json) => json,
            Self::Value(value) => to_json(&value),
        }
    }
}

/// For what is made of `Value`s and strings, which JSON always holds.
pub(super) fn to_json(value: &impl Serialize) -> String {
    json::to_string(value).expect("no NaN and no odd key")
}

fn invalid(why: String) -> Error {
    Error::failed("invalid-result", why)
}

/// The value that `fields` lead to in `json`. Only that part becomes a tree.
pub(super) fn extract<'a>(
    json: &str,
    mut fields: impl Iterator<Item = &'a str>,
) -> Result<Option<Value>, Error> {
    fn item(mut reader: Reader<'_>, index: usize) -> Option<Reader<'_>> {
        reader.open().ok()?;
        for passed in 0..index {
            reader.next_item(passed == 0).ok()?.then(|| reader.skip().ok())??;
        }
        reader.next_item(index == 0).ok()?.then_some(reader)
    }
    let found =
        fields.try_fold(Reader::new(json, usize::MAX), |mut reader, field| match reader.peek() {
            b'[' => item(reader, field.parse().ok()?),
            _ => reader.member(field),
        });
    found.and_then(|mut reader| reader.raw().ok()).map(from_json).transpose().map_err(invalid)
}

/// Unlike jaq's own reader, this lets strings share the buffer of `whole`, which the reader is over.
fn read_jq(reader: &mut Reader<'_>, whole: &Val) -> Result<Val, Syntax> {
    let string = |text: Cow<'_, str>| match text {
        Cow::Borrowed(text) => whole.as_sub_str(text.as_bytes()),
        Cow::Owned(text) => text.into(),
    };
    Ok(match reader.peek() {
        b'"' => string(reader.string()?),
        b'[' => {
            let mut items = Vec::new();
            reader.items(|reader| read_jq(reader, whole).map(|item| items.push(item)))?;
            Val::Arr(items.into())
        }
        b'{' => {
            let mut members = Vec::new();
            reader.members(|reader, key| {
                read_jq(reader, whole).map(|item| members.push((string(key), item)))
            })?;
            Val::obj(members.into_iter().collect())
        }
        _ => match reader.raw()? {
            "null" => Val::Null,
            "true" => Val::Bool(true),
            "false" => Val::Bool(false),
            number => Val::Num(match number.parse() {
                Ok(int) => Num::Int(int),
                Err(_) => {
                    jaq_json::read::parse_single_num(number.as_bytes()).ok_or(Syntax::Value)?
                }
            }),
        },
    })
}

/// jaq's own writer prints its superset of JSON.
fn write_jq(value: &Val, levels_left: usize, out: &mut Vec<u8>) -> Result<(), String> {
    let deeper = || levels_left.checked_sub(1).ok_or("a value deeper than the limit 'nesting'");
    match value {
        Val::Null => out.extend(b"null"),
        Val::Bool(true) => out.extend(b"true"),
        Val::Bool(false) => out.extend(b"false"),
        Val::Num(number) => write_number(number, out)?,
        Val::TStr(text) => match str::from_utf8(text) {
            Ok(text) => json::write_string(text, out),
            Err(_) => json::write_string(&String::from_utf8_lossy(text), out),
        },
        Val::BStr(_) => return Err("a byte string".into()),
        Val::Arr(items) => {
            let levels_left = deeper()?;
            out.push(b'[');
            for (index, item) in items.iter().enumerate() {
                out.extend((index > 0).then_some(b','));
                write_jq(item, levels_left, out)?;
            }
            out.push(b']');
        }
        Val::Obj(members) => {
            let levels_left = deeper()?;
            out.push(b'{');
            for (index, (key, item)) in members.iter().enumerate() {
                if !matches!(key, Val::TStr(_)) {
                    return Err("a key that is not a string".into());
                }
                out.extend((index > 0).then_some(b','));
                write_jq(key, levels_left, out)?;
                out.push(b':');
                write_jq(item, levels_left, out)?;
            }
            out.push(b'}');
        }
    }
    Ok(())
}

fn write_number(number: &Num, out: &mut Vec<u8>) -> Result<(), String> {
    /// Floats up to here hold every integer.
    const EXACT: f64 = (1_u64 << 53) as f64;
    let is_json = |text: &str| Reader::new(text, 0).raw() == Ok(text);
    match number {
        Num::Int(int) => out.extend(itoa::Buffer::new().format(*int).as_bytes()),
        Num::BigInt(int) => out.extend(int.to_string().as_bytes()),
        Num::Dec(text) if is_json(text) => out.extend(text.as_bytes()),
        Num::Dec(text) => write_number(&Num::from_dec_str(text), out)?,
        // As in jq, 4 / 2 is 2.
        Num::Float(float) if float.fract() == 0.0 && float.abs() <= EXACT => {
            out.extend(itoa::Buffer::new().format(*float as i64).as_bytes());
        }
        Num::Float(float) => json::write(float, out).map_err(|_| number.to_string())?,
    }
    Ok(())
}
