//! All that differs between platforms: an environment's layout, links and identities.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{fs, io};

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

/// The same for every path to one file or folder, whatever links or letter case lead there.
pub(crate) type FileId = (u64, u64);

/// `None` if nothing is at `path`. It keeps no file open.
pub(crate) fn file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// When a file was last written, replaced or moved. Unlike its date, no program can set this back.
pub(crate) fn changed(metadata: &fs::Metadata) -> SystemTime {
    UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

/// A text that changes whenever the machine starts, where the system has one.
pub(crate) fn boot_id() -> Option<String> {
    Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().into())
}
