//! Installs pinned tools under Cargo's target folder, for the examples and the tests.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The Hatch that is installed where none is on PATH.
pub const HATCH: &str = "hatch==1.18.2";

const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// Returns the folder `target/tools/NAME`, which `fill` fills the first time.
///
/// Safe to call from several processes at once. An interrupted install starts afresh.
pub fn once(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    // Examples and tests both run from `target/PROFILE/FOLDER/`.
    let program = std::env::current_exe()?;
    let tools = program.ancestors().nth(3).context("no target folder")?.join("tools");
    fs::create_dir_all(&tools)?;
    let lock = File::create(tools.join(format!("{name}.lock")))?;
    lock.lock()?;
    let (folder, done) = (tools.join(name), tools.join(format!("{name}.done")));
    if !(done.exists() && folder.exists()) {
        eprintln!("Installing {name} into {}", folder.display());
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        fill(&folder).with_context(|| format!("could not install {name}"))?;
        File::create(done)?;
    }
    Ok(folder)
}

/// Installs pinned PyPI packages, separated by spaces, in a new environment, and returns its `bin`.
pub fn python_tool(requirement: &str) -> Result<PathBuf> {
    let folder = once(&requirement.replace("==", "-").replace(' ', "+"), |folder| {
        run(Command::new(PYTHON).args(["-m", "venv"]).arg(folder))?;
        run(Command::new(folder.join(SCRIPTS).join("python"))
            .args(["-m", "pip", "install"])
            .args(requirement.split(' ')))
    })?;
    Ok(folder.join(SCRIPTS))
}

/// Installs a pinned package of conda-forge, and returns its `bin`.
#[allow(dead_code, reason = "the examples need only PyPI")]
pub fn conda_forge(package: &str) -> Result<PathBuf> {
    let folder = once(&package.replace('=', "-"), |folder| {
        run(Command::new("micromamba")
            .args(["create", "--yes", "--no-rc", "--channel=conda-forge", package, "--prefix"])
            .arg(folder.join("prefix"))
            .env("HOME", folder)
            .env("MAMBA_ROOT_PREFIX", folder.join("root")))
    });
    Ok(folder?.join("prefix/bin"))
}

/// Runs an installer, and shows its output only if it fails.
pub fn run(command: &mut Command) -> Result<()> {
    let output = command.output().with_context(|| format!("could not start {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}
