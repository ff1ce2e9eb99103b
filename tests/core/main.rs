//! The macros, the registry and dispatch, in-process.

#[path = "../support/samples.rs"]
mod samples;
#[path = "../support/shapes.rs"]
mod shapes;
#[path = "../support/mod.rs"]
mod support;

mod context;
mod dropped;
mod handlers;
mod oracle;
mod params;
mod registry;
mod results;

use serde_json::Value;
use wsp_core::{Error, Registry, code};

/// Calls a linked method with JSON text, which may hold what a `Value` cannot.
fn call_text(name: &str, params: &str) -> Result<Value, Error> {
    let result = Registry::linked()?.context().call_json(name, params)?;
    Ok(serde_json::from_str(&result).unwrap())
}

/// The `data.violations` of params that must be refused.
#[track_caller]
fn violations(name: &str, params: &str) -> Vec<String> {
    let error = call_text(name, params).unwrap_err();
    assert_eq!(error.code(), code::INVALID_PARAMS, "{error:?}");
    serde_json::from_value(error.data().unwrap()["violations"].clone()).unwrap()
}

/// The message of params that must be refused, without the method's name.
#[track_caller]
fn message(name: &str, params: &str) -> String {
    let error = call_text(name, params).unwrap_err();
    error.message().strip_prefix(&format!("{name}: ")).unwrap().into()
}
