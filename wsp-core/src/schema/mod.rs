//! JSON Schemas: making them from Rust types, reading them, and enforcing them on params.

mod check;
mod clashes;
#[cfg(feature = "questions")]
mod form;
mod generate;
pub(crate) mod options;
mod raw_json;
mod reshape;
pub(crate) mod view;

pub(crate) use check::{CheckError, Checker, bad_pattern, pattern};
pub use check::{ParamsReader, ReadError};
pub(crate) use check::{Raw, from_json, from_json_lenient};
pub(crate) use clashes::clashes;
#[cfg(feature = "questions")]
pub(crate) use form::form;
pub use generate::hints::Hint;
pub(crate) use generate::hints::KEY_ALIASES;
pub use generate::{Constraint, ParamOption};
pub(crate) use generate::{hinted_input_schema, input_schema, no_params, output_schema, published};
pub use raw_json::RawJson;
pub(crate) use reshape::{each_schema, rebase};
