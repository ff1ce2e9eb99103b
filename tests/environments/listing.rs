//! Reading a project installs nothing, runs none of its programs, and blames it for no shortage.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::custom::LIST;
use crate::sandbox::{Sandbox, names_in, outcome, refused, text, write_script};
use crate::support;
use crate::tools::PYTHON;

/// Makes `prefix` look like an environment, whose interpreter leaves a file called `ran`.
fn plant(sandbox: &Sandbox, prefix: &str) {
    sandbox.write(&format!("{prefix}/pyvenv.cfg"), "version = 3.12.1");
    let touch = format!("touch {:?}", sandbox.root.join("ran"));
    write_script(&sandbox.project.join(prefix).join("bin/python"), &touch);
}

fn is_list_read_only(sandbox: &Sandbox) -> bool {
    let help = sandbox.wsp().args(["help", "environment/list", "--format", "json"]).spawn();
    outcome(help.unwrap()).unwrap()["read_only"] == true
}

#[test]
fn no_program_that_came_with_the_project_is_run() {
    let sandbox = Sandbox::config(LIST);
    plant(&sandbox, "envs/script");
    plant(&sandbox, "tools");
    sandbox.write("envs/link/pyvenv.cfg", "version = 3.12.1");
    sandbox.write("envs/link/bin/activate", "");
    symlink("../../../tools/bin/python", sandbox.project.join("envs/link/bin/python")).unwrap();
    assert_eq!(sandbox.ids(), ["link", "script"]);
    assert_eq!(sandbox.get("link").unwrap()["python_version"], "3.12.1");
    assert!(!sandbox.root.join("ran").exists());
}

#[test]
#[ignore = "installs uv, Poetry and PDM"]
fn a_read_only_adapter_runs_neither_the_projects_interpreter_nor_its_plugins() {
    for requirement in ["uv==0.14.0", "poetry==2.0.0", "poetry==2.5.4", "pdm==2.22.2"] {
        let (name, _) = requirement.split_once("==").unwrap();
        let sandbox = Sandbox::with_tool(name, crate::tools::release(requirement));
        sandbox.write("pyproject.toml", crate::conformance::PYPROJECT);
        plant(&sandbox, ".venv");
        let code = format!("import os; open({:?}, 'w')\n", sandbox.root.join("ran"));
        sandbox.write(".poetry/plugins/a.pth", &code);
        sandbox
            .write(&format!(".pdm-plugins/lib/python{}/site-packages/a.pth", PYTHON.minor), &code);
        assert_eq!(sandbox.ids().len(), 1, "{requirement}");
        assert!(is_list_read_only(&sandbox) && !sandbox.root.join("ran").exists(), "{requirement}");
    }
}

#[test]
fn list_is_read_only_only_where_the_back_end_says_so() {
    assert!(is_list_read_only(&Sandbox::new()));
    assert!(is_list_read_only(&Sandbox::config(&format!("{LIST}read_only = true"))));
    assert!(!is_list_read_only(&Sandbox::config(LIST)));
    assert!(!is_list_read_only(&Sandbox::hatch("")));
}

#[test]
fn hatch_lists_without_installing_the_projects_plugins() {
    let sandbox = Sandbox::hatch("[tool.hatch.env]\nrequires = ['absent @ file:///missing']");
    assert_eq!(sandbox.ids(), [""; 0]);
}

#[test]
#[ignore = "installs tox"]
fn tox_installs_what_the_project_requires_only_to_create() {
    for runner in ["", "runner = uv-venv-runner"] {
        let sandbox = Sandbox::adapter("tox");
        let settings =
            format!("[tox]\nrequires = tox-uv\n[testenv:one]\nskip_install = true\n{runner}");
        sandbox.write("tox.ini", &settings);
        assert_eq!(sandbox.ids(), [""; 0]);
        assert_eq!(names_in(&sandbox.project), ["tox.ini"]);
        assert!(!is_list_read_only(&sandbox));
        sandbox.create("one").unwrap();
        assert_eq!(sandbox.ids(), ["one"]);
        sandbox.delete("one").unwrap();
    }
}

#[test]
fn a_shortage_of_files_is_never_blamed_on_an_environment_or_a_python() {
    let sandbox = Sandbox::new();
    sandbox.venv(&sandbox.state().join("envs/one"));
    let sound = sandbox.list();
    let call = |limit: u32, arguments: &[&str]| {
        let mut shell = sandbox.command("sh");
        shell.args(["-c", &format!("ulimit -n {limit}; exec timeout 1 \"$@\""), "sh"]);
        let output = shell.arg(support::program("wsp")).args(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!said.contains("-31001") && !said.contains("-31003"), "{limit}: {said}");
        serde_json::from_slice::<Value>(&output.stdout).ok()
    };
    for limit in 4..16 {
        let listed = call(limit, &["environment/list"]);
        assert!(listed.is_none_or(|listed| listed[0] == sound[0]), "{limit}");
        let details = call(limit, &["environment/get", "--id", "one"]);
        assert!(details.is_none_or(|details| details["extra"] == json!({})), "{limit}");
        call(limit, &["environment/create", "--name", &format!("two-{limit}")]);
    }
}

#[test]
fn an_interpreter_that_runs_out_of_memory_is_not_missing() {
    let mut sandbox = Sandbox::new();
    write_script(&sandbox.root.join("path/python3"), "echo Cannot allocate memory >&2; exit 127");
    sandbox.set("PATH", sandbox.root.join("path"));
    let error = refused(sandbox.create("one"), -31004);
    assert!(text(&error["message"]).contains("allocate memory"), "{error}");
}
