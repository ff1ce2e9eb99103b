//! Where things are in an environment, and in an installed Python.
//!
//! | | Unix | Windows |
//! | --- | --- | --- |
//! | A virtual environment's Python | `bin/python` | `Scripts\python.exe` |
//! | An installed Python, or conda's | `bin/python` | `python.exe` |
//! | Packages' programs | `bin` | `Scripts` |
//! | Packages | `lib/pythonX.Y/site-packages` | `Lib\site-packages` |

use std::borrow::Cow;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::RealPath;
use crate::system::state;

const IS_WINDOWS: bool = cfg!(windows);
const SCRIPTS: &str = if IS_WINDOWS { "Scripts" } else { "bin" };
const PYTHON: &str = if IS_WINDOWS { "python.exe" } else { "python" };

/// The file name that every installed Python 3 has.
pub(crate) const PYTHON_3: &str = if IS_WINDOWS { PYTHON } else { "python3" };

/// Whether an installed Python also has the name `pythonX.Y`.
pub(crate) const HAS_VERSIONED_NAMES: bool = !IS_WINDOWS;

/// Patterns for the interpreter's files among a virtual environment's [`scripts`].
pub(crate) const INTERPRETER_FILES: &str = if IS_WINDOWS {
    "python.exe python[23] python[23w_]*.exe pypy*.exe graalpy.exe venv*launcher*.exe \
     python3*.dll vcruntime*.dll libpypy*"
} else {
    "python python[23] python[23].[0-9]* pypy pypy[23]* graalpy 𝜋thon libpypy*"
};

/// The activation scripts that the platform's shells can use, apart from PowerShell's.
pub(crate) const ACTIVATION_SCRIPTS: &[&str] = match IS_WINDOWS {
    true => &["activate", "activate.bat"],
    false => &["activate", "activate.csh", "activate.fish"],
};

/// The folder of an environment, or of an installed Python, that holds its packages' programs.
pub(crate) fn scripts(prefix: &Path) -> PathBuf {
    prefix.join(SCRIPTS)
}

/// The folder of an installed Python that holds its interpreter.
pub(crate) fn installed_programs(prefix: &Path) -> PathBuf {
    if IS_WINDOWS { prefix.into() } else { scripts(prefix) }
}

/// The folders that activation puts on PATH, in order.
pub(crate) fn path_folders(prefix: &Path, is_conda: impl FnOnce() -> bool) -> Vec<PathBuf> {
    if !(IS_WINDOWS && is_conda()) {
        return vec![scripts(prefix)];
    }
    let inner = [r"Library\mingw-w64\bin", r"Library\usr\bin", r"Library\bin", SCRIPTS, "bin"];
    [prefix.into()].into_iter().chain(inner.map(|folder| prefix.join(folder))).collect()
}

pub(crate) fn interpreter(prefix: &Path) -> PathBuf {
    let installed = IS_WINDOWS.then(|| prefix.join(PYTHON)).filter(|python| python.is_file());
    installed.unwrap_or_else(|| scripts(prefix).join(PYTHON))
}

/// The file that runs for an environment's interpreter. On Windows, a virtual environment has no
/// link, but a launcher that starts the Python in the `home` of its `pyvenv.cfg`.
pub(crate) fn launched(interpreter: PathBuf, home: Option<&Path>) -> PathBuf {
    match home {
        Some(home) if IS_WINDOWS && interpreter.exists() => home.join(PYTHON),
        _ => interpreter,
    }
}

/// The environment that a program would belong to, going by its path.
pub(crate) fn prefix_of(program: &Path) -> Option<&Path> {
    let folder = program.parent()?;
    let is_top = IS_WINDOWS && !folder.file_name()?.eq_ignore_ascii_case(SCRIPTS);
    if is_top { Some(folder) } else { folder.parent() }
}

/// The folders that may hold an environment's packages.
pub(crate) fn site_folders(prefix: &Path) -> Result<Vec<PathBuf>> {
    if IS_WINDOWS {
        return Ok(prefix.join(r"Lib\site-packages").real_path().into_iter().collect());
    }
    let mut folders = Vec::new();
    // Symbolic links, such as `lib64` and conda's `python3.1`, would only repeat a folder.
    for lib in ["lib", "lib64"].map(|lib| prefix.join(lib)).iter().filter(|lib| !lib.is_symlink()) {
        for entry in state::entries(lib)? {
            if entry.file_type()?.is_dir() {
                folders.push(entry.path().join("site-packages"));
            }
        }
    }
    Ok(folders)
}

/// Where the program called `name` would be in `folder`.
pub(crate) fn program(folder: &Path, name: &str) -> PathBuf {
    folder.join([name, EXE_SUFFIX].concat())
}

/// The name by which a program is called: `pip` for `Pip.exe` or `pip.bat` on Windows.
pub(crate) fn program_name(path: &Path) -> Cow<'_, str> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !IS_WINDOWS {
        return name;
    }
    let name = name.to_lowercase();
    let stem = [".exe", ".bat", ".cmd"].iter().find_map(|end| name.strip_suffix(end));
    stem.unwrap_or(&name).to_owned().into()
}

/// Whether this interpreter only repeats another beside it, though it is no link to that. On
/// Windows, `pythonw.exe` and `python3.exe` do, but the free-threaded `python3.13t.exe` does not.
pub(crate) fn is_repeat(interpreter: &Path) -> bool {
    let name = program_name(interpreter);
    let is_own = name == "python" || name.ends_with('t') && !name.contains('w');
    IS_WINDOWS && !is_own && interpreter.with_file_name(PYTHON).exists()
}
