//! An environment that a tool knows of, which need not exist.

use std::collections::BTreeMap;
use std::ops::Not;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub(crate) type Variables = BTreeMap<String, String>;

#[derive(Clone, Default, Deserialize, Serialize)]
pub(crate) struct Candidate {
    pub(crate) id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) prefix: Option<PathBuf>,
    /// Whether it is the one that the tool uses unless it is told otherwise.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) default: bool,
    /// The tool that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) manager: Option<String>,
    /// The variables that the tool sets for a command that runs in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) env: Option<Variables>,
    /// Whether `env` has them all, so that `backend/variables` need not be asked.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(crate) env_complete: bool,
    /// Why the tool could not work them out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) env_error: Option<String>,
    /// The variables that the tool keeps from such a command.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) env_remove: Vec<String>,
    /// Where the tool runs such a command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) cwd: Option<String>,
    /// The folder of the project that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) project: Option<PathBuf>,
    /// Why deleting it takes `force`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) delete_warning: Option<String>,
    /// The id of an earlier candidate with the same prefix.
    #[serde(skip)]
    pub(crate) alias_of: Option<String>,
}

impl Candidate {
    pub(crate) fn at(id: String, prefix: PathBuf) -> Self {
        Candidate { id, prefix: Some(prefix), ..Candidate::default() }
    }

    pub(crate) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}
