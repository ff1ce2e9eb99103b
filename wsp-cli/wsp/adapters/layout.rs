//! Internal methods that tell an adapter what its tool's files say.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;
use wsp_core::{Context, Error, params, register};

use super::helpers::find_program;
use crate::managers::{Candidate, Layout, Manager, conda};
use crate::python::project::PYPROJECT;

#[params]
struct LayoutParams {
    tool: Manager,
}

#[derive(Serialize)]
struct Found {
    #[serde(flatten)]
    layout: Layout,
    /// The tool's own program.
    program: Option<PathBuf>,
}

/// Where a tool keeps the project's environments. It is read from files, but the tool must be installed.
#[register("wsp/layout", internal, read_only)]
fn layout(LayoutParams { tool }: LayoutParams, ctx: &Context) -> Result<Found> {
    let program = match tool {
        Manager::Conda => Some(find_program(&conda::PROGRAMS)?),
        Manager::Venv => None,
        tool => Some(find_program(&[tool.name()])?),
    };
    Ok(Found { layout: tool.layout(&ctx.working_folder()?)?, program })
}

#[params]
struct PlaceParams {
    tool: Manager,
    /// The name that `create` was given.
    name: String,
}

/// The environment of that name, or where a new one would go, for a tool that takes any name.
#[register("wsp/place", internal, read_only)]
fn place(PlaceParams { tool, name }: PlaceParams, ctx: &Context) -> Result<Candidate> {
    let Layout { root, environments, prefix_stem, .. } = tool.layout(&ctx.working_folder()?)?;
    if let Some(known) = environments.into_iter().find(|candidate| candidate.id == name) {
        return Ok(known);
    }
    let refusal = || Error::failed("unsupported", format!("{} takes no free names", tool.name()));
    let prefix = prefix_stem.ok_or_else(refusal)? + &name;
    Ok(Candidate {
        // Conda's named environments belong to no project.
        project: (tool != Manager::Conda).then_some(root),
        manager: Some(tool.name().into()),
        ..Candidate::at(name, prefix.into())
    })
}

#[derive(Serialize)]
struct UvProject {
    root: PathBuf,
    /// Whether it has no `pyproject.toml`.
    is_bare: bool,
    environments: Vec<Candidate>,
}

/// The folder of the uv project or workspace, and its environments, `.venv` first.
#[register("wsp/uv-project", internal, read_only)]
fn uv_project(ctx: &Context) -> Result<UvProject> {
    let Layout { root, environments, .. } = Manager::Uv.layout(&ctx.working_folder()?)?;
    Ok(UvProject { is_bare: !root.join(PYPROJECT).is_file(), root, environments })
}
