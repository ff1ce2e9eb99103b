//! What one call has learned so far, and how it describes an environment.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wsp_core::{Context, Error};

use super::found::{Found, text};
use super::machine::{self, Home};
use crate::managers::{Files, Manager, Reach, conda};
use crate::python::{CONDA_MARKER, Health, Releases, VENV_MARKER};
use crate::store;
use crate::system::platform;

/// Whose an environment is.
#[derive(Clone)]
pub(super) struct Claim {
    pub(super) prefix: PathBuf,
    pub(super) manager: &'static str,
    pub(super) project: Option<PathBuf>,
    pub(super) id: Option<String>,
    pub(super) default: bool,
}

pub(super) struct Survey<'a> {
    pub(super) files: &'a Files,
    pub(super) reach: Reach,
    pub(super) releases: Releases,
    ctx: &'a Context,
    homes: OnceCell<Vec<Home>>,
    pub(super) linked: OnceCell<HashMap<PathBuf, Vec<PathBuf>>>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(files: &'a Files, ctx: &'a Context) -> Self {
        let reach = ctx.state().copied().unwrap_or(Reach::Store);
        let (homes, linked) = (OnceCell::new(), OnceCell::new());
        Survey { files, reach, releases: Releases::new(ctx), ctx, homes, linked }
    }

    pub(super) fn check_cancel(&self) -> Result<()> {
        if self.ctx.is_cancelled() { Err(Error::cancelled().into()) } else { Ok(()) }
    }

    pub(super) fn homes(&self) -> &[Home] {
        self.homes.get_or_init(|| machine::homes(self.files))
    }

    /// Whether a folder that is being looked into anyway is an environment.
    pub(super) fn is_environment(&self, folder: &Path) -> bool {
        let files = self.files;
        let is_marked =
            files.has_file(folder, VENV_MARKER) || files.has_folder(folder, CONDA_MARKER);
        is_marked && files.is_environment(folder)
            || files.has_folder(folder, "include") && is_old_virtualenv(folder)
    }

    /// The claim to an environment that no project's settings lead to.
    pub(super) fn unclaimed(&self, prefix: &Path, project: Option<&Path>) -> Claim {
        let folder = self.files.environment(prefix).ok().flatten();
        let parent = prefix.parent().unwrap_or(prefix);
        let home = self.homes().iter().find(|home| home.holds(prefix));
        let manager = match &folder {
            Some(folder) if folder.is_conda() => {
                let is_pixis = prefix.join(CONDA_MARKER).join("pixi").exists();
                if is_pixis { Manager::Pixi } else { Manager::Conda }.name()
            }
            _ if let Some(manager) = home.and_then(|home| home.manager_of(prefix)) => manager,
            _ if parent.file_name().is_some_and(|name| name == ".tox") => Manager::Tox.name(),
            Some(folder) if folder.is_by_uv() => Manager::Uv.name(),
            _ => Manager::Venv.name(),
        };
        let id = self.id_outside_projects(prefix);
        Claim {
            prefix: prefix.into(),
            manager,
            project: project.map(Into::into),
            id,
            default: false,
        }
    }

    /// The id of an environment in the store or of a named one of conda's, if those are in reach.
    pub(super) fn id_outside_projects(&self, prefix: &Path) -> Option<String> {
        let folders = match self.reach {
            Reach::Store => vec![store::environments_folder().ok()?],
            Reach::Adapter(Manager::Conda) => conda::named_folders(self.files).ok()?.into(),
            _ => return None,
        };
        let name = prefix.file_name()?.to_str()?;
        let mut named = folders.iter().map(|folder| folder.join(name));
        let first = named.find(|prefix| self.files.is_environment(prefix))?;
        (platform::file_id(&first) == platform::file_id(prefix)).then(|| name.into())
    }

    /// `None` if no environment is there.
    pub(super) fn describe(&mut self, claim: Claim) -> Result<Option<Found>> {
        let (health, interpreter) = match self.files.environment(&claim.prefix)? {
            Some(folder) => {
                self.files.note(&folder.interpreter());
                (self.releases.health(&folder)?, folder.interpreter())
            }
            None if is_old_virtualenv(&claim.prefix) => {
                let interpreter = platform::interpreter(&claim.prefix);
                let version = self.releases.version(&interpreter)?;
                (
                    Health { broken: version.is_none(), version: version.unwrap_or_default() },
                    interpreter,
                )
            }
            None => return Ok(None),
        };
        Ok(Some(claim.into_found(&interpreter, health)))
    }
}

impl Claim {
    pub(super) fn into_found(self, interpreter: &Path, health: Health) -> Found {
        Found {
            name: self.id.clone(),
            id: self.id,
            prefix: text(&self.prefix),
            interpreter_path: text(interpreter),
            python_version: health.version,
            manager: self.manager,
            project: self.project.as_deref().map(text),
            default: self.default,
            broken: health.broken,
        }
    }
}

/// Before version 20, virtualenv wrote no `pyvenv.cfg`.
pub(super) fn is_old_virtualenv(prefix: &Path) -> bool {
    platform::scripts(prefix).join("activate_this.py").is_file()
}
