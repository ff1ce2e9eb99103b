//! Searching folders and the machine.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::sandbox::{Sandbox, text};
use crate::support::assert_contains;
use crate::tools::PYTHON;

#[test]
fn every_environment_below_a_folder_is_found_once_with_its_project() {
    let sandbox = Sandbox::new();
    sandbox.write("a/pyproject.toml", "[tool.uv.workspace]\nmembers = ['member']");
    sandbox.write("a/member/pyproject.toml", "");
    sandbox.write("z/.venv", "../envs/for-z");
    sandbox.write("target/CACHEDIR.TAG", "");
    sandbox.write("a/.tox/CACHEDIR.TAG", "");
    let made =
        ["a/.venv", "a/.tox/py", "a/.direnv/python", "deep/er/venv", "envs/for-z", "envs/loose"];
    for path in made.into_iter().chain(["node_modules/x/venv", "target/x/venv", "a/.venv/inner"]) {
        sandbox.quick_venv(path);
    }
    symlink(".venv", sandbox.project.join("a/alias")).unwrap();
    symlink("..", sandbox.project.join("a/up")).unwrap();
    let expected = [
        "./a/.direnv/python venv ./a",
        "./a/.tox/py tox ./a",
        "./a/.venv uv ./a *",
        "./deep/er/venv venv ./deep/er *",
        "./envs/for-z venv ./z *",
        "./envs/loose venv -",
    ];
    assert_eq!(sandbox.summary(json!({})), expected);
    assert_eq!(sandbox.summary(json!({ "paths": ["a", ".", "a/up"] })), expected);
    assert_eq!(sandbox.summary(json!({ "project": "a/member" })), ["./a/.venv uv ./a *"]);
}

#[test]
fn the_machine_is_searched_only_when_asked() {
    let mut sandbox = Sandbox::new();
    sandbox.create("stored").unwrap();
    for path in [
        ".cache/pypoetry/virtualenvs/a-12345678-py3.9",
        ".local/share/hatch/env/virtual/a/12345678/a",
        ".local/share/pdm/venvs/a-12345678-dev",
        ".pyenv/versions/3.9.1/envs/named",
        ".venvs/plain",
        ".virtualenvs/wrapped",
        "active",
    ] {
        sandbox.quick_venv(&format!("../home/{path}"));
    }
    let home = sandbox.root.join("home");
    symlink("3.9.1/envs/named", home.join(".pyenv/versions/named")).unwrap();
    sandbox.set("VIRTUAL_ENV", home.join("active"));
    for path in ["miniforge3", "miniforge3/envs/one", "far/away", ".pixi/envs/tool"] {
        sandbox.write(&format!("../home/{path}/conda-meta/python-3.12.1-0.json"), "{}");
    }
    sandbox.write("../home/.pixi/envs/tool/conda-meta/pixi", "{}");
    let recorded = format!("{0}/far/away\r\n{0}/removed\r\n", home.display());
    sandbox.write("../home/.conda/environments.txt", &recorded);

    assert_eq!(sandbox.summary(json!({})), [""; 0]);
    let expected = [
        "/home/.cache/pypoetry/virtualenvs/a-12345678-py3.9 poetry -",
        "/home/.local/share/hatch/env/virtual/a/12345678/a hatch -",
        "/home/.local/share/pdm/venvs/a-12345678-dev pdm -",
        "/home/.pixi/envs/tool pixi -",
        "/home/.pyenv/versions/named pyenv -",
        "/home/.venvs/plain venv -",
        "/home/.virtualenvs/wrapped virtualenvwrapper -",
        "/home/active venv -",
        "/home/far/away conda -",
        "/home/miniforge3 conda -",
        "/home/miniforge3/envs/one conda -",
        "/state/envs/stored venv -",
    ];
    assert_eq!(sandbox.summary(json!({ "global": true })), expected);
    let found = sandbox.discover(json!({ "global": true }));
    assert_eq!(
        found.iter().filter_map(|entry| entry["id"].as_str()).collect::<Vec<_>>(),
        ["stored"]
    );
}

#[test]
fn an_old_virtualenv_without_pyvenv_cfg_is_found() {
    let sandbox = Sandbox::new();
    fs::remove_file(sandbox.quick_venv("old").join("pyvenv.cfg")).unwrap();
    sandbox.write("old/bin/activate_this.py", "");
    fs::create_dir(sandbox.project.join("old/include")).unwrap();
    assert_eq!(sandbox.discover(json!({}))[0]["python_version"], PYTHON.version);
}

#[test]
fn each_fault_is_an_entry_and_the_rest_is_still_found() {
    let sandbox = Sandbox::new();
    sandbox.write("broken/pyproject.toml", "[tool");
    sandbox.write("conda/environment.yml", "name: [");
    sandbox.write("cycle/requirements.txt", "");
    symlink(".venv", sandbox.project.join("cycle/.venv")).unwrap();
    sandbox.quick_venv("broken/.venv");
    sandbox.quick_venv("sound/.venv");
    let found = sandbox.discover(json!({ "paths": ["missing", "."] }));
    let (faults, environments): (Vec<_>, Vec<_>) =
        found.iter().partition(|it| it["error"].is_string());
    let expected = [
        ("missing", "No such file"),
        ("broken", "pyproject.toml: TOML parse error"),
        ("conda", "environment.yml"),
        ("cycle", "symbolic links"),
    ];
    assert_eq!((faults.len(), environments.len()), (expected.len(), 2), "{found:?}");
    for (fault, (project, cause)) in faults.into_iter().zip(expected) {
        assert_eq!(fault["project"], json!(sandbox.project.join(project)));
        assert_contains(text(&fault["error"]), cause);
    }
}
