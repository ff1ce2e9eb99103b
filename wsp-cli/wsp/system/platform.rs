//! All that differs between platforms: an environment's layout, and links.

use std::io;
use std::path::{Path, PathBuf};

/// The folder of an environment, or of an installed Python, that holds its programs.
pub(crate) fn scripts(prefix: &Path) -> PathBuf {
    prefix.join("bin")
}

pub(crate) fn interpreter(prefix: &Path) -> PathBuf {
    scripts(prefix).join("python")
}

/// The environment that a program would belong to, going by its path.
pub(crate) fn prefix_of(program: &Path) -> Option<&Path> {
    program.ancestors().nth(2)
}

/// Makes `link` point to `target`.
pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}
