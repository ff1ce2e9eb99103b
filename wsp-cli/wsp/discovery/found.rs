//! What the methods return.

use std::ops::Not;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::system::platform;

/// An environment that exists.
#[derive(JsonSchema, PartialEq, Serialize)]
pub(super) struct Found {
    /// What the other methods know it by in its project, if they can reach it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) id: Option<String>,
    /// Its name, if it has an id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<String>,
    /// Its folder.
    pub(super) prefix: String,
    /// Its Python.
    pub(super) interpreter_path: String,
    /// The version of its Python.
    pub(super) python_version: String,
    /// The tool that it belongs to.
    pub(super) manager: &'static str,
    /// The folder of the project that it belongs to.
    pub(super) project: Option<String>,
    /// Whether it is the one that the project's files should use.
    pub(super) default: bool,
    /// Present, and true, when its interpreter has gone.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub(super) broken: bool,
}

/// A folder that could not be searched in full.
#[derive(Clone, Eq, Hash, JsonSchema, PartialEq, Serialize)]
pub(super) struct Fault {
    /// The project's folder, or the folder that could not be read.
    pub(super) project: String,
    /// What is wrong there.
    pub(super) error: String,
}

#[derive(JsonSchema, PartialEq, Serialize)]
#[serde(untagged)]
pub(super) enum Entry {
    Environment(Found),
    Fault(Fault),
}

/// A project whose default environment has yet to be created.
#[derive(JsonSchema, Serialize)]
pub(super) struct Missing {
    /// The project's folder.
    pub(super) project: String,
    /// The tool that would create it.
    pub(super) manager: &'static str,
    /// Always false.
    pub(super) exists: bool,
}

#[derive(JsonSchema, Serialize)]
#[serde(untagged)]
pub(super) enum Resolved {
    Environment(Found),
    Missing(Missing),
}

/// An interpreter that belongs to no virtual environment.
#[derive(JsonSchema, Serialize)]
pub(super) struct Installed {
    /// The program.
    pub(super) path: String,
    /// Its version, as X.Y.Z.
    pub(super) version: String,
    /// What installed it.
    pub(super) manager: &'static str,
}

pub(super) fn text(path: &Path) -> String {
    let path = platform::native(path.into()).into_os_string();
    path.into_string().unwrap_or_else(|path| path.to_string_lossy().into())
}
