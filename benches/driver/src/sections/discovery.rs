//! Finding environments and interpreters against uv and pet, as whole processes with warm caches.
//!
//! The machine is the real one, with its home folder and PATH, which the programs only read.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use serde_json::Value;
use tempfile::TempDir;

use super::environments::{UV, install};
use crate::programs::Program;
use crate::routes::process;
use crate::row::{Contender, Probe, Role, Row, Section, Target};

const PROJECTS: usize = 50;

pub fn section() -> Section {
    let pet = find_pet();
    let wsp = |job: fn(&Path) -> Result<Probe>| {
        Contender::new("wsp", Role::Wsp, move || job(&Program::Stock.path()?))
    };
    let uv = |job: fn(&Path) -> Result<Probe>| {
        Contender::new("uv", Role::Peer, move || job(&install::python_tool(UV)?.join("uv")))
    };
    let against_pet = |name: &str, ratio, ours, job: fn(&Path) -> Result<Probe>| {
        let theirs = pet.clone().map(|pet| Contender::new("pet", Role::Peer, move || job(&pet)));
        let (ours, is_alone) = (wsp(ours), theirs.is_none());
        let start = move || {
            if is_alone {
                eprintln!("there is no `pet` on PATH, so wsp is measured alone");
            }
            (ours.start)()
        };
        let ours = Contender::new("wsp", Role::Wsp, start);
        Row::new(name, Target::Beats(ratio), [ours].into_iter().chain(theirs).collect())
    };
    let tenth =
        Contender::new("a tenth", Role::Floor, || discover(&Program::Stock.path()?, PROJECTS));
    let rows = vec![
        Row::new("resolve/uv", Target::Beats(3.0), vec![wsp(resolve), uv(uv_find)]),
        against_pet("resolve/pet", 1.0, resolve, pet_workspace),
        Row::new("python-list", Target::Beats(10.0), vec![wsp(list), uv(uv_list)]),
        against_pet("discover/50-projects", 4.0, |wsp| discover(wsp, PROJECTS), pet_find),
        Row::new(
            "discover/500-projects",
            Target::Within(10.0),
            vec![wsp(|wsp| discover(wsp, 10 * PROJECTS)), tenth],
        ),
    ];
    Section::new("discovery", "Finding environments", rows)
}

fn find_pet() -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join("pet"))
        .find(|pet| pet.is_file())
}

/// Projects of uv, Poetry, PDM and no tool in turn, each with sources and an environment.
struct Projects {
    folder: TempDir,
    roots: Vec<PathBuf>,
    prefixes: Vec<String>,
}

impl Projects {
    fn new(count: usize) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let model = folder.path().join("model");
        install::run(Command::new("python3").args(["-m", "venv", "--without-pip"]).arg(&model))?;
        let (mut roots, mut prefixes) = (Vec::new(), Vec::new());
        for index in 0..count {
            let root = folder.path().canonicalize()?.join(format!("project{index}"));
            let kinds = ["uv.lock", "poetry.lock", "pdm.lock", "requirements.txt"];
            let settings = format!(
                "[project]\nname = 'project{index}'\nversion = '1'\nrequires-python = '>=3.9'\n\
                 dependencies = ['httpx>=0.27', 'rich']\n[dependency-groups]\ndev = ['pytest']\n"
            );
            for file in [kinds[index % 4], "README.md", "src/app/__init__.py", "tests/test_app.py"]
            {
                fs::create_dir_all(root.join(file).parent().unwrap_or(&root))?;
                fs::write(root.join(file), "")?;
            }
            fs::write(root.join("pyproject.toml"), settings)?;
            let prefix = root.join(if index % 4 == 3 { "venv" } else { ".venv" });
            install::run(Command::new("cp").arg("-a").arg(&model).arg(&prefix))?;
            prefixes.push(prefix.display().to_string());
            roots.push(root);
        }
        Ok(Self { folder, roots, prefixes })
    }

    /// A program in the first project's folder.
    fn command(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.roots[0]).env_remove("VIRTUAL_ENV");
        command.env("UV_CACHE_DIR", self.folder.path().join("cache"));
        command.env("PET_CACHE_DIRECTORY", self.folder.path().join("pet"));
        // pet would fill the pipe with warnings about conda.
        command.env("RUST_LOG", "off");
        command
    }

    /// A probe of a command that must name every environment.
    fn probe(self, command: Command) -> Result<Probe> {
        let prefixes = self.prefixes.clone();
        let is_right =
            move |text: &str| prefixes.iter().all(|it| text.contains(&format!("{it}/bin/python")));
        Ok(Box::new(process::probe(command, self, is_right)))
    }
}

fn in_one_project(program: &Path, arguments: &[&str]) -> Result<Probe> {
    let projects = Projects::new(1)?;
    let command = projects.command(program, arguments);
    projects.probe(command)
}

fn resolve(wsp: &Path) -> Result<Probe> {
    in_one_project(wsp, &["environment/resolve", "--path", "."])
}

fn uv_find(uv: &Path) -> Result<Probe> {
    in_one_project(uv, &["python", "find"])
}

fn pet_workspace(pet: &Path) -> Result<Probe> {
    in_one_project(pet, &["find", "--workspace", "--json"])
}

fn interpreters(program: &Path, arguments: &[&str]) -> Result<Probe> {
    let projects = Projects::new(1)?;
    let mut command = projects.command(program, arguments);
    command.current_dir(projects.folder.path());
    let is_right = |text: &str| {
        let listed: Vec<Value> = serde_json::from_str(text).unwrap_or_default();
        listed.iter().any(|it| it["version"].as_str().is_some_and(|it| it.starts_with("3.")))
    };
    Ok(Box::new(process::probe(command, projects, is_right)))
}

fn list(wsp: &Path) -> Result<Probe> {
    interpreters(wsp, &["python/list"])
}

fn uv_list(uv: &Path) -> Result<Probe> {
    interpreters(uv, &["python", "list", "--only-installed", "--output-format=json"])
}

fn discover(wsp: &Path, count: usize) -> Result<Probe> {
    let projects = Projects::new(count)?;
    let mut command = projects.command(wsp, &["environment/discover", "--global"]);
    command.args(projects.roots.iter().flat_map(|root| [Path::new("--paths"), root]));
    projects.probe(command)
}

fn pet_find(pet: &Path) -> Result<Probe> {
    let projects = Projects::new(PROJECTS)?;
    let mut command = projects.command(pet, &["find", "--json"]);
    command.args(&projects.roots);
    projects.probe(command)
}
