//! Whether an environment's interpreter is still there, and which version it is now.

use std::collections::HashMap;
use std::env;
use std::path::Path;

use anyhow::Result;
use wsp_core::{Context, Error};

use super::{EnvironmentFolder, fingerprint, project, release, version};
use crate::system::platform::{self, FileId, RealPath};
use crate::system::shortage;

pub(crate) struct Health {
    /// What the interpreter says, or else what was recorded.
    pub(crate) version: String,
    pub(crate) broken: bool,
}

/// Asks interpreters for their versions, each only once however many environments share it.
///
/// The recorded version goes stale whenever the system upgrades its Python in place.
pub(crate) struct HealthChecker {
    ctx: Context,
    versions: HashMap<FileId, Option<String>>,
}

impl HealthChecker {
    pub(crate) fn new(ctx: &Context) -> Self {
        HealthChecker { ctx: ctx.without_progress(), versions: HashMap::new() }
    }

    pub(crate) fn health(&mut self, folder: &EnvironmentFolder) -> Result<Health> {
        if self.ctx.is_cancelled() {
            return Err(Error::cancelled().into());
        }
        Ok(folder.health(self.version(folder)?))
    }

    fn version(&mut self, folder: &EnvironmentFolder) -> Result<Option<String>> {
        let (link, recorded) = (folder.executable(), || Some(folder.recorded_version.clone()));
        if folder.fingerprint.is_some() && folder.fingerprint == fingerprint(&link).ok() {
            return Ok(recorded());
        }
        let Some(file) = platform::file_id(&link) else { return Ok(None) };
        if let Some(known) = self.versions.get(&file) {
            return Ok(known.clone());
        }
        let Some(interpreter) = shortage::readable(link.real_path())? else { return Ok(None) };
        if !is_safe_to_run(&interpreter, &folder.prefix, &self.ctx)? {
            return Ok(recorded().filter(|_| which::which(&interpreter).is_ok()));
        }
        let version = release::ask(&interpreter, &self.ctx)?;
        self.versions.insert(file, version.clone());
        Ok(version)
    }
}

/// Whether this is an installed Python, and not a program that came with a cloned project.
fn is_safe_to_run(interpreter: &Path, prefix: &Path, ctx: &Context) -> Result<bool> {
    let name = platform::program_name(interpreter);
    let (prefix, here) = (prefix.real_path()?, ctx.working_folder()?);
    let here = here.real_path().unwrap_or(here);
    let home = env::home_dir().and_then(|home| home.real_path().ok()).unwrap_or("/".into());
    let projects = here.ancestors().chain(prefix.ancestors()).filter(|up| project::is_root(up));
    let mut trees = projects.chain([&*here, &*prefix]).chain(prefix.parent());
    // A home folder may be a repository too, but it is where Pythons are installed.
    let is_supplied = trees.any(|tree| interpreter.starts_with(tree) && !home.starts_with(tree));
    Ok(!is_supplied && version::is_interpreter_name(&name.to_lowercase()))
}
