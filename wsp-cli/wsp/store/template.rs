//! One pristine environment for each interpreter, of which new environments are copies.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context as _, Result};
use wsp_core::{Context, Error, code};

use super::layout::{ScratchFolder, Store};
use crate::python;
use crate::system::{parallel, platform, state};

const BUILD_SCRIPT: &str = include_str!("build_template.py");

/// The interpreter's template, built now if this is its first use.
pub(super) fn ensure(
    interpreter: &Path,
    store: &Store,
    scratch: &ScratchFolder,
    ctx: &Context,
) -> Result<PathBuf> {
    // An interpreter that is upgraded in place gets a new template.
    let fingerprint = python::fingerprint(interpreter)?;
    let key = format!("{} {fingerprint}", interpreter.display());
    let template = store.templates().join(state::hashed_name(key.as_bytes()));
    if template.exists() {
        return Ok(template);
    }

    let draft = scratch.join("template");
    let [isolated, code] = ["-I", "-c"].map(OsStr::new);
    let argv = [interpreter.as_os_str(), isolated, code, BUILD_SCRIPT.as_ref(), draft.as_os_str()];
    let output = ctx.command(argv).timeout(None).output()?;
    if output.exit_code != 0 {
        let cause = output.stderr.lines().last().unwrap_or_default();
        let message = format!("{} cannot make an environment: {cause}", interpreter.display());
        return Err(Error::new(code::PYTHON_UNAVAILABLE, message).into());
    }
    let mut config = fs::File::options().append(true).open(draft.join("pyvenv.cfg"))?;
    writeln!(config, "{} = {fingerprint}", python::FINGERPRINT_KEY)?;
    match fs::rename(draft, &template) {
        // Another create may have built the same one meanwhile.
        Err(error) if !template.exists() => Err(error.into()),
        _ => Ok(template),
    }
}

/// Copies a template. Hard links would be faster, but would let one environment change another.
pub(super) fn copy(template: &Path, to: &Path) -> Result<()> {
    let copy = || {
        let mut folders = Vec::new();
        copy_structure(template, to, &mut folders)?;
        // A folder takes one new file at a time, so each thread has folders of its own.
        let copied = parallel::map(&folders, |files| {
            files.iter().try_for_each(|(from, to)| fs::copy(from, to).map(drop))
        });
        copied.into_iter().collect::<io::Result<()>>()
    };
    copy().with_context(|| format!("could not copy {}", template.display()))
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
