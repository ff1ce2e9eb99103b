//! `@csv`, `@sh` and the other formats.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::super::{Result, Stop, Value, error, json, type_error};
use super::Table;

const RESERVED_IN_URI: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const LENIENT_BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));

pub(super) const TABLE: Table = &[
    ("@text", 0, |input, _| Ok(Value::String(input.to_text()))),
    ("@json", 0, |input, _| Ok(json::to_string(&input).into())),
    ("@html", 0, |input, _| {
        let entities =
            [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('\'', "&apos;"), ('"', "&quot;")];
        Ok(escape(&input.to_text(), &entities).into())
    }),
    ("@uri", 0, |input, _| {
        Ok(utf8_percent_encode(&input.to_text(), RESERVED_IN_URI).to_string().into())
    }),
    ("@urid", 0, |input, _| decode_uri(&input.to_text())),
    ("@csv", 0, |input, _| {
        row(&input, "csv", ",", |text| format!("\"{}\"", escape(text, &[('"', "\"\"")])))
    }),
    ("@tsv", 0, |input, _| {
        row(&input, "tsv", "\t", |text| {
            escape(text, &[('\\', r"\\"), ('\t', r"\t"), ('\r', r"\r"), ('\n', r"\n")])
        })
    }),
    ("@sh", 0, |input, _| shell_words(&input)),
    ("@base64", 0, |input, _| Ok(STANDARD.encode(input.to_text().as_bytes()).into())),
    ("@base64d", 0, |input, _| decode_base64(&input.to_text())),
    ("format", 1, |input, args| {
        let name = args[0].as_str().ok_or_else(|| type_error(&args[0], "is not a valid format"))?;
        let format = TABLE.iter().find(|(known, ..)| known.strip_prefix('@') == Some(name));
        format.ok_or_else(|| error(format!("{name} is not a valid format")))?.2(input, &[])
    }),
];

/// Makes the replacements in order. Every format also writes NUL as `\0`.
fn escape(text: &str, replacements: &[(char, &str)]) -> String {
    let replacements = replacements.iter().chain(&[('\0', r"\0")]);
    replacements.fold(text.into(), |text, (from, to)| {
        if text.contains(*from) { text.replace(*from, to) } else { text }
    })
}

fn row(cells: &Value, format: &str, separator: &str, quote: fn(&str) -> String) -> Result {
    let cells = cells
        .as_array()
        .ok_or_else(|| type_error(cells, &format!("cannot be {format}-formatted, only array")))?;
    let cells = cells.iter().map(|cell| match cell {
        Value::Array(_) | Value::Object(_) => Err(type_error(cell, "is not valid in a csv row")),
        Value::String(text) => Ok(quote(text)),
        // Which is also how NaN is written.
        _ => Ok(json::to_string(cell).replace("null", "")),
    });
    Ok(cells.collect::<Result<Vec<_>>>()?.join(separator).into())
}

fn shell_words(words: &Value) -> Result {
    let words =
        words.as_array().unwrap_or(std::slice::from_ref(words)).iter().map(|word| match word {
            Value::Array(_) | Value::Object(_) => {
                Err(type_error(word, "can not be escaped for shell"))
            }
            Value::String(text) => Ok(format!("'{}'", escape(text, &[('\'', r"'\''")]))),
            _ => Ok(json::to_string(word)),
        });
    Ok(words.collect::<Result<Vec<_>>>()?.join(" ").into())
}

fn decode_uri(text: &str) -> Result {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    match percent_decode_str(text).decode_utf8() {
        Ok(decoded) if text.split('%').skip(1).all(is_escape) => Ok((&*decoded).into()),
        _ => Err(type_error(&text.into(), "is not a valid uri encoding")),
    }
}

fn decode_base64(text: &str) -> Result {
    let digits = text.split('=').next().unwrap_or_default();
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
    let bytes = LENIENT_BASE64.decode(digits).map_err(|_| {
        let why = if digits.bytes().all(is_digit) {
            "trailing base64 byte found"
        } else {
            "is not valid base64 data"
        };
        type_error(&text.into(), why)
    })?;
    // jq puts replacement characters by rules of its own.
    let text = String::from_utf8(bytes)
        .map_err(|_| Stop::Unsupported("@base64d of bytes that are not UTF-8".into()))?;
    Ok(text.into())
}
