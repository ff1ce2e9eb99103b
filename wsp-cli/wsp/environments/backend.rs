//! The questions that wsp asks a back end, through whichever `backend/*` methods it has.

use std::path::{self, Path, PathBuf};

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wsp_core::{Context, Error};

use super::name;
use crate::managers::Candidate;
use crate::system::{parallel, platform};

pub(crate) const NAMESPACE: &str = "backend/";
pub(crate) const LIST: &str = "backend/list";
pub(crate) const LOCATE: &str = "backend/locate";
pub(crate) const PREPARE: &str = "backend/prepare";
pub(crate) const DEFAULT: &str = "backend/default";
pub(crate) const PLAN: &str = "backend/plan";
pub(crate) const CREATE: &str = "backend/create";
pub(crate) const DELETE: &str = "backend/delete";
pub(crate) const VARIABLES: &str = "backend/variables";
pub(crate) const EXECUTE: &str = "backend/execute";
pub(crate) const SYNC: &str = "backend/sync";
pub(crate) const INSTALL: &str = "backend/install";
pub(crate) const UNINSTALL: &str = "backend/uninstall";

/// Every candidate, in the back end's order.
pub(crate) fn candidates(ctx: &Context) -> Result<Vec<Candidate>> {
    ask(ctx, LIST, json!({}))
}

/// The first candidate with this id.
pub(crate) fn select(candidates: &[Candidate], id: &str) -> Option<Candidate> {
    let found = candidates.iter().find(|candidate| candidate.id == id)?;
    let first =
        candidates.iter().find(|other| other.prefix.is_some() && other.prefix == found.prefix);
    let alias_of = first.map(|first| first.id.clone()).filter(|first| first != id);
    Some(Candidate { alias_of, ..found.clone() })
}

/// The candidate with exactly this id, and its folder.
pub(crate) fn find(ctx: &Context, id: &str) -> Result<Option<(Candidate, PathBuf)>> {
    // Both questions may cost a start of the tool, so the second does not wait for the first.
    let (candidates, located) = if ctx.has_method(LOCATE) && name::violation(id).is_none() {
        parallel::join(|| candidates(ctx), || Some(locate(ctx, id)))
    } else {
        (candidates(ctx), None)
    };
    let Some(candidate) = select(&candidates?, id) else { return Ok(None) };
    let prefix = match located {
        Some(located) if candidate.prefix.is_none() => Some(located?),
        _ => prefix(ctx, &candidate)?,
    };
    Ok(prefix.map(|prefix| (candidate, prefix)))
}

/// A candidate's folder, as an absolute path. `None` if the tool could not read its settings.
pub(crate) fn prefix(ctx: &Context, candidate: &Candidate) -> Result<Option<PathBuf>> {
    match &candidate.prefix {
        Some(prefix) => absolute(LIST, prefix, ctx).map(Some),
        None if ctx.has_method(LOCATE) => locate(ctx, &candidate.id).map(Some),
        None if candidate.env_error.is_some() => Ok(None),
        None => {
            let fault = format!("'{}' has no prefix, and there is no {LOCATE}", candidate.id);
            Err(invalid_result(LIST, &fault))
        }
    }
}

pub(crate) fn locate(ctx: &Context, id: &str) -> Result<PathBuf> {
    absolute(LOCATE, &ask::<PathBuf>(ctx, LOCATE, json!({ "id": id }))?, ctx)
}

/// Calls a method that only answers a question, so that its tool's output is not progress.
pub(crate) fn ask<R: DeserializeOwned>(ctx: &Context, method: &str, params: Value) -> Result<R> {
    call(&ctx.without_progress(), method, params)
}

/// Calls a method, leaving out the params that are null.
pub(crate) fn call<R: DeserializeOwned>(
    ctx: &Context,
    method: &str,
    mut params: Value,
) -> Result<R> {
    if let Some(params) = params.as_object_mut() {
        params.retain(|_, value| !value.is_null());
    }
    let result = ctx.call_json(method, &params.to_string())?;
    serde_json::from_str(&result).map_err(|error| invalid_result(method, &error.to_string()))
}

pub(crate) fn invalid_result(method: &str, fault: &str) -> anyhow::Error {
    Error::failed("invalid-result", format!("{method} gave an unusable result: {fault}")).into()
}

fn absolute(method: &str, prefix: &Path, ctx: &Context) -> Result<PathBuf> {
    let is_relative = prefix.is_relative() && !prefix.as_os_str().is_empty();
    let prefix = if is_relative { &ctx.working_folder()?.join(prefix) } else { prefix };
    let absolute = path::absolute(platform::native(prefix.into()))
        .map_err(|error| invalid_result(method, &error.to_string()));
    // A trailing slash would make a symbolic link pass for the folder that it points to.
    Ok(absolute?.components().collect())
}
