//! Reads an environment's packages from their metadata, with no need of pip or an interpreter.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::Result;
use wsp_core::environment::Package;

use super::folder::CONDA_MARKER;
use super::{EnvironmentFolder, version};
use crate::system::{platform, shortage, state};

/// The environment's own packages, sorted by name.
pub(crate) fn installed_packages(folder: &EnvironmentFolder) -> Result<Vec<Package>> {
    let mut packages = BTreeMap::new();
    let sites = platform::site_folders(&folder.prefix)?;
    for site in sites.into_iter().filter(|site| is_in_use(site, folder)) {
        for entry in state::entries(&site)? {
            let Some(path) = metadata_file(entry.path())? else { continue };
            if let Some(package) = shortage::readable(File::open(path))?.and_then(read) {
                packages.insert(package.name.to_lowercase(), package);
            }
        }
    }
    Ok(packages.into_values().collect())
}

/// When conda changes an environment's Python, what pip installed stays in the old version's folder.
fn is_in_use(site: &Path, folder: &EnvironmentFolder) -> bool {
    let name = site.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let meant_for = version::numeric_prefix(name.trim_start_matches(char::is_alphabetic));
    !folder.is_conda()
        || meant_for.is_empty()
        || meant_for == version::minor(&folder.recorded_version)
}

/// The names of the packages that conda has installed there, whether or not they are Python's.
pub(crate) fn conda_packages(folder: &EnvironmentFolder) -> Result<Vec<String>> {
    // Each has a record called NAME-VERSION-BUILD.json.
    let name = |record: &fs::DirEntry| {
        Some(record.file_name().to_str()?.strip_suffix(".json")?.rsplitn(3, '-').nth(2)?.to_owned())
    };
    Ok(state::entries(&folder.prefix.join(CONDA_MARKER))?.iter().filter_map(name).collect())
}

fn metadata_file(entry: PathBuf) -> Result<Option<PathBuf>> {
    Ok(Some(match entry.extension().and_then(|extension| extension.to_str()) {
        Some("dist-info") => entry.join("METADATA"),
        Some("egg-info") if entry.is_dir() => entry.join("PKG-INFO"),
        Some("egg-info") => entry,
        Some("egg") => entry.join("EGG-INFO/PKG-INFO"),
        // `setup.py develop` leaves the metadata in the project that the link's first line names.
        Some("egg-link") => {
            let link = shortage::readable(fs::read_to_string(&entry))?.unwrap_or_default();
            let Some(project) = link.lines().next() else { return Ok(None) };
            let files = shortage::readable(fs::read_dir(entry.with_file_name(project)))?;
            let mut paths = files.into_iter().flatten().flatten().map(|file| file.path());
            let found = paths.find(|path| path.extension().is_some_and(|e| e == "egg-info"));
            return found.map_or(Ok(None), metadata_file);
        }
        _ => return Ok(None),
    }))
}

/// Reads no further than it must: a long description follows the headers.
fn read(metadata: File) -> Option<Package> {
    let (mut name, mut version) = (None, None);
    let mut lines = BufReader::with_capacity(512, metadata).split(b'\n');
    while name.is_none() || version.is_none() {
        let line = lines.next()?.ok()?;
        match String::from_utf8_lossy(&line).split_once(':') {
            Some((key, value)) if key.eq_ignore_ascii_case("name") => {
                name = Some(value.trim().into())
            }
            Some((key, value)) if key.eq_ignore_ascii_case("version") => {
                version = Some(value.trim().into())
            }
            _ => {}
        }
    }
    Some(Package { name: name?, version: version? })
}
