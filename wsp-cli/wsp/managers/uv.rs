//! uv: `.venv` at the root of the project or workspace, and the environments beside it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use glob::{MatchOptions, Pattern};
use serde_json::Value;

use super::{Files, Layout, venv};
use crate::python::project::{OTHER_PROJECT_FILES, PYPROJECT};
use crate::python::redirect::{self, DEFAULT_NAME};
use crate::system::state;

pub(super) fn layout(start: &Path, files: &Files) -> Result<Layout> {
    let chosen = state::path_variable("UV_PROJECT_ENVIRONMENT");
    let has_own = |folder: &Path| chosen.is_none() && files.exists(folder, DEFAULT_NAME);
    let nearest = files
        .ancestors(start)
        .find(|up| has_own(up) || files.has_file(up, PYPROJECT) || files.is_repository(up))
        .unwrap_or(start);
    let root =
        if has_own(nearest) { nearest } else { workspace(nearest, files)?.unwrap_or(nearest) };

    let mut layout = Layout::new(root, files.first(root, &[PYPROJECT]));
    let default = match chosen.filter(|_| layout.file.is_some()) {
        Some(chosen) => redirect::join(root, &chosen),
        None => venv::dot_venv(root, files)?,
    };
    layout.prefer(DEFAULT_NAME, default);
    venv::add_others(&mut layout, files)?;

    // From another project's folder, a repeated delete would go on to this one's environment.
    let mut between = start.ancestors().take_while(|folder| *folder != root);
    if let Some(inner) = between.find(|folder| files.first(folder, &OTHER_PROJECT_FILES).is_some())
    {
        let warning = format!(
            "belongs to the project above {}; delete it from there, or pass force",
            inner.display()
        );
        layout.environments.iter_mut().for_each(|one| one.delete_warning = Some(warning.clone()));
    }
    Ok(layout)
}

/// The root of the workspace that names this project as a member, which may be a submodule.
pub(crate) fn workspace<'a>(member: &'a Path, files: &Files) -> Result<Option<&'a Path>> {
    let own = files.pyproject(member)?;
    if own.is_null() || own.pointer("/tool/uv/workspace").is_some() {
        return Ok(None);
    }
    // Asking for one file is quicker than listing each folder above.
    let read = |folder: &'a Path| Some((folder, files.text(&folder.join(PYPROJECT)).transpose()?));
    let Some((root, text)) = member.ancestors().skip(1).find_map(read) else { return Ok(None) };
    // A fault in a project above is this one's only if that may be its workspace.
    if !text.is_ok_and(|text| text.contains("workspace")) {
        return Ok(None);
    }
    let settings = files.pyproject(root)?;
    let is_among = |key: &str| {
        let globs = settings["tool"]["uv"]["workspace"][key].as_array().into_iter().flatten();
        let base = PathBuf::from(Pattern::escape(&root.to_string_lossy()));
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        // Most entries of a long list can be ruled out by their last part alone.
        let may_match = |glob: &&str| {
            glob.contains(['*', '?', '[']) || Path::new(glob).file_name() == member.file_name()
        };
        globs.filter_map(Value::as_str).filter(may_match).any(|glob| {
            let glob = redirect::join(&base, Path::new(glob));
            Pattern::new(&glob.to_string_lossy())
                .is_ok_and(|glob| glob.matches_path_with(member, options))
        })
    };
    Ok((is_among("members") && !is_among("exclude")).then_some(root))
}
