//! Clients that others wrote. Each lists, calls, meets an error, receives progress and cancels, and
//! MCP's official ones use every feature of it.

use std::path::Path;
use std::process::Command;

use crate::support::{ROOT, install, npm_packages, program};

/// An official client's mode, and the revision that it must lead to.
const GENERATIONS: [[&str; 2]; 2] = [["auto", "2026-07-28"], ["legacy", "2025-11-25"]];

fn python() -> Command {
    Command::new(install::python_tool("mcp==2.4.1").unwrap().join("python"))
}

fn node(package: &str) -> Command {
    let mut node = Command::new("node");
    node.env("PACKAGES", npm_packages(&[package]));
    node
}

/// Runs a script that drives `programs`, and asserts for itself.
fn drive(mut interpreter: Command, script: &str, programs: &[&str], arguments: &[&str]) {
    interpreter.arg(Path::new(ROOT).join("tests/server/clients").join(script));
    interpreter.args(programs.iter().map(|name| program(name))).args(arguments);
    let output = interpreter.output().unwrap();
    let stderr = format!("{arguments:?}\n{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "all steps passed\n", "{stderr}");
    assert!(output.status.success(), "{stderr}");
}

fn use_every_feature(interpreter: impl Fn() -> Command, script: &str) {
    for transport in ["stdio", "http"] {
        for [mode, version] in GENERATIONS {
            drive(interpreter(), script, &["notes", "conformance"], &[transport, mode, version]);
        }
    }
}

#[test]
fn pythons_mcp_client_works_in_both_generations() {
    for generation in GENERATIONS {
        drive(python(), "mcp_client.py", &["lab"], &generation);
    }
}

#[test]
fn pythons_mcp_client_uses_every_feature_on_both_transports() {
    use_every_feature(python, "mcp_features.py");
}

#[test]
#[ignore = "needs Node.js"]
fn the_typescript_mcp_client_works() {
    drive(node("@modelcontextprotocol/sdk@1.32.3"), "mcp_client.mjs", &["lab"], &[]);
}

#[test]
#[ignore = "needs Node.js"]
fn the_typescript_mcp_client_uses_every_feature_on_both_transports() {
    use_every_feature(|| node("@modelcontextprotocol/client@2.6.0"), "mcp_features.mjs");
}

#[test]
#[ignore = "needs Node.js"]
fn vs_codes_jsonrpc_client_works() {
    drive(node("vscode-jsonrpc@10.0.2"), "vscode_client.mjs", &["lab"], &[]);
}
