//! Linux and macOS.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use same_file::Handle;

use super::{FileId, RealPath};

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        self.canonicalize()
    }
}

/// The path with the platform's own separators.
pub(crate) fn native(path: PathBuf) -> PathBuf {
    path
}

/// The path as a POSIX shell has it on PATH.
pub(crate) fn posix_path(path: &str) -> String {
    path.into()
}

/// Whether even looking at `path` would contact a server other than the one that holds `from`.
pub(crate) fn is_on_other_server(_path: &Path, _from: &Path) -> bool {
    false
}

/// What the system has against a folder of this name, beyond what every system has.
pub(crate) fn name_fault(_: &str) -> Option<&'static str> {
    None
}

/// The one spelling of an environment variable's name.
pub(crate) fn variable_name(name: String) -> String {
    name
}

/// Whether a program that is not a script starts a Python that it was made for.
pub(crate) fn is_python_launcher(_: &Path) -> io::Result<bool> {
    Ok(false)
}

/// The folders of the interpreters that the system keeps a record of.
pub(crate) fn registered_pythons() -> Vec<PathBuf> {
    Vec::new()
}

/// Something in `folder` that cannot be removed because a program is using it.
pub(crate) fn file_in_use(_folder: &Path) -> Option<PathBuf> {
    None
}

/// Returns the file's size.
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<u64> {
    fs::copy(from, to)
}

pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

/// Makes a pointer to `target` that has no contents for a power cut to lose.
pub(crate) fn write_pointer(target: &Path, pointer: &Path) -> io::Result<()> {
    symlink(target, pointer)
}

/// Where a pointer leads: a whole path, or only its last name.
pub(crate) fn read_pointer(pointer: &Path) -> io::Result<PathBuf> {
    fs::read_link(pointer)
}

/// Makes `link` point to `target`.
pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// `None` if nothing is at `path`. It keeps no file open.
pub(crate) fn file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// When a file was last written, replaced or moved. Unlike its date, no program can set this back.
pub(crate) fn changed(_: &Path, metadata: &Metadata) -> SystemTime {
    UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

/// A text that changes whenever the machine starts, where the system has one.
#[cfg(not(target_vendor = "apple"))]
pub(crate) fn boot_id() -> Option<String> {
    Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().into())
}

#[cfg(target_vendor = "apple")]
pub(crate) fn boot_id() -> Option<String> {
    let mut id = [0_u8; 64];
    let (name, mut size) = (c"kern.bootsessionuuid".as_ptr(), id.len());
    // SAFETY: the name ends in a NUL, and the buffer has that size.
    unsafe { libc::sysctlbyname(name, id.as_mut_ptr().cast(), &mut size, std::ptr::null_mut(), 0) };
    let id = std::ffi::CStr::from_bytes_until_nul(&id).ok()?.to_str().ok()?;
    (!id.is_empty()).then(|| id.into())
}

/// What is locked for a file or a folder: the thing itself.
pub(crate) struct Lockable(Handle);

impl Lockable {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        Handle::from_path(path).map(Self)
    }

    pub(crate) fn file(&self) -> &File {
        self.0.as_file()
    }

    /// Whether it still stands for what is at `path`.
    pub(crate) fn is_for(&self, path: &Path) -> io::Result<bool> {
        Ok(self.0 == Handle::from_path(path)?)
    }
}
