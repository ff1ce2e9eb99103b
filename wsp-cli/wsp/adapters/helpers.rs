//! Internal methods with which a config's steps can look at the machine, with no shell.

use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context as _, Result};
use base64::prelude::{BASE64_URL_SAFE, Engine};
use serde::Serialize;
use serde_json::Value;
use sha2::Digest;
use wsp_core::{Context, Error, params, register};

use crate::environments::backend::Candidate;
use crate::python::{self, EnvironmentFolder, Interpreter};
use crate::system::state;

#[params]
struct ProjectParams {
    /// The names of the files that mark a project's folder.
    files: Vec<String>,
}

#[derive(Serialize)]
struct Project {
    folder: PathBuf,
    files: Vec<String>,
    pyproject: Value,
}

/// The nearest folder at or above the working one that holds any of some files.
#[register("wsp/project", internal, read_only)]
fn project(params: ProjectParams) -> Result<Project> {
    let here = env::current_dir()?;
    let holds = |folder: &Path, name: &String| folder.join(name).is_file();
    let marked = |folder: &&Path| params.files.iter().any(|name| holds(folder, name));
    let folder = here.ancestors().find(marked).unwrap_or(&here);
    let file = folder.join("pyproject.toml");
    let read = || Ok::<Value, anyhow::Error>(toml::from_str(&fs::read_to_string(&file)?)?);
    let pyproject = file.is_file().then(read).transpose();
    Ok(Project {
        folder: folder.into(),
        files: params.files.into_iter().filter(|name| holds(folder, name)).collect(),
        pyproject: pyproject.with_context(|| format!("could not read {}", file.display()))?.into(),
    })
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
fn folders(params: FoldersParams) -> Result<Vec<Contents>> {
    let contents = |path: &PathBuf| {
        let path = match (path.strip_prefix("~"), env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path::absolute(path)?,
        };
        let environments = state::entries(&path)?
            .into_iter()
            .filter(|entry| EnvironmentFolder::open(entry.path()).is_some())
            .filter_map(|entry| {
                Some(Candidate::at(entry.file_name().into_string().ok()?, entry.path()))
            })
            .collect();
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
    params.names.iter().find_map(|name| which::which(name).ok()).ok_or_else(|| {
        let names = params.names.join(" or ");
        Error::failed("spawn-failed", format!("could not find {names} on PATH; install it first"))
    })
}

#[params]
struct PythonParams {
    /// `X.Y` or `X.Y.Z`. Without it, the default `python3`.
    python_version: Option<String>,
}

/// An installed Python's path and full version.
#[register("wsp/python", internal, read_only)]
fn interpreter(params: PythonParams, ctx: &Context) -> Result<Interpreter> {
    python::require(params.python_version.as_deref(), ctx)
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
