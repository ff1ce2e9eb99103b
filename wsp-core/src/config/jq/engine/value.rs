//! jq's values, and their order. A clone shares its contents until one of the two is changed.

use std::cmp::Ordering;
use std::rc::Rc;

use ecow::EcoString;

use super::number::Number;
use super::object::Object;
use super::{Result, error, json, type_error};

/// The most of a value that an error message quotes.
const QUOTED_BYTES: usize = 29;

#[derive(Clone, Default)]
pub(crate) enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(EcoString),
    Array(Rc<Vec<Value>>),
    Object(Rc<Object>),
}

impl Value {
    pub(super) fn object<K: Into<EcoString>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Object(Rc::new(entries.into_iter().collect()))
    }

    pub(super) fn is_true(&self) -> bool {
        !matches!(self, Self::Null | Self::Bool(false))
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) => "number",
            Self::String(_) => "string",
            Self::Array(_) => "array",
            Self::Object(_) => "object",
        }
    }

    /// Its type's place in jq's order, in which `false` and `true` are two types.
    pub(super) fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Bool(truth) => 1 + u8::from(*truth),
            Self::Number(_) => 3,
            Self::String(_) => 4,
            Self::Array(_) => 5,
            Self::Object(_) => 6,
        }
    }

    pub(super) fn as_float(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number.float) } else { None }
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub(super) fn as_array(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    /// The items of an array, or the values of an object.
    pub(super) fn children(&self) -> Result<impl Iterator<Item = &Self>> {
        let (items, entries): (&[Self], &[_]) = match self {
            Self::Array(items) => (items, &[]),
            Self::Object(object) => (&[], object.entries()),
            _ => return Err(error(format!("Cannot iterate over {}", self.describe()))),
        };
        Ok(items.iter().chain(entries.iter().map(|(_, value)| value)))
    }

    /// The indices or keys of [`children`](Self::children).
    pub(super) fn keys(&self) -> Result<Vec<Self>> {
        match self {
            Self::Array(items) => Ok((0..items.len()).map(Self::from).collect()),
            Self::Object(object) => {
                Ok(object.entries().iter().map(|(key, _)| Self::String(key.clone())).collect())
            }
            _ => Err(type_error(self, "has no keys")),
        }
    }

    /// A string as it is, and anything else as JSON.
    pub(crate) fn to_text(&self) -> EcoString {
        if let Self::String(text) = self { text.clone() } else { json::to_string(self).into() }
    }

    /// Its JSON, cut short for an error message.
    pub(super) fn quote(&self) -> String {
        let json = json::prefix(self, QUOTED_BYTES + 1);
        if json.len() <= QUOTED_BYTES {
            return json;
        }
        let close = match self {
            Self::String(_) => "\"",
            Self::Array(_) => "]",
            Self::Object(_) => "}",
            _ => "",
        };
        format!("{}...{close}", &json[..json.floor_char_boundary(QUOTED_BYTES - 3 - close.len())])
    }

    pub(super) fn describe(&self) -> String {
        format!("{} ({})", self.type_name(), self.quote())
    }

    /// Whether the two are one array or object, or the same null or boolean.
    pub(super) fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Array(left), Self::Array(right)) => Rc::ptr_eq(left, right),
            (Self::Object(left), Self::Object(right)) => Rc::ptr_eq(left, right),
            (Self::Null | Self::Bool(_), _) => self.rank() == other.rank(),
            _ => false,
        }
    }

    /// The order of `<`, in which NaN is less than every number, itself included.
    pub(super) fn compare(&self, other: &Self) -> Ordering {
        self.compare_with(other, Ordering::Less)
    }

    /// As [`compare`](Self::compare), made consistent for sorting.
    pub(super) fn sort_order(&self, other: &Self) -> Ordering {
        self.compare_with(other, Ordering::Equal)
    }

    fn compare_with(&self, other: &Self, two_nans: Ordering) -> Ordering {
        let differing = |(left, right): (&Self, &Self)| {
            Some(left.compare_with(right, two_nans)).filter(|order| order.is_ne())
        };
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => left
                .compare(right)
                .unwrap_or_else(|| right.float.is_nan().cmp(&left.float.is_nan()).then(two_nans)),
            (Self::String(left), Self::String(right)) => left.cmp(right),
            (Self::Array(left), Self::Array(right)) => {
                let first = left.iter().zip(right.iter()).find_map(differing);
                first.unwrap_or(left.len().cmp(&right.len()))
            }
            (Self::Object(left), Self::Object(right)) => {
                let (left, right) = (left.sorted_entries(), right.sorted_entries());
                let keys = left.iter().map(|(key, _)| key).cmp(right.iter().map(|(key, _)| key));
                let mut values = left.iter().zip(&right).map(|(left, right)| (&left.1, &right.1));
                keys.then_with(|| values.find_map(differing).unwrap_or(Ordering::Equal))
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.is_identical(other)
            || match (self, other) {
                (Self::Array(left), Self::Array(right)) => left == right,
                (Self::Object(left), Self::Object(right)) => {
                    left.entries().len() == right.entries().len()
                        && left.entries().iter().all(|(key, value)| right.get(key) == Some(value))
                }
                _ => self.compare(other).is_eq(),
            }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<f64> for Value {
    fn from(float: f64) -> Self {
        Self::Number(float.into())
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        (count as f64).into()
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<Vec<Self>> for Value {
    fn from(items: Vec<Self>) -> Self {
        Self::Array(items.into())
    }
}

impl<T: Into<Self>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(Rc::new(items.into_iter().map(Into::into).collect()))
    }
}
