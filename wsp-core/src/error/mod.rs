//! The error that every call can end in.

pub mod code;
pub(crate) mod secrets;
mod violation;

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::violation::Segment;
pub use self::violation::{Subject, Violation};
use crate::util::suggest;

/// A failed call: a JSON-RPC [code](crate::code), a message and optional data.
///
/// A handler may return one directly or wrapped in an [`anyhow::Error`]; the code survives both.
///
/// ```
/// let error = wsp_core::Error::new(1001, "no such shelf").with_field("shelf", 7);
/// assert_eq!(error.code(), 1001);
/// assert_eq!(error.data().unwrap()["shelf"], 7);
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Error(Box<Fields>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Fields {
    code: i32,
    message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    data: Option<Value>,
}

impl Error {
    /// An error with a code of your choice.
    #[cold]
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self(Box::new(Fields { code, message: message.into(), data: None }))
    }

    /// A handler or its command failed. `reason` is a short word that a program can match.
    pub fn failed(reason: &str, message: impl Into<String>) -> Self {
        Self::new(code::EXECUTION_FAILED, message).with_field("reason", reason)
    }

    /// The call was cancelled.
    pub fn cancelled() -> Self {
        Self::new(code::CANCELLED, "Request cancelled")
    }

    /// No method is called `name`. The nearest `known` name becomes `data.suggestion`.
    pub fn unknown_method<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let error = Self::new(code::METHOD_NOT_FOUND, format!("Unknown method: '{}'", clip(name)));
        match suggest::nearest(name, known) {
            Some(near) => error.with_field("suggestion", near),
            None => error,
        }
    }

    /// The params of `method` broke one or more rules.
    pub fn invalid_params(method: &str, violations: Vec<Violation>) -> Self {
        let sentences: Vec<_> = violations.iter().map(Violation::message).collect();
        let message = format!("{method}: {}", sentences.join("; "));
        let tags: Value = violations.iter().map(Violation::tag).collect();
        let details: Value = violations.into_iter().map(Violation::into_detail).collect();
        Self::new(code::INVALID_PARAMS, message)
            .with_field("violations", tags)
            .with_field("details", details)
    }

    /// A fault of the program and not of its caller.
    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::new(code::INTERNAL_ERROR, message)
    }

    /// Replaces the data, except for an [exit status](Self::with_exit_status).
    #[must_use]
    pub fn with_data(mut self, data: impl Into<Value>) -> Self {
        let status = self.exit_status();
        self.0.data = Some(data.into());
        status.into_iter().fold(self, Self::with_exit_status)
    }

    /// Sets the status that a command line exits with. It travels as `data.exit_status`.
    #[must_use]
    pub fn with_exit_status(self, status: u8) -> Self {
        self.with_field("exit_status", status)
    }

    /// The status given to [`Self::with_exit_status`], unless that was 0, which means success.
    pub fn exit_status(&self) -> Option<u8> {
        u8::try_from(self.data()?["exit_status"].as_u64()?).ok().filter(|&status| status != 0)
    }

    /// Sets one key of the data. Data that is not an object moves under the key `value`.
    #[must_use]
    pub fn with_field(mut self, key: &str, value: impl Into<Value>) -> Self {
        let mut fields = match self.0.data.take() {
            Some(Value::Object(fields)) => fields,
            other => other.into_iter().map(|value| ("value".to_owned(), value)).collect(),
        };
        fields.insert(key.to_owned(), value.into());
        self.0.data = Some(fields.into());
        self
    }

    /// Replaces the message.
    #[must_use]
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.0.message = message.into();
        self
    }

    /// The JSON-RPC error code.
    pub fn code(&self) -> i32 {
        self.0.code
    }

    /// What went wrong, for a person.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// What went wrong, for a program.
    pub fn data(&self) -> Option<&Value> {
        self.0.data.as_ref()
    }

    /// The violations that `data.details` lists, also in an error that came from another process.
    pub fn violations(&self) -> Vec<Violation> {
        let details = self.data().and_then(|data| data["details"].as_array());
        details.into_iter().flatten().filter_map(|one| Violation::deserialize(one).ok()).collect()
    }

    /// Joins the messages of a chain of causes, keeping the code of the first [`Error`] in it.
    pub(crate) fn from_chain(error: &(dyn std::error::Error + 'static)) -> Self {
        let chain = || std::iter::successors(Some(error), |error| error.source());
        let message = chain().map(ToString::to_string).collect::<Vec<_>>().join(": ");
        match chain().find_map(|cause| cause.downcast_ref::<Self>()) {
            Some(own) => own.clone().with_message(message),
            None => Self::failed("handler-error", message),
        }
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        // Only anyhow's own downcast finds an `Error` that was attached with `.context()`.
        match error.downcast_ref::<Self>() {
            Some(own) => own.clone().with_message(format!("{error:#}")),
            None => Self::from_chain(error.as_ref()),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::from_chain(&error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fields { code, message, data } = &*self.0;
        let mut f = f.debug_struct("Error");
        f.field("code", code).field("message", message).field("data", data).finish()
    }
}

impl std::error::Error for Error {}

/// Appends `key` to a JSON pointer.
pub(crate) fn push_to_pointer(pointer: &mut String, key: &str) {
    pointer.push('/');
    for character in clip(key).chars() {
        match character {
            '~' => pointer.push_str("~0"),
            '/' => pointer.push_str("~1"),
            other => pointer.push(other),
        }
    }
}

/// The start of a caller's text, so that an error which quotes it stays small.
pub(crate) fn clip(text: &str) -> &str {
    &text[..text.floor_char_boundary(256)]
}
