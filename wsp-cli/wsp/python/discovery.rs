//! Chooses an interpreter: on PATH, then among those that tools such as pyenv and uv have installed.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use wsp_core::{Context, Error, Output, code};

use super::project::Requirement;
use super::{installed, release, version};
use crate::system::platform::{self, RealPath};
use crate::system::{folders, shortage};

/// The minor versions of Python 3 that are looked for by name.
const MINORS: Range<u32> = 6..30;

const VERSION_SCRIPT: &str = r#"import sys
print("%d.%d.%d" % sys.version_info[:3], getattr(sys, "_base_executable", sys.executable))"#;

/// An interpreter that has been seen to run, and that belongs to no virtual environment.
#[derive(Serialize)]
pub(crate) struct Interpreter {
    pub(crate) path: PathBuf,
    pub(crate) version: String,
}

/// Like [`find`], where there is no tool to fall back on.
pub(crate) fn require(
    request: Option<&str>,
    requirement: &Requirement,
    ctx: &Context,
) -> Result<Interpreter> {
    find(request, requirement, ctx)?.ok_or_else(|| {
        let wanted = request.unwrap_or("3");
        let message = match requirement.to_string() {
            any if any.is_empty() => format!(
                "Python {wanted} is not on PATH or in pyenv's or uv's folder; install it, \
                 for example with `uv python install {wanted}`"
            ),
            range => {
                format!("no installed Python {wanted} meets the project's {range}; install one")
            }
        };
        Error::new(code::PYTHON_UNAVAILABLE, message).with_field("python_version", request).into()
    })
}

/// The first interpreter that the project allows and that has the requested version, if any.
pub(crate) fn find(
    request: Option<&str>,
    requirement: &Requirement,
    ctx: &Context,
) -> Result<Option<Interpreter>> {
    let mut on_path = installed::on_path();
    if request.is_some() {
        // A shim is slow to run and leads to pyenv's folder, which is searched anyway.
        let shims = installed::pyenv_root().join("shims");
        on_path.retain(|folder| *folder != shims);
    }
    let system =
        if folders::PATH_HAS_SYSTEM_PYTHONS { Vec::new() } else { installed::by_system()? };
    let everywhere = [on_path.clone(), system, installed::by_installers()?].concat();
    // Only on PATH may an interpreter lack the name that includes its version.
    let is_named = request.is_some() && platform::HAS_VERSIONED_NAMES;
    let plain = if is_named { &on_path } else { &everywhere };
    let versioned = request.map(|request| format!("python{}", version::minor(request)));
    let programs = versioned
        .iter()
        .flat_map(|name| everywhere.iter().map(move |folder| platform::program(folder, name)))
        .chain(plain.iter().map(|folder| folder.join(platform::PYTHON_3)))
        // Where the project rules out the default, any other that is installed may do.
        .chain(MINORS.rev().filter(|_| request.is_none()).flat_map(|minor| {
            on_path.iter().map(move |folder| platform::program(folder, &format!("python3.{minor}")))
        }));

    let (ctx, mut tried) = (ctx.without_progress(), HashSet::new());
    let fits = |version: &str| {
        request.is_none_or(|request| version::satisfies(version, request))
            && requirement.allows(version)
    };
    for program in programs {
        let Some(real) = program.real_path().ok().filter(|real| tried.insert(real.clone())) else {
            continue;
        };
        if release::read(&real).is_some_and(|version| !fits(&version)) {
            continue;
        }
        if let Some(found) = describe(&program, &ctx)?.filter(|found| fits(&found.version)) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// The `python` that a tool would find on PATH, and its `X.Y` if its files tell that.
pub(crate) fn first_on_path() -> Option<(PathBuf, String)> {
    let path = which::which("python").or_else(|_| which::which("python3")).ok()?;
    let real = path.real_path().ok()?;
    let named = version::numeric_prefix(real.file_name()?.to_str()?.strip_prefix("python")?);
    let version = if named.contains('.') { named } else { release::read(&real)? };
    Some((path, version::minor(&version).into()))
}

/// Runs a program to learn which installed Python it is, or was made from.
pub(crate) fn describe(program: &Path, ctx: &Context) -> Result<Option<Interpreter>> {
    let arguments = ["-I", "-S", "-Xutf8", "-c", VERSION_SCRIPT].map(Path::new);
    let output = shortage::runnable(ctx.command([program].iter().chain(&arguments)).output())?;
    Ok(output.filter(|output| output.exit_code == 0).as_ref().and_then(parse_description))
}

fn parse_description(output: &Output) -> Option<Interpreter> {
    let (version, path) = output.stdout.lines().last()?.split_once(' ')?;
    // An environment built on another would break when that one is deleted.
    let is_base = |path: &PathBuf| {
        platform::prefix_of(path).is_some_and(|prefix| !prefix.join("pyvenv.cfg").exists())
    };
    let path =
        [PathBuf::from(path), Path::new(path).real_path().ok()?].into_iter().find(is_base)?;
    Some(Interpreter { path, version: version.into() })
}
