//! What a method says about itself.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::options::is_false;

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
    /// Its name for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Whether it may delete or overwrite something.
    #[serde(skip_serializing_if = "is_false")]
    pub destructive: bool,
    /// Whether calling it again with the same params changes nothing more.
    #[serde(skip_serializing_if = "is_false")]
    pub idempotent: bool,
    /// The OAuth scope that a caller needs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// The URI or URI template at which it is an MCP resource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    /// The media type of its result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mime: Option<String>,
    /// Whether it is an MCP prompt.
    #[serde(skip_serializing_if = "is_false")]
    pub prompt: bool,
    /// Its other names on the command line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
}
