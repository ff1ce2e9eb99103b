//! Hatch's environments as WSP methods: `wsp.toml`, and the functions below that it imports or calls.
//!
//! `cargo run --example hatch` takes a tour on a throwaway project. With arguments it is the command
//! line for the project in the working directory: `cargo run --example hatch -- environment/list`.

mod tour;

#[path = "../support/install.rs"]
mod install;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};
use wsp_core::environment::{CreateParams, Details, IdParams};
use wsp_core::{Config, Context, Error, code, register};

fn main() -> Result<ExitCode> {
    if which::which("hatch").is_err() {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders =
            std::env::split_paths(&inherited).chain([install::python_tool(install::HATCH)?]);
        // SAFETY: no other thread is running yet.
        unsafe { std::env::set_var("PATH", std::env::join_paths(folders)?) };
    }
    if std::env::args_os().len() == 1 {
        return tour::run().map(|()| ExitCode::SUCCESS);
    }
    let config = Config::from_toml("examples/hatch/wsp.toml", include_str!("wsp.toml"))?;
    Ok(wsp_cli::Cli::new("hatch-wsp", env!("CARGO_PKG_VERSION")).config(config).run())
}

/// List the environments that have been created.
#[register(internal, kind = "composite", steps = ["hatch/declared", "hatch/find", "python/inspect"])]
fn list(context: &Context) -> Result<Vec<Value>> {
    let mut environments = Vec::new();
    for id in context.call::<Vec<String>>("hatch/declared", ())? {
        if let Some(folder) = find(&id, context)? {
            let found: Value = context.call("python/inspect", json!({ "folder": folder }))?;
            environments
                .push(json!({ "id": id, "name": id, "python_version": found["python_version"] }));
        }
    }
    Ok(environments)
}

/// Create an environment that the project declares.
#[register(internal, kind = "composite", steps = ["hatch/declared", "hatch/find", "hatch/create", "environment/get"])]
fn create(params: CreateParams, context: &Context) -> Result<Details, Error> {
    let (name, id) = (&params.name, json!({ "id": params.name }));
    if !is_declared(name, context)? {
        let message =
            format!("Hatch creates only declared environments; add [tool.hatch.envs.{name}]");
        return Err(Error::failed("not-declared", message));
    }
    // Hatch itself would report success for a name in use, or build inside a folder of yours.
    let folder: PathBuf = context.call("hatch/find", &id)?;
    if folder.exists() {
        let message = format!("'{name}' is already in use, by {}", folder.display());
        let error = Error::new(code::NAME_IN_USE, message).with_field("name", name.as_str());
        return Err(error.with_field("violations", ["name-conflict"]));
    }
    let created = context.call("hatch/create", &params).and_then(|()| {
        let details: Details = context.call("environment/get", &id)?;
        let actual = &details.python_version;
        match &params.python_version {
            Some(wanted) if !format!("{actual}.").starts_with(&format!("{wanted}.")) => {
                let message = format!("the project gives '{name}' Python {actual}, not {wanted}");
                Err(Error::new(code::PYTHON_UNAVAILABLE, message))
            }
            _ => Ok(details),
        }
    });
    if created.is_err() {
        // Hatch may have left part of it. Nothing was there before.
        let _ = std::fs::remove_dir_all(&folder);
    }
    created.map_err(|error| match error.code() {
        code::PYTHON_UNAVAILABLE => error.with_field("violations", ["python-version-available"]),
        _ => error,
    })
}

/// The folder of an environment that can be removed without taking anything else with it.
#[register(internal, kind = "composite", steps = ["locate", "hatch/find"])]
fn removable(params: IdParams, context: &Context) -> Result<PathBuf, Error> {
    const USUAL: [&str; 10] = [
        ".gitignore",
        ".lock",
        "CACHEDIR.TAG",
        "bin",
        "etc",
        "include",
        "lib",
        "lib64",
        "pyvenv.cfg",
        "share",
    ];
    let folder: PathBuf = context.call("locate", &params)?;
    let refuse =
        |why: String| Err(Error::failed("unsafe-to-delete", format!("{} {why}", folder.display())));
    for entry in folder.read_dir()? {
        let name = entry?.file_name();
        if !USUAL.iter().any(|&usual| name == usual) {
            return refuse(format!("also holds {}", name.display()));
        }
    }
    // A `path` is inherited from `default`, so its folder is that one's to remove.
    if params.id != "default" && find("default", context)?.as_ref() == Some(&folder) {
        return refuse("is the folder of 'default'".into());
    }
    Ok(folder)
}

/// The folder of an environment that exists.
#[register(internal, kind = "composite", steps = ["hatch/declared", "hatch/find"])]
fn locate(IdParams { id }: IdParams, context: &Context) -> Result<PathBuf, Error> {
    let folder = if is_declared(&id, context)? { find(&id, context)? } else { None };
    folder.ok_or_else(|| {
        Error::new(code::ENVIRONMENT_NOT_FOUND, format!("no environment '{id}'"))
            .with_field("id", id)
    })
}

fn is_declared(id: &str, context: &Context) -> Result<bool, Error> {
    Ok(context.call::<Vec<String>>("hatch/declared", ())?.iter().any(|name| name == id))
}

/// Hatch prints a folder whether or not anything is there.
fn find(id: &str, context: &Context) -> Result<Option<PathBuf>, Error> {
    let folder: String = context.call("hatch/find", json!({ "id": id }))?;
    Ok(Path::new(&folder).join("pyvenv.cfg").exists().then(|| folder.into()))
}
