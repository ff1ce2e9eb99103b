//! An environment that a back end names and that is really there.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Map;
use wsp_core::{Context, Error, code, environment};

use super::backend;
use super::results::{Details, Origin};
use crate::managers::{Candidate, Reach};
use crate::python::{EnvironmentFolder, Health, HealthChecker, installed_packages, redirect};
use crate::system::lock::{Lock, Mode};
use crate::system::parallel;
use crate::system::platform::{self, FileId};

pub(super) struct Environment {
    pub(super) candidate: Candidate,
    pub(super) folder: EnvironmentFolder,
}

impl Environment {
    /// An id is only ever compared with the back end's own. It is never made into a path.
    pub(super) fn find(id: &str, ctx: &Context) -> Result<Environment> {
        let unknown = || match (not_found(id), ctx.state()) {
            (error, Ok(Reach::Store)) => {
                let message =
                    format!("{}, and --adapter auto reaches a project's own", error.message());
                error.with_message(message)
            }
            (error, _) => error,
        };
        let (candidate, prefix) = backend::find(ctx, id)?.ok_or_else(unknown)?;
        let folder = EnvironmentFolder::open(prefix)?.ok_or_else(|| not_found(id))?;
        Ok(Environment { candidate, folder })
    }

    /// One that can run a program, with a lock that keeps a delete waiting.
    pub(super) fn find_for_use(id: &str, ctx: &Context) -> Result<(Environment, Lock)> {
        let found = Environment::find(id, ctx)?;
        let lock = Lock::wait(&found.folder.prefix, Mode::Shared, "a delete", ctx)?;
        let lock = lock.ok_or_else(|| not_found(id))?;
        if !found.folder.interpreter().exists() {
            // `python` would be some other one, further along PATH.
            let message =
                format!("the interpreter of '{id}' has gone; delete it and create it again");
            return Err(Error::failed("broken-environment", message).into());
        }
        Ok((found, lock))
    }

    pub(super) fn describe(&self, ctx: &Context) -> Result<Details> {
        self.details(HealthChecker::new(ctx).health(&self.folder)?)
    }

    pub(super) fn details(&self, health: Health) -> Result<Details> {
        let mut extra = Map::new();
        if health.broken {
            extra.insert("broken".into(), true.into());
        }
        let (id, name) = match &self.candidate.alias_of {
            Some(first) => (first.as_str(), first.as_str()),
            None => (self.candidate.id.as_str(), self.candidate.name()),
        };
        let standard = environment::Details {
            id: id.into(),
            name: name.into(),
            python_version: health.version,
            interpreter_path: self.folder.interpreter().display().to_string(),
            installed_packages: installed_packages(&self.folder)?,
            extra,
        };
        let origin = Origin::new(&self.candidate, &self.folder.prefix, || self.folder.is_conda());
        Ok(Details { standard, origin })
    }
}

/// The back end's candidates, by whether they are there.
#[derive(Default)]
pub(super) struct Survey {
    /// Each with its folder's identity. The first name for a folder is its id, so links come last.
    pub(super) existing: Vec<(Option<FileId>, Environment)>,
    /// Each with the folder that it would have.
    pub(super) missing: Vec<(Candidate, PathBuf)>,
}

impl Survey {
    pub(super) fn take(ctx: &Context) -> Result<Survey> {
        let candidates = backend::candidates(ctx)?;
        let folders = parallel::map(&candidates, |candidate| {
            let Some(prefix) = backend::prefix(ctx, candidate)? else { return Ok(None) };
            let folder = EnvironmentFolder::open(prefix.clone())?;
            let identified = |one| (prefix.is_symlink(), platform::file_id(&prefix), one);
            anyhow::Ok(Some((folder.map(identified), prefix)))
        });
        let (mut survey, mut links) = (Survey::default(), Vec::new());
        for (candidate, folder) in candidates.into_iter().zip(folders) {
            match folder? {
                Some((Some((is_link, file, folder)), _)) => {
                    let group = if is_link { &mut links } else { &mut survey.existing };
                    group.push((file, Environment { candidate, folder }));
                }
                Some((None, prefix)) => survey.missing.push((candidate, prefix)),
                None => {}
            }
        }
        survey.existing.append(&mut links);
        Ok(survey)
    }
}

/// The `.venv` files and links that lead to `prefix` from its project or from ours.
pub(super) fn redirects(
    candidate: &Candidate,
    prefix: &Path,
    ctx: &Context,
) -> Result<Vec<PathBuf>> {
    let here = ctx.working_folder()?;
    let folders = here.ancestors().chain(prefix.ancestors().skip(1));
    redirect::leading_to(prefix, folders.chain(candidate.project.as_deref()))
}

pub(super) fn not_found(id: &str) -> Error {
    let message =
        format!("there is no environment '{id}'; environment/list shows those that exist");
    Error::new(code::ENVIRONMENT_NOT_FOUND, message).with_field("id", id)
}
