//! The macros, the registry and dispatch, in-process.

#[path = "../support/mod.rs"]
mod support;
