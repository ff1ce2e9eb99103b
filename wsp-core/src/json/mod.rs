//! JSON text, read token by token and written straight from a value.
//!
//! serde_json cannot serve here. The checker must peek, rewind and go on after a bad value; a
//! result's NaN must be an error and not `null`; and floats must round-trip without a Cargo feature
//! that would change the author's own build.

mod number;
mod reader;
mod string;
mod writer;

pub(crate) use number::Number;
pub(crate) use reader::{Reader, Syntax};
pub(crate) use string::write_string;
pub(crate) use writer::{Unwritable, to_string, write};

use crate::error::Error;

/// Struct names under which serde_json passes JSON text through serde.
pub(crate) const RAW_VALUE: &str = "$serde_json::private::RawValue";
const EXACT_NUMBER: &str = "$serde_json::private::Number";

/// A result as JSON text.
pub(crate) fn result(value: &impl serde::Serialize) -> Result<String, Error> {
    Ok(to_string(value)?)
}

impl From<Unwritable> for Error {
    fn from(reason: Unwritable) -> Self {
        Self::internal(format!("the result is not JSON: {reason}"))
    }
}

/// The bytes that [`write()`] produced, as text.
pub(crate) fn as_text(written: &[u8]) -> &str {
    simdutf8::basic::from_utf8(written).expect("the writer writes UTF-8")
}

/// As [`as_text`], keeping the allocation.
pub(crate) fn into_text(written: Vec<u8>) -> String {
    as_text(&written);
    // SAFETY: `as_text` has just checked it, several times faster than `String::from_utf8` would.
    unsafe { String::from_utf8_unchecked(written) }
}
