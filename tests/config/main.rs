//! Config files: in-process, through the `wsp` command, and in the examples.

#[path = "../support/mod.rs"]
mod support;

mod arguments;
mod blocks;
mod commands;
mod defaults;
mod environment;
mod examples;
mod files;
mod hatch;
mod home;
mod imports;
mod isolation;
mod jq;
mod links;
mod mcp_examples;
mod mistakes;
mod not_installed;
mod numbers;
mod options;
mod output;
mod paths;
mod python;
mod schema;
mod serving;
mod templates;
mod transforms;
mod warm_imports;
mod workflows;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use support::{assert_contains, field, with_scripts};
use tempfile::TempDir;
use wsp_core::{Config, Error, Registry};

/// The test program's functions, and the entries of `toml`.
#[track_caller]
fn registry(toml: &str) -> Registry {
    Registry::linked()
        .unwrap()
        .with_config(Config::from_toml("test.toml", &with_scripts(toml)).unwrap())
        .unwrap()
}

/// Calls the one entry whose keys are `keys`.
#[track_caller]
fn call(keys: &str, params: Value) -> Result<Value, Error> {
    registry(&format!("[handlers.it]\n{keys}")).dispatch("it", params)
}

/// The report on a file that does not load.
#[track_caller]
fn report(toml: &str) -> String {
    Config::from_toml("test.toml", toml).unwrap_err().to_string()
}

/// A temporary folder to write files in and run programs from.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        support::real(&self.0).join(name.replace('/', std::path::MAIN_SEPARATOR_STR))
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    fn load(&self, toml: &str) -> Registry {
        Registry::linked()
            .unwrap()
            .with_config(Config::load(self.write("wsp.toml", with_scripts(toml))).unwrap())
            .unwrap()
    }

    fn wsp(&self) -> Command {
        let mut command = Command::new(support::program("wsp"));
        command.current_dir(self.path(""));
        command
    }
}

/// The JSON that a command line printed: its result, or its error.
#[track_caller]
fn answer(command: &mut Command) -> Result<Value, Error> {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    match status.success() {
        true => Ok(serde_json::from_slice(&stdout).unwrap()),
        false => Err(serde_json::from_str(stderr.lines().last().unwrap()).expect(&stderr)),
    }
}
