//! The activation scripts, which are the only files that know where their environment is.
//!
//! `venv`'s own `Activate.ps1` and `deactivate.bat` do not, and come with the template.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::python::shell::Shell;
use crate::system::platform::{self, ACTIVATION_SCRIPTS};

const SCRIPTS: [(&str, &str, Shell); 4] = [
    ("activate", include_str!("activate.sh"), Shell::Sh),
    ("activate.bat", include_str!("activate.bat"), Shell::Cmd),
    ("activate.csh", include_str!("activate.csh"), Shell::Csh),
    ("activate.fish", include_str!("activate.fish"), Shell::Fish),
];

/// The scripts of the environment at `prefix`. They are the last of its files to be written.
pub(super) fn scripts(prefix: &Path) -> Vec<PathBuf> {
    ACTIVATION_SCRIPTS.iter().map(|file| platform::scripts(prefix).join(file)).collect()
}

/// Writes the scripts into `draft`, for an environment that will be at `prefix`.
pub(super) fn write(draft: &Path, prefix: &Path, name: &str) -> io::Result<()> {
    // Shells evaluate their prompts, so no quoting would keep other characters inert there.
    let prompt = name.replace(|c: char| !c.is_alphanumeric() && !"-_. ".contains(c), "_");
    let programs = platform::posix_path(&platform::scripts(prefix).to_string_lossy());
    for (file, script, shell) in SCRIPTS.iter().filter(|it| ACTIVATION_SCRIPTS.contains(&it.0)) {
        let prefix = shell.escape(&prefix.to_string_lossy());
        // In parts, so that a path with a placeholder's name in it stays as it is.
        let script = script.replace("@PROMPT@", &prompt);
        let parts = script.split("@SCRIPTS@").map(|part| part.replace("@PREFIX@", &prefix));
        let script = parts.collect::<Vec<_>>().join(&shell.escape(&programs));
        fs::write(platform::scripts(draft).join(file), script)?;
    }
    Ok(())
}
