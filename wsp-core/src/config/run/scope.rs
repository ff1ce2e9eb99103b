//! The values that one call has so far. They stay JSON text, so that no number loses a digit.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};

use super::link::LinkedEntry;
use crate::config::resolve::entry::Entry;
use crate::config::resolve::step::Timeout;
use crate::config::resolve::template::{Part, Reference, Template};
use crate::error::Error;
use crate::json::{self, Number, Reader};
use crate::method::context::Context;

/// What references stand for at one point of a call.
pub(crate) struct Scope<'a> {
    pub(crate) linked: LinkedEntry<'a>,
    pub(crate) entry: &'a Entry,
    pub(crate) context: &'a Context,
    /// An object, in which no declared param is null.
    pub(crate) params: Value,
    /// Params that wait on a step of the calling workflow.
    pub(crate) pending_params: &'a [&'a str],
    /// Of the steps so far. The others' results are pending.
    pub(crate) results: Vec<String>,
    /// What each reference was found to be, by its id.
    pub(super) cache: Vec<OnceCell<Option<String>>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lookup<'a> {
    /// Any JSON but null.
    Found(&'a str),
    Null,
    Missing,
    /// Not known yet, as when a workflow is checked before it runs.
    Pending,
}

impl Lookup<'_> {
    pub(crate) fn is_absent(self) -> bool {
        matches!(self, Self::Null | Self::Missing)
    }
}

impl<'a> Scope<'a> {
    pub(crate) fn new(
        linked: LinkedEntry<'a>,
        mut params: Map<String, Value>,
        context: &'a Context,
    ) -> Result<Self, Error> {
        let entry = linked.entry;
        entry.settle(&mut params, context)?;
        let (params, cache) = (params.into(), vec![OnceCell::new(); entry.reference_count]);
        Ok(Self { linked, entry, context, params, pending_params: &[], results: Vec::new(), cache })
    }

    /// The result of the step at `index`, or for `None` the params.
    pub(crate) fn json(&self, index: Option<usize>) -> Cow<'_, str> {
        index.map_or_else(
            || to_json(&self.params).into(),
            |index| self.results[index].as_str().into(),
        )
    }

    /// The last step's result, or before any step the params.
    pub(crate) fn previous(&self) -> Cow<'_, str> {
        self.json(self.results.len().checked_sub(1))
    }

    pub(crate) fn find(&self, reference: &Reference) -> Lookup<'_> {
        let cached = &self.cache[reference.id];
        let json = match reference.step.map(|index| self.results.get(index)) {
            Some(None) => return Lookup::Pending,
            Some(Some(result)) => cached.get_or_init(|| extract(result, reference)),
            None if self.pending_params.contains(&reference.name()) => return Lookup::Pending,
            None => cached
                .get_or_init(|| extract(&to_json(self.params.get(reference.name())?), reference)),
        };
        match json.as_deref() {
            None => Lookup::Missing,
            Some("null") => Lookup::Null,
            Some(json) => Lookup::Found(json),
        }
    }

    /// More seconds than a `Duration` holds are no limit.
    pub(crate) fn duration(&self, timeout: &Timeout) -> Option<Duration> {
        let seconds = timeout.param.as_ref().and_then(|param| self.params[&param.path].as_f64());
        seconds.map_or(timeout.fixed, |seconds| Duration::try_from_secs_f64(seconds).ok())
    }

    /// Fills a template that must not fail, such as an error's message. What is absent is empty.
    pub(crate) fn render_leniently(&self, template: &Template) -> String {
        let parts = template.0.iter().map(|part| match part {
            Part::Literal(literal) => Cow::from(literal),
            Part::Reference(reference) => match self.find(reference) {
                Lookup::Found(json) => as_text(json).unwrap_or(json.into()),
                _ => "".into(),
            },
        });
        parts.collect()
    }
}

/// For what is made of `Value`s and strings, which JSON always holds.
pub(crate) fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    json::to_string(&value).expect("no NaN and no odd key")
}

/// A reader of JSON that is known to be valid.
fn reader(json: &str) -> Reader<'_> {
    Reader::new(json, usize::MAX)
}

/// The part of `json` that the reference's fields lead to.
fn extract(json: &str, reference: &Reference) -> Option<String> {
    let found = reference.fields().try_fold(json, |json, field| match items(json) {
        Some(items) => items.get(field.parse::<usize>().ok()?).copied(),
        None => reader(json).member(field)?.raw().ok(),
    });
    found.map(Into::into)
}

pub(crate) fn items(json: &str) -> Option<Vec<&str>> {
    let (mut reader, mut items) = (reader(json), Vec::new());
    (reader.peek() == b'[')
        .then(|| reader.items(|reader| reader.raw().map(|item| items.push(item))))?
        .ok()?;
    Some(items)
}

/// A string's content, a number's digits, or `true` or `false`.
pub(crate) fn as_text(json: &str) -> Option<Cow<'_, str>> {
    let mut reader = reader(json);
    match reader.peek() {
        b'"' => reader.string().ok(),
        // JSON Schema takes 3.0 and 1e3 for integers, and programs do not.
        b'-' | b'0'..=b'9' => Some(match Number::whole(json) {
            Some(whole) if ![i128::MIN, i128::MAX].contains(&whole) => whole.to_string().into(),
            _ => json.into(),
        }),
        b't' | b'f' => Some(json.into()),
        _ => None,
    }
}

/// An object's keys and values, each as JSON.
pub(crate) fn members(json: &str) -> Option<Vec<(&str, &str)>> {
    let (mut reader, mut members) = (reader(json), Vec::new());
    (reader.peek() == b'{').then(|| reader.open())?.ok()?;
    loop {
        let before = reader.position();
        if reader.next_key(members.is_empty()).ok()?.is_none() {
            return Some(members);
        }
        let read = reader.since(before);
        members.push((&read[read.find('"')?..=read.rfind('"')?], reader.raw().ok()?));
    }
}
