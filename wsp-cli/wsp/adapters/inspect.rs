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
use crate::cache::{self, Inputs};
use crate::environments::unknown_variables;
use crate::managers::{Candidate, Manager, Variables};
use crate::python::{VENV_MARKER, project};
use crate::system::platform::{self, RealPath};

const SCRIPTS: [(&str, &str); 5] = [
    ("sitecustomize.py", include_str!("inspect/sitecustomize.py")),
    ("wsp_inspect.py", include_str!("inspect/wsp_inspect.py")),
    ("wsp_inputs.py", include_str!("inspect/wsp_inputs.py")),
    ("wsp_hatch.py", include_str!("inspect/wsp_hatch.py")),
    ("wsp_tox.py", include_str!("inspect/wsp_tox.py")),
];

/// Begins the line with the answer, since a project's code may print others.
const ANSWER_PREFIX: &str = "wsp-answer:";

pub(super) const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(300);

/// The variables that Hatch and tox set by themselves.
const TOOLS_OWN: [&str; 9] = [
    "HATCH_ENV_ACTIVE",
    "HATCH_UV",
    "PIP_DISABLE_PIP_VERSION_CHECK",
    "PIP_USER",
    "PYTHONHASHSEED",
    "PYTHONIOENCODING",
    "TOX_ENV_DIR",
    "TOX_ENV_NAME",
    "TOX_WORK_DIR",
];

#[params]
#[derive(Clone, Copy)]
#[serde(rename_all = "lowercase")]
enum Tool {
    Hatch,
    Tox,
}

impl Tool {
    fn manager(self) -> Manager {
        match self {
            Tool::Hatch => Manager::Hatch,
            Tool::Tox => Manager::Tox,
        }
    }
}

#[params]
struct InspectParams {
    tool: Tool,
}

#[params]
struct EnvironmentParams {
    tool: Tool,
    id: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Project { root: PathBuf, environments: Vec<Candidate>, inputs: Option<Inputs> },
    Failure { reason: String, message: String },
}

/// The environments that the Hatch or tox project declares. The tool may run the project's code.
#[register("wsp/declared", internal)]
fn declared(InspectParams { tool }: InspectParams, ctx: &Context) -> Result<Vec<Candidate>> {
    let (manager, here) = (tool.manager(), ctx.working_folder()?);
    let program = find_program(&[manager.name()])?;
    let mut candidates =
        cache::candidates(&program, &[], &TOOLS_OWN, ctx, || ask(tool, None, ctx))?;
    let is_beyond_repository = |root: &Path| {
        here.starts_with(root) && project::ancestors(&here).all(|folder| folder != root)
    };
    if candidates
        .first()
        .and_then(|first| first.project.as_deref())
        .is_some_and(is_beyond_repository)
    {
        return Ok(Vec::new());
    }
    // The same one as `environment/resolve` gives.
    let usual = manager.layout(&here).into_iter().flat_map(|layout| layout.environments);
    let default = { usual }.find(|candidate| candidate.default).map(|candidate| candidate.id);
    for candidate in &mut candidates {
        candidate.default = Some(&candidate.id) == default.as_ref();
    }
    Ok(candidates)
}

/// The variables of a declared environment, for when the cache could not keep them.
#[register("wsp/declared-variables", internal)]
fn declared_variables(params: EnvironmentParams, ctx: &Context) -> Result<Variables> {
    let mut candidates = ask(params.tool, None, ctx)?.candidates.into_iter();
    let found = candidates.find(|candidate| candidate.id == params.id).unwrap_or_default();
    let cause = found.env_error.as_deref().unwrap_or("it is no longer declared");
    Ok(found.env.ok_or_else(|| unknown_variables(&params.id, cause))?)
}

/// Has the tool forget what it installed in an environment, so that it checks when it next runs.
#[register("wsp/forget-installed", internal)]
fn forget_installed(params: EnvironmentParams, ctx: &Context) -> Result<()> {
    ask(params.tool, Some(&params.id), ctx).map(drop)
}

fn ask(tool: Tool, forget: Option<&str>, ctx: &Context) -> Result<cache::Answer> {
    let name = tool.manager().name();
    let output = run(name, forget, &ctx.without_progress())?;
    let Some(answer) = answer(&output) else {
        let message = format!("could not ask {name} about the project: {}", output.stderr.trim());
        return Err(Error::failed("non-zero-exit", message).into());
    };
    match serde_json::from_str(answer)? {
        Answer::Failure { reason, message } => Err(Error::failed(&reason, message).into()),
        Answer::Project { root, mut environments, inputs } => {
            for one in &mut environments {
                (one.project, one.manager, one.env_complete) =
                    (Some(root.clone()), Some(name.into()), true);
            }
            // Why one has no folder is worth saying, and the cache keeps no error's text.
            let inputs = inputs.filter(|_| environments.iter().all(|one| one.prefix.is_some()));
            Ok(cache::Answer { candidates: environments, inputs })
        }
    }
}

fn run(tool: &str, forget: Option<&str>, ctx: &Context) -> Result<Output> {
    let program = find_program(&[tool])?;
    // Python follows the links in one script's path and not in another's, and macOS has one there.
    let scripts = tempfile::tempdir_in(env::temp_dir().real_path()?)?;
    for (name, text) in SCRIPTS {
        fs::write(scripts.path().join(name), text)?;
    }
    let command = |argv: &[&Path]| {
        let command = ctx.command(argv).env("WSP_INSPECT", tool).timeout(TIMEOUT);
        command.env("WSP_FORGET", forget.unwrap_or_default())
    };
    let directly =
        |python: &Path| command(&[python, &scripts.path().join("wsp_inspect.py")]).output();

    // pipx, uv and Homebrew give a tool an environment of its own.
    let real = program.real_path()?;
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
