//! A result on its way through an entry, left as text until something needs a tree.

use std::cell::OnceCell;

use jaq_json::{Num, Val};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Error;
use crate::json::{self, Reader};
use crate::schema::from_json;

pub(super) enum Data {
    /// Valid JSON on one line, and its tree once a placeholder has asked for it.
    Json(String, OnceCell<Value>),
    Value(Value),
}

impl Data {
    /// `json` must be valid and on one line.
    pub(super) fn trusted(json: String) -> Self {
        Self::Json(json, OnceCell::new())
    }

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
        Ok(Self::trusted(String::from_utf8(bytes).expect("only ASCII was removed")))
    }

    pub(super) fn lines(text: &str) -> Self {
        struct Lines<'a>(&'a str);
        impl Serialize for Lines<'_> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.lines())
            }
        }
        Self::trusted(to_json(&Lines(text)))
    }

    pub(super) fn value(&self) -> Result<&Value, Error> {
        match self {
            Self::Value(value) => Ok(value),
            Self::Json(json, tree) => match tree.get() {
                Some(value) => Ok(value),
                None => {
                    let value =
                        from_json(json).map_err(|why| Error::failed("invalid-result", why))?;
                    Ok(tree.get_or_init(|| value))
                }
            },
        }
    }

    pub(super) fn to_jq(&self) -> Result<Val, Error> {
        match self {
            Self::Value(value) => Val::deserialize(value).map_err(|error| error.to_string()),
            Self::Json(json, _) => {
                jaq_json::read::parse_single(json.as_bytes()).map_err(|error| error.to_string())
            }
        }
        .map_err(|why| Error::failed("invalid-result", why))
    }

    /// Fails with the part of `value` that JSON cannot hold.
    pub(super) fn from_jq(value: &Val, nesting: usize) -> Result<Self, String> {
        let mut json = Vec::new();
        write_jq(value, nesting, &mut json)?;
        Ok(Self::trusted(String::from_utf8(json).expect("only text was written")))
    }

    pub(super) fn into_json(self) -> String {
        match self {
            Self::Json(json, _) => json,
            Self::Value(value) => to_json(&value),
        }
    }
}

/// For what is made of `Value`s and strings, which JSON always holds.
pub(super) fn to_json(value: &impl Serialize) -> String {
    json::to_string(value).expect("no NaN and no odd key")
}

/// jaq's own writer prints its superset of JSON.
fn write_jq(value: &Val, levels_left: usize, out: &mut Vec<u8>) -> Result<(), String> {
    let deeper = || levels_left.checked_sub(1).ok_or("a value deeper than the limit 'nesting'");
    match value {
        Val::Null => out.extend(b"null"),
        Val::Bool(true) => out.extend(b"true"),
        Val::Bool(false) => out.extend(b"false"),
        Val::Num(number) => write_number(number, out)?,
        Val::TStr(text) => json::write_string(&String::from_utf8_lossy(text), out),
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
