//! `environment/execute`.

use std::env;
use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use serde_json::json;
use wsp_core::environment::ExecuteParams;
use wsp_core::{Context, Error, Output, register};

use super::backend::{self, Variables};
use super::lookup::{Environment, ID_VARIABLE, not_found};
use crate::python::EnvironmentFolder;
use crate::system::lock::{Lock, Mode};

/// Run a command in an environment.
#[register("environment/execute", kind = "composite")]
fn execute(params: ExecuteParams, ctx: &Context) -> Result<Output> {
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
    let mut variables = candidate.env.unwrap_or_default();
    if ctx.has_method(backend::VARIABLES) {
        let params = json!({ "id": id, "prefix": folder.prefix.to_str() });
        variables.extend(backend::ask::<Variables>(ctx, backend::VARIABLES, params)?);
    }
    let search_path = search_path(&folder, variables.get("PATH"))?;
    variables.extend([
        ("PATH".into(), search_path.to_string_lossy().into()),
        ("VIRTUAL_ENV".into(), folder.prefix.display().to_string()),
        (ID_VARIABLE.into(), id.clone()),
    ]);
    variables.extend(params.env.clone().unwrap_or_default());

    if ctx.has_method(backend::EXECUTE) {
        let mut request = serde_json::to_value(&params)?;
        request["prefix"] = json!(folder.prefix.to_str());
        request["env"] = json!(variables);
        return backend::call(ctx, backend::EXECUTE, request);
    }
    let cwd = path::absolute(params.cwd.as_deref().map_or(Path::new("."), Path::new))?;
    let mut argv: Vec<OsString> = params.argv.iter().map(OsString::from).collect();
    argv[0] = program(&params.argv[0], &search_path, &cwd)?.into();
    let mut command = ctx.command(argv).env_remove("PYTHONHOME");
    if params.cwd.is_some() {
        command = command.cwd(cwd);
    }
    for (key, value) in variables {
        command = command.env(key, value);
    }
    let timeout = params.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok(command.timeout(timeout).exec()?)
}

/// The environment's programs, then the PATH that its tool would set, or ours.
fn search_path(folder: &EnvironmentFolder, from_tool: Option<&String>) -> Result<OsString> {
    let rest = from_tool.map(OsString::from).or_else(|| env::var_os("PATH"));
    let rest = rest.iter().flat_map(env::split_paths).filter(|entry| *entry != folder.scripts());
    env::join_paths([folder.scripts()].into_iter().chain(rest))
        .with_context(|| format!("{} cannot be put on PATH", folder.scripts().display()))
}

fn program(name: &str, search_path: &OsString, cwd: &Path) -> Result<PathBuf, Error> {
    which::which_in(name, Some(search_path), cwd).map_err(|_| {
        let message =
            format!("could not find an executable '{name}' in the environment or on PATH");
        Error::failed("spawn-failed", message).with_field("program", name)
    })
}
