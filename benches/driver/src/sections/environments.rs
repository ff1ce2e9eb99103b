//! The built-in environment store against uv, as whole processes with warm caches.

#[path = "../../../../examples/support/install.rs"]
pub(super) mod install;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::programs::Program;
use crate::routes::process::{self, Printed};
use crate::row::{Contender, Probe, Role, Row, Section, Target, mean};

pub(super) const UV: &str = "uv==0.14.0";
const PACKAGES: usize = 100;
const ENVIRONMENTS: usize = 1000;

pub fn section() -> Section {
    let row = |name, job: fn(Place) -> Result<Probe>| {
        let entry = |name, role| Contender::new(name, role, move || job(Place::new(role)?));
        Row::new(name, Target::Beats(2.0), vec![entry("wsp", Role::Wsp), entry("uv", Role::Peer)])
    };
    let list = Contender::new("wsp", Role::Wsp, || list(Place::new(Role::Wsp)?));
    let rows = vec![
        row("create", |place| create(place, false)),
        row("create/uv-offline", |place| create(place, true)),
        row("get/100-packages", get),
        row("execute", execute),
        Row::new("list/1000-environments", Target::AtMost(0.050), vec![list]),
    ];
    Section::new("environments", "Python environments", rows)
}

/// One tool with a folder of its own, in which it has made the environment `first`.
struct Place {
    is_wsp: bool,
    program: PathBuf,
    folder: TempDir,
    path: OsString,
}

impl Place {
    fn new(role: Role) -> Result<Self> {
        let is_wsp = role == Role::Wsp;
        let program =
            if is_wsp { Program::Stock.path()? } else { install::python_tool(UV)?.join("uv") };
        let place = Self { is_wsp, program, folder: tempfile::tempdir()?, path: search_path()? };
        install::run(&mut place.creating("first", false))?;
        Ok(place)
    }

    /// The tool, with the arguments that suit it.
    fn command(&self, wsp: &[&str], uv: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(self.folder.path()).env("PATH", &self.path);
        if self.is_wsp {
            command.args(wsp).env("WSP_STATE_DIR", self.folder.path());
        } else {
            command.args(uv).env("UV_CACHE_DIR", self.folder.path().join("cache"));
            command.env("VIRTUAL_ENV", self.prefix("first"));
            command.env("UV_PYTHON_DOWNLOADS", "never");
        }
        command
    }

    /// Unless `offline`, uv may ask the index for the newest pip.
    fn creating(&self, name: &str, offline: bool) -> Command {
        let folder = format!("envs/{name}");
        let mut uv = vec!["venv", "--seed", "--no-project", "--python", "python3", &folder];
        uv.extend(offline.then_some("--offline"));
        self.command(&["environment/create", "--name", name], &uv)
    }

    fn prefix(&self, name: &str) -> PathBuf {
        self.folder.path().join("envs").join(name)
    }
}

/// PATH with the real `python3` in front, so that no tool waits for a shim.
pub(super) fn search_path() -> Result<OsString> {
    let mut printed = Printed::default();
    let ask = ["-c", "import os, sys; print(os.path.dirname(sys.executable), end='')"];
    printed.time_checked(Command::new("python3").args(ask), |_| true)?;
    let python = PathBuf::from(String::from_utf8(printed.stdout)?);
    let inherited = env::var_os("PATH").unwrap_or_default();
    Ok(env::join_paths([python].into_iter().chain(env::split_paths(&inherited)))?)
}

fn site_packages(prefix: &Path) -> Result<PathBuf> {
    let version = fs::read_dir(prefix.join("lib"))?.next().context("an empty lib folder")??;
    Ok(version.path().join("site-packages"))
}

/// How many items of a JSON list have a `name` that starts with `copy`.
fn copies(text: &str, pointer: &str) -> usize {
    let printed: Value = serde_json::from_str(text).unwrap_or_default();
    let items = printed.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
    items.filter(|item| item["name"].as_str().is_some_and(|name| name.starts_with("copy"))).count()
}

fn create(place: Place, offline: bool) -> Result<Probe> {
    let (prefix, mut printed) = (place.prefix("next"), Printed::default());
    Ok(Box::new(move |count| {
        mean(count, || {
            let has_pip = |_: &str| {
                let module = site_packages(&prefix).map(|site| site.join("pip/__main__.py"));
                prefix.join("bin/pip").exists() && module.is_ok_and(|module| module.exists())
            };
            let elapsed = printed.time_checked(&mut place.creating("next", offline), has_pip)?;
            fs::remove_dir_all(&prefix)?;
            Ok(elapsed)
        })
    }))
}

/// The packages are only their metadata, which is all that either tool reads.
fn get(place: Place) -> Result<Probe> {
    let site = site_packages(&place.prefix("first"))?;
    for index in 0..PACKAGES {
        let folder = site.join(format!("copy{index}-1.{index}.dist-info"));
        fs::create_dir(&folder)?;
        let headers = format!("Metadata-Version: 2.1\nName: copy{index}\nVersion: 1.{index}\n\n");
        fs::write(folder.join("METADATA"), headers + &crate::samples::log(10_000))?;
    }
    let uv = ["pip", "list", "--format", "json"];
    let command = place.command(&["environment/get", "--id", "first"], &uv);
    let pointer = if place.is_wsp { "/installed_packages" } else { "" };
    Ok(Box::new(process::probe(command, place, move |text| copies(text, pointer) == PACKAGES)))
}

fn execute(place: Place) -> Result<Probe> {
    let wsp = ["environment/execute", "--id", "first", "--", "true"];
    let command = place.command(&wsp, &["run", "--no-project", "--", "true"]);
    let result = process::prints_json(json!({"exit_code": 0, "stdout": "", "stderr": ""}));
    let is_wsp = place.is_wsp;
    let is_right = move |text: &str| if is_wsp { result(text) } else { text.is_empty() };
    Ok(Box::new(process::probe(command, place, is_right)))
}

/// The environments are copies of the first without its packages, which `list` does not read.
fn list(place: Place) -> Result<Probe> {
    let first = place.prefix("first");
    for index in 1..ENVIRONMENTS {
        let copy = place.prefix(&format!("copy{index}"));
        fs::create_dir_all(copy.join("bin"))?;
        fs::copy(first.join("pyvenv.cfg"), copy.join("pyvenv.cfg"))?;
        std::os::unix::fs::symlink(first.join("bin/python"), copy.join("bin/python"))?;
    }
    let command = place.command(&["environment/list"], &[]);
    let is_right =
        |text: &str| copies(text, "") == ENVIRONMENTS - 1 && !text.contains(r#""broken":true"#);
    Ok(Box::new(process::probe(command, place, is_right)))
}
