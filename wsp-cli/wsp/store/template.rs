//! One pristine environment for each interpreter, of which new environments are copies.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context as _, Result, ensure};
use wsp_core::{Context, Error, code};

use super::layout::{ScratchFolder, Store};
use crate::python::{self, VENV_MARKER};
use crate::system::lock::PathLock;
use crate::system::{parallel, platform, shortage, state};

const BUILD_SCRIPT: &str = include_str!("build_template.py");

/// The key in a template's `pyvenv.cfg` that holds the size of all its other files.
const SIZE_KEY: &str = "wsp-template-bytes";

/// Copies the interpreter's template to `draft`, and returns it. One that is missing or damaged is
/// built first.
pub(super) fn instantiate(
    interpreter: &Path,
    draft: &Path,
    store: &Store,
    scratch: &ScratchFolder,
    ctx: &Context,
) -> Result<PathBuf> {
    // An interpreter that is upgraded in place gets a new template.
    let fingerprint = python::fingerprint(interpreter)?;
    let key = format!("{} {fingerprint}", interpreter.display());
    let template = store.templates().join(state::hashed_name(key.as_bytes()));
    if copy_if_whole(&template, draft)? {
        return Ok(template);
    }
    let _building = PathLock::wait(&template, ctx)?;
    // Another create may have built it meanwhile.
    if !copy_if_whole(&template, draft)? {
        let built = build(interpreter, &fingerprint, scratch, ctx)?;
        if template.exists() {
            platform::rename(&template, &scratch.join("damaged"))?;
        }
        platform::rename(&built, &template)?;
        ensure!(copy_if_whole(&template, draft)?, "{} is damaged", template.display());
    }
    Ok(template)
}

fn build(
    interpreter: &Path,
    fingerprint: &str,
    scratch: &ScratchFolder,
    ctx: &Context,
) -> Result<PathBuf> {
    let draft = scratch.join("template");
    let arguments = ["-I", "-Xutf8", "-c", BUILD_SCRIPT].map(Path::new);
    let argv = [interpreter].into_iter().chain(arguments).chain([&*draft]);
    let output = shortage::check(ctx.command(argv).timeout(None).output()?)?;
    if output.exit_code != 0 {
        let cause = output.stderr.lines().last().unwrap_or_default();
        let message = format!("{} cannot make an environment: {cause}", interpreter.display());
        return Err(Error::new(code::PYTHON_UNAVAILABLE, message).into());
    }
    let mut config = fs::File::options().append(true).open(draft.join(VENV_MARKER))?;
    writeln!(config, "{} = {fingerprint}", python::FINGERPRINT_KEY)?;
    writeln!(config, "{SIZE_KEY} = {}", output.stdout.lines().last().unwrap_or_default())?;
    config.sync_all()?;
    Ok(draft)
}

/// Copies a template, and removes the copy again if any of it was missing.
fn copy_if_whole(template: &Path, to: &Path) -> Result<bool> {
    let copy_and_check = || {
        let config = fs::read(template.join(VENV_MARKER))?;
        let text = String::from_utf8_lossy(&config);
        let size = python::setting(&text, SIZE_KEY).and_then(|size| size.parse::<u64>().ok());
        let Some(size) = size else { return Ok(false) };
        io::Result::Ok(copy(template, to)? == size + config.len() as u64)
    };
    let is_whole = match copy_and_check() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => false,
        result => result.with_context(|| format!("could not copy {}", template.display()))?,
    };
    if !is_whole && to.exists() {
        fs::remove_dir_all(to)?;
    }
    Ok(is_whole)
}

/// Returns the bytes copied. Hard links would be faster, but would let one environment change another.
fn copy(template: &Path, to: &Path) -> io::Result<u64> {
    let mut folders = Vec::new();
    copy_structure(template, to, &mut folders)?;
    // A folder takes one new file at a time, so each thread has folders of its own.
    let sizes = parallel::map(&folders, |files| {
        files.iter().map(|(from, to)| platform::copy(from, to)).sum::<io::Result<u64>>()
    });
    sizes.into_iter().sum()
}

/// Copies folders and symbolic links, and notes each folder's files.
fn copy_structure(
    from: &Path,
    to: &Path,
    folders: &mut Vec<Vec<(PathBuf, PathBuf)>>,
) -> io::Result<()> {
    fs::create_dir(to)?;
    let mut files = Vec::new();
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (kind, from, to) = (entry.file_type()?, entry.path(), to.join(entry.file_name()));
        if kind.is_dir() {
            copy_structure(&from, &to, folders)?;
        } else if kind.is_symlink() {
            platform::symlink(&fs::read_link(from)?, &to)?;
        } else {
            files.push((from, to));
        }
    }
    folders.push(files);
    Ok(())
}
