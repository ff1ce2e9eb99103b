//! A broken rule, and the one place where it is put into words.

use std::borrow::Cow;
use std::fmt::Write;

use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use super::{clip, push_to_pointer};

/// One rule that one value broke. See [`Error::invalid_params`](super::Error::invalid_params).
///
/// ```
/// use wsp_core::{Subject, Violation};
///
/// let violation = Violation::at(["times"], "range", "must be at least 1");
/// assert_eq!(violation.message(), "param 'times' must be at least 1");
/// assert_eq!(violation.describe(Subject::Named("--times")), "--times must be at least 1");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Violation {
    pointer: String,
    message: String,
    #[serde(default)]
    rule: Cow<'static, str>,
    /// `None` if the maker gave a whole sentence, which cannot be said of another subject.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// Without one, the sentence is "missing required …", "unknown …" or "invalid …".
    #[serde(skip_serializing_if = "Option::is_none")]
    predicate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestion: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

/// What a [`Violation`] is said of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject<'a> {
    /// `param 'a.b'`, or `params` for the whole.
    Param,
    /// `field 'a.b'`, or `it` for the whole: a part of a result.
    Field,
    /// `value 'a.b'`, or `value` for the whole.
    Value,
    /// These very words, such as `--times`.
    Named(&'a str),
}

/// One step of the way into a value.
#[derive(Clone)]
pub(crate) enum Segment<'a> {
    Key(Cow<'a, str>),
    Index(usize),
}

impl Violation {
    /// The param that `keys` lead to broke `rule`, a word such as `required`, `type`, `length`,
    /// `range` or `format`. `predicate` is the rest of a sentence, such as `must be at least 1`.
    pub fn at(
        keys: impl IntoIterator<Item: AsRef<str>>,
        rule: &'static str,
        predicate: impl Into<String>,
    ) -> Self {
        let keys = keys.into_iter().map(|key| Segment::Key(key.as_ref().to_owned().into()));
        Self::bare(&keys.collect::<Vec<_>>(), rule).with_predicate(predicate).worded()
    }

    /// The param that `keys` lead to is required, and was not given.
    pub fn missing(keys: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { predicate: None, ..Self::at(keys, "required", "") }.worded()
    }

    /// As [`Self::at`], with a JSON pointer into the params and a whole sentence.
    pub fn new(pointer: impl Into<String>, rule: &'static str, message: impl Into<String>) -> Self {
        let (pointer, message) = (pointer.into(), message.into());
        Self { pointer, rule: rule.into(), message, ..Self::default() }
    }

    /// A violation with no predicate or message yet. [`Self::worded`] finishes it.
    pub(crate) fn bare<'a>(
        segments: impl IntoIterator<Item = &'a Segment<'a>>,
        rule: &'static str,
    ) -> Self {
        let (mut pointer, mut path) = (String::new(), String::new());
        for segment in segments {
            match segment {
                Segment::Index(index) => {
                    let _ = (write!(pointer, "/{index}"), write!(path, "[{index}]"));
                }
                Segment::Key(key) => {
                    push_to_pointer(&mut pointer, key);
                    path.extend([if path.is_empty() { "" } else { "." }, clip(key)]);
                }
            }
        }
        Self { pointer, rule: rule.into(), path: Some(path), ..Self::default() }
    }

    pub(crate) fn with_predicate(self, predicate: impl Into<String>) -> Self {
        Self { predicate: Some(predicate.into()), ..self }
    }

    pub(crate) fn with_reason(self, reason: String) -> Self {
        Self { reason: Some(reason), ..self }
    }

    pub(crate) fn with_suggestion(self, key: Option<&str>) -> Self {
        Self { suggestion: key.map(Into::into), ..self }
    }

    pub(crate) fn with_note(self, note: String) -> Self {
        let earlier = self.note.iter().flat_map(|earlier| [earlier, "; "]);
        Self { note: Some(earlier.chain([&*note]).collect()), ..self }
    }

    /// Without the parts that may quote the value, or a piece of it.
    pub(crate) fn without_value(self) -> Self {
        match &*self.rule {
            "format" | "choice" => {
                Self { reason: None, note: None, suggestion: None, ..self }.worded()
            }
            _ => self,
        }
    }

    pub(crate) fn worded(self) -> Self {
        Self { message: self.describe(Subject::Param), ..self }
    }

    /// Where the value is, as a JSON pointer.
    pub fn pointer(&self) -> &str {
        &self.pointer
    }

    /// Where the value is, for a person: `books[2].title`. Empty for the whole.
    pub fn path(&self) -> &str {
        self.path.as_deref().unwrap_or(self.pointer.trim_start_matches('/'))
    }

    /// The word for the rule, such as `range`.
    pub fn rule(&self) -> &str {
        &self.rule
    }

    /// What is wrong, said of a param.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What is wrong, said of `subject`. One made by [`Self::new`] keeps its own sentence.
    pub fn describe(&self, subject: Subject<'_>) -> String {
        let Some(path) = &self.path else { return self.message.clone() };
        let name = |whole, part| match self.pointer.is_empty() {
            true => [whole, "", "", ""],
            false => [part, " '", path, "'"],
        };
        let subject = match subject {
            Subject::Param => name("params", "param"),
            Subject::Field => name("it", "field"),
            Subject::Value => name("value", "value"),
            Subject::Named(name) => [name, "", "", ""],
        };
        let (before, after) = match (&self.predicate, &*self.rule) {
            (Some(predicate), _) => ("", [" ", predicate]),
            (None, "required") => ("missing required ", ["", ""]),
            (None, "unknown") => ("unknown ", ["", ""]),
            (None, _) => ("invalid ", ["", ""]),
        };
        let mut sentence = String::with_capacity(path.len() + after[1].len() + 32);
        sentence.extend([before].into_iter().chain(subject).chain(after));
        for (before, part, after) in [
            (": ", &self.reason, ""),
            (" (did you mean '", &self.suggestion, "'?)"),
            (" (", &self.note, ")"),
        ] {
            if let Some(part) = part {
                sentence.extend([before, part, after]);
            }
        }
        sentence
    }

    /// The form that `data.violations` lists, such as `python-version-format`.
    fn tag(&self) -> String {
        let mut tag = String::new();
        for name in self.pointer.split('/').filter(|s| !s.bytes().all(|b| b.is_ascii_digit())) {
            tag += &crate::util::case::kebab_case(name);
            tag.push('-');
        }
        if tag.is_empty() {
            tag += "params-";
        }
        tag + &self.rule
    }
}

/// The `data` of an error for invalid params.
pub(super) struct Listing<'a>(pub(super) &'a [Violation]);

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tags: Vec<_> = self.0.iter().map(Violation::tag).collect();
        let mut data = serializer.serialize_struct("Listing", 2)?;
        data.serialize_field("details", self.0)?;
        data.serialize_field("violations", &tags)?;
        data.end()
    }
}
