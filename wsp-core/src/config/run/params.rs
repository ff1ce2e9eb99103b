//! Turns a call's checked params into those that templates and filters see.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::path::Root;
use super::scope::{as_text, to_json};
use crate::config::parse::format::ParamType;
use crate::config::resolve::entry::Entry;
use crate::config::resolve::params::{Param, is_rounded};
use crate::config::resolve::step::StepKind;
use crate::config::resolve::template::Part;
use crate::error::{Error, Violation};
use crate::method::context::Context;

type Params = Map<String, Value>;

impl Entry {
    /// Replaces nulls with defaults, and makes each path absolute. Fails if one leaves its root.
    pub(super) fn settle(&self, params: &mut Params, context: &Context) -> Result<(), Error> {
        let (mut violations, max_violations) = (Vec::new(), context.limits().violations);
        for &(name, why) in self.preset.never_ignored {
            if params.get(name).is_some_and(|value| !value.is_null()) && !self.takes(name) {
                violations.push(Violation::at([name], "unsupported", why));
            }
        }
        for (name, param) in &self.params.by_name {
            if param.kind() == ParamType::Int && params.get(name).is_some_and(is_rounded) {
                violations.push(Violation::at([name], "range", "must fit in 64 bits"));
            }
            if params.get(name).is_none_or(Value::is_null) {
                params.remove(name);
                params
                    .extend(param.declared.default.clone().map(|default| (name.clone(), default)));
            }
        }
        // Those in `cwd` come first, since the others start from it.
        for is_in_cwd in [true, false] {
            for (name, param) in &self.params.by_name {
                if param.holds_paths() && params.contains_key(name) && param.in_cwd == is_in_cwd {
                    let root = Root::new(&context.locate(&self.root(param, params)))?;
                    admit(&root, name, &mut params[name], &mut violations, max_violations);
                }
            }
            if !violations.is_empty() {
                violations.truncate(max_violations.max(1));
                return Err(Error::invalid_params(&self.name.value, violations));
            }
        }
        if self.preset.runs_request && self.params.is_used("cwd") && !params.contains_key("cwd") {
            params.insert("cwd".into(), context.working_folder()?.to_string_lossy().into());
        }
        Ok(())
    }

    /// Whether the param reaches a command, a filter or an imported function.
    fn takes(&self, name: &str) -> bool {
        let imports = self.steps.iter().any(|step| matches!(step.kind, StepKind::Import(_)));
        self.params.is_used(name) || imports && self.params.by_name.contains_key(name)
    }

    fn root(&self, param: &Param, params: &Params) -> PathBuf {
        let part = |part: &Part| match part {
            Part::Literal(text) => Some(text.clone()),
            Part::Reference(at) => Some(as_text(&to_json(params.get(&at.path)?))?.into_owned()),
        };
        let cwd: Option<String> = match param.in_cwd {
            true => self.default_cwd.clone(),
            false => self.cwd.as_ref().and_then(|cwd| cwd.0.iter().map(part).collect()),
        };
        ["."].into_iter().chain(cwd.as_deref()).chain(param.root.as_deref()).collect()
    }
}

/// Rewrites a path, or each path of a list.
fn admit(root: &Root, name: &str, value: &mut Value, violations: &mut Vec<Violation>, max: usize) {
    let (is_list, values) = match value {
        Value::Array(items) => (true, items.as_mut_slice()),
        one => (false, std::slice::from_mut(one)),
    };
    for (index, value) in values.iter_mut().enumerate() {
        match value.as_str().map_or(Err("must be a string".into()), |path| root.admit(path)) {
            Ok(path) => *value = path.into(),
            Err(_) if violations.len() > max => return,
            Err(why) => {
                let keys = [name.to_owned()].into_iter().chain(is_list.then(|| index.to_string()));
                violations.push(Violation::at(keys, "path", why));
            }
        }
    }
}
