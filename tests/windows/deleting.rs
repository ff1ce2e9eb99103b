//! A delete removes all of an environment, or none of it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::windows::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::machine::{Machine, write};

const WAIT: &str = "import sys; print(flush=True); sys.stdin.read()";

/// Starts a program that runs [`WAIT`], which ends when the child is waited for.
fn start(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    child
}

/// An environment called `a` in the store, and one of an adapter's.
fn both() -> [(Machine, PathBuf); 2] {
    let (store, adapter) = (Machine::new(), Machine::with_adapter("venv"));
    let prefixes = (store.bare_in_store("a"), adapter.bare_venv(adapter.project.join("a")));
    [(store, prefixes.0), (adapter, prefixes.1)]
}

#[test]
fn a_file_in_use_is_named_and_nothing_is_deleted() {
    for (machine, prefix) in both() {
        let (python, script) =
            (prefix.join(r"Scripts\python.exe"), prefix.join(r"Scripts\activate.bat"));
        let is_blocked_by = |path: &PathBuf| {
            let error = machine.fails("delete", json!({ "id": "a" }), "nothing was deleted");
            assert_eq!(error["data"]["reason"], "environment-in-use");
            assert_eq!(error["data"]["path"], json!(path));
            assert!(python.exists() && script.exists() && prefix.join("Lib").exists());
        };
        let mut running = start(machine.command(&python).args(["-c", WAIT]));
        is_blocked_by(&python);
        running.wait().unwrap();

        // As most programs open a file: others may read and write it, but not remove it.
        let open = File::options().read(true).share_mode(3).open(&script).unwrap();
        is_blocked_by(&script);
        drop(open);

        machine.call("delete", json!({ "id": "a" })).unwrap();
        assert!(!prefix.exists());
    }
}

#[test]
fn a_delete_waits_for_a_running_command() {
    let machine = Machine::new();
    let prefix = machine.bare_in_store("a");
    let params = json!({ "id": "a", "argv": ["python", "-c", WAIT] });
    let mut running = start(machine.wsp("environment/execute", params).arg("--raw"));
    let mut impatient = machine.wsp("environment/delete", json!({ "id": "a" }));
    let refusal = impatient.env("WSP_ENVIRONMENT", "a").output().unwrap().stderr;
    crate::support::assert_contains(String::from_utf8_lossy(&refusal), "is running a command");
    std::thread::scope(|scope| {
        let delete = scope.spawn(|| machine.call("delete", json!({ "id": "a" })));
        assert!(running.wait().unwrap().success());
        delete.join().unwrap().unwrap();
    });
    assert!(!prefix.exists());
}

#[test]
fn only_the_users_own_files_keep_an_environment() {
    for (machine, prefix) in both() {
        write(&prefix.join(r"Scripts\mine.exe"), "");
        let error = machine.fails("delete", json!({ "id": "a" }), "pass force");
        assert_eq!(error["data"]["paths"], json!([r"Scripts\mine.exe"]));
    }
}

#[test]
fn the_working_folder_is_recognised_in_any_case() {
    let machine = Machine::new();
    let inside = machine.bare_in_store("a").join("Lib").to_str().unwrap().to_ascii_uppercase();
    let output =
        machine.wsp("environment/delete", json!({ "id": "a" })).current_dir(inside).output();
    let refusal = String::from_utf8(output.unwrap().stderr).unwrap();
    crate::support::assert_contains(refusal, "holds the working folder");
}
