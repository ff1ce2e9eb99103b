//! The environment for one path.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use wsp_core::Error;

use super::found::{Found, Missing, Resolved, text};
use super::project::{Project, Usual};
use super::survey::{Claim, Survey};
use super::{interpreters, machine};
use crate::managers;
use crate::python::{Health, version};
use crate::system::platform::{self, RealPath};

/// `hint` is a folder whose project may own an environment that lies elsewhere.
pub(super) fn resolve(path: &Path, hint: &Path, survey: &mut Survey) -> Result<Option<Resolved>> {
    if version::is_interpreter(path) && path.symlink_metadata().is_ok_and(|it| !it.is_dir()) {
        return Ok(of_interpreter(path, hint, survey)?.map(Resolved::Environment));
    }
    let folder =
        nearest_folder(path).map_err(|error| unreadable(path.parent().unwrap_or(path), &error))?;
    // An installed package may have brought its project's files along.
    let outside =
        folder.ancestors().find(|up| up.ends_with("site-packages")).and_then(Path::parent);
    let files = survey.files;
    let begins = |up: &&Path| survey.is_environment(up) || managers::is_root(up, files);
    let start = outside.unwrap_or(&folder).ancestors().find(begins).unwrap_or(&folder);
    if survey.is_environment(start) {
        return Ok(survey.describe(owner(start, hint, survey))?.map(Resolved::Environment));
    }
    of_project(start, survey).map_err(|error| match error.is::<Error>() {
        true => error,
        false => unreadable(start, &error),
    })
}

fn of_project(start: &Path, survey: &mut Survey) -> Result<Option<Resolved>> {
    let mut project = Project::read(start, survey)?;
    if let Some(workspace) = &project.workspace {
        project = Project::read(workspace, survey)?;
    }
    let found = match project.usual(survey)? {
        Usual::Environment(claim) => match project.complete(claim, survey)? {
            Some(claim) => survey.describe(claim)?,
            None => None,
        },
        Usual::Interpreter(path) => bare(&path, Some(project.root.clone()), survey)?,
        Usual::None => None,
    };
    let missing = || {
        let manager = project.manager.name();
        managers::is_project(&project.root, survey.files).then(|| Missing {
            project: text(&project.root),
            manager,
            exists: false,
        })
    };
    Ok(found.map(Resolved::Environment).or_else(|| missing().map(Resolved::Missing)))
}

fn of_interpreter(path: &Path, hint: &Path, survey: &mut Survey) -> Result<Option<Found>> {
    let is_in_one = |prefix: &&Path| survey.is_environment(prefix);
    // Python looks for its environment beside the path that it was started by, and then at the end
    // of that path's links.
    let real = path.real_path().unwrap_or_default();
    match [path, &real].into_iter().filter_map(platform::prefix_of).find(is_in_one) {
        Some(prefix) => survey.describe(owner(&prefix.real_path()?, hint, survey)),
        None => bare(path, None, survey),
    }
}

/// An installed Python, described as if it were an environment.
fn bare(path: &Path, project: Option<PathBuf>, survey: &mut Survey) -> Result<Option<Found>> {
    let Some(version) = survey.releases.version(path)? else { return Ok(None) };
    let real = path.real_path()?;
    let claim = Claim {
        prefix: platform::prefix_of(&real).unwrap_or(&real).into(),
        manager: interpreters::Installers::new().of(&real),
        default: project.is_some(),
        project,
        id: None,
    };
    Ok(Some(claim.into_found(path, Health { version, broken: false })))
}

fn owner(prefix: &Path, hint: &Path, survey: &Survey) -> Claim {
    let around = prefix.ancestors().find(|up| managers::is_root(up, survey.files));
    let others = [machine::linked_project(prefix, survey.files), hint.real_path().ok()];
    let wanted = platform::file_id(prefix);
    let claim =
        around.into_iter().chain(others.iter().flatten().map(PathBuf::as_path)).find_map(|start| {
            let claims =
                Project::read(start, survey).and_then(|it| it.environments(survey)).ok()?;
            claims.into_iter().find(|claim| platform::file_id(&claim.prefix) == wanted)
        });
    claim.unwrap_or_else(|| survey.unclaimed(prefix, others[0].as_deref().or(around)))
}

/// The folder that is or holds `path`, which an editor may not have saved yet, without its links.
fn nearest_folder(path: &Path) -> Result<PathBuf> {
    for up in path.ancestors() {
        match up.metadata() {
            Ok(about) if about.is_dir() => return Ok(up.real_path()?),
            Err(error) if !matches!(error.kind(), NotFound | NotADirectory) => {
                return Err(error).with_context(|| format!("could not read {}", up.display()));
            }
            _ => {}
        }
    }
    Ok(path.into())
}

fn unreadable(project: &Path, error: &anyhow::Error) -> anyhow::Error {
    Error::failed("unreadable-project", format!("{error:#}"))
        .with_field("project", text(project))
        .into()
}
