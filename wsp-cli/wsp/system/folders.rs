//! Where Python's tools keep their files on each platform, and how they spell paths to hash them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::platform::{self, RealPath};
use super::state::{self, path_variable};

const IS_WINDOWS: bool = cfg!(windows);
const IS_MACOS: bool = cfg!(target_os = "macos");

/// Whether PATH has the system's Pythons. Windows' installers leave it alone, and on macOS a
/// program that is started from the Dock has neither Homebrew's folder nor a framework's.
pub(crate) const PATH_HAS_SYSTEM_PYTHONS: bool = !IS_WINDOWS && !IS_MACOS;

/// Where the Microsoft Store's programs are, in `%LOCALAPPDATA%`.
const STORE_ALIASES: &str = r"microsoft\windowsapps";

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
    if IS_WINDOWS {
        path.to_string_lossy().to_lowercase().replace('/', r"\")
    } else {
        path.to_string_lossy().into()
    }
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
    let usual = unix(&[&["/usr/local/bin", "/opt/local/bin", "/opt/bin"], own].concat());
    [usual, platform::registered_pythons(), store_pythons()].concat()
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

/// Whether the `python` in this folder may be a stub, which offers to install one.
pub(crate) fn has_stubs(folder: &Path) -> bool {
    let is_the_stores = || normcase(folder).trim_end_matches('\\').ends_with(STORE_ALIASES);
    IS_WINDOWS && is_the_stores() || IS_MACOS && folder == Path::new("/usr/bin")
}

/// The folders of the Pythons that have been installed from the Microsoft Store.
fn store_pythons() -> Vec<PathBuf> {
    let Some(local) = path_variable("LOCALAPPDATA").filter(|_| IS_WINDOWS) else {
        return Vec::new();
    };
    let packages = state::entries(&local.join(STORE_ALIASES)).unwrap_or_default().into_iter();
    let minor = |package: &fs::DirEntry| {
        let name = package.file_name().into_string().ok()?;
        name.strip_prefix("PythonSoftwareFoundation.Python.3.")?.split('_').next()?.parse().ok()
    };
    let mut found: Vec<(u32, _)> =
        packages.filter_map(|it| Some((minor(&it)?, it.path().real_path().ok()?))).collect();
    found.sort();
    found.into_iter().rev().map(|(_, folder)| folder).collect()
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
