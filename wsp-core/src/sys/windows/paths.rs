//! How the system reads a path.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Foundation::ERROR_INVALID_NAME;

/// The usual spelling of `path`. Fails if programs could disagree on which file it names.
pub(crate) fn plain(path: &Path) -> io::Result<Cow<'_, Path>> {
    let (mut plain, mut parts) = (PathBuf::new(), path.components().peekable());
    while let Some(part) = parts.next() {
        match part {
            Component::Prefix(prefix) => plain = plain_prefix(prefix.kind(), path.has_root())?,
            Component::Normal(name) => {
                check_name(name, parts.peek().is_none())?;
                plain.push(name);
            }
            _ => plain.push(part),
        }
    }
    Ok(plain.into())
}

fn plain_prefix(prefix: Prefix<'_>, has_root: bool) -> io::Result<PathBuf> {
    match prefix {
        Prefix::Disk(_) if !has_root => Err(io::Error::other("it needs a '\\' after the drive")),
        Prefix::Disk(drive) | Prefix::VerbatimDisk(drive) => {
            Ok(format!("{}:\\", char::from(drive)).into())
        }
        Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share)
            if !["", ".", "?"].iter().any(|device| server == *device) =>
        {
            Ok([r"\\".as_ref(), server, r"\".as_ref(), share].join(OsStr::new("")).into())
        }
        // Where a disk is mounted in a folder, the folder is a link to this.
        Prefix::Verbatim(volume) if volume.as_encoded_bytes().starts_with(b"Volume{") => {
            Ok([r"\\?\".as_ref(), volume, r"\".as_ref()].join(OsStr::new("")).into())
        }
        _ => Err(io::Error::other("it names a device")),
    }
}

fn check_name(name: &OsStr, is_last: bool) -> io::Result<()> {
    let name = name.to_string_lossy();
    let is_forbidden = |c: char| c < ' ' || r#"<>:"|/"#.contains(c) || !is_last && "*?".contains(c);
    let why = if name.contains(is_forbidden) {
        "has a character that Windows forbids"
    } else if name.ends_with(['.', ' ']) {
        "ends in a dot or a space, which Windows drops"
    } else if is_device(&name) {
        "names a device"
    } else {
        return Ok(());
    };
    Err(io::Error::other(format!("{name:?} {why}")))
}

/// Before Windows 11, these are devices in any folder and with any extension.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    port.is_some_and(|number| number.chars().count() == 1 && "123456789¹²³".contains(number))
        || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&&*stem)
}

/// Whether even looking at `path` would contact a server that does not hold `root`. Windows would
/// offer that server the user's credentials.
pub(crate) fn is_on_other_share(path: &Path, root: &Path) -> bool {
    let share = |path: &Path| match path.components().next()? {
        Component::Prefix(prefix) if matches!(prefix.kind(), Prefix::UNC(..)) => {
            Some(prefix.as_os_str().to_ascii_lowercase())
        }
        _ => None,
    };
    share(path).is_some_and(|named| Some(named) != share(root))
}

/// An existing path with no link in it, with its long names, in the letter case that the disk has,
/// and on the drive or the share that a drive letter stands for.
pub(crate) fn true_spelling(path: PathBuf) -> io::Result<PathBuf> {
    path.canonicalize().map_or(Ok(path), |real| plain(&real).map(Cow::into_owned))
}

/// Whether the error says that nothing has that name. Nothing has a pattern's.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        || error.raw_os_error() == Some(ERROR_INVALID_NAME.cast_signed())
}
