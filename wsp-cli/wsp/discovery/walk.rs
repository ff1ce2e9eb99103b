//! Searches folders, and then the machine, for projects and environments.

use std::collections::HashSet;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};

use super::found::{Entry, Fault, text};
use super::machine;
use super::project::Project;
use super::survey::{Claim, Survey, is_old_virtualenv};
use crate::managers::{self, Entries, Manager};
use crate::python::project::REPOSITORY_MARKERS;
use crate::system::platform::{self, FileId, RealPath};

/// Folders that can be huge, and whose contents are not the user's projects.
const SKIPPED: [&str; 5] =
    [".svn", "__pycache__", "__pypackages__", "node_modules", "site-packages"];

/// Folders that call themselves caches, but hold environments.
const TAGGED: [&str; 3] = [".nox", ".pixi", ".tox"];

/// Takes the results as they are found.
pub(super) trait Findings {
    fn entry(&mut self, entry: Entry);

    /// Whether an environment that several projects use is wanted once for each.
    fn wants_repeats(&self) -> bool {
        false
    }

    fn project(&mut self, _root: &Path, _manager: Manager) {}
}

impl<F: FnMut(Entry)> Findings for F {
    fn entry(&mut self, entry: Entry) {
        self(entry);
    }
}

pub(super) struct Search<'a> {
    survey: Survey<'a>,
    findings: &'a mut dyn Findings,
    projects: HashSet<PathBuf>,
    environments: HashSet<Option<FileId>>,
    faults: HashSet<Fault>,
    /// Environments, each with the project around it, that a project yet to be read may claim.
    loose: Vec<(PathBuf, Option<Rc<Path>>)>,
}

impl<'a> Search<'a> {
    pub(super) fn new(survey: Survey<'a>, findings: &'a mut dyn Findings) -> Self {
        let (projects, environments, faults) = Default::default();
        Search { survey, findings, projects, environments, faults, loose: Vec::new() }
    }

    pub(super) fn folders(&mut self, paths: &[PathBuf]) -> Result<()> {
        let mut starts = Vec::new();
        for path in paths {
            self.survey.files.note(path);
            match path.real_path().with_context(|| format!("could not read {}", path.display())) {
                Ok(real) if real.is_dir() => starts.push(real),
                Ok(file) => starts.extend(file.parent().map(Into::into)),
                Err(error) => self.fault(path, &error),
            }
        }
        let all: HashSet<_> = starts.iter().cloned().collect();
        let mut done = HashSet::new();
        for start in starts.iter().filter(|&start| done.insert(start)) {
            let files = self.survey.files;
            let around = start.ancestors().find(|up| managers::is_root(up, files));
            if let Some(root) = around {
                self.project(root)?;
            }
            let mut pending = vec![(start.clone(), around.map(Rc::from))];
            while let Some((folder, project)) = pending.pop() {
                if folder == *start || !all.contains(&folder) {
                    self.visit(&folder, project, folder == *start, &mut pending)?;
                }
            }
        }
        Ok(())
    }

    fn visit(
        &mut self,
        folder: &Path,
        mut project: Option<Rc<Path>>,
        is_start: bool,
        pending: &mut Vec<(PathBuf, Option<Rc<Path>>)>,
    ) -> Result<()> {
        self.survey.check_cancel()?;
        let files = self.survey.files;
        // One that a project has listed need not be opened again.
        let is_known = files.is_known_environment(folder) && !is_start;
        let entries = if is_known { Default::default() } else { self.entries(folder) };
        let is_project = !is_known && managers::is_root(folder, files);
        if is_project {
            self.project(folder)?;
            project = Some(folder.into());
        }
        if is_known || self.survey.is_environment(folder) {
            self.loose.push((folder.into(), project.clone()));
            if !is_project {
                let is_root = files.environment(folder)?.is_some_and(|it| it.is_conda_root());
                pending.extend(is_root.then(|| (folder.join("envs"), project)));
                return Ok(());
            }
        }
        let is_cache =
            files.has_file(folder, "CACHEDIR.TAG") && !TAGGED.iter().any(|it| folder.ends_with(it));
        if is_cache && !is_start && !is_project {
            return Ok(());
        }
        for (name, kind) in entries.iter().rev() {
            if SKIPPED.contains(&&**name) || REPOSITORY_MARKERS.contains(&&**name) {
                continue;
            }
            if kind.is_dir() {
                pending.push((folder.join(name), project.clone()));
            } else if kind.is_symlink() {
                self.link(folder.join(name), &project);
            }
        }
        if !is_project {
            files.forget(folder);
        }
        Ok(())
    }

    /// A link counts if it leads to an environment. It is not searched, so no cycle is endless.
    fn link(&mut self, link: PathBuf, project: &Option<Rc<Path>>) {
        match link.metadata() {
            Err(error) if !matches!(error.kind(), NotFound | NotADirectory) => {
                let error =
                    anyhow::Error::new(error).context(format!("could not read {}", link.display()));
                self.fault(project.as_deref().unwrap_or(&link), &error);
            }
            Ok(about) if about.is_file() => {}
            _ if self.survey.files.is_environment(&link) => {
                self.loose.push((link, project.clone()))
            }
            _ => {}
        }
    }

    fn entries(&mut self, folder: &Path) -> Entries {
        self.survey
            .files
            .entries(folder)
            .inspect_err(|error| self.fault(folder, error))
            .unwrap_or_default()
    }

    fn project(&mut self, root: &Path) -> Result<()> {
        if !self.projects.insert(root.into()) {
            return Ok(());
        }
        let read = Project::read(root, &self.survey);
        match read.and_then(|project| Ok((project.environments(&self.survey)?, project))) {
            Err(error) => {
                self.fault(root, &error);
                Ok(())
            }
            Ok((claims, project)) => {
                self.findings.project(root, project.manager);
                let repeats = self.findings.wants_repeats();
                for claim in claims {
                    if self.is_new(&claim.prefix) || repeats {
                        self.keep(claim)?;
                    }
                }
                project.workspace.map_or(Ok(()), |workspace| self.project(&workspace))
            }
        }
    }

    pub(super) fn machine(&mut self) -> Result<()> {
        let files = self.survey.files;
        let mut pending: Vec<_> =
            self.survey.homes().iter().rev().map(|it| (it.folder.clone(), it.depth)).collect();
        let mut prefixes = Vec::new();
        while let Some((folder, depth)) = pending.pop() {
            self.survey.check_cancel()?;
            let entries = self.entries(&folder);
            for (name, _) in entries.iter().filter(|(_, kind)| !kind.is_file()) {
                let path = folder.join(name);
                if files.is_environment(&path) || is_old_virtualenv(&path) {
                    prefixes.push(path);
                } else if depth > 1 {
                    // pyenv keeps an installation's virtual environments inside it.
                    let is_installation = platform::interpreter(&path).exists();
                    pending.push(if is_installation {
                        (path.join("envs"), 1)
                    } else {
                        (path, depth - 1)
                    });
                }
            }
        }
        prefixes.extend(machine::conda_prefixes(files).into_iter().chain(machine::active()));
        for prefix in
            prefixes.into_iter().filter(|it| files.is_environment(it) || is_old_virtualenv(it))
        {
            let project = machine::linked_project(&prefix, files);
            if let Some(root) = project.as_ref().filter(|root| managers::is_root(root, files)) {
                self.project(root)?;
            }
            self.loose.push((prefix, project.map(Rc::from)));
        }
        Ok(())
    }

    /// Gives the environments that no project has claimed.
    pub(super) fn finish(mut self) -> Result<()> {
        for (prefix, project) in std::mem::take(&mut self.loose) {
            if self.is_new(&prefix) {
                self.keep(self.survey.unclaimed(&prefix, project.as_deref()))?;
            }
        }
        Ok(())
    }

    fn is_new(&mut self, prefix: &Path) -> bool {
        self.environments.insert(platform::file_id(prefix))
    }

    fn keep(&mut self, claim: Claim) -> Result<()> {
        if let Some(found) = self.survey.describe(claim)? {
            self.findings.entry(Entry::Environment(found));
        }
        Ok(())
    }

    fn fault(&mut self, project: &Path, error: &anyhow::Error) {
        let fault = Fault { project: text(project), error: format!("{error:#}") };
        if self.faults.insert(fault.clone()) {
            self.findings.entry(Entry::Fault(fault));
        }
    }
}
