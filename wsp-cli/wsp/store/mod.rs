//! The built-in back end: virtual environments in wsp's own folder.
//!
//! An environment enters and leaves `envs` by one rename, so no crash leaves half of one there.

mod activation;
mod layout;
mod recovery;
mod template;

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use wsp_core::{Context, params, register};

use crate::managers::Candidate;
use crate::python;
use crate::system::{platform, state};
use layout::{ScratchFolder, Store};

/// The `manager` of the store's environments.
pub(crate) const MANAGER: &str = "wsp";

#[params]
struct Id {
    id: String,
}

#[params]
struct Plan {
    name: String,
}

#[params]
struct Create {
    id: String,
    python_version: Option<String>,
    python: Option<PathBuf>,
}

/// The folder that holds the store's environments.
pub(crate) fn environments_folder() -> Result<PathBuf> {
    Ok(state::folder()?.join(layout::ENVIRONMENTS))
}

#[register("backend/list", internal, read_only)]
fn list(ctx: &Context) -> Result<Vec<Candidate>> {
    let store = Store::open()?;
    if let Err(error) = recovery::repair(&store, ctx) {
        log::warn!("could not check the store after a restart: {error:#}");
    }
    let candidates = state::entries(&store.environments())?
        .into_iter()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter_map(|entry| Some(candidate(entry.file_name().into_string().ok()?, entry.path())));
    Ok(candidates.collect())
}

#[register("backend/plan", internal, read_only)]
fn plan(params: Plan) -> Result<Candidate> {
    let prefix = Store::open()?.environments().join(&params.name);
    Ok(candidate(params.name, prefix))
}

fn candidate(id: String, prefix: PathBuf) -> Candidate {
    Candidate { manager: Some(MANAGER.into()), ..Candidate::at(id, prefix) }
}

#[register("backend/create", internal)]
fn create(params: Create, ctx: &Context) -> Result<()> {
    let interpreter = match params.python {
        Some(found) => found,
        None => python::require(params.python_version.as_deref(), &Default::default(), ctx)?.path,
    };
    let store = Store::open()?;
    let scratch = ScratchFolder::new()?;
    store.initialise(&scratch)?;
    let (draft, prefix) = (scratch.join("environment"), store.environments().join(&params.id));
    let template = template::instantiate(&interpreter, &draft, &store, &scratch, ctx)?;
    activation::write(&draft, &prefix, &params.id)?;
    recovery::note(&store, &params.id, &template)?;
    platform::rename(&draft, &prefix)
        .with_context(|| format!("could not make {}", prefix.display()))
}

#[register("backend/delete", internal)]
fn delete(params: Id) -> Result<()> {
    let store = Store::open()?;
    let prefix = store.environments().join(&params.id);
    let scratch = ScratchFolder::new()?;
    platform::rename(&prefix, &scratch.join("deleted"))
        .with_context(|| format!("could not remove {}", prefix.display()))?;
    recovery::forget(&store, &params.id);
    Ok(())
}
