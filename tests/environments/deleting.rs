//! Delete takes one environment, and none of anybody's work.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use crate::conformance::PYPROJECT;
use crate::custom::LIST;
use crate::sandbox::{Sandbox, prefix, refused, text};
use crate::tools::PYTHON;

/// A package with a script, a data file outside site-packages, and a comma in a file's name.
fn write_package(sandbox: &Sandbox) {
    let setup = "from setuptools import setup
setup(name='lib', version='1', packages=['lib'], package_data={'lib': ['*.txt']},
      data_files=[('share/lib', ['data.txt'])], entry_points={'console_scripts': ['lib=lib:main']})";
    sandbox.write("lib/setup.py", setup);
    sandbox.write("lib/lib/__init__.py", "def main(): pass\n");
    for file in ["lib/data.txt", "lib/lib/a,b.txt"] {
        sandbox.write(file, "data");
    }
}

/// The files for whose sake the delete is refused.
#[track_caller]
fn protected(sandbox: &Sandbox, id: &str) -> Value {
    let error = refused(sandbox.delete(id), -31004);
    assert_eq!(error["data"]["reason"], "unsafe-to-delete", "{error}");
    error["data"]["paths"].clone()
}

#[test]
fn sources_that_share_a_folder_with_an_environment_take_force() {
    let sandbox = Sandbox::config(LIST);
    let site = format!("lib/python{}/site-packages/mine.py", PYTHON.minor);
    for file in ["app.py", "bin/deploy", "include/a.h", "lib/util.py", "log/notes", &site] {
        sandbox.write(&format!("envs/backend/{file}"), "");
    }
    sandbox.venv(&sandbox.project.join("envs/backend"));
    let expected = json!(["app.py", "bin/deploy", "include", site, "lib/util.py", "log"]);
    assert_eq!(protected(&sandbox, "backend"), expected);
    sandbox.force_delete("backend").unwrap();
    assert!(!sandbox.project.join("envs/backend").exists());
}

#[test]
fn a_checkout_that_pip_made_and_an_edit_to_a_package_take_force() {
    let sandbox = Sandbox::new();
    let prefix = prefix(&sandbox.create("one").unwrap());
    write_package(&sandbox);
    let commit =
        "cd lib; git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a";
    sandbox.run(&["sh", "-ec", commit]);
    let url = format!("git+file://{}/lib#egg=lib", sandbox.project.display()).replace(' ', "%20");
    sandbox.output("one", &["pip", "install", "-e", &url]);
    let edited = format!("lib/python{}/site-packages/pip/__init__.py", PYTHON.minor);
    let upper_case = fs::read_to_string(prefix.join(&edited)).unwrap().to_uppercase();
    fs::write(prefix.join(&edited), upper_case).unwrap();
    assert_eq!(protected(&sandbox, "one"), json!([edited, "src"]));
}

fn deletes_once_filled(sandbox: &Sandbox, install: &[&str]) {
    write_package(sandbox);
    let details = sandbox.create("one").unwrap();
    let id = text(&details["id"]);
    sandbox.output(id, install);
    sandbox.output(id, &["python", "-I", "-c", "import lib"]);
    sandbox.delete(id).unwrap();
}

#[test]
fn an_environment_with_packages_and_their_caches_needs_no_force() {
    deletes_once_filled(&Sandbox::new(), &["pip", "install", "./lib"]);
    deletes_once_filled(&Sandbox::hatch("one = {}"), &["pip", "install", "-e", "./lib"]);
}

#[test]
#[ignore = "needs every tool, and conda-forge"]
fn no_tools_ordinary_environment_needs_force() {
    deletes_once_filled(
        &Sandbox::project("uv", ""),
        &["uv", "pip", "install", "--compile", "./lib"],
    );
    deletes_once_filled(&Sandbox::adapter("conda"), &["pip", "install", "-U", "./lib", "pip"]);
    for tool in ["poetry", "pdm"] {
        let sandbox = Sandbox::project(tool, "");
        sandbox.write("src/my_demo/__init__.py", "");
        deletes_once_filled(&sandbox, &[tool, "add", "./lib"]);
    }
    let mut sandbox = Sandbox::adapter("tox");
    write_package(&sandbox);
    sandbox.write(
        "lib/tox.ini",
        "[testenv:one]\ncommands = python -c 'open(\"{env_tmp_dir}/a\", \"w\")'",
    );
    sandbox.run(&["sh", "-c", "cd lib && tox run -e one"]);
    sandbox.project.push("lib");
    assert_eq!(sandbox.ids(), [".pkg", "one"]);
    for id in sandbox.ids() {
        sandbox.delete(&id).unwrap();
    }
}

#[test]
fn another_name_for_a_folder_deletes_nothing() {
    let sandbox = Sandbox::hatch("");
    sandbox.write("hatch.toml", "[envs.api]\n[envs.default]\npath = '.venv'\nskip-install = true");
    assert_eq!(sandbox.create("api").unwrap()["id"], "default");
    assert_eq!(sandbox.ids(), ["default"]);
    assert_eq!(sandbox.output("api", &["printenv", "HATCH_ENV_ACTIVE"]), "api");
    refused(sandbox.force_delete("api"), -31001);
    sandbox.delete("default").unwrap();
}

/// A back end that lists exactly these ids and folders.
fn listing(candidates: Value) -> Sandbox {
    let list = format!("[handlers.'backend/list']\nsteps = [{{ transform = '{candidates}' }}]");
    Sandbox::config(&list)
}

#[test]
fn a_path_through_a_link_is_another_name() {
    let sandbox = listing(json!([
        { "id": "link", "prefix": "link" },
        { "id": "real", "prefix": "envs/real" },
        { "id": "beyond", "prefix": "up/real" },
    ]));
    sandbox.venv(&sandbox.project.join("envs/real"));
    symlink("envs/real", sandbox.project.join("link")).unwrap();
    symlink("envs", sandbox.project.join("up")).unwrap();
    for alias in ["link", "beyond"] {
        refused(sandbox.delete(alias), -31001);
    }
    assert_eq!(sandbox.ids(), ["real"]);
}

#[test]
fn an_id_that_two_folders_share_takes_force() {
    let sandbox = listing(json!([{ "id": "one", "prefix": "a" }, { "id": "one", "prefix": "b" }]));
    for folder in ["a", "b"] {
        sandbox.venv(&sandbox.project.join(folder));
    }
    protected(&sandbox, "one");
    sandbox.force_delete("one").unwrap();
    assert!(sandbox.project.join("b").exists());
}

#[test]
#[ignore = "installs PDM"]
fn pdm_gives_each_folder_in_the_project_its_own_id() {
    let sandbox = Sandbox::project("pdm", "");
    for folder in [".venv", "venv"] {
        sandbox.venv(&sandbox.project.join(folder));
    }
    sandbox.delete("in-project").unwrap();
    refused(sandbox.delete("in-project"), -31001);
    assert_eq!(sandbox.ids(), ["in-project:venv"]);
}

#[test]
#[ignore = "installs tox"]
fn a_redirect_goes_with_its_own_environment_only() {
    let sandbox = Sandbox::adapter("tox");
    sandbox.write("tox.ini", "[tox]\nenv_list = dev, lint\n[testenv]\nskip_install = true");
    for name in ["dev", "lint"] {
        sandbox.create(name).unwrap();
    }
    let redirect = sandbox.project.join(".venv");
    sandbox.delete("lint").unwrap();
    assert_eq!(fs::read_to_string(&redirect).unwrap().trim(), ".tox/dev");
    sandbox.delete("dev").unwrap();
    assert!(!redirect.exists());
}

#[test]
#[ignore = "installs every tool"]
fn no_adapter_reaches_out_of_a_repository() {
    for adapter in ["hatch", "pdm", "poetry", "tox", "uv"] {
        let mut sandbox = Sandbox::adapter(adapter);
        let declared = "[tool.hatch.envs.default]\npath = '.venv'\n\
                        [tool.tox.env.one]\nenv_dir = '{tox_root}/.venv'";
        sandbox.write("pyproject.toml", &format!("{PYPROJECT}{declared}"));
        sandbox.venv(&sandbox.project.join(".venv"));
        let [id] = &sandbox.ids()[..] else { panic!("{adapter}") };
        sandbox.write("services/api/.git/HEAD", "");
        sandbox.project.push("services/api");
        refused(sandbox.delete(id), -31001);
    }
}

#[test]
#[ignore = "installs uv"]
fn uv_takes_the_nearest_environment_and_a_retry_spares_the_next() {
    let mut sandbox = Sandbox::project("uv", "");
    let outer = prefix(&sandbox.create(".venv").unwrap());
    sandbox.write("api/requirements.txt", "");
    sandbox.project.push("api");
    sandbox.run(&["uv", "venv"]);
    let found = sandbox.run(&["uv", "python", "find"]);
    assert!(Path::new(&found).starts_with(prefix(&sandbox.get(".venv").unwrap())));
    sandbox.delete(".venv").unwrap();
    protected(&sandbox, ".venv");
    assert!(outer.exists());
}
