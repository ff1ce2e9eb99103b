//! The activation scripts, which are the only files that know where their environment is.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::system::platform;

/// What must be escaped between a shell's single quotes, and how.
type Escapes = &'static [(&'static str, &'static str)];

const SCRIPTS: [(&str, &str, Escapes); 3] = [
    ("activate", include_str!("activate.sh"), &[("'", r"'\''")]),
    ("activate.csh", include_str!("activate.csh"), &[("'", r"'\''"), ("!", r"\!")]),
    ("activate.fish", include_str!("activate.fish"), &[(r"\", r"\\"), ("'", r"\'")]),
];

/// The scripts of the environment at `prefix`. They are the last of its files to be written.
pub(super) fn scripts(prefix: &Path) -> [PathBuf; 3] {
    SCRIPTS.map(|(file, ..)| platform::scripts(prefix).join(file))
}

/// Writes the scripts into `draft`, for an environment that will be at `prefix`.
pub(super) fn write(draft: &Path, prefix: &Path, name: &str) -> io::Result<()> {
    // Shells evaluate their prompts, so no quoting would keep other characters inert there.
    let prompt = name.replace(|c: char| !c.is_alphanumeric() && !"-_. ".contains(c), "_");
    for (file, script, escapes) in SCRIPTS {
        let prefix = prefix.display().to_string();
        let prefix = escapes.iter().fold(prefix, |text, (from, to)| text.replace(from, to));
        let script = script.replace("@PROMPT@", &prompt).replace("@PREFIX@", &prefix);
        fs::write(platform::scripts(draft).join(file), script)?;
    }
    Ok(())
}
