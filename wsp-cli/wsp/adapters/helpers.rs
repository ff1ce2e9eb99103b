//! Internal methods with which a config's steps can look at the machine, with no shell.

use std::borrow::Borrow;
use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE, Engine};
use serde::Serialize;
use serde_json::Value;
use sha2::Digest;
use wsp_core::{Context, Error, params, register};

use crate::managers::{Candidate, Files};
use crate::python::project::{self, Requirement};
use crate::python::{self, EnvironmentFolder, Interpreter};
use crate::system::state;

#[params]
struct ProjectParams {
    /// The names of the files that mark a project's folder.
    files: Vec<String>,
    /// An environment variable that, if it is set, names the folder to start from.
    variable: Option<String>,
}

#[derive(Serialize)]
struct Project {
    folder: PathBuf,
    files: Vec<String>,
    pyproject: Value,
}

/// The nearest folder that holds any of some files, from the working one up to its repository's root.
#[register("wsp/project", internal, read_only)]
fn find_project(params: ProjectParams, ctx: &Context) -> Result<Project> {
    let chosen = params.variable.as_deref().and_then(state::path_variable);
    let start = python::redirect::join(&ctx.working_folder()?, &chosen.unwrap_or_default());
    let holds = |folder: &Path, name: &String| folder.join(name).is_file();
    let marked = |folder: &&Path| params.files.iter().any(|name| holds(folder, name));
    let folder = project::ancestors(&start).find(marked).unwrap_or(&start);
    Ok(Project {
        folder: folder.into(),
        files: params.files.into_iter().filter(|name| holds(folder, name)).collect(),
        pyproject: project::read(folder)?,
    })
}

#[params]
struct TomlParams {
    file: PathBuf,
}

/// A TOML file's contents, or null if there is no such file.
#[register("wsp/toml", internal, read_only)]
fn toml_file(params: TomlParams, ctx: &Context) -> Result<Value> {
    Ok(Value::clone(&*Files::default().toml(&ctx.working_folder()?.join(params.file))?))
}

#[params]
struct FoldersParams {
    /// The folders to look in, which need not exist. A leading `~` is the home folder.
    paths: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Contents {
    path: PathBuf,
    environments: Vec<Candidate>,
}

/// The environments directly inside each of some folders.
#[register("wsp/folders", internal, read_only)]
fn folders(params: FoldersParams, ctx: &Context) -> Result<Vec<Contents>> {
    let contents = |path: &PathBuf| {
        let path = match (path.strip_prefix("~"), env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path::absolute(ctx.working_folder()?.join(path))?,
        };
        let found = EnvironmentFolder::all_in(&path)?.into_iter();
        let environments = found.map(|(id, prefix)| Candidate::at(id, prefix)).collect();
        Ok(Contents { path, environments })
    };
    params.paths.iter().map(contents).collect()
}

#[params]
struct ProgramParams {
    /// The programs that would do, best first.
    #[param(min = 1)]
    names: Vec<String>,
}

/// The path of the first of some programs that is on PATH.
#[register("wsp/program", internal, read_only)]
fn program(params: ProgramParams) -> Result<PathBuf, Error> {
    find_program(&params.names)
}

pub(super) fn find_program(names: &[impl Borrow<str>]) -> Result<PathBuf, Error> {
    names.iter().find_map(|name| which::which(name.borrow()).ok()).ok_or_else(|| {
        let names = names.join(" or ");
        Error::failed("spawn-failed", format!("could not find {names} on PATH; install it first"))
    })
}

#[params]
struct PythonParams {
    /// `X.Y` or `X.Y.Z`. Without it, the default `python3`.
    python_version: Option<String>,
    /// The folder of a project whose `requires-python` it must meet.
    project: Option<PathBuf>,
    /// The one that `create` was given, whose version is `python_version`.
    interpreter: Option<PathBuf>,
    /// Without a version, take the one in the project's `.python-version`.
    #[param(default)]
    pinned: bool,
}

/// An installed Python's path and full version.
#[register("wsp/python", internal, read_only)]
fn interpreter(params: PythonParams, ctx: &Context) -> Result<Interpreter> {
    if let (Some(path), Some(version)) = (params.interpreter, params.python_version.clone()) {
        return Ok(Interpreter { path, version });
    }
    let pin = || project::pinned_version(params.project.as_deref().filter(|_| params.pinned)?);
    python::require(
        params.python_version.clone().or_else(pin).as_deref(),
        &Requirement::of(params.project.as_deref())?,
        ctx,
    )
}

#[params]
#[serde(rename_all = "lowercase")]
enum Algorithm {
    Md5,
    Sha256,
}

#[params]
struct DigestParams {
    algorithm: Algorithm,
    text: String,
}

/// A text's digest in URL-safe base64, which tools put in their folders' names.
#[register("wsp/digest", internal, read_only)]
fn digest(params: DigestParams) -> String {
    match params.algorithm {
        Algorithm::Md5 => BASE64_URL_SAFE.encode(md5::Md5::digest(params.text)),
        Algorithm::Sha256 => BASE64_URL_SAFE.encode(sha2::Sha256::digest(params.text)),
    }
}

#[params]
struct ChooseParams {
    /// The name that `create` was given.
    name: String,
    /// The environments that the project declares.
    candidates: Vec<Value>,
    /// Where to declare another.
    declared_in: String,
}

/// The candidate of that name, for a tool that creates only what its project declares.
#[register("wsp/choose", internal, read_only)]
fn choose(params: ChooseParams) -> Result<Value, Error> {
    let ChooseParams { name, candidates, declared_in } = params;
    let Some(found) = candidates.iter().find(|candidate| candidate["id"] == name) else {
        let names: Vec<_> = candidates.iter().filter_map(|one| one["id"].as_str()).collect();
        let message = format!(
            "the tool creates only environments that the project declares ({}); \
             declare '{name}' in {declared_in} first",
            names.join(", ")
        );
        return Err(Error::failed("undeclared-environment", message));
    };
    match (&found["prefix"], found["env_error"].as_str()) {
        (Value::Null, Some(cause)) => {
            Err(Error::failed("missing-plugins", format!("the tool cannot read '{name}': {cause}")))
        }
        _ => Ok(found.clone()),
    }
}
