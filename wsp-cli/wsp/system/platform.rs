//! All that differs between platforms: an environment's layout, links and identities.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::path::{Path, PathBuf};

#[cfg(unix)]
pub(crate) use self::unix::*;
#[cfg(windows)]
pub(crate) use self::windows::*;

const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// The folder of an environment, or of an installed Python, that holds its programs.
pub(crate) fn scripts(prefix: &Path) -> PathBuf {
    prefix.join(SCRIPTS)
}

pub(crate) fn interpreter(prefix: &Path) -> PathBuf {
    if cfg!(unix) {
        return scripts(prefix).join("python");
    }
    // An installed Python, or conda's, has it at the top, and a virtual environment does not.
    let top = prefix.join("python.exe");
    if top.is_file() { top } else { scripts(prefix).join("python.exe") }
}

/// The environment that a program would belong to, going by its path.
pub(crate) fn prefix_of(program: &Path) -> Option<&Path> {
    let folder = program.parent()?;
    let is_top = cfg!(windows) && !folder.file_name()?.eq_ignore_ascii_case(SCRIPTS);
    if is_top { Some(folder) } else { folder.parent() }
}

/// The same for every path to one file or folder, whatever links or letter case lead there.
pub(crate) type FileId = (u64, u64);
