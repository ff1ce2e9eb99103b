//! An environment as it is on disk, which is the one thing that every tool agrees on.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use anyhow::{Context as _, Result};
use same_file::Handle;
use wsp_core::{Context, Error};

use super::version;
use crate::system::{platform, state};

const VENV_MARKER: &str = "pyvenv.cfg";
const CONDA_MARKER: &str = "conda-meta";

/// The key in `pyvenv.cfg` under which the store records its interpreter's [`fingerprint`].
pub(crate) const FINGERPRINT_KEY: &str = "wsp-interpreter";

/// How many interpreters an [`HealthChecker`] remembers, each by an open file.
const REMEMBERED: usize = 32;

/// A virtual environment, or a conda environment with Python in it.
pub(crate) struct EnvironmentFolder {
    pub(crate) prefix: PathBuf,
    /// The version that it was made with, as far as its files say.
    recorded_version: String,
    /// The folder of the interpreter that a virtual environment was made from.
    home: Option<PathBuf>,
    fingerprint: Option<String>,
}

/// A text that changes whenever the interpreter is upgraded or replaced.
pub(crate) fn fingerprint(interpreter: &Path) -> io::Result<String> {
    let file = interpreter.metadata()?;
    let modified = file.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{} {}", file.len(), modified.as_nanos()))
}

impl EnvironmentFolder {
    /// `None` unless `prefix` is an environment.
    pub(crate) fn open(prefix: PathBuf) -> Option<EnvironmentFolder> {
        if let Ok(text) = fs::read(prefix.join(VENV_MARKER)) {
            let text = String::from_utf8_lossy(&text);
            let value = |wanted: &str| {
                let lines = text.trim_start_matches('\u{feff}').lines();
                let mut pairs = lines.filter_map(|line| line.split_once('='));
                pairs.find(|(key, _)| key.trim() == wanted).map(|(_, value)| value.trim())
            };
            let recorded = value("version").or_else(|| value("version_info")).unwrap_or_default();
            let home = value("home").map(|home| prefix.join(home));
            let (recorded_version, fingerprint) =
                (version::numeric_prefix(recorded), value(FINGERPRINT_KEY).map(String::from));
            return Some(EnvironmentFolder { prefix, recorded_version, home, fingerprint });
        }
        let records = state::entries(&prefix.join(CONDA_MARKER)).ok()?;
        let recorded_version = records.iter().find_map(|record| {
            let version =
                version::numeric_prefix(record.file_name().to_str()?.strip_prefix("python-")?);
            version.contains('.').then_some(version)
        })?;
        Some(EnvironmentFolder { prefix, recorded_version, home: None, fingerprint: None })
    }

    pub(crate) fn scripts(&self) -> PathBuf {
        platform::scripts(&self.prefix)
    }

    pub(crate) fn interpreter(&self) -> PathBuf {
        platform::interpreter(&self.prefix)
    }

    /// Whether this is conda's own installation, which holds the other environments.
    pub(crate) fn is_conda_root(&self) -> bool {
        let has = |name| self.prefix.join(name).is_dir();
        has(CONDA_MARKER) && (has("envs") || has("pkgs"))
    }

    /// Removes the folder. Its marker goes last, so that an interrupted removal can be repeated.
    pub(crate) fn remove(&self) -> Result<()> {
        let remove = || {
            for entry in state::entries(&self.prefix)? {
                match entry.file_name().to_str() {
                    Some(VENV_MARKER | CONDA_MARKER) => {}
                    _ if entry.file_type()?.is_dir() => fs::remove_dir_all(entry.path())?,
                    _ => fs::remove_file(entry.path())?,
                }
            }
            anyhow::Ok(fs::remove_dir_all(&self.prefix)?)
        };
        remove().with_context(|| format!("could not remove {}", self.prefix.display()))
    }
}

pub(crate) struct Health {
    /// What the interpreter says, or for a broken environment what was recorded.
    pub(crate) version: String,
    pub(crate) broken: bool,
}

/// Asks interpreters for their versions, each only once however many environments share it.
///
/// The recorded version goes stale whenever the system upgrades its Python in place.
pub(crate) struct HealthChecker {
    ctx: Context,
    versions: HashMap<Handle, Option<String>>,
}

impl HealthChecker {
    pub(crate) fn new(ctx: &Context) -> Self {
        HealthChecker { ctx: ctx.without_progress(), versions: HashMap::new() }
    }

    pub(crate) fn health(&mut self, folder: &EnvironmentFolder) -> Result<Health> {
        let recorded = &folder.recorded_version;
        let interpreter = folder.interpreter();
        let is_unchanged =
            folder.fingerprint.is_some() && folder.fingerprint == fingerprint(&interpreter).ok();
        let version =
            if is_unchanged { Some(recorded.clone()) } else { self.version(&interpreter) };
        let version = version.filter(|version| {
            // Another minor version would not see the environment's packages.
            let same_minor =
                recorded.is_empty() || version::minor(version) == version::minor(recorded);
            same_minor && folder.home.as_deref().is_none_or(Path::exists)
        });
        if self.ctx.is_cancelled() {
            return Err(Error::cancelled().into());
        }
        Ok(Health {
            broken: version.is_none(),
            version: version.unwrap_or_else(|| recorded.clone()),
        })
    }

    fn version(&mut self, interpreter: &Path) -> Option<String> {
        let file = Handle::from_path(interpreter).ok()?;
        if let Some(known) = self.versions.get(&file) {
            return known.clone();
        }
        let output = self.ctx.command([interpreter.to_str()?, "-V"]).run().ok();
        // Python 2 answers on stderr.
        let answer = output.map(|output| output.stdout + &output.stderr).unwrap_or_default();
        let version =
            answer.split_whitespace().map(version::numeric_prefix).find(|word| word.contains('.'));
        if self.versions.len() < REMEMBERED {
            self.versions.insert(file, version.clone());
        }
        version
    }
}
