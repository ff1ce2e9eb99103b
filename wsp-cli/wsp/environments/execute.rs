//! `environment/execute`.

use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context as _, Result};
use serde_json::json;
use wsp_core::environment::ExecuteParams;
use wsp_core::{Context, Error, Output, register};

use super::backend;
use super::lookup::{Environment, not_found};
use super::variables;
use crate::managers::Variables;
use crate::python::{EnvironmentFolder, programs};
use crate::system::lock::{Lock, Mode};

/// Run a command in an environment.
#[register("environment/execute", kind = "composite")]
fn execute(mut params: ExecuteParams, ctx: &Context) -> Result<Output> {
    let id = &params.id;
    let Environment { candidate, folder } = Environment::find(id, ctx)?;
    let _in_use =
        Lock::wait(&folder.prefix, Mode::Shared, "a delete", ctx)?.ok_or_else(|| not_found(id))?;
    if !folder.interpreter().exists() {
        // `python` would be some other one, further along PATH.
        let message = format!("the interpreter of '{id}' has gone; delete it and create it again");
        return Err(Error::failed("broken-environment", message).into());
    }
    if let Some(cause) = candidate.env_error {
        let message = format!("the tool cannot work out the variables of '{id}': {cause}");
        return Err(Error::failed("broken-environment", message).into());
    }

    let mut to_set = candidate.env.unwrap_or_default();
    if ctx.has_method(backend::VARIABLES) {
        let params = json!({ "id": id, "prefix": folder.prefix.to_str() });
        let mut more: Variables = backend::ask(ctx, backend::VARIABLES, params)?;
        // A tool that is asked for all its variables hands ours back with them.
        for name in variables::to_remove() {
            more.retain(|key, value| key != name || env::var(name).as_ref() != Ok(value));
        }
        to_set.extend(more);
    }
    let mut requested = params.env.take().unwrap_or_default();
    let usual = to_set.get("PATH").map(OsString::from).or_else(|| env::var_os("PATH"));
    let given = requested.remove("PATH").map(OsString::from);
    let (given, usual) = (given.as_deref(), usual.as_deref());
    let path = variables::search_path(&folder, &[given.or(usual)])?;
    to_set.insert("PATH".into(), path.to_string_lossy().into());
    to_set.extend(variables::to_set(id, &folder)?);
    to_set.extend(requested);

    if let (None, Some(cwd)) = (&params.cwd, candidate.cwd) {
        fs::create_dir_all(&cwd).with_context(|| format!("could not make {cwd}"))?;
        params.cwd = Some(cwd);
    }
    if ctx.has_method(backend::EXECUTE) {
        params.env = Some(to_set);
        let mut request = serde_json::to_value(&params)?;
        request["prefix"] = json!(folder.prefix.to_str());
        return backend::call(ctx, backend::EXECUTE, request);
    }
    let cwd = path::absolute(params.cwd.as_deref().map_or(Path::new("."), Path::new))?;
    let search_path = variables::search_path(&folder, &[given, usual])?;
    let mut argv: Vec<OsString> = params.argv.iter().map(OsString::from).collect();
    argv[0] = find_program(&params.argv[0], &search_path, &cwd, &folder, ctx)?.into();
    let mut command = ctx.command(argv);
    if params.cwd.is_some() {
        command = command.cwd(cwd);
    }
    command = variables::to_remove().fold(command, wsp_core::Command::env_remove);
    command = candidate.env_remove.iter().fold(command, wsp_core::Command::env_remove);
    command = to_set.iter().fold(command, |command, (name, value)| command.env(name, value));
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
    let message = match foreign {
        None => format!("could not find an executable '{name}' in the environment or on PATH"),
        Some(other) => format!(
            "'{name}' is not installed in the environment, and {} belongs to another Python; \
             install it here with `uv pip install PACKAGE` or `python -m pip install PACKAGE` \
             (`python -m ensurepip` adds pip), or give that path to run it anyway",
            other.display()
        ),
    };
    Err(Error::failed("spawn-failed", message).with_field("program", name).into())
}
