//! `environment/list` and `environment/get`.

use anyhow::Result;
use wsp_core::environment::{Details, IdParams, ListParams, Summary};
use wsp_core::{Context, register};

use super::backend;
use super::lookup::Environment;
use crate::python::{EnvironmentFolder, HealthChecker};
use crate::system::parallel;

/// List the environments that exist.
#[register("environment/list", kind = "composite", read_only)]
fn list(_: ListParams, ctx: &Context) -> Result<Vec<Summary>> {
    let candidates = backend::candidates(ctx)?;
    let folders =
        parallel::map(&candidates, |one| backend::prefix(ctx, one).map(EnvironmentFolder::open));
    let mut checker = HealthChecker::new(ctx);
    let mut summaries = Vec::new();
    for (candidate, folder) in candidates.into_iter().zip(folders) {
        let Some(folder) = folder? else { continue };
        let health = checker.health(&folder)?;
        summaries.push(Summary {
            name: candidate.name().into(),
            id: candidate.id,
            python_version: health.version,
            broken: health.broken,
        });
    }
    Ok(summaries)
}

/// Show an environment's Python, interpreter and packages.
#[register("environment/get", kind = "composite", read_only)]
fn get(params: IdParams, ctx: &Context) -> Result<Details> {
    let environment = Environment::find(&params.id, ctx)?;
    environment.details(HealthChecker::new(ctx).health(&environment.folder)?)
}
