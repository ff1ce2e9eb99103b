//! Which interpreter a new environment gets.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::sandbox::{Sandbox, prefix, refused, text, write_script};
use crate::tools::{PYTHON, Python};

/// A sandbox with no Python on PATH.
fn bare() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("PATH", sandbox.root.join("path"));
    sandbox
}

fn install(python: &Python, bin: &Path) {
    fs::create_dir_all(bin).unwrap();
    for name in ["python3".into(), format!("python{}", python.minor)] {
        symlink(&python.path, bin.join(name)).unwrap();
    }
}

#[test]
fn with_no_python_the_error_says_how_to_get_one() {
    let error = refused(bare().create("one"), -31003);
    assert!(text(&error["message"]).contains("install"), "{error}");
}

#[test]
fn pyenvs_and_uvs_folders_are_searched_past_a_shim_that_does_not_run() {
    for folder in
        [".pyenv/versions/VERSION", ".local/share/uv/python/cpython-VERSION-linux-x86_64-gnu"]
    {
        let sandbox = bare();
        for name in ["python3".into(), format!("python{}", PYTHON.minor)] {
            write_script(&sandbox.root.join("path").join(name), "exit 127");
        }
        install(
            &PYTHON,
            &sandbox.root.join("home").join(folder.replace("VERSION", &PYTHON.version)).join("bin"),
        );
        assert_eq!(sandbox.create("default").unwrap()["python_version"], PYTHON.version);
        assert_eq!(
            sandbox.create_with("exact", &PYTHON.version).unwrap()["python_version"],
            PYTHON.version
        );
    }
}

#[test]
fn a_version_is_matched_by_whole_numbers() {
    let mut sandbox = bare();
    sandbox.set("PYENV_ROOT", sandbox.root.join("pyenv"));
    install(&PYTHON, &sandbox.root.join("path"));
    for near_miss in [&PYTHON.minor[..3], &format!("{}0", PYTHON.version)] {
        refused(sandbox.create_with("one", near_miss), -31003);
    }
}

#[test]
fn an_environment_made_from_inside_another_outlives_it() {
    let mut sandbox = Sandbox::new();
    let parent = prefix(&sandbox.create("parent").unwrap());
    sandbox.set("PATH", parent.join("bin"));
    sandbox.create("child").unwrap();
    sandbox.delete("parent").unwrap();
    assert!(sandbox.output("child", &["pip", "--version"]).contains("/envs/child/"));
}

#[test]
#[ignore = "needs micromamba and conda-forge, for a second Python"]
fn every_back_end_that_uses_installed_pythons_builds_the_one_asked_for() {
    let other = Python::other();
    let adapters = ["hatch", "uv", "poetry", "pdm", "tox"].map(Sandbox::adapter);
    for sandbox in adapters.into_iter().chain([Sandbox::new()]) {
        install(
            &other,
            &sandbox.root.join("home/.pyenv/versions").join(&other.version).join("bin"),
        );
        let declared =
            "[tool.hatch.envs.one]\nskip-install = true\n[tool.tox.env.one]\nskip_install = true";
        sandbox.write("pyproject.toml", &format!("{}{declared}", crate::conformance::PYPROJECT));
        let details = sandbox.create_with("one", &other.minor).unwrap();
        assert_eq!(details["python_version"], other.version, "{:?}", sandbox.source);
    }
}

#[test]
#[ignore = "needs micromamba and conda-forge, for a second Python"]
fn a_projects_requires_python_is_kept() {
    let other = Python::other();
    for adapter in ["hatch", "uv", "poetry", "pdm", "tox"] {
        let sandbox = Sandbox::adapter(adapter);
        install(
            &other,
            &sandbox.root.join("home/.pyenv/versions").join(&other.version).join("bin"),
        );
        let project = format!(
            "[project]\nname = 'a'\nversion = '1'\nrequires-python = '=={}.*'\n\
             [tool.hatch.envs.one]\nskip-install = true\n[tool.tox.env.one]\nskip_install = true",
            other.minor
        );
        sandbox.write("pyproject.toml", &project);
        refused(sandbox.create_with("one", &PYTHON.minor), -31003);
        assert_eq!(sandbox.ids(), [""; 0]);
        if adapter == "poetry" {
            assert_eq!(sandbox.create("one").unwrap()["python_version"], other.version);
        }
    }
}
