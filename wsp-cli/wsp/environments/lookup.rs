//! An environment that a back end names and that is really there.

use anyhow::Result;
use serde_json::Map;
use wsp_core::environment::Details;
use wsp_core::{Context, Error, code};

use super::backend::{self, Candidate};
use crate::python::{EnvironmentFolder, Health, installed_packages};

/// Holds the id of the environment that a command runs in.
pub(super) const ID_VARIABLE: &str = "WSP_ENVIRONMENT";

pub(super) struct Environment {
    pub(super) candidate: Candidate,
    pub(super) folder: EnvironmentFolder,
}

impl Environment {
    /// An id is only ever compared with the back end's own. It is never made into a path.
    pub(super) fn find(id: &str, ctx: &Context) -> Result<Environment> {
        let (candidate, prefix) = backend::find(ctx, id)?.ok_or_else(|| not_found(id))?;
        Ok(Environment {
            candidate,
            folder: EnvironmentFolder::open(prefix).ok_or_else(|| not_found(id))?,
        })
    }

    pub(super) fn details(&self, health: Health) -> Result<Details> {
        let mut extra = Map::new();
        if health.broken {
            extra.insert("broken".into(), true.into());
        }
        Ok(Details {
            id: self.candidate.id.clone(),
            name: self.candidate.name().into(),
            python_version: health.version,
            interpreter_path: self.folder.interpreter().display().to_string(),
            installed_packages: installed_packages(&self.folder)?,
            extra,
        })
    }
}

pub(super) fn not_found(id: &str) -> Error {
    let message =
        format!("there is no environment '{id}'; environment/list shows those that exist");
    Error::new(code::ENVIRONMENT_NOT_FOUND, message).with_field("id", id)
}
