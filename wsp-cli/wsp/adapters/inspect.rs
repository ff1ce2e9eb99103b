//! Asks Hatch and tox about a project from inside their own Python.
//!
//! Their command lines will not do: both install plugins before they answer, Hatch fails for every
//! environment if one has a mistake, and tox prints asterisks for a variable that looks secret.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use serde::Deserialize;
use wsp_core::{Context, Error, Output, params, register};

use super::helpers::find_program;
use crate::managers::Candidate;
use crate::python::{VENV_MARKER, project};
use crate::system::platform;

const SCRIPTS: [(&str, &str); 4] = [
    ("sitecustomize.py", include_str!("inspect/sitecustomize.py")),
    ("wsp_inspect.py", include_str!("inspect/wsp_inspect.py")),
    ("wsp_hatch.py", include_str!("inspect/wsp_hatch.py")),
    ("wsp_tox.py", include_str!("inspect/wsp_tox.py")),
];

/// Begins the line with the answer, since a project's code may print others.
const ANSWER_PREFIX: &str = "wsp-answer:";

const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(300);

#[params]
#[serde(rename_all = "lowercase")]
enum Tool {
    Hatch,
    Tox,
}

#[params]
struct InspectParams {
    tool: Tool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Project { root: PathBuf, environments: Vec<Candidate> },
    Failure { reason: String, message: String },
}

/// The environments that the Hatch or tox project declares. The tool may run the project's code.
#[register("wsp/declared", internal)]
fn declared(params: InspectParams, ctx: &Context) -> Result<Vec<Candidate>> {
    let name = match params.tool {
        Tool::Hatch => "hatch",
        Tool::Tox => "tox",
    };
    let output = run(name, ctx)?;
    let Some(answer) = answer(&output) else {
        let message = format!("could not ask {name} about the project: {}", output.stderr.trim());
        return Err(Error::failed("non-zero-exit", message).into());
    };
    match serde_json::from_str(answer)? {
        Answer::Failure { reason, message } => Err(Error::failed(&reason, message).into()),
        Answer::Project { root, environments } => {
            let here = env::current_dir()?;
            let is_beyond_repository =
                here.starts_with(&root) && project::ancestors(&here).all(|folder| folder != root);
            let environments = environments.into_iter().filter(|_| !is_beyond_repository);
            Ok(environments.map(|one| Candidate { project: Some(root.clone()), ..one }).collect())
        }
    }
}

fn run(tool: &str, ctx: &Context) -> Result<Output> {
    let program = find_program(&[tool.into()])?;
    let scripts = tempfile::tempdir()?;
    for (name, text) in SCRIPTS {
        fs::write(scripts.path().join(name), text)?;
    }
    let command = |argv: &[&Path]| ctx.command(argv).env("WSP_INSPECT", tool).timeout(TIMEOUT);
    let directly =
        |python: &Path| command(&[python, &scripts.path().join("wsp_inspect.py")]).output();

    // pipx, uv and Homebrew give a tool an environment of its own.
    let real = program.canonicalize()?;
    let prefix = platform::prefix_of(&real).filter(|prefix| prefix.join(VENV_MARKER).exists());
    if let Some(prefix) = prefix {
        return Ok(directly(&platform::interpreter(prefix))?);
    }
    // Behind a shim or a wrapper, `sitecustomize` takes over once the right Python has started.
    let inherited = env::var_os("PYTHONPATH");
    let folders =
        [scripts.path().into()].into_iter().chain(inherited.iter().flat_map(env::split_paths));
    let output = command(&[&program, "self".as_ref(), "python-path".as_ref()])
        .env("PYTHONPATH", env::join_paths(folders)?)
        .output()?;
    // Hatch's standalone program ignores that, and answers those arguments with its Python.
    let python = Path::new(output.stdout.lines().last().unwrap_or_default());
    Ok(if answer(&output).is_none() && python.is_file() { directly(python)? } else { output })
}

fn answer(output: &Output) -> Option<&str> {
    output.stdout.lines().rev().find_map(|line| line.strip_prefix(ANSWER_PREFIX))
}
