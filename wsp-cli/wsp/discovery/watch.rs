//! Tells a client when a project's environments change.
//!
//! It polls the dates of what the last search read. That covers the tools' own folders and
//! settings, paths that do not exist yet and network drives, and uses up no limit of the system's.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;
use wsp_core::{Context, Error, Peer};

use super::found::{Entry, text};
use super::survey::Survey;
use super::walk::{Findings, Search};
use crate::managers::{Files, Manager};
use crate::python::VENV_MARKER;
use crate::system::changes::{Changes, Stamp};
use crate::system::parallel::lock;
use crate::system::platform::site_folders;

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
/// A look that a busy machine has held up must not put off the next for long.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// How many times as long as a look at the dates the pause after it is, and likewise for a search.
const PAUSE_PER_CHECK: u32 = 200;
const PAUSE_PER_SEARCH: u32 = 10;

/// The folders of each open session that has asked. One thread serves each session.
static SESSIONS: Mutex<Vec<(Peer, Arc<Mutex<Watcher>>)>> = Mutex::new(Vec::new());

pub(super) fn start(paths: Vec<PathBuf>, ctx: &Context) -> Result<()> {
    let Some(peer) = ctx.peer() else {
        let message = "environment/watch needs a session in which to send notifications; \
                       call it on `wsp serve`";
        return Err(Error::failed("unsupported", message).into());
    };
    let mut sessions = lock(&SESSIONS);
    let known = sessions.iter().find(|(known, _)| known == peer).map(|(_, it)| it.clone());
    let watcher = match known {
        Some(watcher) => watcher,
        None => {
            let watcher = Arc::new(Mutex::new(Watcher::default()));
            let (shared, own) = (watcher.clone(), peer.clone());
            let lasting = ctx.without_progress().with_cancel(peer.closed());
            thread::Builder::new().name("watch".into()).spawn(move || {
                let mut pause = SHORTEST_PAUSE;
                while !lasting.cancel_token().wait(pause) {
                    pause = lock(&shared).poll(&own, &lasting).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
                }
                lock(&SESSIONS).retain(|(known, _)| *known != own);
            })?;
            sessions.push((peer.clone(), watcher.clone()));
            watcher
        }
    };
    drop(sessions);
    lock(&watcher).add(paths, peer, ctx)
}

#[derive(Default)]
struct Watcher {
    paths: Vec<PathBuf>,
    projects: BTreeMap<String, State>,
    changes: Changes,
}

impl Watcher {
    fn add(&mut self, mut paths: Vec<PathBuf>, peer: &Peer, ctx: &Context) -> Result<()> {
        paths.retain(|path| !self.paths.contains(path));
        if paths.is_empty() {
            return Ok(());
        }
        let paths = [self.paths.clone(), paths].concat();
        // What is in the new folders is no change, but what has happened in the old ones is.
        let (projects, changes) = search(&paths, ctx)?;
        self.refresh(peer, ctx)?;
        *self = Watcher { paths, projects, changes };
        Ok(())
    }

    /// Returns how long to pause.
    fn poll(&mut self, peer: &Peer, ctx: &Context) -> Duration {
        let started = Instant::now();
        if !self.changes.any() {
            return started.elapsed() * PAUSE_PER_CHECK;
        }
        if let Some(error) = self.refresh(peer, ctx).err().filter(|_| !ctx.is_cancelled()) {
            log::warn!("could not look for changed environments: {error:#}");
        }
        started.elapsed() * PAUSE_PER_SEARCH
    }

    fn refresh(&mut self, peer: &Peer, ctx: &Context) -> Result<()> {
        let (projects, changes) = search(&self.paths, ctx)?;
        let all: BTreeSet<_> = projects.keys().chain(self.projects.keys()).collect();
        for project in all.into_iter().filter(|&it| projects.get(it) != self.projects.get(it)) {
            peer.notify("environment/changed", json!({ "project": project }))?;
        }
        (self.projects, self.changes) = (projects, changes);
        Ok(())
    }
}

fn search(paths: &[PathBuf], ctx: &Context) -> Result<(BTreeMap<String, State>, Changes)> {
    let files = Files::noting_changes();
    let mut states = States { files: &files, projects: BTreeMap::new() };
    let mut search = Search::new(Survey::new(&files, ctx), &mut states);
    search.folders(paths)?;
    search.finish()?;
    Ok((states.projects, files.into_changes()))
}

/// All that a client may have learned about one project.
#[derive(Default, PartialEq)]
struct State {
    manager: Option<Manager>,
    entries: Vec<Entry>,
    /// For each environment, what tells it from one made again, and a hash of its packages.
    contents: Vec<(Stamp, u64)>,
}

struct States<'a> {
    files: &'a Files,
    projects: BTreeMap<String, State>,
}

impl States<'_> {
    fn packages(&self, prefix: &Path) -> u64 {
        let mut hasher = DefaultHasher::new();
        for site in site_folders(prefix).unwrap_or_default() {
            let entries = self.files.entries(&site).unwrap_or_default();
            let records = entries
                .iter()
                .filter(|(name, _)| name.ends_with("-info") || name.ends_with("-link"));
            records.for_each(|(name, _)| name.hash(&mut hasher));
        }
        hasher.finish()
    }
}

impl Findings for States<'_> {
    fn entry(&mut self, entry: Entry) {
        let (project, contents) = match &entry {
            Entry::Environment(found) => {
                let prefix = Path::new(&found.prefix);
                let contents = (Stamp::of(&prefix.join(VENV_MARKER)), self.packages(prefix));
                let around = || text(prefix.parent().unwrap_or(prefix));
                (found.project.clone().unwrap_or_else(around), Some(contents))
            }
            Entry::Fault(fault) => (fault.project.clone(), None),
        };
        let state = self.projects.entry(project).or_default();
        state.contents.extend(contents);
        state.entries.push(entry);
    }

    fn wants_repeats(&self) -> bool {
        true
    }

    fn project(&mut self, root: &Path, manager: Manager) {
        self.projects.entry(text(root)).or_default().manager = Some(manager);
    }
}
