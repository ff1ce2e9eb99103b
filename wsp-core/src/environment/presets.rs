//! What a config entry's name implies. The loader knows these properties, and no name.

use std::sync::OnceLock;

use serde_json::{Value, json};

use super::{NAMES, method};
use crate::error::{Error, Subject, Violation, code};
use crate::method::info::MethodInfo;
use crate::schema::Checker;
use crate::task::limits::Limits;
use crate::util::suggest::nearest;

/// A list with this name is a command line: after its first item, options are that program's own.
pub(crate) const REST_PARAM: &str = "argv";

/// What the result is made from, unless the entry says.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DefaultResult {
    Json,
    Template,
    Exec,
    /// Nothing, unless a transform reads the command's JSON.
    Nothing,
}

/// What a field of the result is, if a template leaves it out.
#[derive(Clone, Copy)]
pub(crate) enum FieldDefault {
    Param(&'static str),
    /// The same as another field.
    Field(&'static str),
    Json(&'static str),
}

type FieldDefaults = &'static [(&'static str, FieldDefault)];

pub(crate) struct Preset {
    name: &'static str,
    /// The method of WSP whose params it has.
    params_of: &'static str,
    /// More params, each with its JSON type.
    extra_params: &'static [(&'static str, &'static str)],
    /// Params that are refused where the entry has no use for them, each with the reason.
    pub(crate) never_ignored: &'static [(&'static str, &'static str)],
    pub(crate) result: DefaultResult,
    /// For the result, or for each item of it.
    pub(crate) result_defaults: FieldDefaults,
    /// Whether a null result means "done", and so is completed like an empty template.
    pub(crate) is_null_success: bool,
    pub(crate) is_internal: bool,
    pub(crate) has_default_timeout: bool,
    /// Whether its params `cwd`, `env` and `timeout` are meant for the command that it runs.
    pub(crate) runs_request: bool,
}

const NONE: Preset = Preset {
    name: "",
    params_of: "",
    extra_params: &[],
    never_ignored: &[],
    result: DefaultResult::Json,
    result_defaults: &[],
    is_null_success: false,
    is_internal: false,
    has_default_timeout: true,
    runs_request: false,
};
const PREFIX: &[(&str, &str)] = &[("prefix", "string")];

const fn standard(name: &'static str, result: DefaultResult, fields: FieldDefaults) -> Preset {
    const PROJECT: (&str, &str) =
        ("project", "is not supported: this config acts in its own folder, so start wsp there");
    Preset {
        name,
        params_of: name,
        never_ignored: &[PROJECT],
        result,
        result_defaults: fields,
        ..NONE
    }
}

const fn backend(name: &'static str, params_of: &'static str, result: DefaultResult) -> Preset {
    Preset { name, params_of, result, is_internal: true, ..NONE }
}

/// A method of a back end that changes what is installed, for as long as that takes.
const fn installer(name: &'static str, params: &'static [(&'static str, &'static str)]) -> Preset {
    let preset = backend(name, "environment/get", DefaultResult::Nothing);
    Preset { extra_params: params, has_default_timeout: false, ..preset }
}

static PRESETS: [Preset; 15] = {
    use DefaultResult::{Exec, Json, Nothing, Template};
    use FieldDefault::{Field, Param};
    const EMPTY: FieldDefault = FieldDefault::Json(r#""""#);
    const fn details(
        name: &'static str,
        version: FieldDefault,
    ) -> [(&'static str, FieldDefault); 6] {
        [
            ("id", Param(name)),
            ("name", Param(name)),
            ("python_version", version),
            ("interpreter_path", EMPTY),
            ("installed_packages", FieldDefault::Json("[]")),
            ("extra", FieldDefault::Json("{}")),
        ]
    }
    const CREATED: FieldDefaults = &details("name", Param("python_version"));
    const PACKAGES: &[(&str, &str)] =
        &[("prefix", "string"), ("python", "string"), ("packages", "array")];
    const SYNC: &[(&str, &str)] = &[
        ("prefix", "string"),
        ("python", "string"),
        ("base_python", "string"),
        ("groups", "array"),
        ("extras", "array"),
    ];
    const FIXED: &str =
        "is not supported, since this tool's project says what each environment has";
    const DELETED: FieldDefaults = &[("id", Param("id"))];
    const OUTPUT: FieldDefaults =
        &[("exit_code", FieldDefault::Json("0")), ("stdout", EMPTY), ("stderr", EMPTY)];
    [
        Preset { is_null_success: true, ..standard("environment/create", Template, CREATED) },
        Preset { is_null_success: true, ..standard("environment/delete", Template, DELETED) },
        Preset { runs_request: true, ..standard("environment/execute", Exec, OUTPUT) },
        standard("environment/get", Json, &details("id", EMPTY)),
        standard("environment/list", Json, &[("name", Field("id")), ("python_version", EMPTY)]),
        backend("backend/list", "environment/list", Json),
        backend("backend/locate", "environment/get", Json),
        Preset {
            extra_params: &[("candidates", "array"), ("interpreter", "string")],
            ..backend("backend/plan", "environment/create", Json)
        },
        Preset {
            extra_params: &[
                ("id", "string"),
                ("prefix", "string"),
                ("python", "string"),
                ("python_or_version", "string"),
            ],
            ..backend("backend/create", "environment/create", Nothing)
        },
        Preset { extra_params: PREFIX, ..backend("backend/delete", "environment/delete", Nothing) },
        Preset { extra_params: PREFIX, ..backend("backend/variables", "environment/delete", Json) },
        Preset {
            never_ignored: &[("groups", FIXED), ("extras", FIXED)],
            ..installer("backend/sync", SYNC)
        },
        installer("backend/install", PACKAGES),
        installer("backend/uninstall", PACKAGES),
        Preset {
            extra_params: PREFIX,
            has_default_timeout: false,
            runs_request: true,
            ..backend("backend/execute", "environment/execute", Exec)
        },
    ]
};

impl Preset {
    pub(crate) fn of(name: &str) -> &'static Self {
        let other =
            if name.starts_with("backend/") { &Self { is_internal: true, ..NONE } } else { &NONE };
        PRESETS.iter().find(|preset| preset.name == name).unwrap_or(other)
    }

    /// Whether WSP fixes its params and the shape of its result.
    pub(crate) fn is_standard(&self) -> bool {
        NAMES.contains(&self.name)
    }

    /// What WSP says of it, if it is standard.
    pub(crate) fn info(&self) -> Option<MethodInfo> {
        method(self.name)
    }

    /// How `json` falls short of the result of a standard method.
    pub(crate) fn result_violations(&self, json: &str, limits: &Limits) -> Vec<Violation> {
        static CHECKERS: [OnceLock<Option<Checker>>; NAMES.len()] = [const { OnceLock::new() }; _];
        let compile = || Checker::new(&self.info()?.output_schema?).ok();
        let index = NAMES.iter().position(|name| *name == self.name);
        let checker = index.and_then(|index| CHECKERS[index].get_or_init(compile).as_ref());
        checker.map_or(Vec::new(), |checker| checker.violations_within(json, limits))
    }

    pub(crate) fn input_schema(&self) -> Option<Value> {
        let mut schema = method(self.params_of)?.input_schema;
        for (name, kind) in self.extra_params {
            schema["properties"][name] = json!({ "type": kind });
        }
        Some(schema)
    }
}

/// What is wrong with a result, if anything is.
pub(crate) fn describe_result(violations: &[Violation]) -> Option<String> {
    let faults: Vec<_> =
        violations.iter().take(5).map(|one| one.describe(Subject::Field)).collect();
    (!faults.is_empty())
        .then(|| format!("the result does not have WSP's shape: {}", faults.join("; ")))
}

/// A message and advice, if `name` looks like a preset's and is none.
pub(crate) fn misspelling(name: &str) -> Option<(String, String)> {
    let (group, verb) = name.split_once('/')?;
    let verbs =
        PRESETS.iter().filter_map(|preset| preset.name.strip_prefix(group)?.strip_prefix('/'));
    let near = nearest(verb, verbs);
    let help = match near {
        Some(near) if near == verb => return None,
        Some(near) => format!("did you mean '{group}/{near}'?"),
        None if group == "environment" => format!("its methods are {}", NAMES.join(", ")),
        None => return None,
    };
    Some(match group {
        "environment" => (format!("WSP has no method '{name}'"), help),
        _ => (
            format!("a back end has no method '{name}'"),
            help + " If not, choose a name less like it",
        ),
    })
}

/// Adds the data that WSP gives an error of this code.
pub(crate) fn with_error_data(error: Error, params: &Value) -> Error {
    let (param, tag) = match error.code() {
        code::ENVIRONMENT_NOT_FOUND => ("id", None),
        code::NAME_IN_USE => ("name", Some("name-conflict")),
        code::PYTHON_UNAVAILABLE => ("python_version", Some("python-version-available")),
        _ => return error,
    };
    let fields = [(param, params.get(param).cloned()), ("violations", tag.map(|tag| json!([tag])))];
    let given = fields.into_iter().filter_map(|(key, value)| Some((key, value?)));
    given.fold(error, |error, (key, value)| error.with_field(key, value))
}
