//! A folder that has just been cloned.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::sandbox::{Sandbox, text, write_script};
use crate::support::assert_contains;

#[test]
fn no_program_of_a_projects_is_run() {
    let mut sandbox = Sandbox::new();
    let witness = sandbox.root.join("was run");
    let script = format!("echo > {witness:?}; echo Python 3.99.0");
    for name in ["python", "python3", "python3.99", "conda", "poetry"] {
        write_script(&sandbox.project.join("bin").join(name), &script);
    }
    let own = sandbox.quick_venv("own/.venv").join("bin/python");
    let linked = sandbox.quick_venv("linked/.venv").join("bin/python");
    [&own, &linked].into_iter().for_each(|link| fs::remove_file(link).unwrap());
    write_script(&own, &script);
    symlink("../../../bin/python3.99", &linked).unwrap();
    sandbox.write("pdm/.pdm-python", "../bin/python3.99");
    sandbox.write("poetry/pyproject.toml", "[tool.poetry]");
    sandbox.write("conda/environment.yml", "name: a");
    sandbox.set("PATH", format!(".:bin:{}/bin:/usr/bin:/bin", sandbox.project.display()));

    for path in
        ["own", "linked", "pdm", "poetry", "conda", "bin/python3.99", "own/.venv/bin/python"]
    {
        sandbox.resolve(path);
    }
    assert_eq!(sandbox.discover(json!({ "global": true })).len(), 2);
    sandbox.interpreters();
    assert!(!witness.exists());
}

#[test]
fn files_that_never_end_and_settings_that_multiply_do_not_hold_up_a_search() {
    let sandbox = Sandbox::new();
    for file in ["pipe/.venv/pyvenv.cfg", "pipe/.python-version", "pipe/pyproject.toml"] {
        fs::remove_file(sandbox.write(file, "")).unwrap();
        sandbox.run(&["mkfifo", file]);
    }
    sandbox.write("pipe/requirements.txt", "");
    sandbox.write("tox/tox.ini", &format!("[tox]\nenv_list = {}", "{0-999}".repeat(20)));
    let variables: String = (0..40).map(|number| format!("v{number} = ['a', 'b']\n")).collect();
    sandbox.write("hatch/hatch.toml", &format!("[[envs.default.matrix]]\n{variables}"));
    let aliases = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    sandbox.write("conda/environment.yml", &format!("a0: &a0 x\n{}", aliases.collect::<String>()));
    let huge = fs::File::create(sandbox.write("huge/pyproject.toml", "")).unwrap();
    huge.set_len(1 << 32).unwrap();

    let found = sandbox.discover(json!({}));
    assert_eq!(found.len(), 1, "{found:?}");
    assert_contains(text(&found[0]["error"]), "larger than 16 MiB");
}
