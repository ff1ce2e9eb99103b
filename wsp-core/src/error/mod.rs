//! The error that every call can end in.

pub mod code;
pub(crate) mod secrets;
mod violation;

use std::fmt;
use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use self::violation::Listing;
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
#[derive(Clone)]
pub struct Error(Box<Fields>);

#[derive(Clone)]
struct Fields {
    code: i32,
    message: String,
    data: Data,
}

#[derive(Clone)]
enum Data {
    Value(Option<Value>),
    /// Most such errors are only ever written out, so the value is made when it is asked for.
    Violations(Vec<Violation>, OnceLock<Value>),
}

/// An error as JSON-RPC has it.
#[derive(Serialize, Deserialize)]
struct Wire<M, D> {
    code: i32,
    message: M,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<D>,
}

impl Error {
    /// An error with a code of your choice.
    #[cold]
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self(Box::new(Fields { code, message: message.into(), data: Data::Value(None) }))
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
        let length =
            violations.iter().map(|violation| violation.message().len() + 2).sum::<usize>();
        let mut message = String::with_capacity(method.len() + length);
        message.push_str(method);
        for (index, violation) in violations.iter().enumerate() {
            message.extend([if index == 0 { ": " } else { "; " }, violation.message()]);
        }
        let data = Data::Violations(violations, OnceLock::new());
        Self(Box::new(Fields { code: code::INVALID_PARAMS, message, data }))
    }

    /// A fault of the program and not of its caller.
    pub(crate) fn internal(message: impl Into<String>) -> Self {
        Self::new(code::INTERNAL_ERROR, message)
    }

    /// There are too many of `what`, by the limit with this name and value.
    #[cold]
    pub(crate) fn too_many(code: i32, what: &str, (name, value): (&str, usize)) -> Self {
        Self::new(code, format!("Too many {what}: the limit '{name}' is {value}"))
    }

    /// Replaces the data, except for an [exit status](Self::with_exit_status).
    #[must_use]
    pub fn with_data(mut self, data: impl Into<Value>) -> Self {
        let status = self.exit_status();
        self.0.data = Data::Value(Some(data.into()));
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
    pub fn with_field(self, key: &str, value: impl Into<Value>) -> Self {
        self.with_value(key, value.into())
    }

    fn with_value(mut self, key: &str, value: Value) -> Self {
        let mut data = match self.take_data() {
            Some(data) if !data.is_object() => serde_json::json!({ "value": data }),
            other => other.unwrap_or_default(),
        };
        data[key] = value;
        self.0.data = Data::Value(Some(data));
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
        match &self.0.data {
            Data::Value(data) => data.as_ref(),
            Data::Violations(all, data) => {
                Some(data.get_or_init(|| serde_json::json!(Listing(all))))
            }
        }
    }

    fn take_data(&mut self) -> Option<Value> {
        match std::mem::replace(&mut self.0.data, Data::Value(None)) {
            Data::Value(data) => data,
            Data::Violations(all, _) => Some(serde_json::json!(Listing(&all))),
        }
    }

    /// The violations that `data.details` lists, also in an error that came from another process.
    pub fn violations(&self) -> Vec<Violation> {
        if let Data::Violations(violations, _) = &self.0.data {
            return violations.clone();
        }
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

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.code(), self.message(), self.data()) == (other.code(), other.message(), other.data())
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (code, message) = (self.code(), self.message());
        match &self.0.data {
            Data::Value(data) => Wire { code, message, data: data.as_ref() }.serialize(serializer),
            Data::Violations(all, _) => {
                Wire { code, message, data: Some(Listing(all)) }.serialize(serializer)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Error {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Wire { code, message, data } = Wire::deserialize(deserializer)?;
        Ok(Self(Box::new(Fields { code, message, data: Data::Value(data) })))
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
        let (Fields { code, message, .. }, data) = (&*self.0, &self.data());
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
