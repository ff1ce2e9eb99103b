//! An environment that a back end names and that is really there.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Map;
use wsp_core::environment::Details;
use wsp_core::{Context, Error, code};

use super::backend;
use crate::managers::Candidate;
use crate::python::{EnvironmentFolder, Health, installed_packages, redirect};
use crate::system::parallel;
use crate::system::platform::{self, FileId};

pub(super) struct Environment {
    pub(super) candidate: Candidate,
    pub(super) folder: EnvironmentFolder,
}

impl Environment {
    /// An id is only ever compared with the back end's own. It is never made into a path.
    pub(super) fn find(id: &str, ctx: &Context) -> Result<Environment> {
        let (candidate, prefix) = backend::find(ctx, id)?.ok_or_else(|| not_found(id))?;
        let folder = EnvironmentFolder::open(prefix)?.ok_or_else(|| not_found(id))?;
        Ok(Environment { candidate, folder })
    }

    /// Every candidate that exists, with its folder's identity. The first name for a folder is its
    /// id, so links come last.
    pub(super) fn all(ctx: &Context) -> Result<Vec<(Option<FileId>, Environment)>> {
        let candidates = backend::candidates(ctx)?;
        let folders = parallel::map(&candidates, |candidate| {
            let prefix = backend::prefix(ctx, candidate)?;
            let folder = prefix.map(EnvironmentFolder::open).transpose()?.flatten();
            anyhow::Ok(
                folder.map(|one| (one.prefix.is_symlink(), platform::file_id(&one.prefix), one)),
            )
        });
        let (mut all, mut links) = (Vec::new(), Vec::new());
        for (candidate, folder) in candidates.into_iter().zip(folders) {
            let Some((is_link, file, folder)) = folder? else { continue };
            if is_link { &mut links } else { &mut all }
                .push((file, Environment { candidate, folder }));
        }
        all.append(&mut links);
        Ok(all)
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
        Ok(Details {
            id: id.into(),
            name: name.into(),
            python_version: health.version,
            interpreter_path: self.folder.interpreter().display().to_string(),
            installed_packages: installed_packages(&self.folder)?,
            extra,
        })
    }
}

/// The `.venv` files and links that lead to `prefix` from its project or from ours.
pub(super) fn redirects(candidate: &Candidate, prefix: &Path) -> Result<Vec<PathBuf>> {
    let here = env::current_dir()?;
    let folders = here.ancestors().chain(prefix.ancestors().skip(1));
    redirect::leading_to(prefix, folders.chain(candidate.project.as_deref()))
}

pub(super) fn not_found(id: &str) -> Error {
    let message =
        format!("there is no environment '{id}'; environment/list shows those that exist");
    Error::new(code::ENVIRONMENT_NOT_FOUND, message).with_field("id", id)
}
