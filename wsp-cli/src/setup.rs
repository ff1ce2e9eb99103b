//! The tool's own options, and what it makes of them.

use std::sync::mpsc::{self, Receiver};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use wsp_core::{Error, Method, Registry, code};

use crate::failure::{Failure, Result};
use crate::line::Line;

pub(crate) struct Setup {
    /// Its params are the options, so that they pass the same check as any others.
    pub(crate) reader: Method,
    /// What `reader` has read, with defaults and environment variables filled in.
    checked: Receiver<Map<String, Value>>,
    finish: Box<dyn FnOnce(Value, Registry) -> anyhow::Result<Registry>>,
}

impl Setup {
    pub(crate) fn new<O: DeserializeOwned + JsonSchema + 'static>(
        setup: impl FnOnce(O, Registry) -> anyhow::Result<Registry> + 'static,
    ) -> Self {
        let (send, checked) = mpsc::channel();
        let reader = Method::new("options", move |options, _| Ok(send.send(options).is_ok()))
            .with_params::<O>()
            .with_location("Cli::setup");
        let finish = Box::new(move |options, registry| {
            let invalid =
                |error| Error::new(code::INVALID_PARAMS, format!("invalid option: {error}"));
            setup(serde_json::from_value(options).map_err(invalid)?, registry)
        });
        Self { reader, checked, finish }
    }

    fn run(self, line: &Line, options: &str, registry: Registry) -> Result<Registry> {
        let name = &line.program.name;
        let checker = Registry::new().with_methods([self.reader.with_name(name)])?;
        checker.context().call_json(name, options).map_err(|error| {
            Failure::from(error).of_flags(name, line.own.flags).see_help(name, "")
        })?;
        let options = self.checked.try_recv().unwrap_or_default();
        let secrets = line.own.flags.iter().filter(|flag| flag.options.secret);
        secrets.filter_map(|flag| options.get(flag.param.name)).for_each(keep_secret);
        Ok((self.finish)(options.into(), registry)?)
    }
}

/// Gives `registry` its state and its limits. `options` is the JSON of `line.own`.
pub(crate) fn prepare(
    setup: Option<Setup>,
    line: &Line,
    options: &str,
    registry: &mut Registry,
) -> Result<()> {
    let mut prepared = std::mem::take(registry);
    if let Some(setup) = setup {
        prepared = setup.run(line, options, prepared)?;
    }
    *registry = line.options.limits.apply(prepared);
    Ok(())
}

fn keep_secret(value: &Value) {
    match value {
        Value::String(text) => wsp_core::keep_secret(text),
        Value::Number(number) => wsp_core::keep_secret(&number.to_string()),
        Value::Array(items) => items.iter().for_each(keep_secret),
        Value::Object(members) => members.values().for_each(keep_secret),
        Value::Null | Value::Bool(_) => {}
    }
}
