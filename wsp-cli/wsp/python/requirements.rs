//! What a project that has no tool of its own depends on, for pip to install.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::project::{self, normalised};

const REQUIREMENTS_FILE: &str = "requirements.txt";

/// A group or an extra that the project does not have.
pub(crate) struct Unknown {
    /// `groups` or `extras`
    pub(crate) param: &'static str,
    pub(crate) name: String,
}

#[derive(Default)]
pub(crate) struct Requirements {
    /// Their paths start at the project's folder. The one whose versions count most is last.
    pub(crate) files: Vec<String>,
    /// The project itself, such as `.[cli]`, if it is a package.
    pub(crate) editable: Option<String>,
    pub(crate) packages: Vec<String>,
}

impl Requirements {
    pub(crate) fn read(
        root: &Path,
        groups: &[String],
        extras: &[String],
    ) -> Result<Result<Self, Unknown>> {
        let (pyproject, mut this) = (project::read(root)?, Requirements::default());
        let has = |file: &str| root.join(file).is_file();

        let about = &pyproject["project"];
        let is_dynamic = about["dynamic"].as_array().is_some_and(|keys| !keys.is_empty());
        let optional = |extra: &str| find(&about["optional-dependencies"], extra);
        let is_declared = about.is_object() && !is_dynamic;
        let is_package = has("setup.py") || is_dynamic || pyproject["build-system"].is_object();
        if let Some(name) =
            extras.iter().find(|extra| (is_declared || !is_package) && optional(extra).is_none())
        {
            return Ok(Err(Unknown { param: "extras", name: name.clone() }));
        }
        if is_package {
            let extras =
                if extras.is_empty() { String::new() } else { format!("[{}]", extras.join(",")) };
            this.editable = Some(format!(".{extras}"));
        } else {
            let lists = [&about["dependencies"]]
                .into_iter()
                .chain(extras.iter().filter_map(|it| optional(it)));
            this.packages.extend(lists.flat_map(items).filter_map(Value::as_str).map(String::from));
        }

        let (mut pending, mut seen) = (groups.to_vec(), BTreeSet::new());
        while let Some(name) = pending.pop() {
            if !seen.insert(normalised(&name)) {
                continue;
            }
            let files = [
                format!("requirements-{name}.txt"),
                format!("requirements/{name}.txt"),
                format!("{name}-requirements.txt"),
            ];
            if let Some(group) = find(&pyproject["dependency-groups"], &name) {
                for item in items(group) {
                    this.packages.extend(item.as_str().map(String::from));
                    pending.extend(item["include-group"].as_str().map(String::from));
                }
            } else if let Some(file) = files.iter().find(|file| has(file)) {
                this.files.push(file.clone());
            } else {
                return Ok(Err(Unknown { param: "groups", name }));
            }
        }
        this.files.extend(has(REQUIREMENTS_FILE).then(|| REQUIREMENTS_FILE.into()));
        Ok(Ok(this))
    }
}

fn find<'a>(table: &'a Value, name: &str) -> Option<&'a Value> {
    let mut entries = table.as_object()?.iter();
    entries.find(|(key, _)| normalised(key) == normalised(name)).map(|(_, value)| value)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
