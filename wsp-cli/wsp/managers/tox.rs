//! tox: the environments that the project declares, as far as that needs no plugin.

use std::collections::HashSet;
use std::env;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use anyhow::{Result, anyhow};
use configparser::ini::Ini;
use serde_json::{Value, json};

use super::settings::{self, MAX_NAMES};
use super::{Files, Layout, venv};
use crate::python::project::PYPROJECT;
use crate::python::redirect;
use crate::system::folders;
use crate::system::state::path_variable;

pub(super) const SETTINGS: [&str; 2] = ["tox.ini", "tox.toml"];

pub(super) fn layout(start: &Path, files: &Files) -> Result<Layout> {
    let found = files.ancestors(start).find_map(|up| Some((up, read(up, files).transpose()?)));
    let (root, file, config) = match found {
        Some((root, read)) => read.map(|(file, config)| (root, Some(file), config))?,
        None => (files.nearest(start, &[PYPROJECT]).0, None, Value::Null),
    };
    let mut layout = Layout::new(root, file);
    let known = |key: &str| match key
        .strip_prefix("env:")
        .map(|rest| rest.split_once(':').unwrap_or((rest, "")))
    {
        Some((name, default)) => Some(env::var(name).unwrap_or_else(|_| default.into())),
        None => match &*key.replace('_', "") {
            "toxroot" | "toxinidir" => Some(root.to_string_lossy().into_owned()),
            "homedir" => Some(settings::home().to_string_lossy().into_owned()),
            "/" => Some(MAIN_SEPARATOR_STR.into()),
            _ => None,
        },
    };
    let path = |text: &str| {
        // The first pass replaces the innermost of nested braces.
        let text = settings::substitute(&settings::substitute(text, known), known);
        redirect::join(root, Path::new(&text))
    };
    let users = users_settings(files)?;
    let chosen =
        settings::variable("TOX_WORK_DIR").or(option(&users, &["work_dir"]).map(String::from));
    let work =
        path(chosen.as_deref().or(option(&config, &["work_dir", "toxworkdir"])).unwrap_or(".tox"));

    let listed = names(config.get("env_list").unwrap_or(&config["envlist"]));
    let sections = config["env"].as_object().into_iter().flat_map(|all| all.keys().cloned());
    let first = if listed.is_empty() { vec!["py".into()] } else { listed };
    let mut seen = HashSet::new();
    for name in first.into_iter().chain(sections).filter(|name| seen.insert(name.clone())) {
        let tables = [&config["env"][&name], &config["env_run_base"]];
        let own = tables.into_iter().find_map(|table| option(table, &["env_dir", "envdir"]));
        let own = settings::substitute(own.unwrap_or("{work_dir}/{env_name}"), |key| {
            match &*key.replace('_', "") {
                "workdir" | "toxworkdir" => Some(work.to_string_lossy().into_owned()),
                "envname" => Some(name.clone()),
                _ => None,
            }
        });
        layout.add(name, path(&own));
    }

    // tox can point the project's `.venv` file at the one to develop in.
    let developed = venv::dot_venv(root, files)?;
    let _ = layout.prefer_first(|_, prefix| prefix == developed)
        || layout.prefer_first(|id, _| id == "dev")
        || layout.prefer_first(|id, prefix| !id.starts_with('.') && files.is_environment(prefix))
        || layout.prefer_first(|_, _| true);
    layout.storage = Some(work).filter(|work| work.starts_with(root));
    Ok(layout)
}

/// The user's own defaults for tox's command line, which win over the project's settings.
fn users_settings(files: &Files) -> Result<Value> {
    let usual = || folders::authored_config("tox").join("config.ini");
    let file = path_variable("TOX_USER_CONFIG_FILE").unwrap_or_else(usual);
    files.text(&file)?.map_or(Ok(Value::Null), |text| from_ini(&file, &text, "tox"))
}

fn option<'a>(table: &'a Value, keys: &[&str]) -> Option<&'a str> {
    // Several lines are each for some environments only.
    keys.iter().find_map(|&key| table[key].as_str()).filter(|text| !text.contains('\n'))
}

/// The file in this folder that configures tox, and what it says, in the shape of `tox.toml`.
fn read(folder: &Path, files: &Files) -> Result<Option<(PathBuf, Value)>> {
    for name in ["tox.ini", "setup.cfg", PYPROJECT, "tox.toml"] {
        let Some(file) = files.first(folder, &[name]) else { continue };
        let text = files.text(&file)?.unwrap_or_default();
        let config = match name {
            "tox.ini" => from_ini(&file, &text, "tox")?,
            "setup.cfg" if text.contains("[tox:tox]") => from_ini(&file, &text, "tox:tox")?,
            "setup.cfg" => continue,
            PYPROJECT => match &files.toml(&file)?["tool"]["tox"] {
                Value::Null => continue,
                table => match table["legacy_tox_ini"].as_str() {
                    Some(text) => from_ini(&file, text, "tox")?,
                    None => table.clone(),
                },
            },
            _ => (*files.toml(&file)?).clone(),
        };
        return Ok(Some((file, config)));
    }
    Ok(None)
}

fn from_ini(file: &Path, text: &str, core: &str) -> Result<Value> {
    let mut ini = Ini::new_cs();
    ini.set_multiline(true);
    ini.set_inline_comment_symbols(Some(&['#']));
    let sections = ini
        .read(text.into())
        .map_err(|fault| anyhow!("could not read {}: {fault}", file.display()))?;
    let mut config = json!(sections.get(core).cloned().unwrap_or_default());
    config["env_run_base"] = json!(sections.get("testenv"));
    config["env"] = json!({});
    let named =
        sections.iter().filter_map(|(key, table)| Some((key.strip_prefix("testenv:")?, table)));
    let each =
        named.flat_map(|(names, table)| expand(names).into_iter().map(move |name| (name, table)));
    for (name, table) in each.take(MAX_NAMES) {
        config["env"][name] = json!(table);
    }
    for key in ["env_list", "envlist"] {
        if let Some(text) = config.get(key).and_then(Value::as_str) {
            config[key] = expand(text).into();
        }
    }
    Ok(config)
}

/// The names in a TOML `env_list`, where a `product` stands for each combination of its factors.
fn names(list: &Value) -> Vec<String> {
    let factors = |group: &Value| match group["prefix"].as_str() {
        Some(prefix) => {
            let range =
                group["start"].as_u64().unwrap_or(10)..=group["stop"].as_u64().unwrap_or(14);
            range.map(|number| format!("{prefix}{number}")).take(MAX_NAMES).collect()
        }
        None => names(group),
    };
    let each =
        list.as_array().into_iter().flatten().flat_map(|item| match item["product"].as_array() {
            Some(groups) => {
                settings::combinations(&groups.iter().map(factors).collect::<Vec<_>>(), "-")
            }
            None => item.as_str().map(String::from).into_iter().collect(),
        });
    each.take(MAX_NAMES).collect()
}

/// The names that a list such as `py3{10-12}-{a,b}, lint` stands for.
fn expand(list: &str) -> Vec<String> {
    let mut is_inside = false;
    let items = list.split(|c| {
        is_inside = c == '{' || is_inside && c != '}';
        !is_inside && (c == ',' || c == '\n')
    });
    let alternatives = |text: &str| match text
        .split_once('-')
        .map(|(a, b)| (a.parse::<u16>(), b.parse()))
    {
        Some((Ok(first), Ok(last))) => (first..=last).map(|number| number.to_string()).collect(),
        _ => vec![text.to_owned()],
    };
    let each = items.flat_map(|item| {
        let parts = item.split(['{', '}']).map(|part| {
            part.split(',').map(str::trim).flat_map(alternatives).take(MAX_NAMES).collect()
        });
        settings::combinations(&parts.collect::<Vec<_>>(), "")
    });
    each.filter(|name| !name.is_empty()).take(MAX_NAMES).collect()
}
