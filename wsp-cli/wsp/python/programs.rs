//! Tells a program that would run under another Python from one that is safe to run anywhere.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wsp_core::Context;

use super::{EnvironmentFolder, version};
use crate::system::platform::{self, RealPath, program_name};
use crate::system::shortage;

/// Tools that manage an environment from outside it, whichever Python they run under.
const MANAGERS: [&str; 8] = ["conda", "hatch", "mamba", "pdm", "pipenv", "poetry", "tox", "uv"];

/// How much of a script is read, and through how many wrappers a program is followed.
const HEAD_BYTES: u64 = 4096;
const MAX_WRAPPERS: usize = 4;

/// Whether a program found on PATH is another Python, or would run under or install into one.
pub(crate) fn is_foreign(
    program: &Path,
    folder: &EnvironmentFolder,
    ctx: &Context,
) -> Result<bool> {
    let name = &*program_name(program);
    if is_own(program, folder) || MANAGERS.contains(&name) {
        return Ok(false);
    }
    let is_pip = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "pip";
    if is_pip || version::is_interpreter_name(name) {
        return Ok(true);
    }
    starts_other_python(program, folder, MAX_WRAPPERS, ctx)
}

fn starts_other_python(
    program: &Path,
    folder: &EnvironmentFolder,
    wrappers: usize,
    ctx: &Context,
) -> Result<bool> {
    if is_own(program, folder) {
        return Ok(false);
    }
    if version::is_interpreter_name(&program_name(program).to_lowercase())
        || platform::is_python_launcher(program)?
    {
        return Ok(true);
    }
    if wrappers > 0 {
        for next in delegates(program, folder, ctx)? {
            if starts_other_python(&next, folder, wrappers - 1, ctx)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The programs that a script or a shim hands over to.
fn delegates(program: &Path, folder: &EnvironmentFolder, ctx: &Context) -> Result<Vec<PathBuf>> {
    // A shim of mise's is a link to mise itself, which alone knows what it stands for.
    let (real, name) = (program.real_path().unwrap_or_default(), program_name(program));
    if program_name(&real) == "mise" && name != "mise" {
        let argv = [real.as_os_str(), OsStr::new("which"), OsStr::new(&*name)];
        let output = shortage::runnable(ctx.without_progress().command(argv).output())?;
        return Ok(output.iter().map(|output| output.stdout.trim().into()).collect());
    }
    let mut head = Vec::new();
    if let Some(file) = shortage::readable(File::open(program))? {
        shortage::readable(file.take(HEAD_BYTES).read_to_end(&mut head))?;
    }
    let Some(script) = head.strip_prefix(b"#!").map(String::from_utf8_lossy) else {
        return Ok(Vec::new());
    };
    let mut found = Vec::new();
    for (number, line) in script.lines().enumerate() {
        let words = shlex::split(line).unwrap_or_default();
        let is_pyenv = words.len() > 2 && program_name(Path::new(&words[1])) == "pyenv";
        if is_pyenv || line.starts_with("# asdf-plugin: python") {
            return Ok(vec!["python".into()]);
        }
        // pip writes `'''exec' PYTHON` where a path is too long for the first line, or has spaces.
        if number == 0 || words.first().is_some_and(|word| word == "exec") {
            // A bare `python` is looked up on PATH, where the environment comes first.
            let is_outside = |word: &String| {
                word.contains('/')
                    || version::is_interpreter_name(word) && !folder.scripts().join(word).exists()
            };
            found.extend(words.into_iter().filter(is_outside).map(PathBuf::from));
        }
    }
    Ok(found)
}

fn is_own(program: &Path, folder: &EnvironmentFolder) -> bool {
    folder.path_folders().iter().any(|own| program.parent() == Some(own))
}

/// Whether this is one of the names that the environment's interpreter has on Unix.
pub(crate) fn names_interpreter(name: &str, folder: &EnvironmentFolder) -> bool {
    let minor = version::minor(&folder.recorded_version);
    name.strip_prefix("python").is_some_and(|rest| rest == "3" || rest == minor)
}
