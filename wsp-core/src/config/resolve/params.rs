//! An entry's params: those declared, those of its preset, and what their uses imply.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::resolver::Accepts;
use super::template::is_name;
use crate::config::parse::format::{ParamTable, ParamType};
use crate::config::parse::read::{Members, Spanned};
use crate::config::parse::source::Report;
use crate::environment::presets::{Preset, REST_PARAM};
use crate::schema::view::{JsonType, SchemaView};
use crate::schema::{Checker, pattern};

pub(crate) const CONFIG_DIR: &str = "config_dir";

#[derive(Default)]
pub(crate) struct ParamSet {
    /// Boxed, since a map sets aside room for eleven.
    pub(crate) by_name: BTreeMap<String, Box<Param>>,
    /// Nothing declares the params, so a placeholder does.
    pub(crate) is_inferred: bool,
}

#[derive(Default)]
pub(crate) struct Param {
    pub(crate) declared: ParamTable,
    /// Its schema, where the method's name fixes it.
    fixed: Option<Value>,
    pub(crate) is_required: bool,
    pub(crate) in_command: bool,
    pub(crate) is_env_dict: bool,
    /// Whether it is a command line, so that only its first item must not look like an option.
    pub(crate) is_rest: bool,
    /// Whether a placeholder or a filter names it.
    pub(crate) is_used: bool,
}

impl ParamSet {
    pub(crate) fn new(
        method: &str,
        preset: &Preset,
        table: Option<Members<ParamTable>>,
        report: &mut Report,
    ) -> Self {
        let fixed = preset.input_schema();
        let mut params =
            Self { is_inferred: table.is_none() && fixed.is_none(), ..Self::default() };
        for field in fixed.iter().flat_map(|schema| SchemaView::new(schema).fields()) {
            let mut param = Param::new(field.name, field.schema.only_type().and_then(param_type));
            (param.fixed, param.is_required) = (Some(field.schema.to_json()), field.is_required);
            params.by_name.insert(field.name.into(), param.into());
        }
        for (Spanned { value: name, span }, mut declared) in
            table.into_iter().flat_map(|table| table.0)
        {
            if !is_name(&name) || name == CONFIG_DIR {
                let help = "use letters, digits, '_' and '-', and not 'config_dir'";
                report.add(span, format!("'{name}' cannot name a param")).help(help);
            }
            let mut param = Box::new(Param::new(&name, None));
            if preset.is_standard() {
                let Some(fixed) = params.by_name.remove(&name) else {
                    let message = format!("'{method}' has WSP's params, and '{name}' is not one");
                    report.add(span, message).suggest(&name, params.names());
                    continue;
                };
                let keys = &declared.keys;
                keys.forbid(&["min", "max", "pattern", "choices"], "is fixed by WSP", report);
                if declared.kind.is_some_and(|kind| kind != fixed.kind()) {
                    keys.forbid(&["type"], &format!("is {} in WSP", fixed.kind()), report);
                }
                if fixed.is_required {
                    keys.forbid(
                        &["default"],
                        "is never used, since WSP requires the param",
                        report,
                    );
                }
                param = fixed;
            }
            let inherited = params.by_name.get(&name).unwrap_or(&param).declared.kind;
            declared.kind = declared.kind.or(inherited);
            param.is_required |= declared.required == Some(true);
            param.declared = declared;
            param.check_keys(report);
            params.by_name.insert(name, param);
        }
        params
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    pub(crate) fn is_used(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|param| param.is_used)
    }

    pub(crate) fn schema(&self) -> Value {
        let params = || self.by_name.iter();
        let properties: Map<_, _> =
            params().map(|(name, param)| (name.clone(), param.schema())).collect();
        let required: Vec<_> =
            params().filter(|(_, param)| param.is_required).map(|(name, _)| name).collect();
        let mut schema = json!({ "type": "object", "properties": properties });
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        schema
    }

    /// The checks that compile something.
    pub(crate) fn check(&self, report: &mut Report) {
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
    fn new(name: &str, kind: Option<ParamType>) -> Self {
        let declared = ParamTable { kind, ..ParamTable::default() };
        Self { declared, is_rest: name == REST_PARAM, ..Self::default() }
    }

    /// The param that a placeholder declares, where nothing else does.
    pub(crate) fn inferred(name: &str, accepts: Accepts) -> Self {
        let kind = match accepts {
            Accepts::Bool => ParamType::Bool,
            Accepts::EnvDict => ParamType::Dict,
            Accepts::TextOrList if name == REST_PARAM => ParamType::List,
            _ => ParamType::Str,
        };
        Self::new(name, Some(kind))
    }

    pub(crate) fn kind(&self) -> ParamType {
        self.declared.kind.unwrap_or(ParamType::Str)
    }

    /// Whether a mistake has left the type in doubt.
    pub(crate) fn has_unknown_type(&self) -> bool {
        let ParamTable { kind, keys, .. } = &self.declared;
        kind.is_none() && (keys.has("type") || keys.has_unknown)
    }

    /// Whether `value` may begin an argument with `-`, as one that the author wrote may.
    pub(crate) fn allows_dash(&self, value: Option<&Value>) -> bool {
        let ParamTable { allow_dash, choices, default, min, max, .. } = &self.declared;
        // Without a bound nothing says that -9 is a number to the program, and not an option.
        let is_signed = [min, max].into_iter().flatten().any(|bound| bound.as_f64() < Some(0.0));
        allow_dash.unwrap_or(choices.is_some() || default.as_ref() == value || is_signed)
    }

    fn check_keys(&mut self, report: &mut Report) {
        if self.has_unknown_type() {
            return;
        }
        let kind = self.kind();
        let ParamTable { required, default, min, max, choices, keys, .. } = &mut self.declared;
        let meaningless: &[&str] = match kind {
            ParamType::Str | ParamType::List => &[],
            ParamType::Int | ParamType::Float => &["pattern"],
            ParamType::Bool => &["pattern", "min", "max", "choices", "allow_dash"],
            ParamType::Dict => &["pattern", "choices"],
        };
        keys.forbid(meaningless, &format!("does not apply to a param of type {kind}"), report);
        if *required == Some(true) {
            keys.forbid(&["default"], "is never used, since the param is required", report);
        }
        if default.take_if(|default| !fits(kind, default)).is_some() {
            keys.forbid(&["default"], &format!("must be of type {kind}"), report);
        }
        let fit = |choice| kind == ParamType::List || fits(kind, choice);
        if choices.as_ref().is_some_and(|choices| choices.is_empty() || !choices.iter().all(fit)) {
            keys.forbid(&["choices"], &format!("must list values of type {kind}"), report);
        }
        for (key, bound) in [("min", &*min), ("max", &*max)] {
            let is_length = matches!(kind, ParamType::Str | ParamType::List | ParamType::Dict);
            if is_length && bound.as_ref().is_some_and(|bound| !bound.is_u64()) {
                keys.forbid(&[key], "is a length, so a whole number from 0", report);
            }
        }
        if min.as_ref().zip(max.as_ref()).is_some_and(|(min, max)| min.as_f64() > max.as_f64()) {
            keys.forbid(&["min"], "is more than 'max'", report);
        }
    }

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

    fn own_schema(&self) -> Value {
        let (kind, ParamTable { min, max, pattern, choices, .. }) = (self.kind(), &self.declared);
        let mut schema = json!({});
        let (least, most) = match kind {
            ParamType::Str => ("minLength", "maxLength"),
            ParamType::List => ("minItems", "maxItems"),
            ParamType::Dict => ("minProperties", "maxProperties"),
            ParamType::Int | ParamType::Float | ParamType::Bool => ("minimum", "maximum"),
        };
        // To many programs, no argument means "everything" and an empty one "here".
        if self.is_required && self.in_command && matches!(kind, ParamType::Str | ParamType::List) {
            schema[least] = 1.into();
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
            schema["items"] = match (pattern.is_some() || is_text, self.in_command) {
                (true, _) => json!({ "type": "string" }),
                (false, true) => json!({ "type": ["string", "number"] }),
                (false, false) => json!({}),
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

fn json_type(kind: ParamType) -> JsonType {
    match kind {
        ParamType::Str => JsonType::String,
        ParamType::Int => JsonType::Integer,
        ParamType::Float => JsonType::Number,
        ParamType::Bool => JsonType::Boolean,
        ParamType::List => JsonType::Array,
        ParamType::Dict => JsonType::Object,
    }
}

fn param_type(json: JsonType) -> Option<ParamType> {
    use ParamType::{Bool, Dict, Float, Int, List, Str};
    [Str, Int, Float, Bool, List, Dict].into_iter().find(|&kind| json_type(kind) == json)
}

/// Whether `value` may be an integer beyond 64 bits, whose last digits were lost in reading it.
pub(crate) fn is_rounded(value: &Value) -> bool {
    value.is_f64() && value.as_f64().is_some_and(|float| float.abs() >= i64::MAX as f64)
}

fn fits(kind: ParamType, value: &Value) -> bool {
    match kind {
        ParamType::Int => {
            value.as_f64().is_some_and(|float| float.fract() == 0.0) && !is_rounded(value)
        }
        ParamType::Float => value.is_number(),
        _ => json_type(kind) == JsonType::of(value),
    }
}
