//! `environment/delete`.

use std::env;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use serde::de::IgnoredAny;
use serde_json::json;
use wsp_core::environment::Deleted;
use wsp_core::{Context, Error, params, register};

use super::backend;
use super::lookup::{Environment, Survey, not_found, redirects};
use super::project::InProject;
use super::variables::ID_VARIABLE;
use crate::managers::Candidate;
use crate::python::project::{OTHER_PROJECT_FILES, PYPROJECT};
use crate::python::{EnvironmentFolder, foreign_files};
use crate::system::lock::{Lock, Mode, PathLock, TryLock};
use crate::system::platform::{self, RealPath};

/// How many files a refusal names.
const MAX_NAMED_FILES: usize = 20;

#[params]
struct DeleteParams {
    /// The environment's id.
    #[param(min = 1, max = 128)]
    id: String,
    /// Delete it even if it holds files that no tool or installed package put there.
    #[param(default)]
    force: bool,
}

/// Delete an environment, once the commands running in it have ended.
#[register("environment/delete", kind = "composite")]
fn delete(params: InProject<DeleteParams>, ctx: &Context) -> Result<Deleted> {
    let (DeleteParams { id, force }, ref ctx) = params.enter("environment/delete", ctx)?;
    let Environment { candidate, folder } = find_only(&id, force, ctx)?;
    let warning = candidate.delete_warning.clone().or_else(|| other_owner(&candidate, &folder));
    let warning = warning.as_deref().filter(|_| !force);
    if let Some(reason) = unsafe_reason(&folder, ctx).or(warning) {
        return Err(refusal(&id, &folder, reason).into());
    }
    let _idle = wait_until_idle(&id, &folder, ctx)?;
    let _path_lock = PathLock::wait(&folder.prefix, ctx)?;
    // A create that was still at work may have failed, and taken the folder away.
    let folder = EnvironmentFolder::open(folder.prefix)?.ok_or_else(|| not_found(&id))?;
    if !force {
        ensure_nothing_is_lost(&id, &folder, ctx)?;
    }
    ensure_removable(&id, &folder)?;
    let redirects = redirects(&candidate, &folder.prefix, ctx)?;
    remove(&id, &folder, ctx)?;
    for file in redirects.iter().filter(|file| file.symlink_metadata().is_ok()) {
        platform::remove_file(file)
            .with_context(|| format!("could not remove {}", file.display()))?;
    }
    Ok(Deleted { id })
}

/// The environment, if this id is its folder's own and names no other.
fn find_only(id: &str, force: bool, ctx: &Context) -> Result<Environment> {
    let mut all = Survey::take(ctx)?.existing;
    let position =
        all.iter().position(|(_, one)| one.candidate.id == id).ok_or_else(|| not_found(id))?;
    let (file, found) = all.remove(position);
    if let Some((_, first)) = all[..position].iter().find(|(other, _)| *other == file) {
        let first = &first.candidate.id;
        let message = format!("'{id}' is only another name for '{first}'; nothing was deleted");
        return Err(not_found(id).with_message(message).into());
    }
    // A repeated request would delete the second.
    let namesake = all.iter().find(|(its, other)| other.candidate.id == id && *its != file);
    if let Some((_, other)) = namesake.filter(|_| !force) {
        let other = other.folder.prefix.display();
        let reason = format!("shares its id with {other}; pass force to delete the former");
        return Err(refusal(id, &found.folder, &reason).into());
    }
    Ok(found)
}

/// A `.venv` file or a setting may lead to the environment in another project's folder.
fn other_owner(candidate: &Candidate, folder: &EnvironmentFolder) -> Option<String> {
    let (own, around) = (candidate.project.as_deref()?, folder.prefix.parent()?);
    let mut files = OTHER_PROJECT_FILES.into_iter().chain([PYPROJECT]);
    let is_others = platform::file_id(around) != platform::file_id(own)
        && files.any(|name| around.join(name).is_file());
    is_others.then(|| {
        format!(
            "belongs to the project in {}; delete it from there, or pass force",
            around.display()
        )
    })
}

fn ensure_nothing_is_lost(id: &str, folder: &EnvironmentFolder, ctx: &Context) -> Result<()> {
    let files = foreign_files(folder, ctx)?;
    if files.is_empty() {
        return Ok(());
    }
    let named: Vec<_> =
        files.iter().take(MAX_NAMED_FILES).map(|file| file.to_string_lossy()).collect();
    let more = if named.len() < files.len() { " and more" } else { "" };
    let reason = format!(
        "holds files that no environment tool or installed package put there, or that have been \
         edited ({}{more}); move them, or pass force to delete them too",
        named.join(", ")
    );
    Err(refusal(id, folder, &reason).with_field("paths", named).into())
}

/// A tool that came upon such a file would stop there, and leave half an environment.
fn ensure_removable(id: &str, folder: &EnvironmentFolder) -> Result<(), Error> {
    let Some(path) = platform::file_in_use(&folder.prefix) else { return Ok(()) };
    let message = format!(
        "cannot delete '{id}' while a program is using {}; nothing was deleted. End that \
         program, which may be a terminal or an editor's language server, and try again",
        path.display()
    );
    Err(Error::failed("environment-in-use", message).with_field("path", path.to_string_lossy()))
}

fn refusal(id: &str, folder: &EnvironmentFolder, reason: &str) -> Error {
    let message = format!("will not delete '{id}': {} {reason}", folder.prefix.display());
    Error::failed("unsafe-to-delete", message)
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
        Ok(_) if EnvironmentFolder::open(folder.prefix.clone())?.is_some() => {
            let fault = format!("{} is still there", folder.prefix.display());
            Err(backend::invalid_result(backend::DELETE, &fault))
        }
        Ok(_) => Ok(()),
    }
}

/// Why this folder is never removed, even with `force`.
fn unsafe_reason(folder: &EnvironmentFolder, ctx: &Context) -> Option<&'static str> {
    let holds_working_folder = |prefix: PathBuf| {
        let mut in_use = [env::current_dir(), ctx.working_folder()].into_iter().flatten();
        in_use.any(|here| here.real_path().is_ok_and(|here| here.starts_with(&prefix)))
    };
    if folder.prefix.is_symlink() {
        Some("is a link to an environment elsewhere; remove the link, or delete what it points to")
    } else if folder.is_conda_root() {
        Some("is conda's root, which holds its other environments")
    } else if folder.prefix.real_path().is_ok_and(holds_working_folder) {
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
