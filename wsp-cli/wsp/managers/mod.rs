//! What each tool's files say about a project's environments. Nothing here runs a program.

mod candidate;
mod choice;
pub(crate) mod conda;
mod files;
pub(crate) mod hatch;
mod layout;
pub(crate) mod pdm;
pub(crate) mod pipenv;
pub(crate) mod pixi;
pub(crate) mod poetry;
mod settings;
mod tox;
mod uv;
mod venv;

use std::path::{self, Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use wsp_core::params;

pub(crate) use candidate::{Candidate, Variables};
pub(crate) use choice::{Choice, choose, is_project, is_root, signs};
pub(crate) use files::{Entries, Files};
pub(crate) use layout::Layout;
pub(crate) use uv::workspace;

use crate::python::redirect;
use crate::system::platform::RealPath;
use crate::system::state::path_variable;

/// A tool that keeps a project's environments.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[params]
#[serde(rename_all = "lowercase")]
pub(crate) enum Manager {
    Conda,
    Hatch,
    Pdm,
    Pipenv,
    Pixi,
    Poetry,
    Tox,
    Uv,
    Venv,
}

/// Whose environments the methods that take an `id` act on. It is kept in the registry's state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Store,
    Adapter(Manager),
    /// For each project, those of the tool that [`choose`] gives.
    Auto,
    None,
}

impl Manager {
    /// The name of its adapter.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Manager::Conda => "conda",
            Manager::Hatch => "hatch",
            Manager::Pdm => "pdm",
            Manager::Pipenv => "pipenv",
            Manager::Pixi => "pixi",
            Manager::Poetry => "poetry",
            Manager::Tox => "tox",
            Manager::Uv => "uv",
            Manager::Venv => "venv",
        }
    }

    /// What the tool would find if it were started in `start`.
    pub(crate) fn layout(self, start: &Path) -> Result<Layout> {
        let variables: &[&str] = match self {
            Manager::Pdm => &["PDM_PROJECT"],
            Manager::Pipenv => &["PIPENV_PIPFILE"],
            Manager::Uv => &["UV_WORKING_DIRECTORY", "UV_WORKING_DIR", "UV_PROJECT"],
            _ => &[],
        };
        let moves = variables.iter().filter_map(|name| path_variable(name));
        let start = moves.fold(real(start)?, |folder, path| redirect::join(&folder, &path));
        let files = Files::default();
        let mut layout = self.read(&start, &files)?;
        if self == Manager::Conda {
            conda::add_named(&mut layout, &files)?;
        }
        Ok(layout)
    }

    /// The environments of the project that holds `start`, a path with no links in it.
    pub(crate) fn read(self, start: &Path, files: &Files) -> Result<Layout> {
        let read = match self {
            Manager::Conda => conda::layout,
            Manager::Hatch => hatch::layout,
            Manager::Pdm => pdm::layout,
            Manager::Pipenv => pipenv::layout,
            Manager::Pixi => pixi::layout,
            Manager::Poetry => poetry::layout,
            Manager::Tox => tox::layout,
            Manager::Uv => uv::layout,
            Manager::Venv => venv::layout,
        };
        let mut layout = read(start, files)?;
        for candidate in &mut layout.environments {
            candidate.manager = Some(self.name().into());
            candidate.project = Some(layout.root.clone());
        }
        Ok(layout)
    }
}

/// A folder's path as a program that runs there sees it, which is what the tools hash.
fn real(folder: &Path) -> Result<PathBuf> {
    Ok(folder.real_path().or_else(|_| path::absolute(folder))?)
}
