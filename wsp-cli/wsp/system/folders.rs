//! Where Python's tools keep their files on each platform, and how they spell paths to hash them.

use std::env;
use std::path::{Path, PathBuf};

use super::state::path_variable;

const IS_WINDOWS: bool = cfg!(windows);
const IS_MACOS: bool = cfg!(target_os = "macos");

pub(crate) fn config(app: &str) -> PathBuf {
    dirs::config_local_dir().unwrap_or_default().join(app)
}

pub(crate) fn data(app: &str) -> PathBuf {
    dirs::data_local_dir().unwrap_or_default().join(app)
}

pub(crate) fn cache(app: &str) -> PathBuf {
    on_windows(dirs::cache_dir().unwrap_or_default().join(app), "Cache")
}

pub(crate) fn roaming_config(app: &str) -> PathBuf {
    dirs::config_dir().unwrap_or_default().join(app)
}

pub(crate) fn roaming_data(app: &str) -> PathBuf {
    dirs::data_dir().unwrap_or_default().join(app)
}

/// For a program that gives no author, whose name Windows then takes twice.
pub(crate) fn authored_config(app: &str) -> PathBuf {
    on_windows(config(app), app)
}

pub(crate) fn authored_data(app: &str) -> PathBuf {
    on_windows(data(app), app)
}

/// Settings for every user, in `/etc`.
pub(crate) fn system_config(app: &str) -> PathBuf {
    path_variable("PROGRAMDATA").filter(|_| IS_WINDOWS).unwrap_or_else(|| "/etc".into()).join(app)
}

/// Settings for every user, where Python's `platformdirs` puts them.
pub(crate) fn site_config(app: &str) -> PathBuf {
    if IS_WINDOWS {
        system_config(app).join(app)
    } else if IS_MACOS {
        Path::new("/Library/Application Support").join(app)
    } else {
        let listed = path_variable("XDG_CONFIG_DIRS").and_then(|all| env::split_paths(&all).next());
        listed.unwrap_or_else(|| "/etc/xdg".into()).join(app)
    }
}

/// The data folder of programs that follow XDG on macOS too.
pub(crate) fn xdg_data() -> PathBuf {
    path_variable("XDG_DATA_HOME").unwrap_or_else(|| {
        if IS_WINDOWS {
            dirs::data_dir()
        } else {
            env::home_dir().map(|home| home.join(".local/share"))
        }
        .unwrap_or_default()
    })
}

pub(crate) fn pipenv_environments() -> PathBuf {
    if IS_WINDOWS {
        env::home_dir().unwrap_or_default().join(".virtualenvs")
    } else {
        xdg_data().join("virtualenvs")
    }
}

/// Python's `os.path.normcase`.
pub(crate) fn normcase(path: &Path) -> String {
    if IS_WINDOWS { path.to_string_lossy().to_lowercase() } else { path.to_string_lossy().into() }
}

/// In lower case where file systems usually ignore case.
pub(crate) fn casefold(path: &Path) -> String {
    if IS_MACOS { path.to_string_lossy().to_lowercase() } else { normcase(path) }
}

/// Python's `Path.as_posix`.
pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn on_windows(folder: PathBuf, name: &str) -> PathBuf {
    if IS_WINDOWS { folder.join(name) } else { folder }
}

pub(crate) fn pyenv() -> PathBuf {
    on_windows(env::home_dir().unwrap_or_default().join(".pyenv"), "pyenv-win")
}

/// The folders whose programs come with the system, so that no project can have supplied them.
pub(crate) fn system_programs() -> Vec<PathBuf> {
    // On macOS, `/usr/bin/python3` only starts another, or offers to install one.
    let own: &[&str] =
        if IS_MACOS { &[] } else { &["/usr/bin", "/bin", "/usr/libexec", "/usr/sbin"] };
    unix(&[&["/usr/local/bin", "/opt/local/bin", "/opt/bin"], own].concat())
}

/// Folders outside the home folder that hold one installed Python in each entry.
pub(crate) fn system_installations() -> Vec<PathBuf> {
    if !IS_MACOS {
        return unix(&["/opt/python", "/usr/local/python"]);
    }
    unix(&[
        "/Library/Frameworks/Python.framework/Versions",
        "/Library/Developer/CommandLineTools/Library/Frameworks/Python3.framework/Versions",
        "/Applications/Xcode.app/Contents/Developer/Library/Frameworks/Python3.framework/Versions",
    ])
}

/// The folders that hold the interpreters which the system keeps a record of, as Windows does in
/// its registry (PEP 514).
pub(crate) fn registered_pythons() -> Vec<PathBuf> {
    Vec::new()
}

pub(crate) fn homebrew() -> Vec<PathBuf> {
    let usual: &[&str] =
        if IS_MACOS { &["/opt/homebrew", "/usr/local"] } else { &["/home/linuxbrew/.linuxbrew"] };
    path_variable("HOMEBREW_PREFIX").into_iter().chain(unix(usual)).collect()
}

/// The folders outside the home folder in which people install conda.
pub(crate) fn conda_parents() -> Vec<PathBuf> {
    let windows = ["PROGRAMDATA", "LOCALAPPDATA"].into_iter().filter(|_| IS_WINDOWS);
    let mut found = unix(&["/", "/opt", "/usr", "/usr/local", "/usr/share"]);
    found.extend(windows.filter_map(path_variable).chain(homebrew()));
    found
}

fn unix(paths: &[&str]) -> Vec<PathBuf> {
    paths.iter().filter(|_| !IS_WINDOWS).map(PathBuf::from).collect()
}
