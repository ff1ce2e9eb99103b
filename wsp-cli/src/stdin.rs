//! Params that come on stdin.

use std::env;
use std::io::{self, IsTerminal, Read};

use wsp_core::{Bytes, Error, code};

use crate::failure::{Failure, Result};
use crate::flags::{Flag, Form};
use crate::value;

pub(crate) struct Stdin {
    max_bytes: usize,
    /// The flag that it was read for.
    reader: Option<String>,
}

impl Stdin {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { max_bytes, reader: None }
    }

    /// A stdin that `reader` needs for itself.
    pub(crate) fn taken_by(reader: &str) -> Self {
        Self { max_bytes: 0, reader: Some(reader.into()) }
    }

    pub(crate) fn is_used(&self) -> bool {
        self.reader.is_some()
    }

    /// The JSON that stdin gives a `stdin` param, whose flag is `-` or else absent.
    pub(crate) fn value_of(&mut self, flag: &Flag, is_dash: bool) -> Result<Option<String>> {
        let label = flag.label();
        let is_terminal = io::stdin().is_terminal();
        let has_variable = flag.options.env.iter().any(|name| env::var_os(name).is_some());
        if is_dash && is_terminal {
            let problem = "reads stdin, which is a terminal; pipe the value in, or write it out";
            return Err(Failure::usage(format_args!("{label} - {problem}")));
        }
        if !is_dash && (is_terminal || has_variable || self.is_used()) {
            return Ok(None);
        }
        let bytes = self.bytes(&label)?;
        if bytes.is_empty() && !is_dash && !flag.param.is_required {
            return Ok(None);
        }
        if flag.param.schema.keyword("contentEncoding").is_some_and(|name| name == "base64") {
            return Ok(Some(serde_json::json!(Bytes(bytes)).to_string()));
        }
        let text = utf8(bytes, &label)?;
        let json = match &flag.form {
            Form::List(item) | Form::Rest(item) => {
                let lines = text.trim_start_matches('\u{feff}').lines();
                let items: Result<Vec<_>, _> = lines.map(|l| value::from_word(l, item)).collect();
                items.map(|items| format!("[{}]", items.join(",")))
            }
            _ if flag.param.schema.allows(wsp_core::JsonType::String) => {
                value::from_word(&text, &flag.param.schema)
            }
            _ => value::from_word(text.trim_start_matches('\u{feff}').trim(), &flag.param.schema),
        };
        let not_json = |error| Failure::usage(format_args!("{label} needs JSON text: {error}"));
        json.map(Some).map_err(not_json)
    }

    /// All of it, for the flag `label`.
    pub(crate) fn text(&mut self, label: &str) -> Result<String> {
        utf8(self.bytes(label)?, label)
    }

    fn bytes(&mut self, label: &str) -> Result<Vec<u8>> {
        if let Some(other) = self.reader.replace(label.into()) {
            return Err(Failure::usage(format_args!("{other} and {label} cannot both read stdin")));
        }
        let (mut bytes, max_bytes) = (Vec::new(), self.max_bytes);
        let read = io::stdin().take((max_bytes as u64).saturating_add(1)).read_to_end(&mut bytes);
        if read.map_err(|error| Failure::io("read params from stdin", error))? > max_bytes {
            return Err(Failure::usage(format_args!(
                "{label} on stdin is larger than the limit 'message-bytes' of {max_bytes}"
            )));
        }
        Ok(bytes)
    }
}

fn utf8(bytes: Vec<u8>, label: &str) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let message = format!("{label} is not UTF-8 ({error}); save it as UTF-8");
        Error::new(code::PARSE_ERROR, message).into()
    })
}
