//! The adapters against the tools' own commands, as whole processes, after a first call.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::environments::{install, search_path};
use crate::programs::Program;
use crate::routes::process::{self, Printed};
use crate::row::{Contender, Role, Row, Section, Target};

const PYPROJECT: &str = "[project]
name = 'demo'
version = '1'
requires-python = '>=3.8'
[tool.hatch.envs.default]
skip-install = true
env-vars.SOURCES = '{root}/src'
[tool.pdm]
distribution = false
[tool.poetry]
package-mode = false
[tool.tox.env.dev]
skip_install = true
set_env.MODE = 'test'
allowlist_externals = ['true']
";

const METHODS: [&str; 3] = ["list", "get", "execute"];

struct Tool {
    name: &'static str,
    adapter: &'static str,
    /// Gives the folder of its program.
    install: fn() -> Result<PathBuf>,
    /// Its own commands for the three methods. For `get`, that is the quickest which says where the
    /// environment is, though wsp also lists the packages.
    commands: [&'static str; 3],
}

static TOOLS: [Tool; 6] = [
    Tool {
        name: "hatch",
        adapter: "hatch",
        install: || install::python_tool(install::HATCH),
        commands: ["env show --json", "env find", "run true"],
    },
    Tool {
        name: "poetry",
        adapter: "poetry",
        install: || install::python_tool("poetry==2.5.4"),
        commands: ["env list", "env info --path", "run true"],
    },
    Tool {
        name: "pdm",
        adapter: "pdm",
        install: || install::python_tool("pdm==2.29.4 hishel==1.4.0"),
        commands: ["venv list", "venv --path in-project", "run true"],
    },
    Tool {
        name: "tox",
        adapter: "tox",
        install: || install::python_tool("tox==4.71.1"),
        commands: ["list", "config -e dev -k env_dir", "exec -e dev -- true"],
    },
    Tool {
        name: "conda",
        adapter: "conda",
        install: || install::conda_forge("conda=26.7.3"),
        commands: ["env list", "list --name dev", "run --name dev true"],
    },
    Tool {
        name: "micromamba",
        adapter: "conda",
        install: || install::conda_forge("micromamba=2.9.0"),
        commands: ["env list", "list --name dev", "run --name dev true"],
    },
];

pub fn section() -> Section {
    let row = |tool: &'static Tool, (method, command): (&'static str, &'static str)| {
        let ours = Contender::new("wsp", Role::Wsp, move || {
            let project = Project::new(tool)?;
            let mut wsp = project.wsp(method)?;
            match method {
                "list" => &mut wsp,
                "get" => wsp.args(["--id", &project.id]),
                _ => wsp.args(["--id", &project.id, "--", "true"]),
            };
            let expected = match method {
                "execute" => r#""exit_code":0"#.into(),
                _ => json!(project.id).to_string(),
            };
            Ok(process::probe(wsp, project, move |text| text.contains(&expected)))
        });
        let theirs = Contender::new(tool.name, Role::Peer, move || {
            let project = Project::new(tool)?;
            let mut own = project.command(project.programs.join(tool.name));
            own.args(command.split(' '));
            Ok(process::probe(own, project, move |text| method == "execute" || !text.is_empty()))
        });
        let row =
            Row::new(format!("{}/{method}", tool.name), Target::Beats(10.0), vec![ours, theirs]);
        Row { rounds: 5, ..row }
    };
    let rows = TOOLS
        .iter()
        .flat_map(|tool| METHODS.into_iter().zip(tool.commands).map(move |job| row(tool, job)));
    Section::new("adapters", "Through a project's own tool", rows.collect())
}

/// A project and a home of its own, in which the tool has made the default environment.
struct Project {
    adapter: &'static str,
    programs: PathBuf,
    path: OsString,
    folder: TempDir,
    id: String,
}

impl Project {
    fn new(tool: &Tool) -> Result<Self> {
        let (programs, folder) = ((tool.install)()?, tempfile::tempdir()?);
        fs::create_dir(folder.path().join("demo"))?;
        fs::write(folder.path().join("demo/pyproject.toml"), PYPROJECT)?;
        fs::write(
            folder.path().join("demo/environment.yml"),
            "name: dev\ndependencies: [python=3.11]",
        )?;
        let usual = search_path()?;
        let path = env::join_paths([programs.clone()].into_iter().chain(env::split_paths(&usual)))?;
        let mut project = Self { adapter: tool.adapter, programs, path, folder, id: String::new() };
        let mut printed = Printed::default();
        printed.time_checked(&mut project.wsp("create")?, |_| true)?;
        let details: Value = serde_json::from_slice(&printed.stdout)?;
        project.id = details["id"].as_str().unwrap_or_default().into();
        Ok(project)
    }

    fn command(&self, program: PathBuf) -> Command {
        let (mut command, home) = (Command::new(program), self.folder.path());
        command.current_dir(home.join("demo")).env("PATH", &self.path).env("HOME", home);
        for (name, _) in env::vars_os() {
            let starts = ["XDG_", "CONDA", "MAMBA", "VIRTUAL_ENV", "WSP_"];
            if starts.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        command.env("PDM_CHECK_UPDATE", "false").env("CONDA_CHANNELS", "conda-forge");
        command
            .env("CONDA_ENVS_DIRS", home.join("envs"))
            .env("CONDA_PKGS_DIRS", self.programs.with_file_name("pkgs"));
        command
    }

    fn wsp(&self, method: &str) -> Result<Command> {
        let mut command = self.command(Program::Stock.path()?);
        command.args(["--adapter", self.adapter, &format!("environment/{method}")]);
        Ok(command)
    }
}
