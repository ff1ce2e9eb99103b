//! The JSON Schema of an entry's params.

use serde_json::{Map, Value, json};

use super::params::{Param, ParamSet};
use crate::config::parse::format::{ParamTable, ParamType};
use crate::config::parse::read::{OneOrMany, Spanned};
use crate::config::parse::source::Report;
use crate::schema::options::{ORDER, ParamOptions};
use crate::schema::view::JsonType;
use crate::schema::{Checker, clashes, pattern};

impl ParamSet {
    pub(crate) fn schema(&self) -> Value {
        let mut params: Vec<_> =
            self.by_name.iter().map(|(name, param)| (name, &**param)).collect();
        let required = params.iter().filter(|(_, param)| param.is_required);
        let required: Vec<_> = required.map(|(name, _)| *name).collect();
        params.sort_by_key(|(_, param)| param.declared.keys.span);
        let property = |(position, (name, param)): (_, &(&String, &Param))| {
            let mut schema = param.schema();
            param.options(position).write_to(&mut schema);
            ((*name).clone(), schema)
        };
        let properties: Map<_, _> = params.iter().enumerate().map(property).collect();
        let mut schema = json!({ "type": "object", "properties": properties });
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        let is_declared =
            params.iter().all(|(_, param)| param.fixed.is_none()) && !self.is_inferred;
        if is_declared && !params.is_sorted_by_key(|(name, param)| (!param.is_required, *name)) {
            schema[ORDER] = params.iter().map(|(name, _)| name.as_str()).collect();
        }
        schema
    }

    /// The checks that compile something.
    pub(crate) fn check(&self, report: &mut Report) {
        if self.by_name.values().any(|param| param.declared.options.is_some()) {
            for clash in clashes(&self.schema()) {
                let span = self.by_name.get(&clash.param).map(|param| param.declared.keys.span);
                report.add(span, format!("the param {clash}"));
            }
        }
        for (name, param) in &self.by_name {
            let ParamTable { pattern: source, default, keys, .. } = &param.declared;
            if let Some(Spanned { value, span }) = source
                && let Err(why) = pattern(value)
            {
                report.add(*span, why);
            } else if default.is_some()
                && let Err(why) = Checker::new(&json!({ "properties": { name: param.schema() } }))
            {
                report.add(keys.span_of("default"), why);
            }
        }
    }
}

impl Param {
    fn schema(&self) -> Value {
        let mut schema = self.fixed.clone().unwrap_or_else(|| self.own_schema());
        let kind = json_type(self.kind()).name();
        if self.is_required || self.declared.default.is_some() {
            schema["type"] = kind.into();
        } else {
            // As for a Rust handler's `Option`, null is as good as absent.
            schema["type"] = json!([kind, "null"]);
            if let Some(Value::Array(choices)) = schema.get_mut("enum") {
                choices.push(Value::Null);
            }
        }
        if let Some(description) = &self.declared.description {
            schema["description"] = description.as_str().into();
        }
        if let Some(default) = &self.declared.default {
            schema["default"] = default.clone();
        }
        schema
    }

    /// `position` is its place in the file's order.
    fn options(&self, position: usize) -> ParamOptions {
        let keys = self.declared.options.as_deref().cloned().unwrap_or_default();
        let list = |names: Option<OneOrMany<String>>| names.map_or(Vec::new(), |names| names.0);
        ParamOptions {
            position: (keys.positional == Some(true)).then_some(position),
            rest: keys.rest == Some(true),
            short: keys.short,
            long: keys.long,
            aliases: list(keys.aliases),
            count: keys.count == Some(true),
            env: keys.env,
            secret: keys.secret == Some(true),
            stdin: keys.stdin == Some(true),
            has_completer: false,
            conflicts_with: list(keys.conflicts_with),
            requires: list(keys.requires),
            value_name: keys.value_name,
            hidden: keys.hidden == Some(true),
            delimiter: keys.delimiter,
            default_missing_value: keys.default_missing_value,
            help_heading: keys.help_heading,
            header: keys.header,
        }
    }

    fn own_schema(&self) -> Value {
        let (kind, ParamTable { min, max, pattern, choices, .. }) = (self.kind(), &self.declared);
        let mut schema = json!({});
        let (least, most) = match kind {
            ParamType::Str | ParamType::Path => ("minLength", "maxLength"),
            ParamType::List => ("minItems", "maxItems"),
            ParamType::Dict => ("minProperties", "maxProperties"),
            ParamType::Int | ParamType::Float | ParamType::Bool => ("minimum", "maximum"),
        };
        // To many programs, no argument means "everything" and an empty one "here".
        let is_operand = self.is_required && self.in_command;
        if kind == ParamType::Path || is_operand && matches!(kind, ParamType::Str | ParamType::List)
        {
            schema[least] = 1.into();
        }
        if self.is_seconds && min.as_ref().is_none_or(|min| min.as_f64() <= Some(0.0)) {
            schema["exclusiveMinimum"] = 0.into();
        }
        for (key, bound) in [(least, min), (most, max)] {
            if let Some(bound) = bound {
                schema[key] = bound.clone().into();
            }
        }
        if self.is_env_dict {
            schema["additionalProperties"] = json!({ "type": "string" });
        }
        if kind == ParamType::List {
            let is_text =
                choices.as_ref().is_some_and(|choices| choices.iter().all(Value::is_string));
            schema["items"] = match self.item_kind() {
                Some(ParamType::Path) => json!({ "type": "string", "minLength": 1 }),
                Some(kind) => json!({ "type": json_type(kind).name() }),
                None if pattern.is_some() || is_text => json!({ "type": "string" }),
                None if self.in_command || !self.is_spread() => {
                    json!({ "type": ["string", "number"] })
                }
                None => json!({}),
            };
        }
        let each = if kind == ParamType::List { &mut schema["items"] } else { &mut schema };
        if let Some(pattern) = pattern {
            each["pattern"] = pattern.value.as_str().into();
        }
        if let Some(choices) = choices {
            each["enum"] = choices.as_slice().into();
        }
        schema
    }
}

pub(super) fn json_type(kind: ParamType) -> JsonType {
    match kind {
        ParamType::Str | ParamType::Path => JsonType::String,
        ParamType::Int => JsonType::Integer,
        ParamType::Float => JsonType::Number,
        ParamType::Bool => JsonType::Boolean,
        ParamType::List => JsonType::Array,
        ParamType::Dict => JsonType::Object,
    }
}
