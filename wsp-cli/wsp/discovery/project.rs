//! One project's environments, whichever tools made them, and the one that its files should use.

use std::collections::HashMap;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::machine;
use super::survey::{Claim, Survey};
use crate::managers::Manager::{self, Conda, Hatch, Pdm, Pipenv, Pixi, Poetry, Tox, Uv, Venv};
use crate::managers::{self, Choice, Layout, Reach};
use crate::python::project::PYPROJECT;
use crate::python::{VENV_MARKER, installed};
use crate::system::platform;

pub(super) struct Project {
    pub(super) root: PathBuf,
    pub(super) manager: Manager,
    shows_tool: bool,
    /// The tools that its files name, the chosen one first.
    named: Vec<Manager>,
    /// The workspace whose environment it uses.
    pub(super) workspace: Option<PathBuf>,
}

/// What a project's files should run with.
pub(super) enum Usual {
    Environment(Claim),
    Interpreter(PathBuf),
    None,
}

impl Project {
    /// The project that holds `start`.
    pub(super) fn read(start: &Path, survey: &Survey) -> Result<Project> {
        let Choice { root, manager, .. } = Choice::read(start, survey.files)?;
        let signs = managers::signs(&root, survey.files)?;
        let mut named: Vec<_> = signs.iter().map(|&(manager, _)| manager).collect();
        named.insert(0, manager);
        let workspace = match manager {
            Uv | Tox => managers::workspace(&root, survey.files)?.map(Into::into),
            Pixi => Some(Pixi.read(&root, survey.files)?.root).filter(|found| *found != root),
            _ => None,
        };
        Ok(Project { root, manager, shows_tool: !signs.is_empty(), named, workspace })
    }

    pub(super) fn usual(&self, survey: &Survey) -> Result<Usual> {
        if self.workspace.is_some() {
            return Ok(Usual::None);
        }
        let files = survey.files;
        // tox's environments are for testing, and conda's need not have a name.
        let tools: &[Manager] = match self.manager {
            Tox => &[Venv, Tox],
            Conda => &[Conda, Venv],
            _ => &[self.manager],
        };
        for &tool in tools {
            let layout = tool.read(&self.root, files)?;
            let default = layout.environments.iter().find(|candidate| candidate.default);
            let mut prefixes: Vec<_> =
                default.and_then(|it| it.prefix.as_deref()).into_iter().collect();
            prefixes.extend(layout.interpreter.as_deref().and_then(platform::prefix_of));
            if !self.shows_tool {
                prefixes.extend(layout.environments.iter().filter_map(|it| it.prefix.as_deref()));
            }
            for prefix in prefixes {
                if files.environment(prefix)?.is_some() {
                    return Ok(Usual::Environment(self.default_claim(tool.name(), prefix)));
                }
                check_absent(prefix)?;
            }
            if let Some(interpreter) = layout.interpreter {
                return Ok(Usual::Interpreter(interpreter));
            }
        }
        let linked = if self.manager == Venv { self.linked(survey)? } else { None };
        Ok(linked.map_or(Usual::None, Usual::Environment))
    }

    /// The environment that pyenv or virtualenvwrapper has tied to the project.
    fn linked(&self, survey: &Survey) -> Result<Option<Claim>> {
        let names = survey.files.text(&self.root.join(".python-version"))?.unwrap_or_default();
        let versions = installed::pyenv_root().join("versions");
        let named = names.split_whitespace().next().map(|name| versions.join(name));
        if let Some(prefix) = named.filter(|prefix| survey.files.is_environment(prefix)) {
            return Ok(Some(self.default_claim("pyenv", &prefix)));
        }
        let linked = survey.linked.get_or_init(|| machine::linked(survey.files));
        let first = linked.get(&self.root).and_then(|prefixes| prefixes.first());
        Ok(first.map(|prefix| self.default_claim(machine::WRAPPER, prefix)))
    }

    fn default_claim(&self, manager: &'static str, prefix: &Path) -> Claim {
        Claim {
            prefix: prefix.into(),
            manager,
            project: Some(self.root.clone()),
            id: None,
            default: true,
        }
    }

    /// The default environment as [`Project::environments`] gives it, without looking for the rest.
    pub(super) fn complete(&self, usual: Claim, survey: &Survey) -> Result<Option<Claim>> {
        let claims = self.gather(&[self.manager], Some(usual), survey)?;
        Ok(claims.into_iter().find(|claim| claim.default))
    }

    /// Those that exist, one claim for each folder.
    pub(super) fn environments(&self, survey: &Survey) -> Result<Vec<Claim>> {
        let mut tools = self.named.clone();
        tools.push(Venv);
        if survey.files.has_file(&self.root, PYPROJECT) {
            // These leave no trace in a project that they have been used on.
            tools.extend([Poetry, Hatch, Pdm, Pipenv]);
        }
        let usual = match self.usual(survey)? {
            Usual::Environment(claim) => Some(claim),
            Usual::Interpreter(_) | Usual::None => None,
        };
        self.gather(&tools, usual, survey)
    }

    fn gather(
        &self,
        tools: &[Manager],
        usual: Option<Claim>,
        survey: &Survey,
    ) -> Result<Vec<Claim>> {
        let reached = match survey.reach {
            Reach::Adapter(manager) => Some(manager),
            Reach::Auto => Some(self.manager),
            Reach::Store | Reach::None => None,
        };
        let mut claims = Claims::default();
        let mut done = if self.workspace.is_some() { vec![Uv, Pixi] } else { Vec::new() };
        for tool in tools.iter().copied().chain(reached) {
            if done.contains(&tool) {
                continue;
            }
            done.push(tool);
            let layout = match tool.read(&self.root, survey.files) {
                Err(error) if tool == self.manager => return Err(error),
                Ok(layout) if layout.root == self.root => layout,
                _ => continue,
            };
            for (id, prefix) in existing(layout, survey)? {
                let id = id.filter(|_| reached == Some(tool));
                let project = Some(self.root.clone());
                claims.add(Claim { prefix, manager: tool.name(), project, id, default: false });
            }
        }
        usual.into_iter().for_each(|usual| claims.add(usual));
        for claim in claims.all.iter_mut().filter(|claim| claim.id.is_none()) {
            claim.id = survey.id_outside_projects(&claim.prefix);
        }
        Ok(claims.all)
    }
}

/// A tool's environments that exist, with their ids. The first name for a folder is its id, so
/// links come last.
fn existing(layout: Layout, survey: &Survey) -> Result<Vec<(Option<String>, PathBuf)>> {
    let declared = layout.environments.into_iter().filter_map(|it| Some((Some(it.id), it.prefix?)));
    let mut found: Vec<_> = declared.filter(|(_, at)| survey.files.is_environment(at)).collect();
    found.sort_by_cached_key(|(_, prefix)| prefix.is_symlink());
    for storage in layout.storage.iter() {
        found.extend(survey.files.environments(storage, "")?.into_iter().map(|(_, at)| (None, at)));
    }
    Ok(found)
}

/// Fails if something other than its absence keeps `prefix` from being an environment.
fn check_absent(prefix: &Path) -> Result<()> {
    let marker = prefix.join(VENV_MARKER);
    let opened = marker.metadata().and_then(|about| match about.is_file() {
        true => std::fs::File::open(&marker).map(drop),
        false => Ok(()),
    });
    match opened {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(()),
        opened => opened.with_context(|| format!("could not read {}", prefix.display())),
    }
}

/// Claims, of which a later one to the same folder only adds to the first.
#[derive(Default)]
struct Claims {
    all: Vec<Claim>,
    places: HashMap<Option<platform::FileId>, usize>,
}

impl Claims {
    fn add(&mut self, claim: Claim) {
        let place = *self.places.entry(platform::file_id(&claim.prefix)).or_insert(self.all.len());
        match self.all.get_mut(place) {
            Some(first) => {
                first.default |= claim.default;
                first.id = first.id.take().or(claim.id);
            }
            None => self.all.push(claim),
        }
    }
}
