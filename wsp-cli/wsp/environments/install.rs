//! `environment/sync`, `environment/install` and `environment/uninstall`.

use anyhow::Result;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use wsp_core::environment::IdParams;
use wsp_core::{Context, Error, params, register};

use super::lookup::Environment;
use super::project::{InProject, invalid_param};
use super::results::Details;
use super::variables::{self, Changes};
use super::{backend, pip};
use crate::managers::Manager;
use crate::python::project::normalised;
use crate::python::requirements::{Requirements, Unknown};
use crate::python::{EnvironmentFolder, conda_packages};
use crate::system::lock::PathLock;

#[params]
struct SyncParams {
    #[serde(flatten)]
    environment: IdParams,
    /// Dependency groups to install as well as those that the tool installs by default.
    #[param(default, pattern = "^[A-Za-z0-9][A-Za-z0-9._-]*$")]
    groups: Vec<String>,
    /// The project's optional dependencies to install.
    #[param(default, pattern = "^[A-Za-z0-9][A-Za-z0-9._-]*$")]
    extras: Vec<String>,
}

#[params]
struct PackageParams {
    #[serde(flatten)]
    environment: IdParams,
    /// The packages, such as `httpx` or `httpx>=0.27`. None may begin with `-`.
    #[param(positional, min = 1, pattern = r"^[^-\s][^\x00-\x1f]*$")]
    packages: Vec<String>,
}

/// Install the project's dependencies in an environment, through its own tool and lock file.
#[register("environment/sync", kind = "composite", idempotent)]
fn sync(params: InProject<SyncParams>, ctx: &Context) -> Result<Details> {
    const METHOD: &str = "environment/sync";
    let (SyncParams { environment, groups, extras }, ctx) = params.enter(METHOD, ctx)?;
    change(&environment.id, &ctx, |environment, ctx| {
        if ctx.has_method(backend::SYNC) {
            let [groups, extras] =
                [groups, extras].map(|names| (!names.is_empty()).then_some(names));
            let base = environment.folder.base_interpreter()?;
            let params =
                json!({ "groups": groups, "extras": extras, "base_python": base.to_str() });
            return call(backend::SYNC, params, environment, ctx);
        }
        let root = match &environment.candidate.project {
            Some(project) => project.clone(),
            None => Manager::Venv.layout(&ctx.working_folder()?)?.root,
        };
        let unknown = |Unknown { param, name }| {
            let fault = format!("names '{name}', which the project in {} lacks", root.display());
            invalid_param(METHOD, param, "choice", &fault)
        };
        let Requirements { files, editable, packages } =
            Requirements::read(&root, &groups, &extras)?.map_err(unknown)?;
        let (folder, ctx) = (&environment.folder, ctx.with_working_folder(root));
        // Once one file has hashes, pip wants them for everything else in that run.
        for file in files {
            pip::install(Some(format!("--requirement={file}")), &[], folder, &ctx)?;
        }
        pip::install(editable.map(|it| format!("--editable={it}")), &packages, folder, &ctx)
    })
}

/// Install packages in an environment, and change no file of the project's.
#[register("environment/install", kind = "composite", idempotent)]
fn install(params: InProject<PackageParams>, ctx: &Context) -> Result<Details> {
    let (PackageParams { environment, packages }, ctx) =
        params.enter("environment/install", ctx)?;
    change(&environment.id, &ctx, |environment @ Environment { folder, .. }, ctx| {
        let is_for_tool = |package: &String| !(folder.is_conda() && only_pip_reads(package));
        let rest = offer(backend::INSTALL, packages, is_for_tool, environment, ctx)?;
        pip::install(None, &rest, folder, ctx)
    })
}

/// Remove packages from an environment, and change no file of the project's.
#[register("environment/uninstall", kind = "composite", destructive, idempotent)]
fn uninstall(params: InProject<PackageParams>, ctx: &Context) -> Result<Details> {
    let (PackageParams { environment, packages }, ctx) =
        params.enter("environment/uninstall", ctx)?;
    change(&environment.id, &ctx, |environment @ Environment { folder, .. }, ctx| {
        let condas = conda_packages(folder)?;
        let conda_name =
            |package: &String| condas.iter().find(|name| normalised(name) == normalised(package));
        let packages: Vec<_> =
            packages.iter().map(|it| conda_name(it).unwrap_or(it).clone()).collect();
        let is_for_tool = |package: &String| !folder.is_conda() || condas.contains(package);
        let rest = offer(backend::UNINSTALL, packages, is_for_tool, environment, ctx)?;
        match rest.iter().find(|package| condas.contains(package)) {
            Some(package) => Err(owned_by_tool(package, folder).into()),
            None => pip::uninstall(&rest, folder, ctx),
        }
    })
}

/// Runs `job` as the only change to the environment, with variables that point installers there.
fn change(
    id: &str,
    ctx: &Context,
    job: impl FnOnce(&Environment, &Context) -> Result<()>,
) -> Result<Details> {
    let (environment, _in_use) = Environment::find_for_use(id, ctx)?;
    let _only_change = PathLock::wait(&environment.folder.prefix, ctx)?;
    let changes = Changes::own(&environment)?;
    let path = variables::search_path(&environment.folder, &[changes.usual_path().as_deref()])?;
    job(&environment, &changes.apply(path, ctx)).map_err(with_last_words)?;
    // The tool may have rebuilt it.
    let Environment { candidate, folder } = environment;
    let gone = || backend::invalid_result("the tool", &format!("'{id}' is no longer there"));
    let folder = EnvironmentFolder::open(folder.prefix)?.ok_or_else(gone)?;
    Environment { candidate, folder }.describe(ctx)
}

/// An editor shows only the message, and an exit status alone does not say what to put right.
fn with_last_words(error: anyhow::Error) -> anyhow::Error {
    let error = Error::from(error);
    let stderr = error.data().and_then(|data| data["stderr"].as_str()).unwrap_or_default();
    let lines: Vec<_> = stderr.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let telling = lines.iter().rposition(|line| line.to_lowercase().contains("error"));
    let Some(start) = telling.or(lines.len().checked_sub(1)) else { return error.into() };
    let message =
        format!("{}: {}", error.message(), lines[start..lines.len().min(start + 3)].join(" "));
    error.with_message(message).into()
}

/// Passes the back end's `method` the packages that are its business, and returns the rest.
fn offer(
    method: &str,
    packages: Vec<String>,
    is_for_tool: impl Fn(&String) -> bool,
    environment: &Environment,
    ctx: &Context,
) -> Result<Vec<String>> {
    let (taken, rest): (Vec<_>, _) =
        packages.into_iter().partition(|package| ctx.has_method(method) && is_for_tool(package));
    if !taken.is_empty() {
        call(method, json!({ "packages": taken }), environment, ctx)?;
    }
    Ok(rest)
}

fn call(method: &str, mut params: Value, environment: &Environment, ctx: &Context) -> Result<()> {
    params["id"] = json!(environment.candidate.id);
    params["prefix"] = json!(environment.folder.prefix.to_str());
    params["python"] = json!(environment.folder.interpreter().to_str());
    backend::call::<IgnoredAny>(ctx, method, params).map(drop)
}

/// Whether it is a file, a folder or a URL, or has extras or markers.
fn only_pip_reads(package: &str) -> bool {
    let is_location = package.contains(['/', '\\', '@']) || package.starts_with('.');
    is_location
        || package.contains(['[', ';'])
        || [".whl", ".tar.gz", ".zip"].iter().any(|end| package.ends_with(end))
}

/// pip would remove its files, and leave the tool believing that it is still there.
fn owned_by_tool(package: &str, folder: &EnvironmentFolder) -> Error {
    let message = format!(
        "'{package}' is a conda package of {}, which only a change to the project can remove",
        folder.prefix.display()
    );
    Error::failed("unsupported", message)
}
