//! Symbolic links.

use std::io;
use std::path::Path;

/// Makes `link` point to `target`.
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}
