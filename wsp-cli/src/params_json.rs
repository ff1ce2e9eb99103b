//! `--params-json`.

use std::fmt;
use std::io::{self, Read};

use serde::de::IgnoredAny;
use wsp_core::{Error, RawJson, code};

use crate::failure::{Failure, Result};

/// The text that the flag's value stands for. `max_bytes` limits what is read from stdin.
pub(crate) fn read(value: String, max_bytes: usize) -> Result<String> {
    if value.ends_with(".json") {
        return Err(bad_json(format_args!(
            "takes JSON text; for a file, write --params-json - < FILE"
        )));
    }
    if value == "-" { read_stdin(max_bytes) } else { Ok(value) }
}

/// An object's members as they were written, so that the method's check sees every digit and any
/// name that is given twice.
pub(crate) fn members(text: &str) -> Result<Vec<(String, RawJson<'_>)>> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err(bad_json(format_args!("is empty; for no params, leave it out or give {{}}")));
    }
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| {
        bad_json(format_args!("is not JSON: {error}{}", word_at_error(text, &error)))
    })?;
    match text.trim().split_at_checked(1) {
        Some(("{", _)) => RawJson::parse(text)
            .map(|json| json.members().unwrap_or_default())
            .map_err(|error| bad_json(format_args!("cannot be read: {error}"))),
        // As on the wire, `[]` means no params.
        Some(("[", rest)) if rest.trim_start() == "]" => Ok(Vec::new()),
        _ => Err(bad_json(format_args!("is not a JSON object of params by name"))),
    }
}

/// What stands where a syntax error is. No more than a word, since params may be secret.
fn word_at_error(text: &str, error: &serde_json::Error) -> String {
    let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let (before, rest) = text.split_at(text.floor_char_boundary(offset));
    if before.trim_end().ends_with(',') && rest.starts_with(['}', ']']) {
        return "; remove the trailing comma".into();
    }
    let word: String = rest.chars().take_while(|&c| !", \"\r\n".contains(c)).take(10).collect();
    if word.is_empty() || error.is_eof() { String::new() } else { format!(", at '{word}'") }
}

fn read_stdin(max_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let read = io::stdin().take((max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes);
    if read.map_err(|error| Failure::io("read params from stdin", error))? > max_bytes {
        return Err(Failure::usage(format_args!(
            "the params on stdin are larger than the limit 'message-bytes' of {max_bytes}"
        )));
    }
    String::from_utf8(bytes)
        .map_err(|error| bad_json(format_args!("is not UTF-8 ({error}); save it as UTF-8")))
}

fn bad_json(problem: fmt::Arguments) -> Failure {
    Error::new(code::PARSE_ERROR, format!("--params-json {problem}")).into()
}
