//! `environment/delete`.

use std::env;

use anyhow::Result;
use serde::de::IgnoredAny;
use serde_json::json;
use wsp_core::environment::{Deleted, IdParams};
use wsp_core::{Context, Error, register};

use super::backend;
use super::lookup::{Environment, ID_VARIABLE, not_found};
use crate::python::EnvironmentFolder;
use crate::system::lock::{Lock, Mode, PathLock, TryLock};

/// Delete an environment, once the commands running in it have ended.
#[register("environment/delete", kind = "composite")]
fn delete(params: IdParams, ctx: &Context) -> Result<Deleted> {
    let id = params.id;
    let Environment { folder, .. } = Environment::find(&id, ctx)?;
    if let Some(danger) = unsafe_reason(&folder) {
        let message = format!("will not delete '{id}': {} {danger}", folder.prefix.display());
        return Err(Error::failed("unsafe-to-delete", message).into());
    }
    let _idle = wait_until_idle(&id, &folder, ctx)?;
    let _path_lock = PathLock::wait(&folder.prefix, ctx)?;
    // A create that was still at work may have failed, and taken the folder away.
    let folder = EnvironmentFolder::open(folder.prefix).ok_or_else(|| not_found(&id))?;
    remove(&id, &folder, ctx)?;
    Ok(Deleted { id })
}

/// Has the back end remove an environment, or removes its folder.
pub(super) fn remove(id: &str, folder: &EnvironmentFolder, ctx: &Context) -> Result<()> {
    if !ctx.has_method(backend::DELETE) {
        return folder.remove();
    }
    let params = json!({ "id": id, "prefix": folder.prefix.to_str() });
    let was_broken = !folder.interpreter().exists();
    match backend::call::<IgnoredAny>(ctx, backend::DELETE, params) {
        // Tools may run an environment's interpreter before they remove it, as micromamba does.
        Err(error) if was_broken && !ctx.is_cancelled() => {
            log::debug!("the back end could not remove the broken '{id}': {error:#}");
            folder.remove()
        }
        Err(error) => Err(error),
        Ok(_) if EnvironmentFolder::open(folder.prefix.clone()).is_some() => {
            let fault = format!("{} is still there", folder.prefix.display());
            Err(backend::invalid_result(backend::DELETE, &fault))
        }
        Ok(_) => Ok(()),
    }
}

/// Why removing this folder would take more than an environment with it.
fn unsafe_reason(folder: &EnvironmentFolder) -> Option<&'static str> {
    let holds_working_folder =
        || Some(env::current_dir().ok()?.starts_with(folder.prefix.canonicalize().ok()?));
    let is_project =
        [".git", "pyproject.toml"].iter().any(|name| folder.prefix.join(name).exists());
    if folder.prefix.is_symlink() {
        Some("is a link to an environment elsewhere; remove the link, or delete what it points to")
    } else if folder.is_conda_root() {
        Some("is conda's root, which holds its other environments")
    } else if is_project {
        Some("is also a project's folder; remove the environment's files by hand")
    } else if holds_working_folder() == Some(true) {
        Some("holds the working folder; run wsp from outside it")
    } else {
        None
    }
}

fn wait_until_idle(id: &str, folder: &EnvironmentFolder, ctx: &Context) -> Result<Lock> {
    let lock = if env::var_os(ID_VARIABLE).is_none() {
        Lock::wait(&folder.prefix, Mode::Exclusive, "its running commands to end", ctx)?
    } else {
        // A command that waited for itself, or for one that is waiting for it, would never end.
        match Lock::try_acquire(&folder.prefix, Mode::Exclusive)? {
            TryLock::Held(lock) => Some(lock),
            TryLock::Gone => None,
            TryLock::Busy => {
                let message = format!(
                    "'{id}' is running a command, which a delete from inside an environment \
                     cannot wait for; delete it from outside"
                );
                return Err(Error::failed("environment-in-use", message).into());
            }
        }
    };
    Ok(lock.ok_or_else(|| not_found(id))?)
}
