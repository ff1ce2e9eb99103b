//! An entry's params: those declared, those of its preset, and what their uses imply.

use std::collections::BTreeMap;

use serde_json::Value;

use super::param_schema::json_type;
use super::resolver::Accepts;
use super::template::is_name;
use crate::config::parse::format::{ItemType, ParamTable, ParamType};
use crate::config::parse::read::{Members, Spanned};
use crate::config::parse::source::Report;
use crate::environment::presets::{Preset, REST_PARAM};
use crate::schema::view::{JsonType, SchemaView};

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
    pub(super) fixed: Option<Value>,
    /// Its `root`, filled in.
    pub(crate) root: Option<String>,
    pub(crate) is_required: bool,
    pub(crate) in_command: bool,
    /// Whether the entry's `cwd` names it.
    pub(crate) in_cwd: bool,
    pub(crate) is_env_dict: bool,
    pub(crate) is_seconds: bool,
    /// Whether it is a command line, so that only its first item must not look like an option.
    pub(crate) is_rest: bool,
    /// Whether a placeholder or a filter names it.
    pub(crate) is_used: bool,
}

impl ParamSet {
    pub(crate) fn new(
        method: &str,
        preset: &Preset,
        table: Option<Members<Box<ParamTable>>>,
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
                let fixed_keys = ["min", "max", "pattern", "choices", "items"];
                keys.forbid(&fixed_keys, "is fixed by WSP", report);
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
            param.declare(*declared, report);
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
}

impl Param {
    pub(super) fn new(name: &str, kind: Option<ParamType>) -> Self {
        let declared = ParamTable { kind, ..ParamTable::default() };
        Self { declared, is_rest: name == REST_PARAM, ..Self::default() }
    }

    /// The param that a placeholder declares, where nothing else does.
    pub(crate) fn inferred(name: &str, accepts: Accepts) -> Self {
        let kind = match accepts {
            Accepts::Bool => ParamType::Bool,
            Accepts::Seconds => ParamType::Float,
            Accepts::Dict | Accepts::EnvDict => ParamType::Dict,
            Accepts::TextOrList if name == REST_PARAM => ParamType::List,
            _ => ParamType::Str,
        };
        Self::new(name, Some(kind))
    }

    pub(crate) fn kind(&self) -> ParamType {
        self.declared.kind.unwrap_or(ParamType::Str)
    }

    pub(super) fn declare(&mut self, table: ParamTable, report: &mut Report) {
        self.is_required |= table.required == Some(true);
        self.declared = table;
        self.check_keys(report);
    }

    pub(crate) fn item_kind(&self) -> Option<ParamType> {
        Some(match self.declared.items? {
            ItemType::Str => ParamType::Str,
            ItemType::Int => ParamType::Int,
            ItemType::Float => ParamType::Float,
            ItemType::Path => ParamType::Path,
        })
    }

    /// The variable that gives its value.
    pub(crate) fn variable(&self) -> Option<&str> {
        self.declared.options.as_ref()?.env.as_deref()
    }

    /// Whether it is a path, or a list of them.
    pub(crate) fn holds_paths(&self) -> bool {
        self.item_kind().unwrap_or(self.kind()) == ParamType::Path
    }

    /// Whether it is a list whose items become arguments of their own.
    pub(crate) fn is_spread(&self) -> bool {
        self.kind() == ParamType::List && self.declared.join.is_none()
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
        let (kind, item_kind, keys) = (self.kind(), self.item_kind(), &self.declared.keys);
        if kind != ParamType::List {
            keys.forbid(&["items", "join"], "goes only with type = \"list\"", report);
        }
        if !self.holds_paths() && (item_kind.is_some() || !keys.has("items")) && !keys.has_unknown {
            keys.forbid(&["root"], "goes only with type = \"path\" or items = \"path\"", report);
        }
        let ParamTable { required, default, min, max, choices, keys, .. } = &mut self.declared;
        let meaningless: &[&str] = match kind {
            ParamType::List if matches!(item_kind, Some(ParamType::Int | ParamType::Float)) => {
                &["pattern"]
            }
            ParamType::Str | ParamType::List => &[],
            ParamType::Path => &["allow_dash"],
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
        let each = if kind == ParamType::List { item_kind } else { Some(kind) };
        let fit = |value| each.is_none_or(|kind| fits(kind, value));
        let each = each.unwrap_or(kind);
        if default.as_ref().and_then(Value::as_array).is_some_and(|items| !items.iter().all(fit)) {
            keys.forbid(&["default"], &format!("must list values of type {each}"), report);
        }
        if choices.as_ref().is_some_and(|choices| choices.is_empty() || !choices.iter().all(fit)) {
            keys.forbid(&["choices"], &format!("must list values of type {each}"), report);
        }
        for (key, bound) in [("min", &*min), ("max", &*max)] {
            let is_length = !matches!(kind, ParamType::Int | ParamType::Float | ParamType::Bool);
            if is_length && bound.as_ref().is_some_and(|bound| !bound.is_u64()) {
                keys.forbid(&[key], "is a length, so a whole number from 0", report);
            }
        }
        if min.as_ref().zip(max.as_ref()).is_some_and(|(min, max)| min.as_f64() > max.as_f64()) {
            keys.forbid(&["min"], "is more than 'max'", report);
        }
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
