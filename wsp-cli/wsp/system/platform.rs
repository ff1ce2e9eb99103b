//! All that differs between platforms. `unix` and `windows` have the same items.

mod layout;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) use self::layout::*;

cfg_select! {
    unix => {
        mod unix;
        pub(crate) use self::unix::*;
    }
    windows => {
        mod windows;
        pub(crate) use self::windows::*;
    }
}

/// Whether file systems usually take names that differ only by case for the same.
pub(crate) const IS_CASE_BLIND: bool = cfg!(any(windows, target_os = "macos"));

/// The same for every path to one file or folder, whatever links or letter case lead there.
pub(crate) type FileId = (u64, u64);

pub(crate) trait RealPath {
    /// Like `canonicalize`, but spelt as people and tools spell it: never as `\\?\C:\…`.
    fn real_path(&self) -> io::Result<PathBuf>;
}

/// Removes a file or a link. On Windows, a link to a folder is itself a folder.
pub(crate) fn remove_file(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| match cfg!(windows) && path.is_symlink() {
        true => fs::remove_dir(path),
        false => Err(error),
    })
}
