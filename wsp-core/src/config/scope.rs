//! The values that one call has so far.

use std::borrow::Cow;

use jaq_json::Val;
use serde_json::Value;

use super::data::{Data, to_json};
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
    pub(super) params: Data,
    /// Of the steps so far. The others' results are pending.
    pub(super) results: Vec<Data>,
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
    pub(super) fn new(entry: &'a Entry, folder: &'a Value, params: Data) -> Self {
        Self { entry, folder, params, results: Vec::new(), pending: &[] }
    }

    /// The last step's result, or before any step the params.
    pub(super) fn previous(&self) -> &Data {
        self.results.last().unwrap_or(&self.params)
    }

    pub(super) fn param(&self, name: &str) -> Option<&Value> {
        self.params.value().ok()?.get(name).filter(|value| !value.is_null())
    }

    /// A filter's `$name`.
    pub(super) fn variable(&self, name: &str) -> Result<Val, Error> {
        self.entry.named.get(name).map_or(&self.params, |&index| &self.results[index]).to_jq()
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
        let mut value = match (placeholder.name(), self.entry.named.get(placeholder.name())) {
            (CONFIG_DIR, _) => Some(self.folder),
            (_, Some(&index)) => Some(self.results[index].value()?),
            (name, None) => self.param(name),
        };
        for field in placeholder.fields() {
            value = value.and_then(|value| {
                value.get(field).or_else(|| value.get(field.parse::<usize>().ok()?))
            });
        }
        Ok(value.filter(|value| !value.is_null()).map_or(Found::Absent, Found::Value))
    }

    /// Whether a step's result lacks the field, as opposed to holding null there.
    pub(super) fn lacks(&self, placeholder: &Placeholder) -> Result<bool, Error> {
        let Some(&index) = self.entry.named.get(placeholder.name()) else { return Ok(false) };
        let pointer: String = placeholder.fields().flat_map(|field| ["/", field]).collect();
        Ok(self.results[index].value()?.pointer(&pointer).is_none())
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
