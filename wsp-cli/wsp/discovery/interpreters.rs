//! The installed interpreters, and what installed each.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::found::{Installed, text};
use super::machine;
use super::survey::Survey;
use crate::managers::Manager;
use crate::python::{CONDA_MARKER, installed};
use crate::system::platform::{self, RealPath};

/// Gives each interpreter once, by the first path that leads to it.
pub(super) fn list(survey: &mut Survey, mut keep: impl FnMut(Installed)) -> Result<()> {
    let mut folders =
        [installed::on_path(), installed::by_installers()?, installed::by_system()?].concat();
    let roots = machine::conda_roots(survey.files);
    folders.extend(roots.iter().map(|root| platform::installed_programs(root)));
    let (installers, mut seen) = (Installers::new(), HashSet::new());
    for folder in folders {
        survey.check_cancel()?;
        let is_new = platform::file_id(&folder).is_some_and(|file| seen.insert(file));
        // A shim stands for an interpreter that is found in its own folder.
        if !is_new || folder.ends_with("shims") {
            continue;
        }
        let programs = installed::interpreters_in(&folder)?;
        if programs.first().is_none_or(|program| is_in_environment(program, survey)) {
            continue;
        }
        for path in programs {
            if !platform::file_id(&path).is_some_and(|file| seen.insert(file)) {
                continue;
            }
            let Ok(real) = path.real_path() else { continue };
            if let Some(version) = survey.releases.version(&real)? {
                keep(Installed { path: text(&path), version, manager: installers.of(&real) });
            }
        }
    }
    Ok(())
}

fn is_in_environment(program: &Path, survey: &Survey) -> bool {
    let folder =
        platform::prefix_of(program).and_then(|prefix| survey.files.environment(prefix).ok()?);
    folder.is_some_and(|folder| !folder.is_conda_root())
}

/// The tools that have installed Pythons, each with its folder.
pub(super) struct Installers(Vec<(&'static str, PathBuf)>);

impl Installers {
    pub(super) fn new() -> Self {
        let real = |(tool, folder): (_, PathBuf)| Some((tool, folder.real_path().ok()?));
        Installers(installed::installers().into_iter().filter_map(real).collect())
    }

    /// What installed an interpreter whose path has no links in it.
    pub(super) fn of(&self, real: &Path) -> &'static str {
        match self.0.iter().find(|(_, folder)| real.starts_with(folder)) {
            Some((tool, _)) => tool,
            None if real.iter().any(|part| part == "Cellar") => "homebrew",
            None if platform::prefix_of(real).is_some_and(|it| it.join(CONDA_MARKER).is_dir()) => {
                Manager::Conda.name()
            }
            None => installed::SYSTEM,
        }
    }
}
