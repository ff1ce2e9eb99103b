//! A result on its way through an entry, left as text until something needs a tree.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;

use crate::error::Error;
use crate::json::{self, Reader};
use crate::schema::from_json;

pub(super) enum Data {
    /// Valid JSON on one line.
    Json(String),
    Value(Value),
}

impl Data {
    pub(super) fn lines(text: &str) -> Self {
        struct Lines<'a>(&'a str);
        impl Serialize for Lines<'_> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.lines())
            }
        }
        Self::Json(to_json(&Lines(text)))
    }

    pub(super) fn as_json(&self) -> Cow<'_, str> {
        match self {
            Self::Json(json) => json.into(),
            Self::Value(value) => to_json(value).into(),
        }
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
