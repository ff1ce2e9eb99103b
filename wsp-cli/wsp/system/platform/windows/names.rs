//! How paths and variables are spelt.

use std::io;
use std::path::{self, Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Foundation::ERROR_CANT_ACCESS_FILE;

use super::files::is_error;
use crate::system::platform::RealPath;

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        match (self.canonicalize(), self.parent().zip(self.file_name())) {
            // The Microsoft Store's programs are aliases, which can be started but not followed.
            (Err(error), Some((folder, name))) if is_error(&error, &[ERROR_CANT_ACCESS_FILE]) => {
                Ok(folder.real_path()?.join(name))
            }
            (real, _) => real.map(plain),
        }
    }
}

/// Even a long path loses its prefix, so that it still starts with its folder's. The standard
/// library puts the prefix back where the system needs it.
fn plain(real: PathBuf) -> PathBuf {
    match (prefix(&real), real.to_str()) {
        (Some(Prefix::VerbatimDisk(_)), Some(text)) => text.replacen(r"\\?\", "", 1).into(),
        (Some(Prefix::VerbatimUNC(..)), Some(text)) => text.replacen(r"?\UNC\", "", 1).into(),
        _ => real,
    }
}

fn prefix(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

pub(crate) fn native(path: PathBuf) -> PathBuf {
    path.to_str().map(|text| plain(text.replace('/', r"\").into())).unwrap_or(path)
}

/// Git Bash and MSYS2 have `/c/Users` for `C:\Users`.
pub(crate) fn posix_path(path: &str) -> String {
    let path = path.replace('\\', "/");
    match path.split_once(':') {
        Some((drive, rest)) => format!("/{}{rest}", drive.to_lowercase()),
        None => path,
    }
}

/// Windows would offer that server the user's credentials.
pub(crate) fn is_on_other_server(path: &Path, from: &Path) -> bool {
    let server = |path| match prefix(path)? {
        Prefix::Disk(_) | Prefix::VerbatimDisk(_) => None,
        Prefix::UNC(name, _)
        | Prefix::VerbatimUNC(name, _)
        | Prefix::DeviceNS(name)
        | Prefix::Verbatim(name) => Some(name.to_ascii_lowercase()),
    };
    server(path).is_some_and(|named| Some(named) != server(from))
}

pub(crate) fn name_fault(name: &str) -> Option<&'static str> {
    let (usual, verbatim) = (Path::new(r"C:\").join(name), Path::new(r"\\?\C:\").join(name));
    if name.contains(['<', '>', '"', '|', '?', '*', ';']) {
        // A semicolon would split the environment's entry in PATH.
        Some("must not contain any of < > \" | ? * ; on Windows")
    } else if name.ends_with(['.', ' ']) {
        Some("must not end in a dot or a space, which Windows drops")
    } else if dunce::simplified(&verbatim) != usual || path::absolute(&usual).ok()? != usual {
        Some("must not be a name that Windows keeps for a device, such as CON or NUL")
    } else {
        None
    }
}

/// In upper case, as Python has them.
pub(crate) fn variable_name(name: String) -> String {
    name.to_ascii_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_shares_are_spelt_as_tools_spell_them() {
        assert_eq!(plain(r"\\?\C:\a\b".into()).as_os_str(), r"C:\a\b");
        assert_eq!(plain(r"\\?\UNC\host\share\a".into()).as_os_str(), r"\\host\share\a");
        assert_eq!(posix_path(r"C:\a b\Scripts"), "/c/a b/Scripts");
        assert_eq!(posix_path(r"\\host\share\a"), "//host/share/a");
    }

    #[test]
    fn only_a_share_of_another_server_is_foreign() {
        let is_other = |path, from| is_on_other_server(Path::new(path), Path::new(from));
        assert!(is_other(r"\\host\a", r"C:\b") && is_other("//host/a", r"\\other\a"));
        assert!(!is_other(r"\\HOST\a", r"\\host\b") && !is_other(r"D:\a", r"\\host\b"));
    }
}
