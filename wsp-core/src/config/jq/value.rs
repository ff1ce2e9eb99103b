//! Between JSON text and jaq's values.

use std::borrow::Cow;

use jaq_json::{Num, Val};
use jaq_std::ValT;

use crate::error::Error;
use crate::json::{self, Reader, Syntax};

pub(super) fn from_json(json: &str) -> Result<Val, Error> {
    let whole = Val::utf8_str(json.to_owned());
    let mut reader = Reader::new(json::as_text(whole.as_bytes().unwrap_or_default()), usize::MAX);
    read_jq(&mut reader, &whole)
        .map_err(|fault| Error::failed("invalid-result", reader.explain(fault, usize::MAX)))
}

/// Fails with the part of `value` that JSON cannot hold.
pub(super) fn to_json(value: &Val, nesting: usize) -> Result<String, String> {
    let mut json = Vec::new();
    write_jq(value, nesting, &mut json)?;
    Ok(json::into_text(json))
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
