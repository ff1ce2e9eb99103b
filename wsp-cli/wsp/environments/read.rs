//! `environment/list` and `environment/get`.

use std::collections::HashSet;

use anyhow::Result;
use wsp_core::environment::{Details, IdParams, ListParams, Summary};
use wsp_core::{Context, register};

use super::lookup::Environment;
use crate::python::HealthChecker;

/// List the environments that exist.
#[register("environment/list", kind = "composite", read_only)]
fn list(_: ListParams, ctx: &Context) -> Result<Vec<Summary>> {
    let (mut folders, mut ids) = (HashSet::new(), HashSet::new());
    let mut checker = HealthChecker::new(ctx);
    let mut summaries = Vec::new();
    for (file, environment) in Environment::all(ctx)? {
        if ids.insert(environment.candidate.id.clone()) && folders.insert(file) {
            let health = checker.health(&environment.folder)?;
            summaries.push(Summary {
                name: environment.candidate.name().into(),
                id: environment.candidate.id,
                python_version: health.version,
                broken: health.broken,
            });
        }
    }
    summaries.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(summaries)
}

/// Show an environment's Python, interpreter and packages.
#[register("environment/get", kind = "composite", read_only)]
fn get(params: IdParams, ctx: &Context) -> Result<Details> {
    let environment = Environment::find(&params.id, ctx)?;
    environment.details(HealthChecker::new(ctx).health(&environment.folder)?)
}
