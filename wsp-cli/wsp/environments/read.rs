//! `environment/list` and `environment/get`.

use std::collections::HashSet;

use anyhow::Result;
use wsp_core::environment::{self, IdParams};
use wsp_core::{Context, params, register};

use super::lookup::{Environment, Survey};
use super::project::InProject;
use super::results::{Details, Origin, Summary};
use crate::python::HealthChecker;
use crate::system::platform;

#[params]
struct ListParams {
    /// Also list those that the project declares and that could be created.
    #[param(default)]
    declared: bool,
}

/// List the environments that exist.
#[register("environment/list", kind = "composite", read_only)]
fn list(params: InProject<ListParams>, ctx: &Context) -> Result<Vec<Summary>> {
    let (ListParams { declared }, ctx) = params.enter("environment/list", ctx)?;
    let Survey { existing, missing } = Survey::take(&ctx)?;
    let (mut folders, mut ids) = (HashSet::new(), HashSet::new());
    let mut checker = HealthChecker::new(&ctx);
    let mut summaries = Vec::new();
    for (file, Environment { candidate, folder }) in existing {
        if ids.insert(candidate.id.clone()) && folders.insert(file) {
            let health = checker.health(&folder)?;
            summaries.push(Summary {
                interpreter_path: folder.interpreter().display().to_string(),
                origin: Origin::new(&candidate, &folder.prefix, || folder.is_conda()),
                exists: declared.then_some(true),
                standard: environment::Summary {
                    name: candidate.name().into(),
                    id: candidate.id,
                    python_version: health.version,
                    broken: health.broken,
                },
            });
        }
    }
    let mut places = HashSet::new();
    for (candidate, prefix) in missing.into_iter().filter(|_| declared) {
        let is_vacant = prefix.symlink_metadata().is_err();
        if is_vacant && ids.insert(candidate.id.clone()) && places.insert(prefix.clone()) {
            summaries.push(Summary {
                interpreter_path: platform::interpreter(&prefix).display().to_string(),
                origin: Origin::new(&candidate, &prefix, || false),
                exists: Some(false),
                standard: environment::Summary {
                    name: candidate.name().into(),
                    id: candidate.id,
                    ..Default::default()
                },
            });
        }
    }
    summaries.sort_by(|a, b| a.standard.id.cmp(&b.standard.id));
    Ok(summaries)
}

/// Show an environment's Python, interpreter and packages.
#[register("environment/get", kind = "composite", read_only)]
fn get(params: InProject<IdParams>, ctx: &Context) -> Result<Details> {
    let (IdParams { id }, ctx) = params.enter("environment/get", ctx)?;
    Environment::find(&id, &ctx)?.describe(&ctx)
}
