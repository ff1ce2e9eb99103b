//! The real tools, at pinned versions.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{conda_forge, install};

/// The machine's `python3`, with no shim in front of it.
pub struct Python {
    pub path: PathBuf,
    /// `X.Y.Z`
    pub version: String,
    /// `X.Y`
    pub minor: String,
}

pub static PYTHON: LazyLock<Python> = LazyLock::new(|| Python::at("python3".into()));

impl Python {
    fn at(program: PathBuf) -> Python {
        let ask = "import sys; print('%d.%d %d' % sys.version_info[:3], sys._base_executable)";
        let output = Command::new(program).args(["-c", ask]).output().unwrap();
        let answer = String::from_utf8(output.stdout).unwrap();
        let [minor, patch, path] = answer.trim().splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("python3 did not run: {}", String::from_utf8_lossy(&output.stderr));
        };
        let path = PathBuf::from(path).canonicalize().unwrap();
        Python { path, version: format!("{minor}.{patch}"), minor: minor.into() }
    }

    /// A Python of another minor version than the machine's, from conda-forge.
    pub fn other() -> Python {
        let minor = if PYTHON.minor == "3.12" { "3.13" } else { "3.12" };
        Python::at(conda_forge(&format!("python={minor}")).join("python"))
    }
}

/// The program that an adapter drives.
pub fn program(adapter: &str) -> PathBuf {
    let requirement = match adapter {
        "conda" => return conda_forge("micromamba=2.9.0").join("micromamba"),
        "hatch" => install::HATCH,
        // With a later hishel, PDM cannot download anything.
        "pdm" => "pdm==2.29.4 hishel==1.4.0",
        "pipenv" => "pipenv==2027.0.0",
        "pixi" => return conda_forge("pixi=0.69.0").join("pixi"),
        "poetry" => "poetry==2.5.4",
        "tox" => "tox==4.71.1",
        "uv" => "uv==0.14.0",
        _ => panic!("no tool for {adapter}"),
    };
    release(requirement)
}

/// Where a tool keeps its downloads between tests.
pub fn cache(tool: &str) -> PathBuf {
    install::once(&format!("{tool}-cache"), |_| Ok(())).unwrap()
}

/// A tool's program at a pinned version.
pub fn release(requirement: &str) -> PathBuf {
    let (name, _) = requirement.split_once("==").unwrap();
    install::python_tool(requirement).unwrap().join(name)
}
