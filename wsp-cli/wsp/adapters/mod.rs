//! Which methods `wsp` serves: those of the built-in store, of an adapter or of a config.

mod auto;
mod helpers;
mod inspect;
mod layout;
mod variables;

use anyhow::{Context, Result};
use wsp_cli::Source;
use wsp_core::{Config, Method, Registry};

use crate::environments::backend;
use crate::managers::{Manager, Reach};

const AUTO: &str = "auto";

const ADAPTERS: [(Manager, &str); 9] = [
    (Manager::Conda, include_str!("conda.toml")),
    (Manager::Hatch, include_str!("hatch.toml")),
    (Manager::Pdm, include_str!("pdm.toml")),
    (Manager::Pipenv, include_str!("pipenv.toml")),
    (Manager::Pixi, include_str!("pixi.toml")),
    (Manager::Poetry, include_str!("poetry.toml")),
    (Manager::Tox, include_str!("tox.toml")),
    (Manager::Uv, include_str!("uv.toml")),
    (Manager::Venv, include_str!("venv.toml")),
];

/// The methods that only read, unless the back end's answer to them runs a project's code.
const READERS: [&str; 2] = ["environment/get", "environment/list"];

pub(crate) fn names() -> Vec<&'static str> {
    [AUTO].into_iter().chain(ADAPTERS.map(|(manager, _)| manager.name())).collect()
}

pub(crate) fn registry(source: Source) -> Result<Registry> {
    match source {
        Source::Default => Ok(Registry::linked()?.with_state(Reach::Store)),
        Source::Config(config) => Ok(configured(config)?.with_state(Reach::None)),
        Source::Adapter(name) if name == AUTO => {
            let linked = Registry::linked()?.retain(|method| !is_the_stores(method));
            Ok(not_read_only(linked, &READERS)?.with_state(Reach::Auto).with_state(auto::chooser()))
        }
        Source::Adapter(name) => adapter(&name),
    }
}

fn adapter(name: &str) -> Result<Registry> {
    let &(manager, text) = ADAPTERS
        .iter()
        .find(|(manager, _)| manager.name() == name)
        .with_context(|| format!("there is no adapter called '{name}'"))?;
    let config = Config::from_toml(&format!("adapters/{name}.toml"), text)?;
    Ok(configured(config)?.with_state(Reach::Adapter(manager)))
}

fn is_the_stores(method: &Method) -> bool {
    method.name().starts_with(backend::NAMESPACE)
}

/// The config's entries in place of the store's, under wsp's own methods if it is a back end.
fn configured(config: Config) -> Result<Registry> {
    let binds = |name: &str| config.names().any(|bound| bound == name);
    let is_backend = binds(backend::LIST);
    let linked = Registry::linked()?.retain(|method| {
        (is_backend || method.is_internal()) && !is_the_stores(method) && !binds(method.name())
    });
    let readers: Vec<_> = READERS.into_iter().filter(|name| !binds(name)).collect();
    let registry = linked.with_config(config)?;
    // Reading changes nothing only if the back end says so, since a tool may run a project's code.
    let changes = |name| registry.method(name).is_some_and(|method| !method.is_read_only());
    if changes(backend::LIST) || changes(backend::LOCATE) {
        return not_read_only(registry, &readers);
    }
    Ok(registry)
}

fn not_read_only(registry: Registry, names: &[&str]) -> Result<Registry> {
    let methods = names.iter().filter_map(|name| registry.method(name));
    let methods: Vec<_> = methods.map(|method| method.clone().with_read_only(false)).collect();
    Ok(registry.retain(|method| !names.contains(&method.name())).with_methods(methods)?)
}
