//! The types of JSON values, and sets of them.

use std::fmt;

use serde_json::Value;

/// A value of JSON Schema's `type` keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JsonType {
    /// Text.
    String,
    /// A whole number.
    Integer,
    /// Any number, whole ones included.
    Number,
    /// `true` or `false`.
    Boolean,
    /// A list or a tuple.
    Array,
    /// A struct or a map.
    Object,
    /// `null`.
    Null,
}

/// One bit for each [`JsonType`].
pub(super) type TypeSet = u8;

pub(super) const EVERY_TYPE: TypeSet = (1 << JsonType::ALL.len()) - 1;

impl JsonType {
    pub(super) const ALL: [Self; 7] = {
        use JsonType::{Array, Boolean, Integer, Null, Number, Object, String};
        [String, Integer, Number, Boolean, Array, Object, Null]
    };

    /// The narrowest type of `value`.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_f64() => Self::Number,
            Value::Number(_) => Self::Integer,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    /// Its name in a schema, such as `"integer"`.
    pub fn name(self) -> &'static str {
        ["string", "integer", "number", "boolean", "array", "object", "null"][self as usize]
    }

    pub(super) fn set(self) -> TypeSet {
        1 << self as u8 | if self == Self::Number { Self::Integer.set() } else { 0 }
    }

    /// The types that a value of the `type` keyword names.
    pub(super) fn named(keyword: &Value) -> TypeSet {
        let names = keyword.as_array().map_or(std::slice::from_ref(keyword), Vec::as_slice);
        let named = Self::ALL.into_iter().filter(|kind| names.iter().any(|n| n == kind.name()));
        named.fold(0, |set, kind| set | kind.set())
    }
}

impl fmt::Display for JsonType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
