//! Files, which other programs can keep from being moved or removed.

use std::fs::{self, File, Metadata};
use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use std::{io, thread};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_SHARE_READ,
    FILE_SHARE_WRITE, FILE_WRITE_DATA, FILE_BASIC_INFO, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandleEx,
};

use crate::system::platform::{FileId, RealPath};
use crate::system::state;

/// How long a virus scanner, or a process that is ending, may keep a file.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn is_error(error: &io::Error, codes: &[u32]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&code.cast_unsigned()))
}

/// Tries again for a while, as long as the error is one of `passing`.
fn patiently<T>(passing: &[u32], attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(error) if is_error(&error, passing) && start.elapsed() < PATIENCE => {
                thread::sleep(Duration::from_millis(10));
            }
            result => return result,
        }
    }
}

/// Opens a file, a folder or a link itself, and keeps nobody else from it.
fn open(path: &Path, access: u32) -> io::Result<File> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    File::options().access_mode(access).custom_flags(flags).open(path)
}

pub(crate) fn file_in_use(folder: &Path) -> Option<PathBuf> {
    let mut pending = vec![(folder.to_owned(), true)];
    while let Some((path, is_folder)) = pending.pop() {
        // A program that is running may be opened for removal, but not for writing.
        let extension = path.extension().unwrap_or_default();
        let is_code = ["exe", "dll", "pyd"].iter().any(|it| extension.eq_ignore_ascii_case(it));
        let access = if is_code { DELETE | FILE_WRITE_DATA } else { DELETE };
        let busy = [ERROR_SHARING_VIOLATION];
        if patiently(&busy, || open(&path, access)).is_err_and(|error| is_error(&error, &busy)) {
            return Some(path);
        }
        let entries = is_folder.then(|| fs::read_dir(&path).ok()).flatten();
        for entry in entries.into_iter().flatten().flatten() {
            pending.push((entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir())));
        }
    }
    None
}

pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<u64> {
    // Its own count comes from reports of progress, of which Wine gives none.
    fs::copy(from, to).and_then(|_| Ok(to.metadata()?.len()))
}

pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    patiently(&[ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION], || fs::rename(from, to))
}

pub(crate) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    let is_folder = link.with_file_name("").join(target).is_dir();
    if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
}

/// Few users may make a link, so it is a folder that holds one of the target's name.
pub(crate) fn write_pointer(target: &Path, pointer: &Path) -> io::Result<()> {
    fs::create_dir_all(pointer.join(target.file_name().unwrap_or_default()))
}

pub(crate) fn read_pointer(pointer: &Path) -> io::Result<PathBuf> {
    Ok(fs::read_dir(pointer)?.next().ok_or(io::ErrorKind::NotFound)??.file_name().into())
}

pub(crate) fn file_id(path: &Path) -> Option<FileId> {
    let file = open(&path.real_path().ok()?, 0).ok()?;
    let facts = winapi_util::file::information(&file).ok()?;
    Some((facts.volume_serial_number(), facts.file_index()))
}

pub(crate) fn changed(path: &Path, metadata: &Metadata) -> SystemTime {
    // FAT keeps no such time.
    let dates = [change_time(path), metadata.modified().ok(), metadata.created().ok()];
    dates.into_iter().flatten().max().unwrap_or(UNIX_EPOCH)
}

/// The standard library's `change_time` is not stable yet.
fn change_time(path: &Path) -> Option<SystemTime> {
    /// The system counts in steps of 100 ns, from 1601.
    const STEPS_BEFORE_1970: i64 = 116_444_736_000_000_000;
    let file = open(&path.real_path().ok()?, FILE_READ_ATTRIBUTES).ok()?;
    let mut facts = FILE_BASIC_INFO::default();
    let (buffer, size) = ((&raw mut facts).cast(), size_of::<FILE_BASIC_INFO>() as u32);
    // SAFETY: the handle is open, and the buffer has the type and size that this class needs.
    unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, buffer, size) };
    let steps = u64::try_from(facts.ChangeTime - STEPS_BEFORE_1970).ok()?;
    UNIX_EPOCH.checked_add(Duration::from_nanos(steps.checked_mul(100)?))
}

/// A file in the state folder. A folder cannot be locked, and cannot be renamed while a file in it
/// is open.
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
        // The last holder may be removing it.
        let passing = [ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION];
        Ok(Self { file: patiently(&passing, || options.open(&name.0))?, name })
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn is_for(&self, path: &Path) -> io::Result<bool> {
        Ok(self.name.0 == stand_in(path)?)
    }
}

fn stand_in(path: &Path) -> io::Result<PathBuf> {
    let real = patiently(&[ERROR_ACCESS_DENIED], || path.real_path())?;
    let name = state::hashed_name(real.to_string_lossy().to_lowercase().as_bytes());
    Ok(state::create_subfolder("locks").map_err(io::Error::other)?.join(name + ".held"))
}

impl Drop for Removed {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}
