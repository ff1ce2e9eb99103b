//! Keeps a caller's path inside a folder.

use std::ffi::OsString;
use std::io;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf, is_separator};

use crate::sys::paths;

/// As many as Linux follows for one path.
const MAX_LINKS: usize = 40;

/// A folder that paths must stay in. It is absolute, and has no link in it.
pub(super) struct Root(PathBuf);

impl Root {
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        resolve(PathBuf::new(), &std::path::absolute(folder)?, None).map(Self)
    }

    /// The absolute path to give a program for `value`, or else what is wrong with it.
    ///
    /// A last component that is a link inside the root is not followed, so that `rm` removes the
    /// link that the caller named, and not the file behind it.
    pub(super) fn admit(&self, value: &str) -> Result<String, String> {
        let unusable = |error: io::Error| format!("is not a usable path: {error}");
        let path = &*paths::plain(Path::new(value)).map_err(unusable)?;
        let (parent, name) = match path.parent().zip(path.file_name()) {
            Some((parent, name)) => (parent, Path::new(name)),
            None => (path, Path::new("")),
        };
        let parent = self.resolve(self.0.clone(), parent).map_err(unusable)?;
        let target = self.resolve(parent.clone(), name).map_err(unusable)?;
        if !target.starts_with(&self.0) {
            return Err(format!("must be inside '{}', once links are followed", self.0.display()));
        }
        // ImageMagick, for one, expands `*.png` itself, and reads `a.png[0]` as a frame of `a.png`.
        let is_pattern = name.to_string_lossy().contains(['*', '?', '[', '{']) && !target.exists();
        if is_pattern && self.has_way_out(&parent) {
            return Err(
                "names no file, and as a pattern it could match a link that leads outside".into()
            );
        }
        let is_named_inside = parent.starts_with(&self.0) && !name.as_os_str().is_empty();
        let admitted = if is_named_inside { parent.join(name) } else { target };
        let mut admitted = (admitted.into_os_string().into_string())
            .map_err(|_| "leads to a name that is not UTF-8".to_owned())?;
        // To `cp` and `rsync`, a separator at the end means something.
        if value.ends_with(is_separator) && !admitted.ends_with(is_separator) {
            admitted.push(MAIN_SEPARATOR);
        }
        Ok(admitted)
    }

    fn resolve(&self, at: PathBuf, path: &Path) -> io::Result<PathBuf> {
        resolve(at, path, Some(&self.0))
    }

    fn has_way_out(&self, folder: &Path) -> bool {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        let mut targets =
            links.flat_map(|link| self.resolve(folder.into(), link.file_name().as_ref()));
        targets.any(|target| !target.starts_with(&self.0))
    }
}

/// Follows `path` from `at`, which has no link in it. Unlike `canonicalize`, it goes on through
/// what does not exist yet, and follows a dangling link to where a write would land.
///
/// It stops on reaching a network share that does not hold `root`.
fn resolve(mut at: PathBuf, path: &Path, root: Option<&Path>) -> io::Result<PathBuf> {
    let (mut rest, mut links) = (Vec::new(), 0);
    begin(path, &mut at, &mut rest)?;
    while !root.is_some_and(|root| paths::is_on_other_share(&at, root))
        && let Some(part) = rest.pop()
    {
        if part == ".." {
            at.pop();
            continue;
        }
        at.push(part);
        match at.symlink_metadata() {
            Ok(found) if found.is_symlink() => {
                links += 1;
                if links > MAX_LINKS {
                    return Err(io::Error::other("it has a loop of links"));
                }
                let target = at.read_link()?;
                at.pop();
                begin(&target, &mut at, &mut rest)?;
            }
            Ok(_) => at = paths::true_spelling(at)?,
            Err(error) if paths::is_absent(&error) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(at)
}

/// Moves `at` to where `path` starts, and puts its names on `rest`, the first on top.
fn begin(path: &Path, at: &mut PathBuf, rest: &mut Vec<OsString>) -> io::Result<()> {
    let path = paths::plain(path)?;
    let is_start = |part: &Component| matches!(part, Component::Prefix(_) | Component::RootDir);
    let start: PathBuf = path.components().take_while(is_start).collect();
    if start.has_root() {
        at.push(start);
    }
    let names = path.components().filter(|part| !is_start(part) && *part != Component::CurDir);
    rest.extend(names.rev().map(|name| name.as_os_str().to_owned()));
    Ok(())
}
