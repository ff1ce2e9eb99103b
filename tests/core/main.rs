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
mod metadata;
mod options;
mod oracle;
mod params;
mod programs;
mod questions;
mod registry;
mod results;
mod secrets;

use serde_json::Value;
use wsp_core::{Error, Registry, code};

/// Calls a linked method with JSON text, which may hold what a `Value` cannot.
fn call_text(name: &str, params: &str) -> Result<Value, Error> {
    let result = Registry::linked()?.context().call_json(name, params)?;
    Ok(serde_json::from_str(&result).unwrap())
}

/// Runs the current test again in a process of its own, with these `WSP_TEST_` variables, and gives
/// its stderr. In that process, it gives `None`.
fn child_with(variables: &[(&str, &str)]) -> Option<String> {
    if std::env::var_os("WSP_TEST_CHILD").is_some() {
        return None;
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    for (name, value) in variables.iter().chain(&[("CHILD", "1")]) {
        child.env(format!("WSP_TEST_{name}"), value);
    }
    let output = child.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{stderr}");
    Some(stderr)
}

/// Whether this is the process that [`child_with`] starts. If not, that one has passed the test.
fn is_child_with(variables: &[(&str, &str)]) -> bool {
    child_with(variables).is_none()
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
