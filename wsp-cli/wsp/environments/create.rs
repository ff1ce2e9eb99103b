//! `environment/create`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use wsp_core::{Cancel, Context, Error, code, params, register};

use super::backend;
use super::delete;
use super::lookup::{self, Environment};
use super::name;
use super::project::{InProject, invalid_param};
use super::results::Details;
use crate::managers::Candidate;
use crate::python::project::Requirement;
use crate::python::{self, EnvironmentFolder, HealthChecker, Interpreter};
use crate::system::lock::PathLock;
use crate::system::{platform, state};

const METHOD: &str = "environment/create";

#[params]
struct CreateParams {
    /// The new environment's name, of at most 128 characters. Leave it out for the one that the project uses by default.
    #[param(min = 1, max = 256)]
    name: Option<String>,
    /// The version of Python, as X.Y or X.Y.Z.
    #[param(pattern = r"^(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){1,2}$")]
    python_version: Option<String>,
    /// The Python to build it on, such as a path from python/list.
    #[param(value_name = "PATH")]
    interpreter: Option<PathBuf>,
}

/// The params, once what was left open has been settled.
struct Request {
    name: String,
    python_version: Option<String>,
    interpreter: Option<Interpreter>,
}

/// Create an environment.
#[register("environment/create", kind = "composite")]
fn create(params: InProject<CreateParams>, ctx: &Context) -> Result<Details> {
    let (CreateParams { name, mut python_version, interpreter }, ref ctx) =
        params.enter(METHOD, ctx)?;
    let name = name.map_or_else(|| with_plugins(ctx, || default_name(ctx)), Ok)?;
    let build = || {
        let interpreter =
            interpreter.map(|path| examine(&path, python_version.as_deref(), ctx)).transpose()?;
        if let Some(Interpreter { version, .. }) = &interpreter {
            python_version = Some(version.clone());
        }
        let request =
            Request { name: name.clone(), python_version: python_version.clone(), interpreter };
        try_create(&request, ctx)
    };
    // Whichever step or back end raised them, these errors have the data that clients rely on.
    let details = build().map_err(Error::from).map_err(|error| match error.code() {
        code::NAME_IN_USE => {
            error.with_field("violations", ["name-conflict"]).with_field("name", name)
        }
        code::PYTHON_UNAVAILABLE => error
            .with_field("violations", ["python-version-available"])
            .with_field("python_version", python_version),
        _ => error,
    });
    Ok(details?)
}

fn default_name(ctx: &Context) -> Result<String> {
    if ctx.has_method(backend::DEFAULT) {
        return backend::ask(ctx, backend::DEFAULT, json!({}));
    }
    let default = backend::candidates(ctx)?.into_iter().find(|candidate| candidate.default);
    let fault = "is needed, since the project has no default environment with this back end";
    Ok(default.ok_or_else(|| invalid_param(METHOD, "name", "required", fault))?.id)
}

/// The installed Python that `path` is, or that it was made from.
fn examine(path: &Path, version: Option<&str>, ctx: &Context) -> Result<Interpreter> {
    let fault = match python::describe(path, &ctx.without_progress())? {
        Some(found) if version.is_none_or(|it| python::satisfies(&found.version, it)) => {
            return Ok(found);
        }
        Some(found) => format!("is Python {}, not {}", found.version, version.unwrap_or_default()),
        None => "is not a Python that runs".into(),
    };
    Err(Error::new(code::PYTHON_UNAVAILABLE, format!("{} {fault}", path.display())).into())
}

/// Asks again after the tool has installed the plugins that it needs to read the project.
fn with_plugins<T>(ctx: &Context, ask: impl Fn() -> Result<T>) -> Result<T> {
    ask().or_else(|error| {
        if !ctx.has_method(backend::PREPARE) || reason(&error) != Some("missing-plugins") {
            return Err(error);
        }
        backend::call::<IgnoredAny>(ctx, backend::PREPARE, json!({}))?;
        ask()
    })
}

fn try_create(params: &Request, ctx: &Context) -> Result<Details> {
    if let Some((rule, fault)) = name::violation(&params.name) {
        return Err(invalid_param(METHOD, "name", rule, fault).into());
    }
    if !ctx.has_method(backend::CREATE) {
        let message =
            format!("this back end cannot create environments: it has no {}", backend::CREATE);
        return Err(Error::failed("unsupported", message).into());
    }
    let mut creation = Creation::begin(params, ctx)?;
    creation.build().inspect_err(|error| {
        // Whatever is in use is not ours to remove.
        let in_use = error.downcast_ref().is_some_and(|e: &Error| e.code() == code::NAME_IN_USE);
        if !in_use && let Err(error) = creation.roll_back() {
            log::warn!("could not clean up after creating '{}': {error:#}", params.name);
        }
    })
}

/// One create, from the moment that it alone may make its environment.
struct Creation<'a> {
    params: &'a Request,
    ctx: &'a Context,
    /// Its prefix is absolute, if the back end can say. Nothing was there at the start.
    planned: Candidate,
    /// The redirects that already led there.
    redirects: Vec<PathBuf>,
    /// Where it cannot say: the folders that its candidates had at the start.
    earlier: Vec<PathBuf>,
    path_lock: PathLock,
}

impl<'a> Creation<'a> {
    fn begin(params: &'a Request, ctx: &'a Context) -> Result<Self> {
        let planned = with_plugins(ctx, || plan(params, ctx))?;
        let id = &planned.id;
        // With no folder to lock, such creates take turns.
        let path_lock =
            PathLock::wait(&planned.prefix.clone().map_or_else(state::folder, Ok)?, ctx)?;
        let (mut earlier, mut redirects) = (Vec::new(), Vec::new());
        match &planned.prefix {
            Some(prefix) => {
                ensure_vacant(id, prefix)?;
                redirects = lookup::redirects(&planned, prefix, ctx)?;
            }
            None => {
                // The tool may well take the name for a path.
                ensure_vacant(id, &ctx.working_folder()?.join(id))?;
                for candidate in backend::candidates(ctx)? {
                    let Some(prefix) = backend::prefix(ctx, &candidate)? else { continue };
                    if candidate.id == *id || candidate.name() == id {
                        ensure_vacant(id, &prefix)?;
                    }
                    earlier.extend(is_occupied(&prefix).then_some(prefix));
                }
            }
        }
        Ok(Creation { params, ctx, planned, redirects, earlier, path_lock })
    }

    fn build(&mut self) -> Result<Details> {
        let (ctx, request) = (self.ctx, self.params.python_version.as_deref());
        let requirement = Requirement::of(self.planned.project.as_deref())?;
        let ensure_allowed = |version: &str| {
            let message =
                format!("the project requires Python {requirement}, which {version} is not");
            let error = Error::new(code::PYTHON_UNAVAILABLE, message);
            if requirement.allows(version) { Ok(()) } else { Err(error) }
        };
        request.map(ensure_allowed).transpose()?;
        let chosen = self.params.interpreter.as_ref();
        let is_open = request.is_some() && chosen.is_none();
        let found = if is_open { python::find(request, &requirement, ctx)? } else { None };
        let python = chosen.or(found.as_ref()).and_then(|found| found.path.to_str());
        let params = json!({
            "name": self.params.name,
            "id": self.planned.id,
            "prefix": self.planned.prefix.as_deref().and_then(Path::to_str),
            "python_version": request,
            "python": python,
            "python_or_version": python.or(request),
        });
        let made: Value = backend::call(ctx, backend::CREATE, params)?;
        if let Some(chosen) = made["id"].as_str().filter(|&chosen| chosen != self.planned.id) {
            self.planned = Candidate { id: chosen.into(), ..Candidate::default() };
        }

        let id = &self.planned.id;
        let missing = || {
            let fault = format!("it succeeded, but there is no environment '{id}'");
            backend::invalid_result(backend::CREATE, &fault)
        };
        let (candidate, prefix) = self.locate(ctx)?.ok_or_else(missing)?;
        let folder = EnvironmentFolder::open(prefix)?.ok_or_else(missing)?;
        let health = HealthChecker::new(ctx).health(&folder)?;
        if health.broken {
            return Err(backend::invalid_result(backend::CREATE, "its interpreter does not run"));
        }
        if let Some(request) = request {
            if !python::satisfies(&health.version, request) {
                let message = format!(
                    "Python {request} was asked for, but the tool built '{id}' with {}; \
                     check which version the project pins",
                    health.version
                );
                return Err(Error::new(code::PYTHON_UNAVAILABLE, message).into());
            }
            ensure_allowed(&health.version)?;
        }
        if let Some(Interpreter { path, .. }) = chosen
            && platform::file_id(path) != platform::file_id(&folder.base_interpreter()?)
        {
            let message = format!(
                "the tool built '{id}' on another Python than {}; check which one the project pins",
                path.display()
            );
            return Err(Error::new(code::PYTHON_UNAVAILABLE, message).into());
        }
        // Making it may have made it the project's default.
        let is_unsettled = candidate.project.is_some() && !candidate.default;
        let listed =
            if is_unsettled { backend::select(&backend::candidates(ctx)?, id) } else { None };
        Environment { candidate: listed.unwrap_or(candidate), folder }.details(health)
    }

    /// Where this call's environment is, or would have been.
    fn locate(&self, ctx: &Context) -> Result<Option<(Candidate, PathBuf)>> {
        let id = &self.planned.id;
        if let Some(prefix) = &self.planned.prefix {
            return Ok(Some((self.planned.clone(), prefix.clone())));
        }
        match backend::find(ctx, id)? {
            Some((_, prefix)) if self.earlier.contains(&prefix) => Err(in_use(id, &prefix)),
            found => Ok(found),
        }
    }

    fn roll_back(&self) -> Result<()> {
        let (id, ctx) = (&self.planned.id, self.ctx.with_cancel(Cancel::new()).without_progress());
        let Some((candidate, prefix)) = self.locate(&ctx)? else { return Ok(()) };
        // A tool that chose the folder may have built inside one that it did not list.
        let is_new =
            || Some(prefix.symlink_metadata().ok()?.created().ok()? >= self.path_lock.since());
        if self.planned.prefix.is_none() && is_new() != Some(true) {
            return Ok(());
        }
        for file in lookup::redirects(&candidate, &prefix, &ctx)? {
            if !self.redirects.contains(&file) {
                platform::remove_file(&file)?;
            }
        }
        // The tool goes first, in case it keeps a record, but may not know a half-made environment.
        if let Some(folder) =
            EnvironmentFolder::open(prefix.clone())?.filter(|_| !prefix.is_symlink())
            && let Err(error) = delete::remove(id, &folder, &ctx)
        {
            log::debug!("the back end did not remove '{id}': {error:#}");
        }
        if is_occupied(&prefix) {
            fs::remove_dir_all(&prefix)?;
        }
        Ok(())
    }
}

/// The environment that the back end would make.
fn plan(params: &Request, ctx: &Context) -> Result<Candidate> {
    let name = &params.name;
    if !ctx.has_method(backend::PLAN) {
        let (candidate, prefix) = match backend::find(ctx, name)? {
            Some((candidate, prefix)) => (candidate, Some(prefix)),
            // A tool may be unable to locate what it has not made yet.
            None if ctx.has_method(backend::LOCATE) => {
                (Candidate::default(), backend::locate(ctx, name).ok())
            }
            None => (Candidate::default(), None),
        };
        return Ok(Candidate { id: name.clone(), prefix, ..candidate });
    }
    let candidates = backend::candidates(ctx)?;
    let request = json!({
        "name": name,
        "python_version": params.python_version,
        "interpreter": params.interpreter.as_ref().and_then(|chosen| chosen.path.to_str()),
        "candidates": candidates,
    });
    let mut planned: Candidate = backend::ask(ctx, backend::PLAN, request)?;
    planned.prefix = backend::prefix(ctx, &planned)?;
    if let Some(namesake) = backend::select(&candidates, &planned.id) {
        match namesake.prefix {
            // The id may already belong to an environment in another folder.
            Some(other) if Some(&other) != planned.prefix.as_ref() => {
                ensure_vacant(&planned.id, &other)?
            }
            _ => planned.alias_of = namesake.alias_of,
        }
    }
    Ok(planned)
}

fn reason(error: &anyhow::Error) -> Option<&str> {
    error.downcast_ref::<Error>()?.data()?["reason"].as_str()
}

/// Whether anything at all is at `path`, even a link that leads nowhere.
fn is_occupied(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn ensure_vacant(id: &str, prefix: &Path) -> Result<()> {
    if is_occupied(prefix) { Err(in_use(id, prefix)) } else { Ok(()) }
}

fn in_use(id: &str, prefix: &Path) -> anyhow::Error {
    let message =
        format!("'{id}' is already in use, by {}; it was left as it is", prefix.display());
    Error::new(code::NAME_IN_USE, message).with_field("id", id).into()
}
