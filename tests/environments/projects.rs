//! The `project` param, and `create`'s `interpreter`.

use std::fs;

use serde_json::{Value, json};

use crate::custom::LIST;
use crate::sandbox::{Sandbox, prefix, refused, text};
use crate::tools::{PYTHON, Python};

#[test]
fn a_users_back_end_acts_in_the_project_with_its_commands_and_its_imports() {
    let sandbox = Sandbox::config(&format!(
        "{LIST}[handlers.'backend/variables']\nimport = 'where.variables'
         [handlers.'backend/sync']\ncommand = ['sh', '-c', 'echo $VIRTUAL_ENV > synced']\ncwd = 'inner'"
    ));
    sandbox.write("where.py", "import os\ndef variables(_):\n    return {'WHERE': os.getcwd()}");
    let other = sandbox.root.join("other");
    sandbox.venv(&other.join("envs/theirs"));
    fs::create_dir(other.join("inner")).unwrap();
    assert_eq!(sandbox.ids(), [""; 0]);

    let argv = ["sh", "-c", r#"echo "$WHERE,$PWD""#];
    let request = json!({ "project": "../other", "id": "theirs", "argv": argv, "cwd": "inner" });
    let expected = format!("{0},{0}/inner\n", other.display());
    assert_eq!(sandbox.call("execute", request).unwrap()["stdout"], expected);
    let details = sandbox.call("sync", json!({ "project": other, "id": "theirs" })).unwrap();
    assert_eq!(
        fs::read_to_string(other.join("inner/synced")).unwrap().trim_end(),
        details["prefix"]
    );
}

#[test]
fn a_project_must_be_a_folder() {
    let sandbox = Sandbox::new();
    for project in [json!(sandbox.write("file", "")), json!("missing"), json!("")] {
        let error = refused(sandbox.call("list", json!({ "project": project })), -32602);
        assert!(text(&error["message"]).contains("'project' must be a folder"), "{error}");
    }
}

#[test]
fn an_entry_that_binds_a_standard_method_refuses_a_project() {
    let sandbox = Sandbox::config("[handlers.'environment/list']\ncommand = ['echo', '[]']");
    assert_eq!(sandbox.call("list", json!({ "project": null })).unwrap(), json!([]));
    let error = refused(sandbox.call("list", json!({ "project": sandbox.root })), -32602);
    assert!(text(&error["message"]).contains("project"), "{error}");
}

#[test]
fn the_project_is_never_deleted_with_an_environment_that_holds_it() {
    let sandbox = Sandbox::new();
    let inside = prefix(&sandbox.create("one").unwrap()).join("bin");
    let request = json!({ "id": "one", "project": inside, "force": true });
    assert_eq!(
        refused(sandbox.call("delete", request), -31004)["data"]["reason"],
        "unsafe-to-delete"
    );
}

#[test]
fn an_interpreter_must_run_and_agree_with_the_version() {
    let sandbox = Sandbox::new();
    let create = |interpreter: Value, version: Value| {
        sandbox.call(
            "create",
            json!({ "name": "one", "interpreter": interpreter, "python_version": version }),
        )
    };
    for interpreter in [json!("/missing/python"), json!("true")] {
        refused(create(interpreter, json!(null)), -31003);
    }
    refused(create(json!(PYTHON.path), json!("3.1")), -31003);
    // An environment's Python stands for the one that it was made from.
    sandbox.venv(&sandbox.project.join("old"));
    let details = create(json!("old/bin/python"), json!(PYTHON.minor)).unwrap();
    fs::remove_dir_all(sandbox.project.join("old")).unwrap();
    assert_eq!(sandbox.get("one").unwrap(), details);
}

#[test]
#[ignore = "needs micromamba and conda-forge, and installs Poetry, Pipenv and uv"]
fn an_interpreter_that_is_not_on_path_is_used_and_outlasts_a_sync() {
    let other = Python::other();
    for adapter in ["pipenv", "poetry", "uv"] {
        let sandbox = Sandbox::project(adapter, "[tool.poetry]\npackage-mode = false");
        sandbox.write("Pipfile", "[packages]");
        sandbox.write(".python-version", &PYTHON.minor);
        let details = sandbox.call("create", json!({ "interpreter": other.path })).unwrap();
        assert_eq!(
            (&details["python_version"], &details["default"]),
            (&json!(other.version), &json!(true))
        );
        let synced = sandbox.call("sync", json!({ "id": details["id"] })).unwrap();
        assert_eq!(synced["python_version"], other.version, "{adapter}");
    }
}
