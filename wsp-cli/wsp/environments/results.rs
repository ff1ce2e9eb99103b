//! What the methods say of an environment: WSP's fields, and where it is.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use wsp_core::environment;

use crate::managers::{Candidate, Manager};

/// One environment of a list.
#[derive(Serialize, JsonSchema)]
pub(super) struct Summary {
    #[serde(flatten)]
    pub(super) standard: environment::Summary,
    /// Where its Python is, or would be.
    pub(super) interpreter_path: String,
    #[serde(flatten)]
    pub(super) origin: Origin,
    /// With `declared`: false for one that has yet to be created.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) exists: Option<bool>,
}

/// An environment in full.
#[derive(Serialize, JsonSchema)]
pub(super) struct Details {
    #[serde(flatten)]
    pub(super) standard: environment::Details,
    #[serde(flatten)]
    pub(super) origin: Origin,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Origin {
    /// Its folder.
    prefix: String,
    /// The tool that it belongs to.
    manager: String,
    /// The folder of the project that it belongs to, if any.
    project: Option<String>,
    /// Whether it is the one that the project's tool uses unless it is told otherwise.
    default: bool,
}

impl Origin {
    pub(super) fn new(candidate: &Candidate, prefix: &Path, is_conda: impl Fn() -> bool) -> Self {
        let by_layout = || if is_conda() { Manager::Conda } else { Manager::Venv }.name().into();
        Origin {
            prefix: prefix.display().to_string(),
            manager: candidate.manager.clone().unwrap_or_else(by_layout),
            project: candidate.project.as_ref().map(|project| project.display().to_string()),
            default: candidate.default,
        }
    }
}
