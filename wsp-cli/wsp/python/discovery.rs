//! Finds installed interpreters: on PATH, then in pyenv's and uv's folders.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use wsp_core::{Context, Error, code};

use super::version;
use crate::system::{platform, state};

const VERSION_SCRIPT: &str = r#"import sys
print("%d.%d.%d" % sys.version_info[:3], getattr(sys, "_base_executable", sys.executable))"#;

/// An interpreter that has been seen to run, and that belongs to no virtual environment.
#[derive(Serialize)]
pub(crate) struct Interpreter {
    pub(crate) path: PathBuf,
    pub(crate) version: String,
}

/// Like [`find`], where there is no tool to fall back on.
pub(crate) fn require(request: Option<&str>, ctx: &Context) -> Result<Interpreter> {
    find(request, ctx)?.ok_or_else(|| {
        let wanted = request.unwrap_or("3");
        let message = format!(
            "Python {wanted} is not on PATH or in pyenv's or uv's folder; install it, \
             for example with `uv python install {wanted}`"
        );
        Error::new(code::PYTHON_UNAVAILABLE, message).with_field("python_version", request).into()
    })
}

/// The first interpreter of the requested version, or without a request the default `python3`.
pub(crate) fn find(request: Option<&str>, ctx: &Context) -> Result<Option<Interpreter>> {
    let home = env::home_dir().unwrap_or_default();
    let pyenv = variable("PYENV_ROOT").unwrap_or_else(|| home.join(".pyenv"));
    let uv = variable("UV_PYTHON_INSTALL_DIR").unwrap_or_else(|| {
        variable("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share")).join("uv/python")
    });
    let mut on_path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    if request.is_some() {
        // A shim is slow to run and leads to pyenv's folder, which is searched anyway.
        on_path.retain(|folder| *folder != pyenv.join("shims"));
    }
    let everywhere =
        [on_path.clone(), newest_first(&pyenv.join("versions")), newest_first(&uv)].concat();
    // Only on PATH may an interpreter lack the name that includes its version.
    let plain = if request.is_some() { &on_path } else { &everywhere };
    let versioned = request.map(|request| format!("python{}", version::minor(request)));
    let programs = versioned
        .iter()
        .flat_map(|name| everywhere.iter().map(move |folder| folder.join(name)))
        .chain(plain.iter().map(|folder| folder.join("python3")));

    let (ctx, mut tried) = (ctx.without_progress(), HashSet::new());
    for program in programs.filter(|program| program.is_absolute()) {
        if !program.canonicalize().is_ok_and(|real| tried.insert(real)) {
            continue;
        }
        let found = describe(&program, &ctx);
        if ctx.is_cancelled() {
            return Err(Error::cancelled().into());
        }
        let fits =
            |found: &Interpreter| request.is_none_or(|r| version::satisfies(&found.version, r));
        if let Some(found) = found.filter(fits) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn describe(program: &Path, ctx: &Context) -> Option<Interpreter> {
    let output = ctx.command([program.to_str()?, "-I", "-S", "-c", VERSION_SCRIPT]).run().ok()?;
    let (version, path) = output.stdout.lines().last()?.split_once(' ')?;
    // An environment built on another would break when that one is deleted.
    let is_base = |path: &PathBuf| {
        platform::prefix_of(path).is_some_and(|prefix| !prefix.join("pyvenv.cfg").exists())
    };
    let path =
        [PathBuf::from(path), Path::new(path).canonicalize().ok()?].into_iter().find(is_base)?;
    Some(Interpreter { path, version: version.into() })
}

/// The `bin` of each installation in `folder`: stable CPython by falling version, then the rest.
fn newest_first(folder: &Path) -> Vec<PathBuf> {
    let mut entries = state::entries(folder).unwrap_or_default();
    entries.sort_by_cached_key(|entry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let version = name.trim_start_matches("cpython-").split('-').next().unwrap_or_default();
        let numbers: Option<Vec<u32>> = version.split('.').map(|part| part.parse().ok()).collect();
        Reverse((numbers, name))
    });
    entries.iter().map(|entry| platform::scripts(&entry.path())).collect()
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
