//! pixi: the environments that the workspace's manifest declares.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{Files, Layout, settings};
use crate::python::project::PYPROJECT;
use crate::system::folders;
use crate::system::state::path_variable;

pub(super) const MANIFEST: &str = "pixi.toml";
const DEFAULT: &str = "default";

pub(super) fn layout(start: &Path, files: &Files) -> Result<Layout> {
    for root in files.ancestors(start) {
        let Some(file) = files.first(root, &[MANIFEST, PYPROJECT]) else { continue };
        let table = files.toml(&file)?;
        let is_own = file.ends_with(MANIFEST);
        let manifest = if is_own { &*table } else { &table["tool"]["pixi"] };
        // A manifest without one of these is a package's, in a workspace further up.
        let Some(workspace) = manifest.get("workspace").or(manifest.get("project")) else {
            continue;
        };
        let name = workspace["name"].as_str().or(table["project"]["name"].as_str());
        let name = name.map_or_else(|| settings::folder_name(root), String::from);
        let hash = xxh3_64(root.to_string_lossy().as_bytes());
        let folder = match detached_folder(Some(root), files)? {
            Some(detached) => detached.join(format!("{name}-{hash}")).join("envs"),
            None => root.join(".pixi").join("envs"),
        };
        let mut layout = Layout::new(root, Some(file));
        layout.prefer(DEFAULT, folder.join(DEFAULT));
        let declared = manifest["environments"].as_object().into_iter().flat_map(|all| all.keys());
        for name in declared.filter(|name| *name != DEFAULT && is_name(name)) {
            layout.add(name, folder.join(name));
        }
        layout.storage = Some(folder);
        return Ok(layout);
    }
    let refusal = format!("there is no pixi workspace in {} or above it", start.display());
    Ok(Layout { refusal: Some(refusal), ..Layout::new(start, None) })
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// pixi's own folder, whose `envs` holds what `pixi global` installs.
pub(crate) fn home() -> PathBuf {
    path_variable("PIXI_HOME").unwrap_or_else(|| settings::home().join(".pixi"))
}

/// Where the setting `detached-environments` puts each workspace's folder, if it is on.
pub(crate) fn detached_folder(root: Option<&Path>, files: &Files) -> Result<Option<PathBuf>> {
    let shared = [home(), folders::roaming_config("pixi"), folders::system_config("pixi")];
    for folder in root.map(|root| root.join(".pixi")).into_iter().chain(shared) {
        match &files.toml(&folder.join("config.toml"))?["detached-environments"] {
            Value::String(path) => return Ok(Some(settings::path(&folder, path))),
            Value::Bool(is_on) => return Ok(is_on.then(|| cache().join("envs"))),
            _ => {}
        }
    }
    Ok(None)
}

fn cache() -> PathBuf {
    let base = dirs::cache_dir().unwrap_or_default();
    path_variable("PIXI_CACHE_DIR")
        .or_else(|| path_variable("RATTLER_CACHE_DIR"))
        .or_else(|| Some(base.join("pixi")).filter(|own| own.exists()))
        .unwrap_or_else(|| base.join("rattler").join("cache"))
}
