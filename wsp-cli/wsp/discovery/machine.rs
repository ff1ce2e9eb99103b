//! The folders outside any project in which tools keep environments.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};

use crate::managers::{Files, Manager, conda, hatch, pdm, pipenv, pixi, poetry};
use crate::python::{CONDA_MARKER, installed};
use crate::store;
use crate::system::folders;
use crate::system::platform::{self, RealPath};
use crate::system::state::path_variable;

pub(super) const WRAPPER: &str = "virtualenvwrapper";

/// The file in which Pipenv and virtualenvwrapper record an environment's project.
const PROJECT_FILE: &str = ".project";

/// What conda's installers call their folders.
const CONDA_NAMES: [&str; 6] =
    ["anaconda", "conda", "mambaforge", "micromamba", "miniconda", "miniforge"];

/// A folder that holds environments.
pub(super) struct Home {
    pub(super) folder: PathBuf,
    /// How many levels below it they may lie.
    pub(super) depth: usize,
    /// `None` where only an environment's own files tell.
    manager: Option<&'static str>,
}

impl Home {
    pub(super) fn holds(&self, prefix: &Path) -> bool {
        prefix.ancestors().skip(1).take(self.depth).any(|up| up == self.folder)
    }

    pub(super) fn manager_of(&self, prefix: &Path) -> Option<&'static str> {
        // Pipenv shares its folder with virtualenvwrapper.
        let is_pipenvs = || {
            let name = prefix.file_name().unwrap_or_default().as_encoded_bytes();
            name.iter().rev().nth(8) == Some(&b'-') && prefix.join(PROJECT_FILE).exists()
        };
        self.manager
            .map(|name| if name == WRAPPER && is_pipenvs() { Manager::Pipenv.name() } else { name })
    }
}

/// Each tool's folder. A tool whose settings cannot be read has none.
pub(super) fn homes(files: &Files) -> Vec<Home> {
    let home = env::home_dir().unwrap_or_default();
    let named = |manager: Manager| Some(manager.name());
    let mut all = vec![
        (store::environments_folder().ok(), 1, named(Manager::Venv)),
        (poetry::central_folder(files).ok(), 1, named(Manager::Poetry)),
        (pdm::central_folder(files).ok(), 1, named(Manager::Pdm)),
        (Some(installed::pyenv_root().join("versions")), 3, Some("pyenv")),
        (Some(pixi::home().join("envs")), 1, named(Manager::Pixi)),
        (pixi::detached_folder(None, files).ok().flatten(), 3, named(Manager::Pixi)),
    ];
    all.extend(shared_folders().into_iter().map(|folder| (Some(folder), 1, Some(WRAPPER))));
    all.push((hatch::central_folder(&home, files).ok(), 3, named(Manager::Hatch)));
    all.extend(["envs", "Envs", ".venvs", ".direnv"].map(|name| (Some(home.join(name)), 1, None)));
    let homes = all.into_iter().filter_map(|(folder, depth, manager)| {
        let folder = folder.filter(|folder| folder.is_absolute())?.real_path().ok()?;
        Some(Home { folder, depth, manager })
    });
    homes.collect()
}

fn shared_folders() -> Vec<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let mut all = vec![pipenv::central_folder(), folders::pipenv_environments()];
    all.extend([".local/share/virtualenvs", ".virtualenvs"].map(|name| home.join(name)));
    all.dedup();
    all
}

/// The project that an environment says it is for.
pub(super) fn linked_project(prefix: &Path, files: &Files) -> Option<PathBuf> {
    let text = files.text(&prefix.join(PROJECT_FILE)).ok()??;
    Some(Path::new(text.trim())).filter(|path| path.is_absolute())?.real_path().ok()
}

/// The environments of Pipenv and virtualenvwrapper, by the projects that they say they are for.
pub(super) fn linked(files: &Files) -> HashMap<PathBuf, Vec<PathBuf>> {
    let mut linked = HashMap::<_, Vec<_>>::new();
    let folders = shared_folders();
    for (_, prefix) in folders.iter().flat_map(|folder| files.environments(folder, "")).flatten() {
        if let Some(project) = linked_project(&prefix, files) {
            linked.entry(project).or_default().push(prefix);
        }
    }
    linked
}

/// Where conda may be installed.
pub(super) fn conda_roots(files: &Files) -> Vec<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let variables = ["CONDA_ROOT", "CONDA_ROOT_PREFIX", "CONDA_DIR", "MAMBA_ROOT_PREFIX"];
    let mut roots: Vec<_> = variables.into_iter().filter_map(path_variable).collect();
    let programs = ["CONDA_EXE", "MAMBA_EXE"].into_iter().filter_map(path_variable);
    roots.extend(programs.filter_map(|program| conda::installation(&program, files)));
    let named = conda::named_folders(files).unwrap_or_default().iter();
    roots.extend(named.filter_map(|folder| Some(folder.parent()?.into())));
    roots.extend([home.join(".conda"), folders::xdg_data().join("mamba"), folders::data("conda")]);

    let own = ["", "opt", ".conda", ".local"].map(|name| home.join(name));
    let pyenv = installed::pyenv_root().join("versions");
    for parent in own.into_iter().chain([pyenv]).chain(folders::conda_parents()) {
        let is_usual =
            |name: &str| CONDA_NAMES.iter().any(|start| name.to_lowercase().starts_with(start));
        let entries = files.entries(&parent).unwrap_or_default();
        roots.extend(
            entries.iter().filter(|(name, _)| is_usual(name)).map(|(name, _)| parent.join(name)),
        );
    }
    roots.extend(recorded(files).into_iter().filter(|prefix| prefix.join("condabin").is_dir()));
    roots.retain(|root| root.is_absolute() && root.is_dir());
    roots
}

/// Every folder that may be an environment of conda's.
pub(super) fn conda_prefixes(files: &Files) -> Vec<PathBuf> {
    let mut prefixes = conda_roots(files);
    let mut folders = conda::named_folders(files).unwrap_or_default().to_vec();
    folders.extend(prefixes.iter().map(|root| root.join("envs")));
    prefixes.retain(|root| root.join(CONDA_MARKER).is_dir());
    let named = folders.iter().flat_map(|folder| files.environments(folder, "")).flatten();
    prefixes.extend(named.map(|(_, prefix)| prefix).chain(recorded(files)));
    prefixes
}

/// The environments that conda remembers making, wherever they are.
fn recorded(files: &Files) -> Vec<PathBuf> {
    let file = env::home_dir().unwrap_or_default().join(".conda/environments.txt");
    let text = files.text(&file).ok().flatten().unwrap_or_default();
    text.lines().map(|line| PathBuf::from(line.trim())).filter(|path| path.is_absolute()).collect()
}

/// The environments that are activated, or whose programs are on PATH.
pub(super) fn active() -> Vec<PathBuf> {
    let programs = installed::on_path().into_iter().map(|folder| folder.join("python"));
    let on_path = programs.filter_map(|program| Some(platform::prefix_of(&program)?.into()));
    ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(path_variable).chain(on_path).collect()
}
