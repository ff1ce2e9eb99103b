//! What is true of Python whichever tool is in use: interpreters, environments and projects.

mod discovery;
mod folder;
mod foreign;
mod health;
pub(crate) mod installed;
mod packages;
pub(crate) mod programs;
pub(crate) mod project;
pub(crate) mod redirect;
mod release;
pub(crate) mod requirements;
pub(crate) mod shell;
pub(crate) mod version;

pub(crate) use discovery::{Interpreter, describe, find, first_on_path, require};
pub(crate) use folder::{
    CONDA_MARKER, EnvironmentFolder, FINGERPRINT_KEY, VENV_MARKER, fingerprint, setting,
};
pub(crate) use foreign::foreign_files;
pub(crate) use health::{Health, HealthChecker};
pub(crate) use packages::{conda_packages, installed_packages};
pub(crate) use release::Releases;
pub(crate) use version::satisfies;
