//! The variables that point a command, and the tools that it starts, at one environment.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Context as _, Result};
use serde_json::json;
use wsp_core::{Context, Error};

use super::backend;
use super::lookup::Environment;
use crate::managers::Variables;
use crate::python::EnvironmentFolder;
use crate::system::platform;

/// Holds the id of the environment that a command runs in.
pub(super) const ID_VARIABLE: &str = "WSP_ENVIRONMENT";

/// Holds the user's own values of the tools' settings, for a `wsp` that the command starts.
const SAVED_VARIABLE: &str = "WSP_SAVED_VARIABLES";

/// These tools prefer an environment of their own choosing to `VIRTUAL_ENV`.
const TOOL_SETTINGS: [&str; 3] =
    ["UV_PROJECT_ENVIRONMENT", "PDM_PYTHON", "POETRY_VIRTUALENVS_PATH"];

/// With any of these, Python or an installer would use another place than the environment.
const MISLEADING: [&str; 8] = [
    "PDM_IGNORE_SAVED_PYTHON",
    "PDM_IN_VENV",
    "PIP_PREFIX",
    "PIP_PYTHON",
    "PIP_TARGET",
    "PIP_USER",
    "PYTHONHOME",
    "UV_SYSTEM_PYTHON",
];

/// How a command's variables differ from ours.
pub(super) struct Changes {
    /// All but PATH.
    pub(super) set: Variables,
    /// Applied before `set`.
    pub(super) unset: Vec<String>,
    /// The PATH that the tool would give, if it has one of its own.
    pub(super) path: Option<String>,
}

impl Changes {
    /// wsp's own, which point any installer at this environment.
    pub(super) fn own(environment: &Environment) -> Result<Changes> {
        let mut set = to_set(&environment.folder)?;
        set.insert(ID_VARIABLE.into(), environment.candidate.id.clone());
        Ok(Changes { set, unset: to_remove().map(String::from).collect(), path: None })
    }

    /// wsp's own, for an environment that no back end knows.
    pub(super) fn without_id(folder: &EnvironmentFolder) -> Result<Changes> {
        let mut set = to_set(folder)?;
        if folder.is_conda() {
            set.insert("CONDA_PREFIX".into(), folder.prefix.display().to_string());
        }
        let unset = to_remove().chain([ID_VARIABLE]).map(String::from).collect();
        let mut changes = Changes { set, unset, path: None };
        // A project's tool would strip it down to that project's packages.
        changes.restore_tool_settings();
        Ok(changes)
    }

    /// The tool's, and then wsp's own.
    pub(super) fn all(environment: &Environment, ctx: &Context) -> Result<Changes> {
        let Environment { candidate, folder } = environment;
        if let Some(cause) = &candidate.env_error {
            return Err(unknown_variables(&candidate.id, cause).into());
        }
        let Changes { set: own, mut unset, .. } = Changes::own(environment)?;
        let mut set = by_true_names(candidate.env.clone().unwrap_or_default());
        if !candidate.env_complete && ctx.has_method(backend::VARIABLES) {
            let params = json!({ "id": candidate.id, "prefix": folder.prefix.to_str() });
            let mut more = by_true_names(backend::ask(ctx, backend::VARIABLES, params)?);
            // A tool that is asked for all its variables hands ours back with them.
            more.retain(|name, value| {
                !unset.contains(name) || env::var(name).as_ref() != Ok(value)
            });
            set.extend(more);
        }
        set.extend(own);
        unset.extend(candidate.env_remove.iter().cloned().map(platform::variable_name));
        Ok(Changes { path: set.remove("PATH"), set, unset })
    }

    /// Leaves the tools to choose their environments as they would without wsp.
    pub(super) fn restore_tool_settings(&mut self) {
        for name in TOOL_SETTINGS.into_iter().chain([SAVED_VARIABLE]) {
            self.set.remove(name);
            self.set.extend(env::var(name).ok().map(|value| (name.into(), value)));
            self.unset.push(name.into());
        }
    }

    /// The PATH that goes after the environment's programs, unless a request has another.
    pub(super) fn usual_path(&self) -> Option<OsString> {
        self.path.as_ref().map(OsString::from).or_else(|| env::var_os("PATH"))
    }

    /// A context whose commands have these variables.
    pub(super) fn apply(&self, path: OsString, ctx: &Context) -> Context {
        let unset = self.unset.iter().map(|name| (name.into(), None));
        let set = self.set.iter().map(|(name, value)| (name.into(), Some(value.into())));
        ctx.with_env(unset.chain(set).chain([("PATH".into(), Some(path))]))
    }
}

/// The same variables, with `PATH` for `Path` where the system takes those for one.
pub(super) fn by_true_names(variables: Variables) -> Variables {
    variables.into_iter().map(|(name, value)| (platform::variable_name(name), value)).collect()
}

pub(crate) fn unknown_variables(id: &str, cause: &str) -> Error {
    let message = format!("the tool cannot work out the variables of '{id}': {cause}");
    Error::failed("broken-environment", message)
}

/// What activating the environment sets, apart from PATH.
fn to_set(folder: &EnvironmentFolder) -> Result<Variables> {
    let prefix = folder.prefix.display().to_string();
    // Poetry keeps its choice in the folder that it is given, and finds none in the environment's.
    let values = [prefix.clone(), folder.interpreter().display().to_string(), prefix.clone()];
    let settings = TOOL_SETTINGS.into_iter().zip(values);
    let saved = BTreeMap::from(TOOL_SETTINGS.map(|name| (name, env::var(name).ok())));
    let saved = serde_json::to_string(&saved)?;
    let own = [("VIRTUAL_ENV", prefix), (SAVED_VARIABLE, saved)];
    // A script that calls `pip` would otherwise fill the next Python on PATH.
    let lacks_pip = !platform::program(&folder.scripts(), "pip").exists() && !folder.is_conda();
    let guard = lacks_pip.then(|| ("PIP_REQUIRE_VIRTUALENV", "true".into()));
    let all = settings.chain(own).chain(guard);
    Ok(all.map(|(name, value)| (name.into(), value)).collect())
}

/// The variables of ours that a command must not inherit.
fn to_remove() -> impl Iterator<Item = &'static str> {
    let is = |name, test: fn(&str) -> bool| {
        env::var(name).is_ok_and(|value| test(&value)).then_some(name)
    };
    MISLEADING
        .into_iter()
        .chain(is("UV_PYTHON", |python| Path::new(python).components().count() > 1))
        // While conda's root is active, Poetry ignores `VIRTUAL_ENV`.
        .chain(is("CONDA_DEFAULT_ENV", |name| name == "base"))
}

/// The environment's programs, and then those of some values of PATH.
pub(super) fn search_path(
    folder: &EnvironmentFolder,
    paths: &[Option<&OsStr>],
) -> Result<OsString> {
    let own = folder.path_folders();
    let rest = paths.iter().flatten().filter(|path| !path.is_empty()).flat_map(env::split_paths);
    env::join_paths(own.iter().cloned().chain(rest.filter(|entry| !own.contains(entry))))
        .with_context(|| format!("{} cannot be put on PATH", folder.scripts().display()))
}

/// Undoes [`to_set`]'s settings in a `wsp` that a command started, so that it sees what the outer
/// one saw.
///
/// # Safety
///
/// No other thread may be running.
pub(crate) unsafe fn restore_tool_settings() {
    let (Ok(saved), Ok(prefix)) = (env::var(SAVED_VARIABLE), env::var("VIRTUAL_ENV")) else {
        return;
    };
    let saved: BTreeMap<String, Option<String>> = serde_json::from_str(&saved).unwrap_or_default();
    for (name, original) in saved {
        if env::var_os(&name).is_some_and(|value| Path::new(&value).starts_with(&prefix)) {
            // SAFETY: the caller has no other thread.
            unsafe {
                match original {
                    Some(value) => env::set_var(name, value),
                    None => env::remove_var(name),
                }
            }
        }
    }
}
