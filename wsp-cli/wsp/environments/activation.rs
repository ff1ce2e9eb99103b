//! `environment/activation`.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;
use wsp_core::{Context, params, register};

use super::lookup::Environment;
use super::project::{InProject, invalid_param, with_backend};
use super::variables::{self, Changes};
use crate::managers::Variables;
use crate::python::shell::{self, Shell};
use crate::python::{EnvironmentFolder, redirect};

const METHOD: &str = "environment/activation";

/// A terminal needs these, whatever a tool would keep from its own commands.
const TERMINALS_OWN: [&str; 6] = ["COLORTERM", "PATH", "SHELL", "TERM", "TERMINFO", "TERM_PROGRAM"];

#[params]
struct ActivationParams {
    /// The environment's id.
    #[param(min = 1, max = 128)]
    id: Option<String>,
    /// In place of an id, the folder of any environment. No tool is asked for its variables.
    prefix: Option<PathBuf>,
    /// Also give the changes as a script for this shell.
    shell: Option<Shell>,
}

/// The changes to make to a process's environment variables.
#[derive(Serialize, JsonSchema)]
struct Activation {
    /// The variables to set.
    set: Variables,
    /// The variables to remove.
    unset: Vec<String>,
    /// The folders to put at the front of PATH afterwards, in order.
    path_prepend: Vec<String>,
    /// The same changes, for the shell to source.
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<String>,
}

/// Give the variables that put a terminal, a debugger or a language server in an environment.
#[register("environment/activation", kind = "composite")]
fn activation(params: InProject<ActivationParams>, ctx: &Context) -> Result<Activation> {
    let (params, ctx) = params.enter_folder(METHOD, ctx)?;
    let (Changes { mut set, mut unset, path }, folder) = match (params.id, params.prefix) {
        (Some(id), None) => {
            let ctx = with_backend(ctx)?;
            let (environment, _in_use) = Environment::find_for_use(&id, &ctx)?;
            let mut changes = Changes::all(&environment, &ctx)?;
            if environment.candidate.default {
                // A terminal moves on to other projects, whose tools must not fill this environment.
                changes.restore_tool_settings();
            }
            (changes, environment.folder)
        }
        (None, Some(prefix)) => {
            let folder = open(&prefix, &ctx)?;
            (Changes::without_id(&folder)?, folder)
        }
        (None, None) => {
            return Err(invalid_param(METHOD, "id", "required", "or 'prefix' is needed").into());
        }
        (Some(_), Some(_)) => {
            return Err(invalid_param(METHOD, "prefix", "conflict", "cannot go with 'id'").into());
        }
    };

    let mut added = None;
    if let Some(path) = path {
        let folders: Vec<PathBuf> = env::split_paths(&path).collect();
        let ours: Vec<PathBuf> = env::var_os("PATH").iter().flat_map(env::split_paths).collect();
        match folders.strip_suffix(&ours[..]) {
            Some(front) => added = Some(env::join_paths(front)?),
            // The tool did more than add to the front.
            None => drop(set.insert("PATH".into(), path)),
        }
    }
    let front = variables::search_path(&folder, &[added.as_deref()])?;
    let path_prepend: Vec<_> =
        env::split_paths(&front).map(|it| it.display().to_string()).collect();

    let stays = |name: &str| TERMINALS_OWN.contains(&name) || shell::keeps(name);
    unset.retain(|name| !set.contains_key(name) && !stays(name));
    unset.sort();
    unset.dedup();
    let script = params.shell.map(|shell| shell.script(&set, &unset, &path_prepend)).transpose()?;
    Ok(Activation { set, unset, path_prepend, script })
}

fn open(prefix: &Path, ctx: &Context) -> Result<EnvironmentFolder> {
    let folder = EnvironmentFolder::open(redirect::join(&ctx.working_folder()?, prefix))?;
    let fault = match folder {
        Some(folder) if folder.interpreter().exists() => return Ok(folder),
        Some(_) => format!("is '{}', whose interpreter has gone", prefix.display()),
        None => format!("must be an environment's folder, which '{}' is not", prefix.display()),
    };
    Err(invalid_param(METHOD, "prefix", "path", &fault).into())
}
