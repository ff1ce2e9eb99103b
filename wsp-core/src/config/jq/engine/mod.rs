//! The jq language, with the semantics of jq 1.8.
//!
//! The parser is jaq's and the regexes are Oniguruma's, as in jq. jaq's evaluator and library are
//! not used, because they differ from jq's on purpose: in assignment, in the order of outputs and
//! in numbers. Nothing here limits time, memory or recursion, so data is evaluated only in a worker.

mod builtins;
mod compile;
mod eval;
mod expr;
mod json;
mod number;
mod object;
mod operators;
mod paths;
mod stream;
mod value;

pub(super) use builtins::regex::literal_fault as regex_fault;
pub(super) use compile::{Outline, outline, program};
pub(super) use expr::Program;
pub(super) use json::{read, write_result};
pub(super) use value::Value;

/// Why an expression gave no more values.
pub(super) enum Stop {
    /// What `try` catches.
    Error(Value),
    /// What takes its values wants no more.
    Enough,
    /// jq's answer is not known. `try` does not catch this, since it would give another one.
    Unsupported(String),
}

type Result<T = Value> = std::result::Result<T, Stop>;

/// An error in jq's own words, which a filter can read with `catch`.
fn error(message: impl Into<ecow::EcoString>) -> Stop {
    Stop::Error(Value::String(message.into()))
}

/// An [`error`] that begins with the type and text of `value`.
fn type_error(value: &Value, complaint: &str) -> Stop {
    error(format!("{} {complaint}", value.describe()))
}

/// A [`type_error`] about two values.
fn types_error(left: &Value, right: &Value, complaint: &str) -> Stop {
    type_error(left, &format!("and {} {complaint}", right.describe()))
}
