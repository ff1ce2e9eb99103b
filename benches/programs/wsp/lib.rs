//! What the wsp tools of the benchmark share.

use std::process::ExitCode;

use anyhow::{Result, bail};
use common::in_process::{self, Arguments};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wsp_core::{Config, Registry, Server};

const INITIALIZE: &str = r#"{"jsonrpc": "2.0", "id": 0, "method": "initialize",
    "params": {"client_name": "compare", "client_protocol_version": "0.1.0"}}"#;

/// Times a method through the typed `call`.
pub type TypedCall = fn(&Registry, &str) -> Result<()>;

/// Registers a method that returns its params, for each `method: Type`.
#[macro_export]
macro_rules! register_echoes {
    ($($name:ident: $type:ty),*) => {$(
        /// Returns its params.
        #[wsp_core::register]
        fn $name(params: $type) -> $type {
            params
        }
    )*};
}

/// Registers `add000`, `add001` and so on, up to but not including the given number.
#[macro_export]
macro_rules! register_adds {
    ($count:literal) => {
        seq_macro::seq!(N in 000..$count {
            /// Adds two numbers.
            #[wsp_core::register]
            fn add~N(params: common::model::Add) -> common::model::Sum {
                params.sum()
            }
        });
    };
}

/// The [`TypedCall`] of a method that returns its params.
pub fn typed<T: Serialize + DeserializeOwned>(registry: &Registry, method: &str) -> Result<()> {
    in_process::values(|params: T| {
        let result: Result<T, _> = registry.call(method, params);
        result.map_err(|error| error.code())
    })
}

/// The usual command line, unless the driver asks for an in-process row.
pub fn run(typed_calls: &[(&str, TypedCall)]) -> Result<ExitCode> {
    let Some(Arguments { entry, method, config }) = Arguments::get() else {
        return Ok(wsp_cli::run!());
    };
    let mut registry = Registry::linked()?;
    if let Some(path) = config {
        registry = registry.with_config(Config::load(path)?)?;
    }
    match (entry.as_str(), typed_calls.iter().find(|(name, _)| *name == method)) {
        ("bytes", _) => time_messages(registry)?,
        ("dispatch", _) => in_process::values(|params| {
            registry.dispatch(&method, params).map_err(|error| error.code())
        })?,
        (_, Some((_, time))) => time(&registry, &method)?,
        _ => bail!("no typed call for {method}"),
    }
    Ok(ExitCode::SUCCESS)
}

fn time_messages(registry: Registry) -> Result<()> {
    let session = Server::new(registry).session()?;
    session.handle(INITIALIZE.as_bytes(), &mut Vec::new());
    in_process::bytes(|message, reply| {
        session.handle(message, reply);
        Ok(())
    })
}
