//! Hatch: the environments that the project declares, as far as that needs no plugin.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use sha2::Sha256;
use toml::de::{DeTable, DeValue};

use super::settings::{self, MAX_NAMES};
use super::{Files, Layout};
use crate::python::project::{self, PYPROJECT};
use crate::python::redirect;
use crate::system::folders;
use crate::system::state::path_variable;

pub(super) const SETTINGS: &str = "hatch.toml";
const DEFAULT: &str = "default";
const INTERNAL: [&str; 5] = ["build", "check-", "static-analysis", "test", "uv"];

pub(super) fn layout(start: &Path, files: &Files) -> Result<Layout> {
    let (root, file) = files.nearest(start, &[PYPROJECT, "setup.py", SETTINGS]);
    let mut layout = Layout::new(root, file);
    let (own, pyproject) = (files.toml_in(root, SETTINGS)?, files.pyproject(root)?);
    let (source, path, declared): (_, &[&str], _) = match own.get("envs") {
        Some(declared) => (SETTINGS, &["envs"], declared),
        None => (PYPROJECT, &["tool", "hatch", "envs"], &pyproject["tool"]["hatch"]["envs"]),
    };
    let name = pyproject["project"]["name"].as_str();
    let name = project::normalised(name.unwrap_or(&settings::folder_name(root)));
    let data = central_folder(root, files)?;
    let is_flat = data == settings::home().join(".virtualenvs") || data.starts_with(root);
    let id = settings::short_hash::<Sha256>(&folders::casefold(root));
    let storage = if is_flat { data } else { data.join(&name).join(id) };

    let has_matrix = |base: &str| declared[base].get("matrix").is_some();
    // The order of keys matters, and only the text has it.
    let text = files.text(&root.join(source))?.filter(|_| declared.is_object()).unwrap_or_default();
    let document = DeValue::Table(DeTable::parse(&text)?.into_inner());
    let written = path.iter().try_fold(&document, |table, key| Some(table.get(*key)?.get_ref()));
    let others = written.into_iter().flat_map(in_order).map(|(name, _)| name);
    for base in [DEFAULT].into_iter().chain(others.filter(|&base| base != DEFAULT)) {
        let option = |key| inherited(declared, base, key);
        if is_internal(base) || option("type").is_some_and(|kind| kind == "system") {
            continue;
        }
        let matrices =
            written.and_then(|all| Some(all.get(base)?.get_ref().get("matrix")?.get_ref()));
        let names = match matrices {
            Some(matrices) => members(base, matrices, option("matrix-name-format")),
            None => vec![base.into()],
        };
        let chosen = settings::variable("HATCH_ENV_TYPE_VIRTUAL_PATH");
        let chosen = chosen.as_deref().or(option("path")).filter(|path| !path.is_empty());
        for id in names.into_iter().take(MAX_NAMES.saturating_sub(layout.environments.len())) {
            let prefix = match chosen {
                Some(path) => redirect::join(root, Path::new(path)),
                None => storage.join(if id == DEFAULT { &name } else { &id }),
            };
            layout.add(id, prefix);
        }
    }

    let wanted = settings::variable("HATCH_ENV").unwrap_or_else(|| DEFAULT.into());
    // A matrix stands for all its members. Those of `default` come first, and do not bear its name.
    let is_member = |id: &str| match id.split_once('.').filter(|(base, _)| has_matrix(base)) {
        Some((base, _)) => base == wanted,
        None => wanted == DEFAULT && has_matrix(DEFAULT) && declared.get(id).is_none(),
    };
    let _ = layout.prefer_first(|id, _| id == wanted)
        || layout.prefer_first(|id, prefix| is_member(id) && files.is_environment(prefix))
        || layout.prefer_first(|id, _| is_member(id));
    layout.storage = Some(storage).filter(|storage| !is_flat || storage.starts_with(root));
    Ok(layout)
}

/// Where Hatch keeps virtual environments. A relative setting starts at the project's `root`.
pub(crate) fn central_folder(root: &Path, files: &Files) -> Result<PathBuf> {
    let file = path_variable("HATCH_CONFIG")
        .unwrap_or_else(|| folders::config("hatch").join("config.toml"));
    let config = files.toml(&file)?;
    if let Some(chosen) = config["dirs"]["env"]["virtual"].as_str() {
        return Ok(settings::expanded_path(root, chosen));
    }
    let data = settings::variable("HATCH_DATA_DIR");
    let data = data.as_deref().or(config["dirs"]["data"].as_str());
    let data =
        data.map_or_else(|| folders::data("hatch"), |data| settings::expanded_path(root, data));
    Ok(data.join("env").join("virtual"))
}

fn is_internal(name: &str) -> bool {
    name.strip_prefix("hatch-").is_some_and(|rest| {
        INTERNAL
            .iter()
            .any(|&known| known == rest || known.ends_with('-') && rest.starts_with(known))
    })
}

/// An option of an environment, or else of its template.
fn inherited<'a>(declared: &'a Value, name: &str, key: &str) -> Option<&'a str> {
    let template = |table: &&'a Value| {
        (table["detached"] != true)
            .then(|| &declared[table["template"].as_str().unwrap_or(DEFAULT)])
    };
    // Every chain ends in a template that is its own.
    let chain = || std::iter::successors(Some(&declared[name]), template).take(32);
    let overridden =
        |table: &'a Value| table["overrides"]["platform"][std::env::consts::OS][key].as_str();
    chain().find_map(overridden).or_else(|| chain().find_map(|table| table[key].as_str()))
}

/// A table's entries as they were written.
fn in_order<'a, 'i>(table: &'a DeValue<'i>) -> Vec<(&'a str, &'a DeValue<'i>)> {
    let mut entries: Vec<_> = table.as_table().into_iter().flatten().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries.into_iter().map(|(key, value)| (&**key.get_ref(), value.get_ref())).collect()
}

/// The names that an environment's matrices make: Python first, then the variables as written.
fn members(base: &str, matrices: &DeValue, format: Option<&str>) -> Vec<String> {
    let mut names = Vec::new();
    for matrix in matrices.as_array().into_iter().flatten() {
        let is_python = |variable: &str| ["py", "python"].contains(&variable);
        let mut variables = in_order(matrix.get_ref());
        variables.sort_by_key(|(variable, _)| !is_python(variable));
        let parts = variables.iter().map(|&(variable, values)| {
            let values = values.as_array().into_iter().flatten();
            let part = |value: &str| match variable {
                variable if !is_python(variable) => format
                    .unwrap_or("{value}")
                    .replace("{variable}", variable)
                    .replace("{value}", value),
                _ if value.starts_with("py") => value.into(),
                _ => format!("py{value}"),
            };
            values.filter_map(|value| value.get_ref().as_str()).map(part).collect()
        });
        let made = settings::combinations(&parts.collect::<Vec<_>>(), "-").into_iter();
        names
            .extend(made.map(|name| if base == DEFAULT { name } else { format!("{base}.{name}") }));
        if names.len() >= MAX_NAMES {
            break;
        }
    }
    names
}
