//! Which methods `wsp` serves: those of the built-in store, of an adapter or of a config.

mod helpers;
mod inspect;
mod uv;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;
use wsp_cli::Source;
use wsp_core::{Config, Registry, environment};

use crate::environments::backend;

const AUTO: &str = "auto";

const ADAPTERS: &[(&str, &str)] = &[
    (AUTO, include_str!("auto.toml")),
    ("conda", include_str!("conda.toml")),
    ("hatch", include_str!("hatch.toml")),
    ("pdm", include_str!("pdm.toml")),
    ("poetry", include_str!("poetry.toml")),
    ("tox", include_str!("tox.toml")),
    ("uv", include_str!("uv.toml")),
];

pub(crate) fn names() -> Vec<&'static str> {
    ADAPTERS.iter().map(|&(name, _)| name).collect()
}

pub(crate) fn registry(source: Source) -> Result<Registry> {
    match source {
        Source::Default => Ok(Registry::linked()?),
        Source::Config(config) => configured(config),
        Source::Adapter(name) if name == AUTO => adapter(&choose_adapter()?),
        Source::Adapter(name) => adapter(&name),
    }
}

fn adapter(name: &str) -> Result<Registry> {
    let (_, text) = ADAPTERS
        .iter()
        .find(|&&(known, _)| known == name)
        .with_context(|| format!("there is no adapter called '{name}'"))?;
    configured(Config::from_toml(&format!("adapters/{name}.toml"), text)?)
}

/// The config's entries in place of the store's, under the five methods if it is a back end.
fn configured(config: Config) -> Result<Registry> {
    let binds = |name: &str| config.names().any(|bound| bound == name);
    let is_backend = binds(backend::LIST);
    let linked = Registry::linked()?.retain(|method| {
        let name = method.name();
        let wanted = if environment::NAMES.contains(&name) {
            is_backend
        } else {
            !name.starts_with(backend::NAMESPACE)
        };
        wanted && !binds(name)
    });
    let readers = ["environment/get", "environment/list"].map(|name| linked.method(name).cloned());
    let registry = linked.with_config(config)?;
    // Reading changes nothing only if the back end says so, since a tool may run a project's code.
    let changes = |name| registry.method(name).is_some_and(|method| !method.is_read_only());
    if !(changes(backend::LIST) || changes(backend::LOCATE)) {
        return Ok(registry);
    }
    let readers: Vec<_> =
        readers.into_iter().flatten().map(|method| method.with_read_only(false)).collect();
    let others =
        registry.retain(|method| readers.iter().all(|reader| reader.name() != method.name()));
    Ok(others.with_methods(readers)?)
}

fn choose_adapter() -> Result<String> {
    #[derive(Deserialize)]
    struct Choice {
        adapter: String,
        evidence: String,
    }
    let choice: Choice = adapter(AUTO)?.call("choose", json!({}))?;
    eprintln!("wsp: using the {} adapter, because of {}", choice.adapter, choice.evidence);
    Ok(choice.adapter)
}
