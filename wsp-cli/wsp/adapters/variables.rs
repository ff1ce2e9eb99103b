//! Learns which variables a tool gives a command, by having it run one.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use wsp_core::{Command, Context, params, register};

use super::inspect::TIMEOUT;
use crate::cache::{self, Answer, Inputs};
use crate::managers::{Candidate, Variables, conda};
use crate::python::shell;
use crate::system::{platform, state};

const PRINT_VARIABLES: &str = "import json, os; print(); print(json.dumps(dict(os.environ)))";

/// What conda's activation sets by itself.
const CONDAS_OWN: [&str; 13] = [
    "CONDA_DEFAULT_ENV",
    "CONDA_EXE",
    "CONDA_PREFIX",
    "CONDA_PROMPT_MODIFIER",
    "CONDA_PYTHON_EXE",
    "CONDA_ROOT",
    "CONDA_SHLVL",
    "LC_ALL",
    "MAMBA_EXE",
    "MAMBA_ROOT_PREFIX",
    "PATH",
    "_CONDA_EXE",
    "_CONDA_ROOT",
];

#[params]
#[derive(Clone)]
struct VariablesParams {
    /// The tool's words for running a program in the environment.
    #[param(min = 1)]
    command: Vec<String>,
    /// The environment's folder.
    prefix: PathBuf,
    /// Where to run the tool.
    cwd: Option<PathBuf>,
    /// Variables that only steer the tool, and so are not part of the answer.
    #[param(default)]
    env: Variables,
}

/// The variables that a tool sets or changes for a command that it runs.
#[register("wsp/variables", internal)]
fn variables(params: VariablesParams, ctx: &Context) -> Result<Variables> {
    let python = platform::interpreter(&params.prefix).into();
    let ending = ["-I", "-S", "-c", PRINT_VARIABLES].map(OsString::from);
    let argv = params.command.iter().map(OsString::from).chain([python]).chain(ending);
    let command = params.cwd.iter().fold(ctx.command(argv), Command::cwd);
    let command =
        params.env.iter().fold(command, |command, (name, value)| command.env(name, value));
    let output = command.timeout(TIMEOUT).run()?;
    let line = output.stdout.lines().rfind(|line| !line.is_empty()).unwrap_or_default();
    let mut all: Variables = serde_json::from_str(line)
        .with_context(|| format!("{} did not run the environment's Python", params.command[0]))?;
    // Python adds the first of these itself, and macOS the second.
    all.retain(|name, value| {
        let is_incidental = shell::keeps(name)
            || ["LC_CTYPE", "__CF_USER_TEXT_ENCODING"].contains(&name.as_str())
            || params.env.contains_key(name);
        !is_incidental && env::var(name).as_ref() != Ok(value)
    });
    Ok(all)
}

/// As `wsp/variables`, for conda. The answer is cached unless a package's script takes part in it.
#[register("wsp/conda-variables", internal)]
fn conda_variables(params: VariablesParams, ctx: &Context) -> Result<Variables> {
    let VariablesParams { command, prefix, .. } = &params;
    let question: Vec<_> = command.iter().map(String::as_str).chain(prefix.to_str()).collect();
    let answer = cache::candidates(Path::new(&command[0]), &question, &CONDAS_OWN, ctx, || {
        let name = prefix.file_name().unwrap_or_default().to_string_lossy().into();
        let env = Some(variables(params.clone(), ctx)?);
        let candidate = Candidate { env, ..Candidate::at(name, prefix.clone()) };
        Ok(Answer { candidates: vec![candidate], inputs: conda_inputs(prefix)? })
    })?;
    match answer.into_iter().next().and_then(|candidate| candidate.env) {
        Some(kept) => Ok(kept),
        None => variables(params, ctx),
    }
}

/// What conda reads to activate `prefix` and leave the active environment. `None` if it runs a script.
fn conda_inputs(prefix: &Path) -> Result<Option<Inputs>> {
    let mut inputs = Inputs { settings: conda::settings_paths(prefix), ..Inputs::default() };
    let active = state::path_variable("CONDA_PREFIX");
    let changes =
        [(prefix, "activate.d")].into_iter().chain(active.as_deref().zip(Some("deactivate.d")));
    for (prefix, scripts) in changes {
        let [scripts, packages] =
            [scripts, "env_vars.d"].map(|name| prefix.join("etc/conda").join(name));
        if !state::entries(&scripts)?.is_empty() {
            return Ok(None);
        }
        inputs.settings.extend(state::entries(&packages)?.iter().map(|file| file.path()));
        inputs.settings.push(prefix.join("conda-meta/state"));
        inputs.contents.extend([scripts, packages]);
    }
    Ok(Some(inputs))
}
