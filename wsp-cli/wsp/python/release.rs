//! Which release an interpreter is, from the files that were installed with it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wsp_core::Context;

use super::{EnvironmentFolder, Health, fingerprint, version};
use crate::system::platform::{self, FileId, RealPath};
use crate::system::{folders, shortage};

/// Finds interpreters' versions, each only once however many environments share it.
///
/// The version that an environment records goes stale when its Python is upgraded in place.
pub(crate) struct Releases {
    ctx: Context,
    known: HashMap<FileId, Option<String>>,
}

impl Releases {
    pub(crate) fn new(ctx: &Context) -> Self {
        Releases { ctx: ctx.without_progress(), known: HashMap::new() }
    }

    /// `X.Y.Z`, or `None` if that cannot be told without running a program that is not the system's.
    pub(crate) fn version(&mut self, interpreter: &Path) -> Result<Option<String>> {
        let Some(file) = platform::file_id(interpreter) else { return Ok(None) };
        if let Some(known) = self.known.get(&file) {
            return Ok(known.clone());
        }
        let Some(real) = shortage::readable(interpreter.real_path())? else { return Ok(None) };
        let version = match read(&real) {
            // Distributions keep the headers in a package that is often not installed.
            None if is_systems(&real) => ask(&real, &self.ctx)?,
            read => read,
        };
        self.known.insert(file, version.clone());
        Ok(version)
    }

    pub(crate) fn health(&mut self, folder: &EnvironmentFolder) -> Result<Health> {
        let link = folder.executable();
        let is_unchanged = || folder.fingerprint == fingerprint(&link).ok();
        let is_recorded = folder.home.is_none() || folder.fingerprint.is_some() && is_unchanged();
        let found = if is_recorded { None } else { self.version(&link)? };
        let recorded = || link.is_file().then(|| folder.recorded_version.clone());
        Ok(folder.health(found.or_else(recorded)))
    }
}

fn is_systems(real: &Path) -> bool {
    let is_there = folders::system_programs().iter().any(|folder| real.parent() == Some(folder));
    is_there && version::is_interpreter(real)
}

/// What an interpreter says to `-V`.
pub(super) fn ask(interpreter: &Path, ctx: &Context) -> Result<Option<String>> {
    let output = ctx.command([interpreter, Path::new("-V")]).output();
    let output = shortage::runnable(output)?.filter(|output| output.exit_code == 0);
    // Python 2 answers on stderr.
    let answer = output.map(|output| output.stdout + &output.stderr).unwrap_or_default();
    Ok(answer.split_whitespace().map(version::numeric_prefix).find(|word| word.contains('.')))
}

/// The version in the `patchlevel.h` of an interpreter whose path has no links in it.
pub(super) fn read(real: &Path) -> Option<String> {
    let include = platform::prefix_of(real)?.join("include");
    let name = real.file_name()?.to_str()?;
    let from = |folder: PathBuf| from_header(&folder.join("patchlevel.h"));
    from(include.join(name)).or_else(|| {
        // The folder may have more to its name, as `python3.7m` has. On Windows there is none.
        let stem = name.trim_end_matches(['d', 'm', 't']);
        let fits = |entry: &fs::DirEntry| {
            let rest = entry
                .file_name()
                .to_str()
                .and_then(|name| Some(name.strip_prefix(stem)?.to_owned()));
            rest.is_some_and(|rest| !stem.contains('.') || !rest.starts_with(char::is_numeric))
        };
        // Beside the system's Pythons, a bare `python3` may be a script that starts any of them.
        let is_vague = !name.contains('.') && is_systems(real);
        let entries = fs::read_dir(&include).ok().filter(|_| !is_vague)?.flatten().filter(fits);
        let mut versions: Vec<_> = entries.filter_map(|entry| from(entry.path())).collect();
        versions.dedup();
        if versions.len() > 1 { None } else { versions.pop().or_else(|| from(include.clone())) }
    })
}

fn from_header(file: &Path) -> Option<String> {
    const MAX_BYTES: u64 = 1 << 16;
    file.metadata().ok().filter(|about| about.is_file() && about.len() < MAX_BYTES)?;
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| {
        let value = line.strip_prefix("#define PY_VERSION")?.trim_start().strip_prefix('"')?;
        Some(version::numeric_prefix(value))
    })
}
