//! `environment/execute`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde_json::json;
use wsp_core::environment::ExecuteParams;
use wsp_core::{Context, Error, Output, register};

use super::backend;
use super::lookup::Environment;
use super::project::InProject;
use super::variables::{self, Changes};
use crate::python::{EnvironmentFolder, programs};

/// Run a command in an environment.
#[register("environment/execute", kind = "composite")]
fn execute(params: InProject<ExecuteParams>, ctx: &Context) -> Result<Output> {
    let (mut params, ref ctx) = params.enter("environment/execute", ctx)?;
    let (environment, _in_use) = Environment::find_for_use(&params.id, ctx)?;
    let mut changes = Changes::all(&environment, ctx)?;
    let Environment { candidate, folder } = environment;
    changes.set.extend(variables::by_true_names(params.env.take().unwrap_or_default()));
    let (given, usual) = (changes.set.remove("PATH").map(OsString::from), changes.usual_path());
    let (given, usual) = (given.as_deref(), usual.as_deref());
    let path = variables::search_path(&folder, &[given.or(usual)])?;

    if let (None, Some(cwd)) = (&params.cwd, candidate.cwd) {
        let place = ctx.working_folder()?.join(&cwd);
        fs::create_dir_all(place).with_context(|| format!("could not make {cwd}"))?;
        params.cwd = Some(cwd);
    }
    if ctx.has_method(backend::EXECUTE) {
        changes.set.insert("PATH".into(), path.to_string_lossy().into());
        params.env = Some(changes.set);
        let mut request = serde_json::to_value(&params)?;
        request["prefix"] = json!(folder.prefix.to_str());
        return backend::call(ctx, backend::EXECUTE, request);
    }
    let cwd = ctx.working_folder()?.join(params.cwd.as_deref().unwrap_or_default());
    let search_path = variables::search_path(&folder, &[given, usual])?;
    let mut argv: Vec<OsString> = params.argv.iter().map(OsString::from).collect();
    argv[0] = find_program(&params.argv[0], &search_path, &cwd, &folder, ctx)?.into();
    let mut command = changes.apply(path, ctx).command(argv);
    if params.cwd.is_some() {
        command = command.cwd(cwd);
    }
    let timeout = params.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok(command.timeout(timeout).exec()?)
}

/// The first program of that name which does not belong to another Python. A path is taken as it is.
fn find_program(
    name: &str,
    search_path: &OsStr,
    cwd: &Path,
    folder: &EnvironmentFolder,
    ctx: &Context,
) -> Result<PathBuf> {
    let mut foreign = None;
    for program in which::which_in_all(name, Some(search_path), cwd).into_iter().flatten() {
        if name.contains(path::is_separator) || !programs::is_foreign(&program, folder, ctx)? {
            return Ok(program);
        }
        foreign.get_or_insert(program);
    }
    if programs::names_interpreter(name, folder) {
        return Ok(folder.interpreter());
    }
    let message = match foreign {
        None => format!("could not find an executable '{name}' in the environment or on PATH"),
        Some(other) => format!(
            "'{name}' is not installed in the environment, and {} belongs to another Python; \
             install it here with environment/install, or give that path to run it anyway",
            other.display()
        ),
    };
    Err(Error::failed("spawn-failed", message).with_field("program", name).into())
}
