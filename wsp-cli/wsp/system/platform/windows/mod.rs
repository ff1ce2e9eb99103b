//! Windows. `unix.rs` describes each item.

mod files;
mod names;
mod registry;

use std::path::Path;
use std::{fs, io};

pub(crate) use self::files::*;
pub(crate) use self::names::*;
pub(crate) use self::registry::*;
use crate::system::shortage;

pub(crate) fn is_python_launcher(program: &Path) -> io::Result<bool> {
    const MAX_BYTES: u64 = 512 << 10;
    // conda and setuptools put the script beside the launcher.
    let script = format!("{}-script.py", super::program_name(program));
    if program.with_file_name(script).exists() {
        return Ok(true);
    }
    if !program.metadata().is_ok_and(|about| about.len() <= MAX_BYTES) {
        return Ok(false);
    }
    let bytes = shortage::readable(fs::read(program))?.unwrap_or_default();
    let has = |text: &str| bytes.windows(text.len()).any(|part| part == text.as_bytes());
    // pip's and uv's hold it in a zip archive. pyenv's shims are batch files.
    Ok(has("PK\x05\x06") && has("__main__.py") || has("pyenv exec"))
}
