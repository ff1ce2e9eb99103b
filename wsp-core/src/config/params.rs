//! An entry's params: those declared, those that WSP fixes, and what their uses imply.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::format::{Param, Type};
use super::read::{At, Named};
use super::source::Mistakes;
use super::template::is_name;
use crate::environment;
use crate::schema::{Checker, pattern};

pub(super) const CONFIG_DIR: &str = "config_dir";

#[derive(Default)]
pub(super) struct Params {
    /// Boxed, since a map sets aside room for eleven.
    pub(super) by_name: BTreeMap<String, Box<Slot>>,
    /// Nothing declares the params, so a placeholder does.
    pub(super) open: bool,
}

#[derive(Default)]
pub(super) struct Slot {
    pub(super) declared: Param,
    /// Its schema, where the method's name fixes it.
    fixed: Option<Value>,
    pub(super) required: bool,
    pub(super) in_command: bool,
    pub(super) as_variables: bool,
    /// Whether a placeholder or a filter names it.
    pub(super) used: bool,
}

/// What follows `backend/` in the names that [`fixed_schema`] knows.
pub(super) const BACKEND_VERBS: [&str; 7] =
    ["list", "locate", "plan", "create", "delete", "variables", "execute"];

/// The input schema that a method has by its name alone.
fn fixed_schema(method: &str) -> Option<Value> {
    // A back end's method has the params of one of WSP's, and some more.
    let (like, more): (_, &[&str]) = match method {
        "backend/list" => ("environment/list", &[]),
        "backend/locate" => ("environment/get", &[]),
        "backend/plan" => ("environment/create", &["candidates"]),
        "backend/create" => {
            ("environment/create", &["id", "prefix", "python", "python_or_version"])
        }
        "backend/delete" | "backend/variables" => ("environment/delete", &["prefix"]),
        "backend/execute" => ("environment/execute", &["prefix"]),
        _ => (method, &[]),
    };
    let mut schema = environment::method(like)?.input_schema;
    for &name in more {
        let kind = if name == "candidates" { Type::List } else { Type::Str };
        schema["properties"][name] = json!({ "type": json_type(kind) });
    }
    Some(schema)
}

impl Params {
    pub(super) fn new(method: &str, table: Option<Named<Param>>, mistakes: &mut Mistakes) -> Self {
        let fixed = fixed_schema(method);
        let mut params = Self { open: table.is_none() && fixed.is_none(), ..Self::default() };
        let fixed = fixed.unwrap_or_default();
        for (name, schema) in fixed["properties"].as_object().into_iter().flatten() {
            let mut required = fixed["required"].as_array().into_iter().flatten();
            let required = required.any(|required| required == name);
            let slot = Slot { fixed: Some(schema.clone()), required, ..Slot::of(type_of(schema)) };
            params.by_name.insert(name.clone(), slot.into());
        }
        let is_wsp = environment::NAMES.contains(&method);
        for (At { value: name, span }, mut declared) in table.into_iter().flat_map(|table| table.0)
        {
            if !is_name(&name) || name == CONFIG_DIR {
                let help = "use letters, digits, '_' and '-', and not 'config_dir'";
                mistakes.add(span, format!("'{name}' cannot name a param")).help(help);
            }
            let mut slot = Box::<Slot>::default();
            if is_wsp {
                let Some(fixed) = params.by_name.remove(&name) else {
                    let message = format!("'{method}' has WSP's params, and '{name}' is not one");
                    mistakes.add(span, message).suggest(&name, params.names());
                    continue;
                };
                let keys = &declared.keys;
                keys.forbid(&["min", "max", "pattern", "choices"], "is fixed by WSP", mistakes);
                if declared.kind.is_some_and(|kind| kind != fixed.kind()) {
                    keys.forbid(&["type"], &format!("is {} in WSP", fixed.kind()), mistakes);
                }
                if fixed.required {
                    keys.forbid(
                        &["default"],
                        "is never used, since WSP requires the param",
                        mistakes,
                    );
                }
                slot = fixed;
            }
            let inherited = params.by_name.get(&name).unwrap_or(&slot).declared.kind;
            declared.kind = declared.kind.or(inherited);
            slot.required |= declared.required == Some(true);
            slot.declared = declared;
            slot.check_keys(mistakes);
            params.by_name.insert(name, slot);
        }
        params
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    pub(super) fn schema(&self) -> Value {
        let slots = || self.by_name.iter();
        let properties: Map<_, _> =
            slots().map(|(name, slot)| (name.clone(), slot.schema())).collect();
        let required: Vec<_> =
            slots().filter(|(_, slot)| slot.required).map(|(name, _)| name).collect();
        let mut schema = json!({ "type": "object", "properties": properties });
        if !required.is_empty() {
            schema["required"] = json!(required);
        }
        schema
    }

    /// The checks that compile something.
    pub(super) fn check(&self, mistakes: &mut Mistakes) {
        for (name, slot) in &self.by_name {
            let Param { pattern: source, default, keys, .. } = &slot.declared;
            if let Some(At { value, span }) = source
                && let Err(why) = pattern(value)
            {
                mistakes.add(*span, why);
            } else if default.is_some()
                && let Err(why) = Checker::new(&json!({ "properties": { name: slot.schema() } }))
            {
                mistakes.add(keys.place("default"), why);
            }
        }
    }
}

impl Slot {
    pub(super) fn of(kind: Type) -> Self {
        Self { declared: Param { kind: Some(kind), ..Param::default() }, ..Self::default() }
    }

    pub(super) fn kind(&self) -> Type {
        self.declared.kind.unwrap_or(Type::Str)
    }

    /// Whether a mistake has left the type in doubt.
    pub(super) fn is_doubtful(&self) -> bool {
        let Param { kind, keys, .. } = &self.declared;
        kind.is_none() && (keys.has("type") || keys.has_unknown)
    }

    /// Whether `value` may begin an argument with `-`, as one that the author wrote may.
    pub(super) fn allows_dash(&self, value: Option<&Value>) -> bool {
        let Param { allow_dash, choices, default, .. } = &self.declared;
        allow_dash.unwrap_or(choices.is_some() || default.as_ref() == value)
    }

    fn check_keys(&mut self, mistakes: &mut Mistakes) {
        if self.is_doubtful() {
            return;
        }
        let kind = self.kind();
        let Param { required, default, min, max, choices, keys, .. } = &mut self.declared;
        let meaningless: &[&str] = match kind {
            Type::Str | Type::List => &[],
            Type::Int | Type::Float => &["pattern"],
            Type::Bool => &["pattern", "min", "max", "choices", "allow_dash"],
            Type::Dict => &["pattern", "choices"],
        };
        keys.forbid(meaningless, &format!("does not apply to a param of type {kind}"), mistakes);
        if *required == Some(true) {
            keys.forbid(&["default"], "is never used, since the param is required", mistakes);
        }
        if default.take_if(|default| !fits(kind, default)).is_some() {
            keys.forbid(&["default"], &format!("must be of type {kind}"), mistakes);
        }
        let fit = |choice| kind == Type::List || fits(kind, choice);
        if choices.as_ref().is_some_and(|choices| choices.is_empty() || !choices.iter().all(fit)) {
            keys.forbid(&["choices"], &format!("must list values of type {kind}"), mistakes);
        }
        for (key, bound) in [("min", &*min), ("max", &*max)] {
            let is_length = matches!(kind, Type::Str | Type::List | Type::Dict);
            if is_length && bound.as_ref().is_some_and(|bound| !bound.is_u64()) {
                keys.forbid(&[key], "is a length, so a whole number from 0", mistakes);
            }
        }
        if min.as_ref().zip(max.as_ref()).is_some_and(|(min, max)| min.as_f64() > max.as_f64()) {
            keys.forbid(&["min"], "is more than 'max'", mistakes);
        }
    }

    fn schema(&self) -> Value {
        let mut schema = self.fixed.clone().unwrap_or_else(|| self.own_schema());
        let kind = json_type(self.kind());
        if self.required || self.declared.default.is_some() {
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
        let (kind, Param { min, max, pattern, choices, .. }) = (self.kind(), &self.declared);
        let mut schema = json!({});
        let (least, most) = match kind {
            Type::Str => ("minLength", "maxLength"),
            Type::List => ("minItems", "maxItems"),
            Type::Dict => ("minProperties", "maxProperties"),
            Type::Int | Type::Float | Type::Bool => ("minimum", "maximum"),
        };
        // To many programs, no argument means "everything" and an empty one "here".
        if self.required && self.in_command && matches!(kind, Type::Str | Type::List) {
            schema[least] = 1.into();
        }
        // A wider integer could not be passed on without losing digits.
        if kind == Type::Int {
            (schema[least], schema[most]) = (i64::MIN.into(), u64::MAX.into());
        }
        for (key, bound) in [(least, min), (most, max)] {
            if let Some(bound) = bound {
                schema[key] = bound.clone().into();
            }
        }
        if self.as_variables {
            schema["additionalProperties"] = json!({ "type": "string" });
        }
        if kind == Type::List {
            schema["items"] = match (pattern, self.in_command) {
                (Some(_), _) => json!({ "type": "string" }),
                (None, true) => json!({ "type": ["string", "number"] }),
                (None, false) => json!({}),
            };
        }
        let each = if kind == Type::List { &mut schema["items"] } else { &mut schema };
        if let Some(pattern) = pattern {
            each["pattern"] = pattern.value.as_str().into();
        }
        if let Some(choices) = choices {
            each["enum"] = choices.as_slice().into();
        }
        schema
    }
}

fn json_type(kind: Type) -> &'static str {
    match kind {
        Type::Str => "string",
        Type::Int => "integer",
        Type::Float => "number",
        Type::Bool => "boolean",
        Type::List => "array",
        Type::Dict => "object",
    }
}

fn type_of(schema: &Value) -> Type {
    let name = schema["type"].get(0).unwrap_or(&schema["type"]);
    let kinds = [Type::Int, Type::Float, Type::Bool, Type::List, Type::Dict];
    kinds.into_iter().find(|&kind| name == json_type(kind)).unwrap_or(Type::Str)
}

fn fits(kind: Type, value: &Value) -> bool {
    match kind {
        Type::Str => value.is_string(),
        Type::Int => value.as_f64().is_some_and(|float| float.fract() == 0.0),
        Type::Float => value.is_number(),
        Type::Bool => value.is_boolean(),
        Type::List => value.is_array(),
        Type::Dict => value.is_object(),
    }
}
