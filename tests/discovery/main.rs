//! Finding environments and interpreters, compared with the answers of the real tools.
//!
//! Its sandbox is made of shell scripts and symbolic links. `tests/windows` has the counterpart.

#![cfg(unix)]

#[expect(dead_code, reason = "the environments suite uses the rest")]
#[path = "../environments/sandbox.rs"]
mod sandbox;
#[path = "../support/mod.rs"]
mod support;
#[path = "../environments/tools.rs"]
mod tools;

mod agreement;
mod discover;
mod interpreters;
mod resolve;
mod session;
mod untrusted;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use sandbox::{Sandbox, outcome, text};
use tools::PYTHON;

impl Sandbox {
    #[track_caller]
    fn resolve(&self, path: impl AsRef<Path>) -> Value {
        self.call("resolve", json!({ "path": path.as_ref() })).unwrap()
    }

    /// The folder of the environment that a path should use.
    #[track_caller]
    fn resolved(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        self.resolve(path)["prefix"].as_str().map(PathBuf::from)
    }

    /// What is found in the sandbox, whatever else the machine has.
    #[track_caller]
    fn discover(&self, params: Value) -> Vec<Value> {
        let is_ours = |entry: &&Value| {
            entry["prefix"].as_str().is_none_or(|prefix| Path::new(prefix).starts_with(&self.root))
        };
        let found = self.call("discover", params).unwrap();
        found.as_array().unwrap().iter().filter(is_ours).cloned().collect()
    }

    /// `PREFIX MANAGER PROJECT`, with `*` for a default, for each environment found. Sorted.
    #[track_caller]
    fn summary(&self, params: Value) -> Vec<String> {
        let (project, root) = (self.project.to_str().unwrap(), self.root.to_str().unwrap());
        let line = |entry: &Value| {
            let (prefix, manager) = (text(&entry["prefix"]), text(&entry["manager"]));
            let mark = if entry["default"] == true { " *" } else { "" };
            let line =
                format!("{prefix} {manager} {}{mark}", entry["project"].as_str().unwrap_or("-"));
            line.replace(project, ".").replace(root, "")
        };
        let mut lines: Vec<_> = self.discover(params).iter().map(line).collect();
        lines.sort();
        lines
    }

    fn interpreters(&self) -> Vec<Value> {
        let listed = outcome(self.wsp().arg("python/list").spawn().unwrap()).unwrap();
        listed.as_array().unwrap().clone()
    }

    /// What `python -m venv` makes of a folder, in less time.
    fn quick_venv(&self, path: &str) -> PathBuf {
        let home = PYTHON.path.parent().unwrap().display();
        let settings = format!("home = {home}\nversion = {}\n", PYTHON.version);
        self.write(&format!("{path}/pyvenv.cfg"), &settings);
        let prefix = self.project.join(path).canonicalize().unwrap();
        fs::create_dir_all(prefix.join(format!("lib/python{}/site-packages", PYTHON.minor)))
            .unwrap();
        fs::create_dir(prefix.join("bin")).unwrap();
        symlink(&PYTHON.path, prefix.join("bin/python")).unwrap();
        prefix
    }
}
