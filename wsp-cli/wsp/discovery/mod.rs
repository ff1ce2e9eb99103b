//! Finds environments and interpreters by reading files, so it is safe in any folder.

mod found;
mod interpreters;
mod machine;
mod project;
mod resolve;
mod survey;
mod walk;
mod watch;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use wsp_core::{Context, Progress, params, register};

use crate::managers::Files;
use crate::python::redirect;
use found::{Entry, Installed, Resolved};
use survey::Survey;

#[params]
struct ResolveParams {
    /// A file, a folder or an interpreter. By default, the project's folder.
    path: Option<PathBuf>,
    /// If the path's project has no environment yet, give that project in place of null.
    #[param(default)]
    declared: bool,
    /// The folder at which a relative path starts. By default, the working folder.
    project: Option<PathBuf>,
}

/// Show the environment that a file, a folder or an interpreter should use, or null.
#[register("environment/resolve", read_only)]
fn resolve(params: ResolveParams, ctx: &Context) -> Result<Option<Resolved>> {
    let project = project_folder(params.project.as_deref(), ctx)?;
    let path = redirect::join(&project, &params.path.unwrap_or_default());
    let resolved = resolve::resolve(&path, &project, &mut Survey::new(&Files::default(), ctx))?;
    Ok(resolved.filter(|it| params.declared || matches!(it, Resolved::Environment(_))))
}

#[params]
struct DiscoverParams {
    /// The folders to search. By default, the project's.
    paths: Option<Vec<PathBuf>>,
    /// Also search the folders in which tools keep environments.
    #[serde(default)]
    global: bool,
    /// The folder at which relative paths start. By default, the working folder.
    project: Option<PathBuf>,
}

/// List the environments that are under some folders or belong to a project there.
#[register("environment/discover", read_only)]
fn discover(params: DiscoverParams, ctx: &Context) -> Result<Vec<Entry>> {
    let (files, mut entries) = (Files::default(), Vec::new());
    let paths = folders(params.paths, params.project.as_deref(), ctx)?;
    let mut keep = |entry: Entry| {
        report(&entry, entries.len(), ctx);
        entries.push(entry);
    };
    let mut search = walk::Search::new(Survey::new(&files, ctx), &mut keep);
    search.folders(&paths)?;
    if params.global {
        search.machine()?;
    }
    search.finish()?;
    Ok(entries)
}

#[params]
struct ListParams {
    /// Has no effect, since interpreters belong to no project.
    #[expect(dead_code, reason = "a client may give it to every method")]
    project: Option<PathBuf>,
}

/// List the installed Python interpreters.
#[register("python/list", read_only)]
fn list(_: ListParams, ctx: &Context) -> Result<Vec<Installed>> {
    let mut all = Vec::new();
    interpreters::list(&mut Survey::new(&Files::default(), ctx), |installed| {
        report(&installed, all.len(), ctx);
        all.push(installed);
    })?;
    Ok(all)
}

#[params]
struct WatchParams {
    /// The folders to watch. By default, the project's.
    paths: Option<Vec<PathBuf>>,
    /// The folder at which relative paths start. By default, the working folder.
    project: Option<PathBuf>,
}

/// Send `environment/changed` from now on, whenever a project's environments change.
#[register("environment/watch", read_only)]
fn watch(params: WatchParams, ctx: &Context) -> Result<()> {
    watch::start(folders(params.paths, params.project.as_deref(), ctx)?, ctx)
}

fn project_folder(project: Option<&Path>, ctx: &Context) -> Result<PathBuf> {
    match project {
        Some(project) if project.is_absolute() => Ok(project.into()),
        _ => Ok(redirect::join(&ctx.working_folder()?, project.unwrap_or(Path::new("")))),
    }
}

fn folders(
    paths: Option<Vec<PathBuf>>,
    project: Option<&Path>,
    ctx: &Context,
) -> Result<Vec<PathBuf>> {
    let project = project_folder(project, ctx)?;
    let paths = paths.unwrap_or_else(|| vec![PathBuf::new()]);
    Ok(paths.iter().map(|path| redirect::join(&project, path)).collect())
}

/// Gives the caller an item of the result ahead of the rest.
fn report(item: &impl Serialize, earlier: usize, ctx: &Context) {
    let message = serde_json::to_string(item).unwrap_or_default();
    ctx.progress(Progress::Step { message, done: Some(earlier as f64 + 1.0), total: None });
}
