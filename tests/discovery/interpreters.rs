//! `python/list`.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::sandbox::{Sandbox, text, write_script};
use crate::tools::{PYTHON, Python};

fn real(entry: &Value) -> (PathBuf, String) {
    (Path::new(text(&entry["path"])).canonicalize().unwrap(), text(&entry["version"]).into())
}

#[test]
fn each_interpreter_is_listed_once_with_the_version_that_it_reports() {
    let mut sandbox = Sandbox::new();
    let active = sandbox.quick_venv(".venv").join("bin");
    sandbox
        .set("PATH", format!("{}:{}/bin:/usr/bin:/bin", active.display(), sandbox.root.display()));
    let listed = sandbox.interpreters();
    assert_eq!(Path::new(text(&listed[0]["path"])), sandbox.root.join("bin/python3"));
    assert_eq!(listed.iter().map(real).collect::<BTreeSet<_>>().len(), listed.len());
    for entry in &listed {
        let ask = "import sys; print('%d.%d.%d' % sys.version_info[:3])";
        assert_eq!(sandbox.run(&[text(&entry["path"]), "-c", ask]), text(&entry["version"]));
    }
}

#[test]
fn an_interpreter_is_credited_to_what_installed_it() {
    let mut sandbox = Sandbox::new();
    let installations = [
        (".pyenv/versions/3.7.4", "pyenv"),
        (".local/share/uv/python/cpython-3.7.4-linux-x86_64-gnu", "uv"),
        (".asdf/installs/python/3.7.4", "asdf"),
        (".local/share/mise/installs/python/3.7.4", "mise"),
        (".local/share/hatch/pythons/3.7/python", "hatch"),
        ("brew/Cellar/python@3.7/3.7.4", "homebrew"),
        ("miniconda3", "conda"),
    ];
    let home = sandbox.root.join("home");
    for (prefix, _) in installations {
        write_script(&home.join(prefix).join("bin/python3.7"), "exit 1");
        symlink("python3.7", home.join(prefix).join("bin/python3")).unwrap();
        let header = format!("../home/{prefix}/include/python3.7m/patchlevel.h");
        sandbox.write(&header, "#define PY_VERSION_HEX 0\n#define PY_VERSION    \"3.7.4+\"\n");
    }
    sandbox.write("../home/miniconda3/conda-meta/history", "");
    fs::create_dir(home.join("brew/opt")).unwrap();
    symlink("../Cellar/python@3.7/3.7.4", home.join("brew/opt/python@3.7")).unwrap();
    sandbox.set("HOMEBREW_PREFIX", home.join("brew"));

    let listed = sandbox.interpreters();
    let ours = listed.iter().filter(|entry| Path::new(text(&entry["path"])).starts_with(&home));
    let found: Vec<_> = ours.map(|entry| (real(entry), text(&entry["manager"]))).collect();
    let expected = installations.map(|(prefix, manager)| {
        ((home.join(prefix).join("bin/python3.7"), "3.7.4".into()), manager)
    });
    assert_eq!(found, expected);
}

#[test]
#[ignore = "needs uv, and conda-forge for a second Python"]
fn all_that_uv_lists_is_listed() {
    let sandbox = Sandbox::adapter("uv");
    let other = Python::other();
    symlink(&other.path, sandbox.root.join(format!("bin/python{}", other.minor))).unwrap();
    let theirs = sandbox.run(&["uv", "python", "list", "--only-installed", "--output-format=json"]);
    let theirs: BTreeSet<_> =
        serde_json::from_str::<Vec<Value>>(&theirs).unwrap().iter().map(real).collect();
    assert!(theirs.contains(&(PYTHON.path.clone(), PYTHON.version.clone())) && theirs.len() > 1);
    let ours: BTreeSet<_> = sandbox.interpreters().iter().map(real).collect();
    assert!(ours.is_superset(&theirs), "{ours:?} {theirs:?}");
}
