//! Linux and macOS.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use same_file::Handle;

use super::FileId;

/// Makes `link` point to `target`.
pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// `None` if nothing is at `path`. It keeps no file open.
pub(crate) fn file_id(path: &Path) -> Option<FileId> {
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// When a file was last written, replaced or moved. Unlike its date, no program can set this back.
pub(crate) fn changed(metadata: &Metadata) -> SystemTime {
    UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32)
}

/// A text that changes whenever the machine starts, where the system has one.
#[cfg(not(target_vendor = "apple"))]
pub(crate) fn boot_id() -> Option<String> {
    Some(std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().into())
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
