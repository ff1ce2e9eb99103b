//! Finding interpreters and environments.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::machine::{Machine, PYTHON, stdout, text, write};
use crate::support::program;

/// A company of this test's own in the user's registry, for as long as it is kept.
struct Company(String);

impl Company {
    fn new(name: &str) -> Self {
        Self(format!(r"HKCU\Software\Python\wsp-test-{name}-{}", std::process::id()))
    }

    fn register(&self, tag: &str, value: &[&str], path: &Path) {
        let key = format!(r"{}\{tag}\InstallPath", self.0);
        stdout(Command::new("reg").args(["add", &key, "/f"]).args(value).arg("/d").arg(path));
    }
}

impl Drop for Company {
    fn drop(&mut self) {
        let _ = Command::new("reg").args(["delete", &self.0, "/f"]).output();
    }
}

/// The files by which an installed Python is known. It cannot be run.
fn install(folder: &Path, version: &str) {
    for name in ["python.exe", "pythonw.exe", "python3.exe"] {
        write(&folder.join(name), "");
    }
    write(&folder.join(r"include\patchlevel.h"), &format!("#define PY_VERSION \"{version}\"\r\n"));
}

/// The interpreters in the machine's own folder, as `PATH VERSION`.
fn interpreters(machine: &Machine) -> Vec<String> {
    let listed = stdout(&mut machine.wsp("python/list", json!({})));
    let line = |found: &Value| {
        let path = text(&found["path"]).strip_prefix(machine.root.to_str().unwrap())?;
        Some(format!("{path} {}", text(&found["version"])))
    };
    serde_json::from_str::<Vec<Value>>(&listed).unwrap().iter().filter_map(line).collect()
}

#[test]
fn the_registrys_pythons_are_listed_once_each_and_newest_first() {
    let (machine, company) = (Machine::new(), Company::new("list"));
    let [old, new] = ["old", "new"].map(|name| machine.root.join(name));
    install(&old, "3.2.1");
    install(&new, "3.40.2");
    company.register("3.2", &["/ve"], &old);
    company.register("3.40-32", &["/v", "ExecutablePath"], &new.join("python.exe"));
    company.register("3.5", &["/ve"], &machine.root.join("uninstalled"));
    assert_eq!(interpreters(&machine), [r"\new\python.exe 3.40.2", r"\old\python.exe 3.2.1"]);
}

#[test]
fn create_finds_a_registered_python_and_does_not_start_the_stores_stub() {
    let (mut machine, company) = (Machine::new(), Company::new("create"));
    company.register("3", &["/v", "ExecutablePath"], &PYTHON.0);
    let aliases = machine.root.join(r"Local\Microsoft\WindowsApps");
    fs::create_dir_all(&aliases).unwrap();
    // Under this name, it notes each start in the working folder.
    fs::copy(program("tools"), aliases.join("python.exe")).unwrap();
    machine.path = vec![aliases];
    let created = machine.call("create", json!({ "name": "a", "python_version": PYTHON.1 }));
    assert_eq!(created.unwrap()["python_version"], PYTHON.1);
    assert_eq!(interpreters(&machine), [""; 0]);
    assert!(!machine.project.join("calls").exists());
}

#[test]
fn a_python_from_the_store_is_asked_for_its_version() {
    let machine = Machine::new();
    let package =
        r"\Local\Microsoft\WindowsApps\PythonSoftwareFoundation.Python.3.41_qbz5n2kfra8p0";
    let folder = machine.root.join(&package[1..]);
    fs::create_dir_all(&folder).unwrap();
    fs::copy(program("tools"), folder.join("python.exe")).unwrap();
    write(&machine.project.join("help"), "Python 3.41.0\r\n");
    assert_eq!(interpreters(&machine), [format!(r"{package}\python.exe 3.41.0")]);
}

#[test]
fn an_environment_has_the_version_of_the_python_that_its_launcher_starts() {
    let machine = Machine::new();
    let (home, prefix) = (machine.root.join("base"), machine.project.join(".venv"));
    install(&home, "3.40.2");
    write(&prefix.join("pyvenv.cfg"), &format!("home = {}\r\nversion = 3.40.1", home.display()));
    write(&prefix.join(r"Scripts\python.exe"), "");
    write(&machine.project.join("PyProject.toml"), "");
    write(&machine.project.join(r"src\a.py"), "");
    for path in ["src/a.py", ".VENV/scripts/PYTHON.EXE"] {
        let found = machine.call("resolve", json!({ "path": path })).unwrap();
        assert_eq!(found["interpreter_path"], json!(prefix.join(r"Scripts\python.exe")));
        assert_eq!(found["project"], json!(machine.project));
        assert_eq!(found["python_version"], "3.40.2");
    }
    fs::remove_file(home.join("python.exe")).unwrap();
    assert_eq!(machine.call("discover", json!({})).unwrap()[0]["broken"], true);
}
