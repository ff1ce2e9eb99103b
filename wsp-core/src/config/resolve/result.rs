//! Completes a result to the shape that the entry's preset asks for, or says that it cannot have it.

use serde_json::{Value, json};

use super::entry::Entry;
use super::params::ParamSet;
use super::template::{JsonTemplate, Part, Reference, Template};
use crate::config::parse::format::{ParamType, ResultMode};
use crate::config::parse::source::{Report, Span};
use crate::environment::presets::{FieldDefault, Preset, describe_result};
use crate::task::limits::Limits;
use crate::util::suggest::nearest;

struct Completer<'a> {
    preset: &'a Preset,
    params: &'a ParamSet,
    reference_count: &'a mut usize,
    span: Span,
    report: &'a mut Report,
}

impl Entry {
    pub(super) fn complete_result(&mut self, report: &mut Report) {
        let (mode, preset) = (self.final_mode(), self.preset);
        let span = ["template", "result", "steps"].iter().find_map(|key| self.keys.get(key));
        let span = span.unwrap_or(self.name.span);
        let mut completer = Completer {
            preset,
            params: &self.params,
            reference_count: &mut self.reference_count,
            span,
            report,
        };
        if mode == Some(ResultMode::None) || preset.is_null_success {
            completer.complete(self.null_result.insert(JsonTemplate::Object(Vec::new())));
        }
        let reshape = match self.steps.last_mut() {
            Some(last) if self.reshape.is_empty() => &mut last.reshape,
            _ => &mut self.reshape,
        };
        let sample = match (&mut reshape.template, mode) {
            (Some(template), _) if reshape.transform.is_none() => {
                completer.complete(template);
                completer.sample(template)
            }
            (_, Some(ResultMode::None)) => {
                self.null_result.iter().map(|one| completer.sample(one)).next().into()
            }
            (_, Some(ResultMode::Text | ResultMode::Content)) => json!(""),
            (_, Some(ResultMode::Lines)) => json!([""]),
            (_, Some(ResultMode::Exec)) if !preset.runs_request => json!({}),
            _ => return,
        };
        let mut violations = preset.result_violations(&sample.to_string(), &Limits::default());
        violations.retain(|violation| sample.pointer(violation.pointer()) != Some(&Value::Null));
        if let Some(why) = describe_result(&violations) {
            report
                .add(span, why)
                .help("make it with a 'template' or a 'transform' that has that shape");
        }
    }
}

impl Completer<'_> {
    fn complete(&mut self, template: &mut JsonTemplate) {
        let members = match template {
            JsonTemplate::Array(items) => {
                return items.iter_mut().for_each(|item| self.complete(item));
            }
            JsonTemplate::Object(members) => members,
            _ => return,
        };
        let defaults = self.preset.result_defaults;
        let fields = defaults.iter().map(|(field, _)| *field);
        let missing = fields.filter(|field| members.iter().all(|(key, _)| key != field));
        for (key, _) in members.iter() {
            if let Some(near) = nearest(key, missing.clone()) {
                let message = format!("WSP's result has no field '{key}'");
                self.report.add(self.span, message).help(format!("did you mean '{near}'?"));
            }
        }
        for &(field, default) in defaults {
            let find = |name| members.iter().position(|(key, _)| key == name);
            let value = match (find(field), default) {
                (Some(index), _) => members.remove(index).1,
                (None, FieldDefault::Json(json)) => {
                    JsonTemplate::Constant(json.parse().expect("a preset's JSON"))
                }
                (None, FieldDefault::Param(name)) => {
                    *self.reference_count += 1;
                    JsonTemplate::Value(Reference {
                        path: name.into(),
                        id: *self.reference_count - 1,
                        step: None,
                        member: None,
                    })
                }
                (None, FieldDefault::Field(name)) => match find(name) {
                    Some(index) => members[index].1.clone(),
                    None => continue,
                },
            };
            // A string that is absent must be empty, not null.
            members.push(match value {
                JsonTemplate::Value(reference) if self.kind(&reference) == Some(ParamType::Str) => {
                    (
                        field.into(),
                        JsonTemplate::LenientText(Template(vec![Part::Reference(reference)])),
                    )
                }
                value => (field.into(), value),
            });
        }
    }

    fn kind(&self, reference: &Reference) -> Option<ParamType> {
        self.params.by_name.get(&reference.path).map(|param| param.kind())
    }

    /// A value that `template` could give, with null for what only a call can tell.
    fn sample(&self, template: &JsonTemplate) -> Value {
        match template {
            JsonTemplate::Constant(value) => value.clone(),
            JsonTemplate::Text(_) | JsonTemplate::LenientText(_) => json!(""),
            JsonTemplate::Value(reference) => match self.kind(reference) {
                Some(ParamType::Str) => json!(""),
                Some(ParamType::List) => json!([]),
                Some(ParamType::Dict) => json!({}),
                _ => Value::Null,
            },
            JsonTemplate::Array(items) => items.iter().map(|item| self.sample(item)).collect(),
            JsonTemplate::Object(members) => {
                members.iter().map(|(key, value)| (key, self.sample(value))).collect()
            }
        }
    }
}
