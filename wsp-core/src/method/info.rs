//! What a method says about itself.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How a method does its work.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// One operation.
    #[default]
    Command,
    /// Code that calls other methods, and may branch and loop.
    Composite,
    /// A straight list of steps.
    Workflow,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Kind {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

/// One entry of `list_methods`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MethodInfo {
    /// The name to call it by.
    pub name: String,
    /// How it does its work.
    pub kind: Kind,
    /// What it does.
    pub description: String,
    /// The JSON Schema that its params are checked against.
    pub input_schema: Value,
    /// The JSON Schema of its result, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Value>,
    /// The methods or commands that it calls.
    pub steps: Vec<String>,
    /// Whether it changes nothing.
    pub read_only: bool,
}
