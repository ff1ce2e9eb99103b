//! An environment as it is on disk, which is the one thing that every tool agrees on.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use anyhow::{Context as _, Result};

use super::{Health, version};
use crate::system::platform::{self, RealPath};
use crate::system::{shortage, state};

pub(crate) const VENV_MARKER: &str = "pyvenv.cfg";
pub(crate) const CONDA_MARKER: &str = "conda-meta";
pub(super) const TOX_MARKER: &str = ".tox-info.json";

/// The key in `pyvenv.cfg` under which the store records its interpreter's [`fingerprint`].
pub(crate) const FINGERPRINT_KEY: &str = "wsp-interpreter";

/// A virtual environment, or a conda environment with Python in it.
pub(crate) struct EnvironmentFolder {
    pub(crate) prefix: PathBuf,
    /// The version that it was made with, as far as its files say.
    pub(super) recorded_version: String,
    /// The folder of the interpreter that a virtual environment was made from.
    pub(super) home: Option<PathBuf>,
    pub(super) fingerprint: Option<String>,
    is_by_uv: bool,
}

/// A text that changes whenever the interpreter is upgraded or replaced.
pub(crate) fn fingerprint(interpreter: &Path) -> io::Result<String> {
    let file = interpreter.metadata()?;
    let modified = file.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{} {}", file.len(), modified.as_nanos()))
}

/// The value of a key in the text of a `pyvenv.cfg`.
pub(crate) fn setting<'a>(text: &'a str, wanted: &str) -> Option<&'a str> {
    let lines = text.trim_start_matches('\u{feff}').lines();
    let mut pairs = lines.filter_map(|line| line.split_once('='));
    pairs.find(|(key, _)| key.trim() == wanted).map(|(_, value)| value.trim())
}

impl EnvironmentFolder {
    /// `None` unless `prefix` is an environment.
    pub(crate) fn open(prefix: PathBuf) -> Result<Option<Self>> {
        let context = || format!("could not read {}", prefix.display());
        let config =
            shortage::readable(fs::read(prefix.join(VENV_MARKER))).with_context(context)?;
        if let Some(text) = config {
            let text = String::from_utf8_lossy(&text);
            let value = |key| setting(&text, key);
            let recorded = value("version").or_else(|| value("version_info")).unwrap_or_default();
            let is_near = |home: &PathBuf| !platform::is_on_other_server(home, &prefix);
            return Ok(Some(Self {
                recorded_version: version::numeric_prefix(recorded),
                home: value("home").map(|home| prefix.join(home)).filter(is_near),
                fingerprint: value(FINGERPRINT_KEY).map(String::from),
                is_by_uv: value("uv").is_some(),
                prefix,
            }));
        }
        let records =
            shortage::readable(fs::read_dir(prefix.join(CONDA_MARKER))).with_context(context)?;
        let recorded = records.into_iter().flatten().flatten().find_map(|record| {
            let name = record.file_name();
            let version = version::numeric_prefix(name.to_str()?.strip_prefix("python-")?);
            version.contains('.').then_some(version)
        });
        Ok(recorded.map(|recorded_version| Self {
            prefix,
            recorded_version,
            home: None,
            fingerprint: None,
            is_by_uv: false,
        }))
    }

    /// The environments directly inside a folder, by name. One that does not exist has none.
    pub(crate) fn all_in(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
        let mut found = Vec::new();
        for entry in state::entries(folder)? {
            if let Some(environment) = Self::open(entry.path())? {
                found
                    .extend(entry.file_name().into_string().map(|name| (name, environment.prefix)));
            }
        }
        found.sort();
        Ok(found)
    }

    pub(crate) fn recorded_version(&self) -> &str {
        &self.recorded_version
    }

    /// Its health, given the version that its interpreter has now, if it has one.
    pub(super) fn health(&self, current: Option<String>) -> Health {
        let recorded = &self.recorded_version;
        let version = current.filter(|version| {
            // Another minor version would not see the environment's packages.
            let same_minor = version::minor(version) == version::minor(recorded);
            let has_home = self.home.as_deref().map(Path::exists);
            if recorded.is_empty() {
                !version.is_empty() && has_home == Some(true)
            } else {
                same_minor && has_home != Some(false)
            }
        });
        Health { broken: version.is_none(), version: version.unwrap_or_else(|| recorded.clone()) }
    }

    pub(crate) fn is_by_uv(&self) -> bool {
        self.is_by_uv
    }

    pub(crate) fn scripts(&self) -> PathBuf {
        platform::scripts(&self.prefix)
    }

    pub(crate) fn interpreter(&self) -> PathBuf {
        platform::interpreter(&self.prefix)
    }

    /// The file that runs when its interpreter is started, or a link to that.
    pub(super) fn executable(&self) -> PathBuf {
        platform::launched(self.interpreter(), self.home.as_deref())
    }

    /// The folders that activating it puts on PATH.
    pub(crate) fn path_folders(&self) -> Vec<PathBuf> {
        platform::path_folders(&self.prefix, || self.is_conda())
    }

    /// The installed Python that it was made from, which its own is a link to or a copy of.
    pub(crate) fn base_interpreter(&self) -> io::Result<PathBuf> {
        let own = self.executable().real_path()?;
        let home = self
            .home
            .as_ref()
            .filter(|_| self.prefix.real_path().is_ok_and(|it| own.starts_with(it)));
        let names = [format!("python{}", version::minor(&self.recorded_version)), "python".into()];
        let original =
            home.and_then(|home| names.iter().find_map(|name| which::which(home.join(name)).ok()));
        Ok(original.unwrap_or(own))
    }

    pub(crate) fn is_conda(&self) -> bool {
        self.prefix.join(CONDA_MARKER).is_dir()
    }

    /// Whether this is conda's own installation, which holds the other environments.
    pub(crate) fn is_conda_root(&self) -> bool {
        self.is_conda() && ["envs", "pkgs"].iter().any(|name| self.prefix.join(name).is_dir())
    }

    /// Removes the folder. Its records go last, so that an interrupted removal can be repeated.
    pub(crate) fn remove(&self) -> Result<()> {
        remove_all_but_records(&self.prefix)
            .and_then(|()| Ok(fs::remove_dir_all(&self.prefix)?))
            .with_context(|| format!("could not remove {}", self.prefix.display()))
    }
}

fn remove_all_but_records(folder: &Path) -> Result<()> {
    for entry in state::entries(folder)? {
        match entry.file_name().to_str() {
            Some(VENV_MARKER | CONDA_MARKER | TOX_MARKER) => {}
            Some(name) if name.ends_with("-info") => {}
            _ if entry.file_type()?.is_dir() => remove_all_but_records(&entry.path())?,
            _ => platform::remove_file(&entry.path())?,
        }
    }
    Ok(())
}
