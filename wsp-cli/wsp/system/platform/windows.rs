//! Windows.

use std::fs::{self, File, Metadata};
use std::os::windows::fs::{OpenOptionsExt, symlink_file};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{io, thread};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_READ, FILE_SHARE_WRITE};

use super::FileId;
use crate::system::state;

/// Makes `link` point to `target`. Any user may link to a folder, but few may link to a file.
pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    let found = link.with_file_name("").join(target);
    if found.is_dir() { junction::create(found, link) } else { symlink_file(target, link) }
}

/// `None` if nothing is at `path`. It keeps no file open.
pub(crate) fn file_id(path: &Path) -> Option<FileId> {
    let file = winapi_util::Handle::from_path_any(path).ok()?;
    let facts = winapi_util::file::information(&file).ok()?;
    Some((facts.volume_serial_number(), facts.file_index()))
}

/// When a file was last written, or made as a copy that keeps its date.
pub(crate) fn changed(metadata: &Metadata) -> SystemTime {
    metadata.modified().into_iter().chain(metadata.created()).max().unwrap_or(UNIX_EPOCH)
}

/// Windows documents no text that changes whenever the machine starts.
pub(crate) fn boot_id() -> Option<String> {
    None
}

/// What is locked for a file or a folder: a file in the state folder. A folder cannot be locked,
/// and cannot be renamed while a file in it is open.
pub(crate) struct Lockable {
    file: File,
    name: Removed,
}

/// A path that is removed when this is dropped, unless someone still has it open.
struct Removed(PathBuf);

impl Lockable {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let name = Removed(stand_in(path)?);
        let mut options = File::options();
        options.write(true).create(true).share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE);
        let is_being_removed = |error: &io::Error| {
            let code = error.raw_os_error().map(i32::cast_unsigned);
            matches!(code, Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
        };
        let mut file = options.open(&name.0);
        for _ in 0..100 {
            if !file.as_ref().is_err_and(is_being_removed) {
                break;
            }
            thread::sleep(Duration::from_millis(10));
            file = options.open(&name.0);
        }
        Ok(Self { file: file?, name })
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    /// Whether it still stands for what is at `path`.
    pub(crate) fn is_for(&self, path: &Path) -> io::Result<bool> {
        Ok(self.name.0 == stand_in(path)?)
    }
}

fn stand_in(path: &Path) -> io::Result<PathBuf> {
    let name = state::hashed_name(path.canonicalize()?.as_os_str().as_encoded_bytes());
    Ok(state::create_subfolder("locks").map_err(io::Error::other)?.join(name + ".held"))
}

impl Drop for Removed {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
