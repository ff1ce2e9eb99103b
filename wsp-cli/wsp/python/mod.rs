//! What is true of Python whichever tool is in use: interpreters, environments and packages.

mod discovery;
mod folder;
mod packages;
mod version;

pub(crate) use discovery::{Interpreter, find, require};
pub(crate) use folder::{EnvironmentFolder, FINGERPRINT_KEY, Health, HealthChecker, fingerprint};
pub(crate) use packages::installed_packages;
pub(crate) use version::satisfies;
