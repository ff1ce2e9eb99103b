//! Finds the files in an environment that no tool or installed package put there.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use glob::{MatchOptions, Pattern};
use serde_json::Value;
use sha2::{Digest, Sha256};
use wsp_core::{Context, Error};

use super::EnvironmentFolder;
use super::folder::{CONDA_MARKER, TOX_MARKER};
use crate::system::platform::{self, RealPath};
use crate::system::{shortage, state};

// What tools write and keep no record of, as patterns separated by white space. A pattern that
// matches a folder covers all that is in it.

const IN_ANY_FOLDER: &str =
    "__pycache__ *.pyc *.pyo .DS_Store Thumbs.db dropin.cache *.dist-info *.egg-info";
const IN_PREFIX: &str = "pyvenv.cfg .gitignore CACHEDIR.TAG .lock .project pip-selfcheck.json \
    .pipenv-redirect lib/lib*.so* lib/lib*.dylib share/python-wheels share/jupyter/kernels";
const IN_SCRIPTS: &str = "activate activate.* Activate.ps1 activate_this.py deactivate.* pydoc.bat";
const IN_SITE_PACKAGES: &str = "_virtualenv.py _virtualenv.pth *.virtualenv *.egg *.egg-link \
    easy-install.pth setuptools.pth README.txt ~*";
const IN_TOX_PREFIX: &str =
    ".tox-info.json log tmp .tmp .meta dist file.lock .coverage .coverage.*";
const IN_CONDA_PREFIX: &str = "conda-meta var/cache .messages.txt .nonadmin .mamba*";

/// What an installer wrote down about a file.
struct Record {
    installed: SystemTime,
    /// In base64 from pip, and in hexadecimal from conda.
    sha256: Option<String>,
}

struct Inventory {
    prefix: PathBuf,
    sites: Vec<PathBuf>,
    /// When conda last changed it, if it is conda's.
    conda_finished: Option<SystemTime>,
    /// When the store finished copying it. A copy's files are dated in no order.
    copied: Option<SystemTime>,
    unrecorded: Vec<Pattern>,
    names: Vec<Pattern>,
    records: HashMap<PathBuf, Vec<Record>>,
    /// The folders that lead to a recorded file.
    folders: HashSet<PathBuf>,
}

/// What would be lost with the environment: files that were added or edited, relative to it.
pub(crate) fn foreign_files(folder: &EnvironmentFolder, ctx: &Context) -> Result<Vec<PathBuf>> {
    let inventory = Inventory::read(folder)?;
    let mut found = inventory.search(&inventory.prefix, ctx)?;
    found.sort();
    Ok(found
        .iter()
        .filter_map(|path| Some(path.strip_prefix(&inventory.prefix).ok()?.into()))
        .collect())
}

impl Inventory {
    fn read(folder: &EnvironmentFolder) -> Result<Self> {
        let prefix = folder.prefix.real_path()?;
        let scripts = platform::scripts(&prefix);
        let last_written = folder.fingerprint.as_ref().map(|_| scripts.join("activate"));
        let mut this = Inventory {
            copied: last_written.and_then(|file| modified(&file)),
            sites: platform::site_folders(&prefix)?,
            conda_finished: modified(&prefix.join(CONDA_MARKER).join("history")),
            unrecorded: Vec::new(),
            names: IN_ANY_FOLDER.split_whitespace().map(Pattern::new).collect::<Result<_, _>>()?,
            records: HashMap::new(),
            folders: scripts.ancestors().map(PathBuf::from).collect(),
            prefix: prefix.clone(),
        };
        this.allow(&prefix, IN_PREFIX);
        this.allow(&scripts, IN_SCRIPTS);
        this.allow(&scripts, platform::INTERPRETER_FILES);
        if prefix.join(TOX_MARKER).exists() {
            this.allow(&prefix, IN_TOX_PREFIX);
        }
        if folder.is_conda() {
            this.allow(&prefix, IN_CONDA_PREFIX);
            for package in state::entries(&prefix.join(CONDA_MARKER))? {
                this.read_conda_package(&package.path())?;
            }
        }
        for site in this.sites.clone() {
            this.allow(&site, IN_SITE_PACKAGES);
            this.folders.extend(site.ancestors().map(PathBuf::from));
            for entry in state::entries(&site)? {
                if entry.file_name().as_encoded_bytes().ends_with(b"-info") {
                    this.read_package(&site, &entry.path())?;
                }
            }
        }
        Ok(this)
    }

    fn allow(&mut self, folder: &Path, patterns: &str) {
        let folder = Pattern::escape(&folder.to_string_lossy());
        let patterns = patterns.split_whitespace().map(|name| format!("{folder}/{name}"));
        self.unrecorded.extend(patterns.filter_map(|pattern| Pattern::new(&pattern).ok()));
    }

    fn add(&mut self, path: &Path, installed: SystemTime, sha256: Option<&str>) {
        let Ok(path) = path.real_path() else { return };
        for folder in path.ancestors().skip(1) {
            if !self.folders.insert(folder.into()) {
                break;
            }
        }
        let installed = installed.max(self.copied.unwrap_or(installed));
        let record = Record { installed, sha256: sha256.map(String::from) };
        self.records.entry(path).or_default().push(record);
    }

    fn read_package(&mut self, site: &Path, metadata: &Path) -> Result<()> {
        if let Some((text, installed)) = read(&metadata.join("RECORD"))? {
            for line in text.lines() {
                let mut fields = line.rsplitn(3, ',').skip(1);
                let (Some(hash), Some(path)) = (fields.next(), fields.next()) else { continue };
                let quoted = path.strip_prefix('"').and_then(|path| path.strip_suffix('"'));
                let path = quoted.map_or(path.into(), |path| path.replace("\"\"", "\""));
                self.add(&site.join(path), installed, hash.strip_prefix("sha256="));
            }
        } else if let Some((text, installed)) = read(&metadata.join("installed-files.txt"))? {
            text.lines().for_each(|path| self.add(&metadata.join(path), installed, None));
        } else if let Some((text, _)) = read(&metadata.join("top_level.txt"))? {
            for module in text.split_whitespace().map(Pattern::escape) {
                self.allow(site, &format!("{module} {module}.*"));
            }
        }
        Ok(())
    }

    fn read_conda_package(&mut self, file: &Path) -> Result<()> {
        let Some((text, installed)) = read(file)? else { return Ok(()) };
        let package: Value = serde_json::from_str(&text).unwrap_or_default();
        let paths = package["paths_data"]["paths"].as_array().into_iter().flatten();
        let hashes: HashMap<_, _> = paths
            .filter_map(|path| Some((path["_path"].as_str()?, path["sha256_in_prefix"].as_str()?)))
            .collect();
        for path in package["files"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            self.add(&self.prefix.join(path), installed, hashes.get(path).copied());
        }
        Ok(())
    }

    /// A folder of which nothing is on record is named in place of its files.
    fn search(&self, folder: &Path, ctx: &Context) -> Result<Vec<PathBuf>> {
        if ctx.is_cancelled() {
            return Err(Error::cancelled().into());
        }
        let mut found = Vec::new();
        for entry in state::entries(folder)? {
            let (path, kind) = (entry.path(), entry.file_type()?);
            if !kind.is_dir() {
                // A link holds no data, and what it leads to is not removed.
                if kind.is_file() && self.is_foreign(&path)? {
                    found.push(path);
                }
            } else if self.folders.contains(&path) {
                found.extend(
                    self.search(&path, ctx)?.into_iter().filter(|_| !self.is_expected(&path)),
                );
            } else if path.join(".git").exists()
                || !self.is_expected(&path) && self.holds_foreign_files(&path)?
            {
                found.push(path);
            }
        }
        Ok(found)
    }

    fn holds_foreign_files(&self, folder: &Path) -> Result<bool> {
        for entry in state::entries(folder)? {
            let (path, kind) = (entry.path(), entry.file_type()?);
            if !self.is_expected(&path)
                && (kind.is_file() && self.is_foreign(&path)?
                    || kind.is_dir() && self.holds_foreign_files(&path)?)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_expected(&self, path: &Path) -> bool {
        let options = MatchOptions {
            require_literal_separator: true,
            case_sensitive: !platform::IS_CASE_BLIND,
            ..MatchOptions::new()
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let path = path.to_string_lossy();
        self.names.iter().any(|pattern| pattern.matches(&name))
            || self.unrecorded.iter().any(|pattern| pattern.matches_with(&path, options))
    }

    fn is_foreign(&self, file: &Path) -> Result<bool> {
        if self.is_from_conda_script(file) {
            return Ok(false);
        }
        let Some(records) = self.records.get(file) else {
            return Ok(!self.is_expected(file) && !self.is_setuptools_script(file)?);
        };
        // The hash alone would not do, since distributors patch wheels and leave the old one.
        let modified = file.metadata()?.modified()?;
        if records.iter().any(|record| record.sha256.is_none() || modified <= record.installed) {
            return Ok(false);
        }
        let digest = Sha256::digest(fs::read(file)?);
        let forms = [BASE64_URL_SAFE_NO_PAD.encode(digest), state::hexadecimal(&digest)];
        let is_edited =
            !records.iter().flat_map(|record| &record.sha256).any(|hash| forms.contains(hash));
        Ok(is_edited && !self.is_expected(file))
    }

    /// Conda's packages run scripts that write in the shared folders, and record none of it.
    fn is_from_conda_script(&self, file: &Path) -> bool {
        let Some(finished) = self.conda_finished else { return false };
        let top = file.ancestors().skip(1).find(|folder| folder.parent() == Some(&self.prefix));
        top.is_some_and(|top| {
            self.folders.contains(top) || top.ends_with("etc") || top.ends_with("var")
        }) && !self.sites.iter().any(|site| file.starts_with(site))
            && modified(file).is_some_and(|modified| modified <= finished)
    }

    /// `setup.py develop` records none of the scripts that it writes, but signs them.
    fn is_setuptools_script(&self, file: &Path) -> Result<bool> {
        let is_script = file.starts_with(platform::scripts(&self.prefix));
        Ok(is_script && read(file)?.is_some_and(|(text, _)| text.contains("\n# EASY-INSTALL-")))
    }
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

/// A file's text, and when it was written.
fn read(file: &Path) -> Result<Option<(String, SystemTime)>> {
    let Some(bytes) = shortage::readable(fs::read(file))? else { return Ok(None) };
    Ok(Some((String::from_utf8_lossy(&bytes).into(), file.metadata()?.modified()?)))
}
