//! Which environment a path gets.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, break_interpreter, prefix, refused, text};
use crate::support::assert_contains;
use crate::tools::PYTHON;

#[test]
fn a_file_gets_the_environment_beside_its_requirements() {
    let sandbox = Sandbox::new();
    sandbox.write("requirements.txt", "");
    assert_eq!(sandbox.resolve("app.py"), Value::Null);
    let prefix = sandbox.project.join("venv");
    sandbox.venv(&prefix);
    let expected = json!({
        "prefix": prefix,
        "interpreter_path": prefix.join("bin/python"),
        "python_version": PYTHON.version,
        "manager": "venv",
        "project": sandbox.project,
        "default": true,
    });
    assert_eq!(sandbox.resolve("not/yet/saved.py"), expected);
}

#[test]
fn each_file_of_a_monorepo_gets_its_nearest_projects_environment() {
    let sandbox = Sandbox::new();
    sandbox.write("pyproject.toml", "[project]\nname = 'top'");
    for file in
        ["api/requirements.txt", "new/pyproject.toml", "docs/requirements.txt", "clone/.git"]
    {
        sandbox.write(file, "");
    }
    sandbox.write("src/top/__init__.py", "");
    sandbox.write("src/top/setup.py", "");
    let (top, api) = (sandbox.quick_venv(".venv"), sandbox.quick_venv("api/any name"));
    for (path, expected) in [
        ("api/src/a.py", Some(&api)),
        ("api/../a.py", Some(&top)),
        ("docs/conf.py", Some(&top)),
        ("src/top/setup.py", Some(&top)),
        ("new/a.py", None),
        ("clone/a.py", None),
    ] {
        assert_eq!(sandbox.resolved(path).as_ref(), expected, "{path}");
    }
    let found = sandbox.call("resolve", json!({ "path": "a.py", "project": "api" })).unwrap();
    assert_eq!(found["prefix"], json!(api));
}

#[test]
fn with_declared_a_project_that_lacks_its_environment_is_named() {
    let sandbox = Sandbox::new();
    let resolve =
        |path| sandbox.call("resolve", json!({ "path": path, "declared": true })).unwrap();
    let missing = |folder, manager| json!({ "project": sandbox.project.join(folder), "manager": manager, "exists": false });
    sandbox.write(".git", "");
    sandbox.write("api/requirements.txt", "");
    sandbox.write("all/pyproject.toml", "[tool.uv.workspace]\nmembers = ['one']");
    sandbox.write("all/one/pyproject.toml", "[project]\nname = 'one'");
    assert_eq!(resolve("api/src/a.py"), missing("api", "venv"));
    assert_eq!(resolve("all/one/a.py"), missing("all", "uv"));
    assert_eq!(resolve("scripts/in-no-project.py"), Value::Null);
    sandbox.quick_venv("api/.venv");
    assert_eq!(resolve("api/src/a.py"), sandbox.resolve("api/src/a.py"));
}

#[test]
fn a_dot_venv_file_or_link_leads_to_the_environment() {
    let sandbox = Sandbox::new();
    let elsewhere = sandbox.quick_venv("../elsewhere");
    sandbox.write("file/.venv", "\u{feff}../../elsewhere\r\n");
    assert_eq!(sandbox.resolved("file/a.py"), Some(elsewhere));
    let real = sandbox.quick_venv("link/dev");
    symlink("dev", sandbox.project.join("link/.venv")).unwrap();
    assert_eq!(sandbox.resolved("link/a.py"), Some(real));
}

#[test]
fn an_environment_that_pyenv_or_virtualenvwrapper_ties_to_the_project_is_used() {
    let sandbox = Sandbox::new();
    sandbox.write("requirements.txt", "");
    let wrapped = sandbox.quick_venv("../home/.virtualenvs/work");
    fs::write(wrapped.join(".project"), format!("{}\n", sandbox.project.display())).unwrap();
    assert_eq!(sandbox.resolved("."), Some(wrapped));
    let named = sandbox.quick_venv("../home/.pyenv/versions/mine");
    sandbox.write(".python-version", "mine\n");
    assert_eq!(sandbox.resolved("."), Some(named));
}

#[test]
fn an_interpreter_or_an_installed_file_gets_the_environment_that_holds_it() {
    let sandbox = Sandbox::new();
    sandbox.quick_venv(".venv");
    let other = sandbox.quick_venv("other");
    let installed = format!("other/lib/python{}/site-packages/pandas/pyproject.toml", PYTHON.minor);
    sandbox.write(&installed, "");
    for path in ["other", "other/bin/python", &installed] {
        let found = sandbox.resolve(path);
        assert_eq!((&found["prefix"], &found["default"]), (&json!(other), &json!(false)), "{path}");
        assert_eq!(found["project"], json!(sandbox.project));
    }
    let bare = sandbox.resolve(&PYTHON.path);
    assert_eq!((text(&bare["python_version"]), &bare["project"]), (&*PYTHON.version, &Value::Null));
}

#[test]
fn an_id_is_given_only_where_the_other_methods_take_it() {
    let mut sandbox = Sandbox::new();
    let stored = prefix(&sandbox.create("scratch").unwrap());
    sandbox.write("poetry.lock", "");
    sandbox.write("pyproject.toml", "");
    sandbox.quick_venv(".venv");
    for (adapter, own, in_store) in [
        (None, None, Some("scratch")),
        (Some("auto"), Some(".venv"), None),
        (Some("pdm"), Some("in-project"), None),
        (Some("hatch"), None, None),
    ] {
        sandbox.source =
            adapter.iter().flat_map(|&name| ["--adapter".into(), name.into()]).collect();
        let found = sandbox.resolve(".");
        assert_eq!((found["id"].as_str(), text(&found["manager"])), (own, "poetry"), "{adapter:?}");
        assert_eq!(sandbox.resolve(&stored)["id"].as_str(), in_store, "{adapter:?}");
    }
}

#[test]
fn the_version_is_the_interpreters_and_not_the_one_recorded() {
    let sandbox = Sandbox::new();
    let prefix = sandbox.quick_venv(".venv");
    let settings = fs::read_to_string(prefix.join("pyvenv.cfg")).unwrap();
    let record = |version: &str| {
        sandbox.write(
            ".venv/pyvenv.cfg",
            &settings.replace(&format!("= {}", PYTHON.version), &format!("= {version}")),
        );
        let found = sandbox.resolve(".");
        (text(&found["python_version"]).to_owned(), found["broken"] == true)
    };
    assert_eq!(record(&format!("{}.99", PYTHON.minor)), (PYTHON.version.clone(), false));
    assert_eq!(record("3.1.4"), ("3.1.4".into(), true));
    break_interpreter(&prefix);
    assert_eq!(record(&PYTHON.version), (PYTHON.version.clone(), true));
}

#[test]
fn a_fault_is_named_and_stays_in_its_own_project() {
    let sandbox = Sandbox::new();
    sandbox.write("pyproject.toml", "[tool");
    sandbox.write("inner/pyproject.toml", "");
    let inner = sandbox.quick_venv("inner/.venv");
    sandbox.write("cycle/requirements.txt", "");
    symlink(".venv", sandbox.project.join("cycle/.venv")).unwrap();
    for (path, cause) in
        [("", "pyproject.toml: TOML parse error at line 1"), ("cycle", "symbolic links")]
    {
        let error = refused(sandbox.call("resolve", json!({ "path": path })), -31004);
        assert_contains(text(&error["message"]), cause);
        assert_eq!(error["data"]["reason"], "unreadable-project");
        assert_eq!(
            std::path::Path::new(text(&error["data"]["project"])),
            sandbox.project.join(path)
        );
    }
    assert_eq!(sandbox.resolved("inner"), Some(inner));
}
