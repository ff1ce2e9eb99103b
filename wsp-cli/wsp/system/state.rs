//! wsp's own folder, which holds the built-in store and the locks of every back end.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::platform;

/// Where the folder is. It need not exist yet.
pub(crate) fn folder() -> Result<PathBuf> {
    if let Some(chosen) = path_variable("WSP_STATE_DIR") {
        return Ok(path::absolute(platform::native(chosen))?);
    }
    let base = dirs::state_dir().or_else(dirs::data_local_dir);
    Ok(base.context("there is no home folder to keep state in; set WSP_STATE_DIR")?.join("wsp"))
}

/// Makes one of the folder's sub-folders, if need be.
pub(crate) fn create_subfolder(name: &str) -> Result<PathBuf> {
    let path = folder()?.join(name);
    fs::create_dir_all(&path).with_context(|| {
        format!("could not make {}; set WSP_STATE_DIR to a writable folder", path.display())
    })?;
    Ok(path)
}

/// What a folder holds. One that does not exist holds nothing.
pub(crate) fn entries(folder: &Path) -> Result<Vec<fs::DirEntry>> {
    match fs::read_dir(folder).and_then(Iterator::collect) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(Vec::new()),
        entries => entries.with_context(|| format!("could not read {}", folder.display())),
    }
}

/// A file name that stands for `key`.
pub(crate) fn hashed_name(key: &[u8]) -> String {
    use sha2::{Digest, Sha256};
    hexadecimal(&Sha256::digest(key)[..16])
}

pub(crate) fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The path in an environment variable, unless that is empty.
pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
