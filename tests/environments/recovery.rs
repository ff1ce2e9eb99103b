//! The store after a power cut, and after an upgrade of wsp.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde_json::json;

use crate::sandbox::{Sandbox, names_in, prefix};
use crate::tools::PYTHON;

/// What a power cut does to a new file: the name and date survive, and the contents do not.
fn lose_contents(file: &Path) {
    let modified = file.metadata().unwrap().modified().unwrap();
    File::create(file).unwrap().set_modified(modified).unwrap();
}

fn pip_file(prefix: &Path, name: &str) -> PathBuf {
    prefix.join(format!("lib/python{}/site-packages/pip", PYTHON.minor)).join(name)
}

fn only_entry(folder: &Path) -> PathBuf {
    let [name] = &names_in(folder)[..] else { panic!("{:?}", names_in(folder)) };
    folder.join(name)
}

#[test]
fn a_damaged_template_is_rebuilt() {
    let sandbox = Sandbox::new();
    sandbox.create("first").unwrap();
    let template = only_entry(&sandbox.state().join("templates"));
    for (id, file) in
        [("a", pip_file(&template, "__init__.py")), ("b", template.join("pyvenv.cfg"))]
    {
        lose_contents(&file);
        sandbox.create(id).unwrap();
        assert!(sandbox.output(id, &["pip", "--version"]).starts_with("pip "));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_first_call_after_a_restart_repairs_what_was_lost_and_keeps_later_work() {
    let sandbox = Sandbox::new();
    let details = sandbox.create("one").unwrap();
    let prefix = prefix(&details);
    let emptied = pip_file(&prefix, "py.typed");
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(1);
    File::create(&emptied).unwrap().set_modified(later).unwrap();
    for file in ["pyvenv.cfg", "bin/pip", "bin/activate"].map(|name| prefix.join(name)) {
        lose_contents(&file);
    }
    lose_contents(&pip_file(&prefix, "__init__.py"));
    lose_contents(&sandbox.state().join("format"));
    let unflushed = sandbox.state().join("unflushed");
    fs::rename(only_entry(&unflushed), unflushed.join("an-earlier-boot")).unwrap();

    assert_eq!(sandbox.get("one").unwrap(), details);
    let script = r#". "$0/bin/activate" && pip --version"#;
    assert!(sandbox.run(&["sh", "-c", script, prefix.to_str().unwrap()]).contains("/envs/one/"));
    assert_eq!(fs::read(emptied).unwrap(), b"");
    assert_eq!(names_in(&unflushed), [""; 0]);
}

#[test]
fn a_store_as_the_first_release_wrote_it_opens_whole() {
    // That release had no `unflushed`, and kept no size in a template's `pyvenv.cfg`.
    let sandbox = Sandbox::new();
    let state = sandbox.state();
    sandbox.create("learn-the-key").unwrap();
    let template = only_entry(&state.join("templates"));
    fs::remove_dir_all(&state).unwrap();
    let file = PYTHON.path.metadata().unwrap();
    let date = file.modified().unwrap().duration_since(UNIX_EPOCH).unwrap().as_nanos();
    sandbox.run(&["python3", "-m", "venv", state.join("envs/old").to_str().unwrap()]);
    sandbox.venv(&template);
    for config in [&template, &state.join("envs/old")].map(|prefix| prefix.join("pyvenv.cfg")) {
        let text = fs::read_to_string(&config).unwrap();
        fs::write(config, format!("{text}wsp-interpreter = {} {date}\n", file.len())).unwrap();
    }
    fs::write(state.join("format"), "1\n").unwrap();
    for folder in ["locks", "scratch"] {
        fs::create_dir(state.join(folder)).unwrap();
    }

    let summary = json!({ "id": "old", "name": "old", "python_version": PYTHON.version });
    assert_eq!(sandbox.summaries(), [summary]);
    assert_eq!(sandbox.get("old").unwrap()["installed_packages"][0]["name"], "pip");
    sandbox.create("new").unwrap();
    for id in ["old", "new"] {
        assert!(sandbox.output(id, &["pip", "--version"]).contains(&format!("/envs/{id}/")));
        sandbox.delete(id).unwrap();
    }
    assert_eq!(fs::read_to_string(state.join("format")).unwrap(), "1\n");
}
