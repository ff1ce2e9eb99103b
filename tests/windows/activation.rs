//! Activation, in the real cmd.

use std::path::Path;

use serde_json::json;

use crate::machine::{Machine, stdout, text, write};
use crate::support::signals;

const PRINT_PREFIX: &str = r#"@python -c "import sys; print(sys.prefix)""#;

fn run_batch(machine: &Machine, lines: &[&str]) -> Vec<String> {
    write(&machine.project.join("test.bat"), &(lines.join("\r\n") + "\r\n"));
    let mut cmd = machine.command("cmd");
    signals::prepare(&mut cmd);
    stdout(cmd.args(["/d", "/c", "test.bat"])).lines().map(Into::into).collect()
}

#[test]
fn the_stores_batch_files_enter_and_leave_an_environment() {
    let machine = Machine::new();
    let prefix = machine.create("my (env)");
    let activate = r#"@call "%WSP_STATE_DIR%\envs\my (env)\Scripts\activate.bat""#;
    let show = "@echo [%VIRTUAL_ENV_PROMPT%]";
    let lines = [PRINT_PREFIX, activate, activate, PRINT_PREFIX, "@call deactivate", PRINT_PREFIX];
    let [before, inside, after, prompt] =
        run_batch(&machine, &[&lines[..], &[show]].concat()).try_into().unwrap();
    assert_eq!((Path::new(&inside), &after, &*prompt), (&*prefix, &before, "[]"));
}

fn assert_cmd_enters(name: &str) {
    let machine = Machine::new();
    let prefix = machine.bare_venv(machine.project.join(name));
    let answer = machine.call("activation", json!({ "prefix": name, "shell": "cmd" })).unwrap();
    write(&machine.project.join("enter.bat"), text(&answer["script"]));
    let variable = r#"@python -c "import os; print(os.environ['VIRTUAL_ENV'])""#;
    let printed = run_batch(&machine, &["@call enter.bat", PRINT_PREFIX, variable]);
    assert_eq!(printed, [prefix.to_str().unwrap(); 2]);
}

#[test]
fn the_script_for_cmd_keeps_a_path_as_text() {
    assert_cmd_enters("a&echo hacked (%OS%) ^b");
}

#[test]
fn the_script_for_cmd_works_in_any_code_page() {
    assert_cmd_enters("é 東京");
}

#[test]
fn a_conda_environment_has_all_of_condas_folders_on_path() {
    let machine = Machine::new();
    let prefix = machine.project.join("env");
    write(&prefix.join(r"conda-meta\python-3.11.0-0.json"), "{}");
    write(&prefix.join("python.exe"), "");
    let answer = machine.call("activation", json!({ "prefix": "env", "shell": "bash" })).unwrap();
    let folders = answer["path_prepend"].as_array().unwrap();
    assert_eq!(folders[0], json!(prefix));
    for inner in [r"Library\bin", "Scripts"] {
        assert!(folders.contains(&json!(prefix.join(inner))), "{answer}");
    }
    let path = text(&answer["script"]).lines().last().unwrap();
    assert!(path.starts_with("export PATH='/") && path.contains("/env/Scripts:/"), "{path}");
}
