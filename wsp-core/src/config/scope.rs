//! The values that one call has so far.

use std::borrow::Cow;
use std::cell::OnceCell;

use serde_json::Value;

use super::data::{Data, extract, to_json};
use super::entry::Entry;
use super::format::Text;
use super::params::CONFIG_DIR;
use super::template::{Part, Placeholder};
use crate::error::Error;

/// What placeholders stand for at one point of a call.
pub(super) struct Scope<'a> {
    pub(super) entry: &'a Entry,
    pub(super) folder: &'a Value,
    /// An object.
    params: Data,
    /// Of the steps so far. The others' results are pending.
    pub(super) results: Vec<Data>,
    /// The parts of those that placeholders have asked for, by their number in the entry.
    parts: Vec<OnceCell<Option<Value>>>,
    /// Params that wait on a step of the calling workflow.
    pub(super) pending: &'a [&'a str],
}

pub(super) enum Found<'a> {
    Value(&'a Value),
    /// Missing or null.
    Absent,
    /// Not known yet, as when a workflow is checked before it runs.
    Pending,
}

impl<'a> Scope<'a> {
    pub(super) fn new(entry: &'a Entry, folder: &'a Value, params: Value) -> Self {
        let parts = vec![OnceCell::new(); entry.result_paths.len()];
        Self {
            entry,
            folder,
            params: Data::Value(params),
            results: Vec::new(),
            parts,
            pending: &[],
        }
    }

    pub(super) fn params(&self) -> &Value {
        if let Data::Value(params) = &self.params { params } else { &Value::Null }
    }

    /// The last step's result, or before any step the params.
    pub(super) fn previous(&self) -> &Data {
        self.results.last().unwrap_or(&self.params)
    }

    pub(super) fn param(&self, name: &str) -> Option<&Value> {
        self.params().get(name).filter(|value| !value.is_null())
    }

    /// A filter's `$name`.
    pub(super) fn variable(&self, name: &str) -> Cow<'_, str> {
        self.entry.named.get(name).map_or(&self.params, |&index| &self.results[index]).as_json()
    }

    pub(super) fn is_pending(&self, placeholder: &Placeholder) -> bool {
        let name = placeholder.name();
        self.pending.contains(&name)
            || self.entry.named.get(name).is_some_and(|&index| index >= self.results.len())
    }

    pub(super) fn find(&self, placeholder: &Placeholder) -> Result<Found<'_>, Error> {
        if self.is_pending(placeholder) {
            return Ok(Found::Pending);
        }
        let value = self.lookup(placeholder)?.filter(|value| !value.is_null());
        Ok(value.map_or(Found::Absent, Found::Value))
    }

    /// Whether a step's result lacks the field, as opposed to holding null there.
    pub(super) fn lacks(&self, placeholder: &Placeholder) -> Result<bool, Error> {
        Ok(self.entry.named.contains_key(placeholder.name()) && self.lookup(placeholder)?.is_none())
    }

    fn lookup(&self, placeholder: &Placeholder) -> Result<Option<&Value>, Error> {
        let name = placeholder.name();
        let root = match self.entry.named.get(name).map(|&index| &self.results[index]) {
            None if name == CONFIG_DIR => Some(self.folder),
            None => self.param(name),
            Some(Data::Value(value)) => Some(value),
            Some(Data::Json(json)) => {
                let part = &self.parts[self.entry.result_paths[placeholder.path()]];
                if part.get().is_none() {
                    let _ = part.set(extract(json, placeholder.fields())?);
                }
                return Ok(part.get().and_then(Option::as_ref));
            }
        };
        Ok(placeholder.fields().fold(root, |value, field| {
            value?.get(field).or_else(|| value?.get(field.parse::<usize>().ok()?))
        }))
    }

    pub(super) fn allows_dash(&self, placeholder: &Placeholder) -> bool {
        let name = placeholder.name();
        match (self.entry.named.get(name), self.entry.params.by_name.get(name)) {
            (Some(&index), _) => self.entry.steps()[index].allow_dash,
            (None, slot) => slot.is_none_or(|slot| slot.allows_dash(self.param(name))),
        }
    }

    /// An error's message, which must not fail in its turn.
    pub(super) fn message(&self, text: &Text) -> String {
        let parts = text.template.parts().iter().map(|part| match part {
            Part::Literal(literal) => Cow::from(literal),
            Part::Placeholder(placeholder) => match self.find(placeholder) {
                Ok(Found::Value(value)) => as_text(value).unwrap_or_else(|| to_json(value).into()),
                _ => "".into(),
            },
        });
        parts.collect()
    }
}

pub(super) fn as_text(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        // JSON Schema takes 3.0 for an integer, and programs do not.
        Value::Number(number) if number.is_f64() => Some(number.as_f64()?.to_string().into()),
        Value::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}
