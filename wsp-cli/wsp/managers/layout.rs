//! Where one tool keeps one project's environments.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Candidate;

#[derive(Default, Serialize)]
pub(crate) struct Layout {
    /// The folder that the tool acts in.
    pub(crate) root: PathBuf,
    /// The tool's project file, if there is one.
    pub(crate) file: Option<PathBuf>,
    /// Those that exist, those that are declared, and the one that the tool would make.
    pub(crate) environments: Vec<Candidate>,
    /// With a new environment's name after it, this is its prefix.
    pub(crate) prefix_stem: Option<String>,
    /// Why the tool creates none.
    pub(crate) refusal: Option<String>,
    /// The interpreter that the tool uses, where that is in none of `environments`.
    #[serde(skip)]
    pub(crate) interpreter: Option<PathBuf>,
    /// A folder in which every environment is the project's, even one that it does not declare.
    #[serde(skip)]
    pub(crate) storage: Option<PathBuf>,
}

impl Layout {
    pub(super) fn new(root: &Path, file: Option<PathBuf>) -> Layout {
        Layout { root: root.into(), file, ..Layout::default() }
    }

    pub(super) fn add(&mut self, id: impl Into<String>, prefix: PathBuf) {
        self.environments.push(Candidate::at(id.into(), prefix));
    }

    /// Makes the environment with this id the default, adding it if it is not listed.
    pub(super) fn prefer(&mut self, id: &str, prefix: PathBuf) {
        match self.environments.iter_mut().find(|candidate| candidate.id == id) {
            Some(listed) => listed.default = true,
            None => {
                let added = Candidate { default: true, ..Candidate::at(id.into(), prefix) };
                self.environments.push(added);
            }
        }
    }

    /// Makes the first environment that passes the test the default, and says if there was one.
    pub(super) fn prefer_first(&mut self, test: impl Fn(&str, &Path) -> bool) -> bool {
        let passes = |one: &&mut Candidate| one.prefix.as_ref().is_some_and(|at| test(&one.id, at));
        self.environments.iter_mut().find(passes).map(|first| first.default = true).is_some()
    }

    pub(super) fn set_stem(&mut self, folder: &Path, start: &str) {
        self.prefix_stem = Some(folder.join(start).to_string_lossy().into_owned());
    }
}
