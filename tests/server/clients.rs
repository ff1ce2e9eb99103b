//! Clients that others wrote. Each lists, calls, meets an error, receives progress and cancels.

use std::path::Path;
use std::process::Command;

use crate::support::{ROOT, install, npm_packages, program};

/// Runs a script that drives `lab`, and asserts for itself.
fn drive(mut interpreter: Command, script: &Path, arguments: &[&str]) {
    let output = interpreter.arg(script).arg(program("lab")).args(arguments).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(String::from_utf8_lossy(&output.stdout), "all steps passed\n", "{stderr}");
    assert!(output.status.success(), "{stderr}");
}

fn drive_with_node(package: &str, script: &str) {
    let folder = npm_packages(&[package]);
    let mut node = Command::new("node");
    node.env("PACKAGES", folder);
    drive(node, &Path::new(ROOT).join("tests/server/clients").join(script), &[]);
}

#[test]
fn pythons_mcp_client_works_in_both_generations() {
    let python = install::python_tool("mcp==2.4.1").unwrap().join("python");
    let script = Path::new(ROOT).join("tests/server/clients/mcp_client.py");
    for (mode, version) in [("auto", "2026-07-28"), ("legacy", "2025-11-25")] {
        drive(Command::new(&python), &script, &[mode, version]);
    }
}

#[test]
#[ignore = "needs Node.js"]
fn the_typescript_mcp_client_works() {
    drive_with_node("@modelcontextprotocol/sdk@1.32.3", "mcp_client.mjs");
}

#[test]
#[ignore = "needs Node.js"]
fn vs_codes_jsonrpc_client_works() {
    drive_with_node("vscode-jsonrpc@10.0.2", "vscode_client.mjs");
}
