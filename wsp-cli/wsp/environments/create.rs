//! `environment/create`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use wsp_core::environment::{CreateParams, Details};
use wsp_core::{Cancel, Context, Error, Violation, code, register};

use super::backend::{self, Candidate};
use super::delete;
use super::lookup::Environment;
use super::name;
use crate::python::{self, EnvironmentFolder, HealthChecker};
use crate::system::lock::PathLock;
use crate::system::state;

/// Create an environment.
#[register("environment/create", kind = "composite")]
fn create(params: CreateParams, ctx: &Context) -> Result<Details> {
    if let Some((rule, fault)) = name::violation(&params.name) {
        let violation = Violation::new("/name", rule, format!("param 'name' {fault}"));
        return Err(Error::invalid_params("environment/create", vec![violation]).into());
    }
    if !ctx.has_method(backend::CREATE) {
        let message =
            format!("this back end cannot create environments: it has no {}", backend::CREATE);
        return Err(Error::failed("unsupported", message).into());
    }
    let mut creation = Creation::begin(&params, ctx)?;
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
    params: &'a CreateParams,
    ctx: &'a Context,
    id: String,
    /// Where the environment will be, if the back end can say. Nothing was there at the start.
    prefix: Option<PathBuf>,
    /// Where it cannot say: the folders that its candidates had at the start.
    earlier: Vec<PathBuf>,
    path_lock: PathLock,
}

impl<'a> Creation<'a> {
    fn begin(params: &'a CreateParams, ctx: &'a Context) -> Result<Self> {
        let (id, prefix) = plan(params, ctx)?;
        // With no folder to lock, such creates take turns.
        let path_lock = PathLock::wait(&prefix.clone().map_or_else(state::folder, Ok)?, ctx)?;
        let mut earlier = Vec::new();
        match &prefix {
            Some(prefix) => ensure_vacant(&id, prefix)?,
            None => {
                // The tool may well take the name for a path.
                ensure_vacant(&id, Path::new(&id))?;
                for candidate in backend::candidates(ctx)? {
                    let prefix = backend::prefix(ctx, &candidate)?;
                    if candidate.id == id || candidate.name() == id {
                        ensure_vacant(&id, &prefix)?;
                    }
                    earlier.extend(is_occupied(&prefix).then_some(prefix));
                }
            }
        }
        Ok(Creation { params, ctx, id, prefix, earlier, path_lock })
    }

    fn build(&mut self) -> Result<Details> {
        let (ctx, request) = (self.ctx, self.params.python_version.as_deref());
        let found = if request.is_some() { python::find(request, ctx)? } else { None };
        let python = found.as_ref().and_then(|found| found.path.to_str());
        let params = json!({
            "name": self.params.name,
            "id": self.id,
            "prefix": self.prefix.as_deref().and_then(Path::to_str),
            "python_version": request,
            "python": python,
            "python_or_version": python.or(request),
        });
        let made: Value = backend::call(ctx, backend::CREATE, params)?;
        if let Some(chosen) = made["id"].as_str().filter(|&chosen| chosen != self.id) {
            (self.id, self.prefix) = (chosen.into(), None);
        }

        let missing = || {
            let fault = format!("it succeeded, but there is no environment '{}'", self.id);
            backend::invalid_result(backend::CREATE, &fault)
        };
        let (candidate, prefix) = self.locate(ctx)?.ok_or_else(missing)?;
        let environment =
            Environment { candidate, folder: EnvironmentFolder::open(prefix).ok_or_else(missing)? };
        let health = HealthChecker::new(ctx).health(&environment.folder)?;
        if health.broken {
            return Err(backend::invalid_result(backend::CREATE, "its interpreter does not run"));
        }
        if let Some(request) =
            request.filter(|request| !python::satisfies(&health.version, request))
        {
            let message = format!(
                "Python {request} was asked for, but the tool built '{}' with {}; \
                 check which version the project pins",
                self.id, health.version
            );
            let error = Error::new(code::PYTHON_UNAVAILABLE, message);
            return Err(error.with_field("python_version", request).into());
        }
        environment.details(health)
    }

    /// Where this call's environment is, or would have been.
    fn locate(&self, ctx: &Context) -> Result<Option<(Candidate, PathBuf)>> {
        if let Some(prefix) = &self.prefix {
            return Ok(Some((Candidate::at(self.id.clone(), prefix.clone()), prefix.clone())));
        }
        match backend::find(ctx, &self.id)? {
            Some((_, prefix)) if self.earlier.contains(&prefix) => Err(in_use(&self.id, &prefix)),
            place => Ok(place),
        }
    }

    fn roll_back(&self) -> Result<()> {
        let ctx = self.ctx.with_cancel(Cancel::new()).without_progress();
        let Some((_, prefix)) = self.locate(&ctx)? else { return Ok(()) };
        // A tool that chose the folder may have built inside one that it did not list.
        let is_new =
            || Some(prefix.symlink_metadata().ok()?.created().ok()? >= self.path_lock.since());
        if self.prefix.is_none() && is_new() != Some(true) {
            return Ok(());
        }
        // The tool goes first, in case it keeps a record, but may not know a half-made environment.
        if let Some(folder) =
            EnvironmentFolder::open(prefix.clone()).filter(|_| !prefix.is_symlink())
            && let Err(error) = delete::remove(&self.id, &folder, &ctx)
        {
            log::debug!("the back end did not remove '{}': {error:#}", self.id);
        }
        if is_occupied(&prefix) {
            fs::remove_dir_all(&prefix)?;
        }
        Ok(())
    }
}

/// The id that the new environment should get, and its folder if the back end can say.
fn plan(params: &CreateParams, ctx: &Context) -> Result<(String, Option<PathBuf>)> {
    let name = &params.name;
    if !ctx.has_method(backend::PLAN) {
        let prefix = match backend::find(ctx, name)? {
            Some((_, prefix)) => Some(prefix),
            // A tool may be unable to locate what it has not made yet.
            None if ctx.has_method(backend::LOCATE) => backend::locate(ctx, name).ok(),
            None => None,
        };
        return Ok((name.clone(), prefix));
    }
    let candidates = backend::candidates(ctx)?;
    let request =
        json!({ "name": name, "python_version": params.python_version, "candidates": candidates });
    let planned: Candidate = backend::ask(ctx, backend::PLAN, request)?;
    let prefix = backend::prefix(ctx, &planned)?;
    // The id may already belong to an environment in another folder.
    let namesake = candidates.into_iter().find(|candidate| candidate.id == planned.id);
    if let Some(other) =
        namesake.and_then(|namesake| namesake.prefix).filter(|other| *other != prefix)
    {
        ensure_vacant(&planned.id, &other)?;
    }
    Ok((planned.id, Some(prefix)))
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
