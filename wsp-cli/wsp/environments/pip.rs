//! Runs pip for an environment, whether or not pip is installed there.

use std::ffi::OsString;

use anyhow::Result;
use wsp_core::Context;

use crate::python::EnvironmentFolder;

const SCRIPT: &str = include_str!("run_pip.py");

pub(super) fn install(
    option: Option<String>,
    packages: &[String],
    folder: &EnvironmentFolder,
    ctx: &Context,
) -> Result<()> {
    if option.is_none() && packages.is_empty() {
        return Ok(());
    }
    // pip's own settings files could name another place.
    let prefix = format!("--prefix={}", folder.prefix.display());
    let action = ["install", "--no-user", "--target=", &prefix];
    run(action.into_iter().chain(option.as_deref()), packages, folder, ctx)
}

pub(super) fn uninstall(
    packages: &[String],
    folder: &EnvironmentFolder,
    ctx: &Context,
) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    run(["uninstall", "--yes"], packages, folder, ctx)
}

fn run<'a>(
    action: impl IntoIterator<Item = &'a str>,
    packages: &'a [String],
    folder: &EnvironmentFolder,
    ctx: &Context,
) -> Result<()> {
    let start = ["-I", "-u", "-c", SCRIPT, "--no-input", "--disable-pip-version-check"];
    let arguments =
        start.into_iter().chain(action).chain(["--"]).chain(packages.iter().map(String::as_str));
    let python = folder.interpreter().into_os_string();
    let command = ctx.command([python].into_iter().chain(arguments.map(OsString::from)));
    // To pip, a conda environment is not a virtual one.
    command.env("PIP_REQUIRE_VIRTUALENV", "false").timeout(None).run()?;
    Ok(())
}
