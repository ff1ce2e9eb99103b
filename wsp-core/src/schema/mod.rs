//! JSON Schemas: making them from Rust types, and enforcing them while params are deserialised.
//!
//! A schema is compiled to a tree of `Node`s. A `Walker` goes through JSON text beside that tree,
//! and is itself a serde deserialiser, so one pass both checks the text and builds the params.
//! When that pass meets a fault, the same walker goes round again to find all the others.

mod checker;
mod combine;
mod compile;
mod containers;
mod de;
mod generate;
mod key;
mod node;
mod pattern;
mod raw;
mod report;
mod reshape;
mod scalars;
mod walker;

pub use checker::from_json;
pub(crate) use checker::{Checker, Refusal};
pub use de::Params;
pub use generate::Constraint;
pub(crate) use generate::{input_schema, no_params, output_schema};
pub(crate) use pattern::{bad_pattern, pattern};
pub use raw::Raw;
pub(crate) use reshape::{each_schema, members, rebase};
pub use walker::Fault;
