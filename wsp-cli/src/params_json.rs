//! `--params-json`.

use std::fmt;
use std::io::{self, Read};

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use wsp_core::{Error, code};

use crate::failure::{Failure, Result};

/// The text that the flag's value stands for. `max_bytes` limits what is read from stdin.
pub(crate) fn read(value: Option<String>, max_bytes: usize) -> Result<String> {
    match value {
        None => Ok("{}".into()),
        Some(dash) if dash == "-" => read_stdin(max_bytes),
        Some(path) if path.ends_with(".json") => {
            Err(bad_json(format_args!("takes JSON text; for a file, write --params-json - < FILE")))
        }
        Some(text) => Ok(text),
    }
}

/// An object's members as they were written, so that the method's check sees every digit and any
/// name that is given twice.
pub(crate) fn members(text: &str) -> Result<Vec<(String, &RawValue)>> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err(bad_json(format_args!("is empty; for no params, leave it out or give {{}}")));
    }
    serde_json::from_str(text).map(|Members(members)| members).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let rest = &line[line.floor_char_boundary(error.column().saturating_sub(1))..];
        // No more than a word, since params may be secret.
        let word: String = rest.chars().take_while(|c| !", \"".contains(*c)).take(10).collect();
        let near = if word.is_empty() { word } else { format!(", at '{word}'") };
        bad_json(format_args!("is not a JSON object: {error}{near}"))
    })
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

struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("params by name")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }

    // As on the wire, `[]` means no params.
    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self, A::Error> {
        match list.next_element::<IgnoredAny>()? {
            None => Ok(self),
            Some(_) => Err(de::Error::invalid_type(de::Unexpected::Seq, &self)),
        }
    }
}
