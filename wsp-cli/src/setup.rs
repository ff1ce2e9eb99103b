//! The tool's own options, and what it makes of them.

use std::sync::{Arc, Mutex};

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
    checked: Arc<Mutex<Map<String, Value>>>,
    finish: Box<dyn FnOnce(Value, Registry) -> anyhow::Result<Registry>>,
    /// Why the options' type would refuse a value.
    #[cfg(feature = "install")]
    refusal: fn(Value) -> Option<serde_json::Error>,
}

impl Setup {
    pub(crate) fn new<O: DeserializeOwned + JsonSchema + 'static>(
        setup: impl FnOnce(O, Registry) -> anyhow::Result<Registry> + 'static,
    ) -> Self {
        let checked = Arc::<Mutex<Map<_, _>>>::default();
        let slot = checked.clone();
        let reader = Method::new("options", move |options, _| {
            Ok(slot.lock().map(|mut slot| *slot = options).is_ok())
        })
        .with_params::<O>()
        .with_location("Cli::setup");
        let finish = Box::new(move |options, registry| {
            let invalid =
                |error| Error::new(code::INVALID_PARAMS, format!("invalid option: {error}"));
            setup(serde_json::from_value(options).map_err(invalid)?, registry)
        });
        Self {
            reader,
            checked,
            finish,
            #[cfg(feature = "install")]
            refusal: |options| serde_json::from_value::<O>(options).err(),
        }
    }

    /// Whether `option` is a `PathBuf`, or a list of them. Its schema is that of any string, so only
    /// what serde expected in place of a wrong value tells.
    #[cfg(feature = "install")]
    pub(crate) fn takes_paths(&self, option: &str) -> bool {
        use serde_json::json;
        let refusals = [json!({ option: true }), json!({ option: [true] })].map(self.refusal);
        refusals.iter().flatten().any(|error| error.to_string().ends_with("expected path string"))
    }

    /// The options, with defaults and environment variables filled in.
    pub(crate) fn check(&self, line: &Line, options: &str) -> Result<Map<String, Value>> {
        let name = &line.program.name;
        let checker = Registry::new().with_methods([self.reader.clone().with_name(name)])?;
        checker.context().call_json(name, options).map_err(|error| {
            Failure::from(error).of_flags(name, line.own.flags).see_help(name, "")
        })?;
        Ok(self.checked.lock().map(|mut checked| std::mem::take(&mut *checked)).unwrap_or_default())
    }

    fn run(self, line: &Line, options: &str, registry: Registry) -> Result<Registry> {
        let options = self.check(line, options)?;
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
