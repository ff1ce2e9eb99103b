//! The params and results of WSP's five `environment/*` methods.

#[cfg(feature = "config")]
pub(crate) mod presets;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::method::info::MethodInfo;
use crate::process::Output;
use crate::schema::{input_schema, output_schema};

/// The five methods' names, sorted.
pub const NAMES: [&str; 5] = [
    "environment/create",
    "environment/delete",
    "environment/execute",
    "environment/get",
    "environment/list",
];

/// Describes one of the five methods.
pub fn method(name: &str) -> Option<MethodInfo> {
    fn describe<P: JsonSchema, R: JsonSchema>(description: &str, read_only: bool) -> MethodInfo {
        let (input_schema, output_schema) = (input_schema::<P>(), Some(output_schema::<R>()));
        MethodInfo {
            description: description.into(),
            input_schema,
            output_schema,
            read_only,
            ..MethodInfo::default()
        }
    }

    let info = match name.strip_prefix("environment/")? {
        "create" => describe::<CreateParams, Details>("Create an environment.", false),
        "delete" => describe::<IdParams, Deleted>("Delete an environment.", false),
        "execute" => describe::<ExecuteParams, Output>("Run a command in an environment.", false),
        "get" => describe::<IdParams, Details>("Show an environment and its packages.", true),
        "list" => describe::<ListParams, Vec<Summary>>("List the environments.", true),
        _ => return None,
    };
    Some(MethodInfo { name: name.into(), ..info })
}

/// The params of `environment/list`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ListParams {}

/// The params of `environment/create`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CreateParams {
    /// The new environment's name.
    #[schemars(length(min = 1, max = 256))]
    pub name: String,
    /// The version of Python, as X.Y or X.Y.Z.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){1,2}$"))]
    pub python_version: Option<String>,
}

/// The params of `environment/get` and `environment/delete`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct IdParams {
    /// The environment's id.
    #[schemars(length(min = 1, max = 128))]
    pub id: String,
}

/// The params of `environment/execute`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExecuteParams {
    /// The environment's id.
    #[schemars(length(min = 1, max = 128))]
    pub id: String,
    /// The program and its arguments.
    #[schemars(length(min = 1))]
    pub argv: Vec<String>,
    /// The folder to run it in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// Variables to set for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<BTreeMap<String, String>>,
    /// Seconds after which to stop it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub timeout: Option<f64>,
}

/// One environment of a list.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// What the other methods know it by.
    pub id: String,
    /// Its name.
    pub name: String,
    /// The version of its Python.
    pub python_version: String,
    /// Present, and true, when its interpreter has gone.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub broken: bool,
}

/// An environment in full.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Details {
    /// What the other methods know it by.
    pub id: String,
    /// Its name.
    pub name: String,
    /// The version of its Python.
    pub python_version: String,
    /// Where its Python is.
    pub interpreter_path: String,
    /// What is installed in it.
    pub installed_packages: Vec<Package>,
    /// Anything else that the tool has to say.
    pub extra: Map<String, Value>,
}

/// An installed package.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Package {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
}

/// The environment that was deleted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Deleted {
    /// The id that it had.
    pub id: String,
}
