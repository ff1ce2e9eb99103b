//! `--params-json`.

use std::fmt;

use serde::de::IgnoredAny;
use wsp_core::{Error, RawJson, code};

use crate::failure::{Failure, Result};
use crate::stdin::Stdin;

/// The text that the flag's value stands for.
pub(crate) fn read(value: &str, stdin: &mut Stdin) -> Result<String> {
    if value.ends_with(".json") {
        return Err(bad_json(format_args!(
            "takes JSON text; for a file, write --params-json - < FILE"
        )));
    }
    if value == "-" { stdin.text("--params-json") } else { Ok(value.into()) }
}

/// An object's members as they were written, so that the method's check sees every digit and any
/// name that is given twice.
pub(crate) fn members(text: &str, has_secrets: bool) -> Result<Vec<(String, RawJson<'_>)>> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err(bad_json(format_args!("is empty; for no params, leave it out or give {{}}")));
    }
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| {
        let word = if has_secrets { String::new() } else { word_at_error(text, &error) };
        bad_json(format_args!("is not JSON: {error}{word}"))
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

/// What stands where a syntax error is.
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

fn bad_json(problem: fmt::Arguments) -> Failure {
    Error::new(code::PARSE_ERROR, format!("--params-json {problem}")).into()
}
