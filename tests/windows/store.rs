//! Creating environments, and running programs in them.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::machine::{Machine, PYTHON, stdout, text, write};
use crate::support::assert_contains;

const WHEEL: &str = "hello-1-py3-none-any.whl";
const MAKE_WHEEL: &str = r#"
import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as wheel:
    wheel.writestr("hello.py", "import sys\ndef main(): print(sys.prefix)")
    for name, text in {
        "METADATA": "Metadata-Version: 2.1\nName: hello\nVersion: 1",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
        "entry_points.txt": "[console_scripts]\nhello = hello:main",
        "RECORD": "",
    }.items():
        wheel.writestr("hello-1.dist-info/" + name, text)
"#;

#[test]
fn an_environment_is_created_used_and_deleted() {
    let mut machine = Machine::new();
    let prefix = machine.state().join(r"envs\my env");
    let created = machine.call("create", json!({ "name": "my env" })).unwrap();
    assert_eq!(created["interpreter_path"], json!(prefix.join(r"Scripts\python.exe")));
    assert_eq!(created["python_version"], PYTHON.1);
    assert_eq!(created["installed_packages"][0]["name"], "pip");
    assert!(prefix.join(r"Scripts\Activate.ps1").exists());

    // Not through wsp, and with another Python first on PATH.
    let pip = stdout(machine.command(prefix.join(r"Scripts\pip.exe")).arg("--version"));
    assert_contains(pip, prefix.to_str().unwrap());

    stdout(machine.command(&PYTHON.0).args(["-c", MAKE_WHEEL, WHEEL]));
    let filled = machine.call("install", json!({ "id": "my env", "packages": [WHEEL] })).unwrap();
    assert_eq!(filled["installed_packages"][0], json!({ "name": "hello", "version": "1" }));
    assert_eq!(Path::new(&machine.execute("my env", &["hello"])), prefix);

    // The same launcher, where pipx would put it, is not for another environment to run.
    machine.create("other");
    let tools = machine.root.join("tools");
    fs::create_dir(&tools).unwrap();
    fs::copy(prefix.join(r"Scripts\hello.exe"), tools.join("hello.exe")).unwrap();
    machine.path.push(tools);
    machine.fails("execute", json!({ "id": "other", "argv": ["hello"] }), "another Python");

    for id in ["my env", "other"] {
        machine.call("delete", json!({ "id": id })).unwrap();
    }
    for folder in ["envs", "scratch", "locks"] {
        assert_eq!(fs::read_dir(machine.state().join(folder)).unwrap().count(), 0, "{folder}");
    }
}

#[test]
fn what_a_power_cut_emptied_is_restored_after_a_restart() {
    let machine = Machine::new();
    let prefix = machine.create("a");
    let files = [r"Lib\site-packages\pip\__init__.py", r"Scripts\activate.bat"];
    let files = files.map(|file| prefix.join(file));
    let whole = files.clone().map(|file| fs::read(file).unwrap());
    for file in &files {
        let written = file.metadata().unwrap().modified().unwrap();
        fs::File::create(file).unwrap().set_modified(written).unwrap();
    }
    machine.call("list", json!({})).unwrap();
    assert_eq!(fs::read(&files[0]).unwrap(), b"", "it was checked though nothing had restarted");

    let notes = machine.state().join("unflushed");
    let boot = fs::read_dir(&notes).unwrap().next().unwrap().unwrap();
    fs::rename(boot.path(), notes.join("earlier")).unwrap();
    machine.call("list", json!({})).unwrap();
    assert_eq!(files.map(|file| fs::read(file).unwrap()), whole);
    assert!(!notes.join("earlier").exists());
}

#[test]
fn a_name_that_windows_would_change_or_refuse_is_invalid() {
    let machine = Machine::new();
    for (names, fault) in [
        (&["CON", "nul", "com1.txt", "Aux .b"][..], "device"),
        (&["a.", "a "], "dot or a space"),
        (&["a?b", "a*", "a|b", "a\"b", "a;b"], "must not contain"),
    ] {
        for name in names {
            assert_eq!(machine.fails("create", json!({ "name": name }), fault)["code"], -32602);
        }
    }
}

#[test]
fn names_that_differ_only_by_case_are_not_two_environments() {
    let machine = Machine::new();
    let create = |name| machine.call("create", json!({ "name": name }));
    let outcomes = std::thread::scope(|scope| {
        ["Web", "wEB"].map(|name| scope.spawn(move || create(name))).map(|it| it.join().unwrap())
    });
    let ([Ok(made), Err(refused)] | [Err(refused), Ok(made)]) = &outcomes else {
        panic!("{outcomes:?}")
    };
    assert_eq!(refused["code"], -31002);
    machine.fails("delete", json!({ "id": "WEB" }), "there is no environment");
    assert_eq!(machine.call("list", json!({})).unwrap()[0]["id"], made["id"]);
}

#[test]
fn python3_is_the_environments_python_and_a_shim_is_not_run() {
    let mut machine = Machine::new();
    let prefix = machine.bare_in_store("a");
    let shims = machine.root.join("shims");
    write(&shims.join("black.bat"), "@call pyenv exec %~n0 %*");
    write(&shims.join("python3.bat"), "@echo another");
    write(&shims.join("greet.cmd"), "@echo hello");
    machine.path.push(shims);
    for name in ["python3", "python", "PYTHON.EXE"] {
        let found = machine.execute("a", &[name, "-c", "import sys; print(sys.prefix)"]);
        assert_eq!(Path::new(&found), prefix);
    }
    assert_eq!(machine.execute("a", &["greet"]), "hello");
    machine.fails("execute", json!({ "id": "a", "argv": ["black"] }), "another Python");
}

#[test]
fn a_variable_is_the_same_in_any_case() {
    let machine = Machine::new();
    let prefix = machine.bare_in_store("a");
    let script = "import os; print(os.environ['PATH'], os.environ['VIRTUAL_ENV'], sep='|')";
    let env = json!({ "Path": r"C:\given", "virtual_env": "mine" });
    let params = json!({ "id": "a", "argv": ["python", "-c", script], "env": env });
    let printed = machine.call("execute", params).unwrap();
    let expected = format!(r"{}\Scripts;C:\given|mine", prefix.display());
    assert_eq!(text(&printed["stdout"]).trim_end(), expected);
}

#[test]
fn the_venv_adapter_works_in_a_project_however_its_path_is_spelt() {
    let machine = Machine::with_adapter("venv");
    let project = format!(r"\\?\{}", machine.project.display()).to_uppercase();
    let created = machine.call("create", json!({ "project": project })).unwrap();
    assert_eq!(created["prefix"], json!(machine.project.join(".venv")));
    machine.call("delete", json!({ "id": created["id"] })).unwrap();
    assert!(!machine.project.join(".venv").exists());
}
