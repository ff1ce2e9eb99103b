//! JSON text, read token by token and written straight from a value.
//!
//! serde_json cannot serve here. The checker must peek, rewind and go on after a bad value; a
//! result's NaN must be an error and not `null`; and floats must round-trip without a Cargo feature
//! that would change the author's own build.

mod key;
mod line;
mod number;
mod raw;
mod reader;
mod string;
mod writer;

pub(crate) use key::Key;
pub(crate) use line::one_line;
pub(crate) use number::Number;
pub(crate) use reader::{Reader, Syntax};
pub(crate) use string::{write_string, write_string_within};
pub(crate) use writer::{RAW_VALUE, as_text, into_text, result, to_string, write, write_each};
