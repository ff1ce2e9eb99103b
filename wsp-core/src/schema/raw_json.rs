//! JSON text that is passed on as it was written.

use serde::de::IgnoredAny;
use serde::{Serialize, Serializer};

use super::{Raw, from_json};
use crate::error::{Error, code};
use crate::json::Reader;

/// Valid JSON text, which keeps every digit and the order of its keys. A handler may return it.
///
/// ```
/// use wsp_core::RawJson;
///
/// let json = RawJson::parse(r#"{"serial": 123456789012345678901234567890}"#)?;
/// let (name, value) = &json.members().unwrap()[0];
/// assert_eq!((name.as_str(), value.as_str()), ("serial", "123456789012345678901234567890"));
/// # Ok::<(), wsp_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawJson<'a>(&'a str);

impl<'a> RawJson<'a> {
    /// Fails with [`code::PARSE_ERROR`] unless `text` is one JSON value.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let parsed = from_json(text).map(|IgnoredAny| Self(text.trim()));
        parsed.map_err(|reason| Error::new(code::PARSE_ERROR, reason))
    }

    /// `text` is known to be one JSON value, with no space around it.
    pub(crate) fn trusted(text: &'a str) -> Self {
        Self(text)
    }

    /// The text.
    pub fn as_str(self) -> &'a str {
        self.0
    }

    /// An object's members in order, repeated names included. Any other value gives `None`.
    pub fn members(self) -> Option<Vec<(String, Self)>> {
        let (mut reader, mut members) = (Reader::new(self.0, usize::MAX), Vec::new());
        if reader.peek() != b'{' {
            return None;
        }
        let read = reader.members(|reader, name| {
            reader.raw().map(|value| members.push((name.into(), Self(value))))
        });
        read.ok().map(|()| members)
    }

    /// A list's items. Any other value gives `None`.
    pub fn items(self) -> Option<Vec<Self>> {
        let (mut reader, mut items) = (Reader::new(self.0, usize::MAX), Vec::new());
        if reader.peek() != b'[' {
            return None;
        }
        reader.open().ok()?;
        while reader.next_item(items.is_empty()).ok()? {
            items.push(Self(reader.raw().ok()?));
        }
        Some(items)
    }
}

impl Serialize for RawJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Raw(self.0).serialize(serializer)
    }
}
