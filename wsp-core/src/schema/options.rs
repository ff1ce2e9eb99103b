//! What a param says about itself beyond its type: the `x-wsp` annotation.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::each_schema;

/// On an object: its properties' names in the order of their declaration. It is left out where that
/// is the order of `required`, and then that of the alphabet.
pub(crate) const ORDER: &str = "x-wsp-order";
/// On the schema of `Content`.
pub(crate) const CONTENT: &str = "x-wsp-content";

/// On a property of a tool's schema: the header that repeats it.
pub(crate) const MCP_HEADER: &str = "x-mcp-header";

/// The options of one param, as `#[param(…)]` or a config entry sets them.
///
/// They travel in the input schema, as `"x-wsp"` on the property, and
/// [`Field::options`](crate::Field::options) reads them. Every call enforces `env`, `secret`,
/// `conflicts_with` and `requires`. `header` is for MCP, and the rest are for the command line.
///
/// ```
/// use wsp_core::{ParamOptions, SchemaView};
///
/// let mut options = ParamOptions::default();
/// options.short = Some('f');
/// let mut force = serde_json::json!({ "type": "boolean" });
/// options.write_to(&mut force);
///
/// let schema = serde_json::json!({ "properties": { "force": force } });
/// assert_eq!(SchemaView::new(&schema).fields()[0].options.short, Some('f'));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ParamOptions {
    /// It may be given without its flag. Lower numbers come first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<usize>,
    /// It is a list that takes the words left after the positional params.
    #[serde(skip_serializing_if = "is_false")]
    pub rest: bool,
    /// The letter or digit of its short flag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub short: Option<char>,
    /// Its flag, without the dashes, where that is not made from its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub long: Option<String>,
    /// Its other flags, without the dashes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// It is the number of times that its flag is given, as in `-vv`.
    #[serde(skip_serializing_if = "is_false")]
    pub count: bool,
    /// The environment variable that gives it when the caller does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
    /// Its value is kept out of schemas, errors, progress and logs.
    #[serde(skip_serializing_if = "is_false")]
    pub secret: bool,
    /// The command line reads it from stdin when it is absent or `-`.
    #[serde(skip_serializing_if = "is_false")]
    pub stdin: bool,
    /// A function suggests its values. See [`Method::complete`](crate::Method::complete).
    #[serde(skip_serializing_if = "is_false")]
    pub has_completer: bool,
    /// The params that may not be given with it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts_with: Vec<String>,
    /// The params that must be given with it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
    /// What help calls its value, such as `FILE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value_name: Option<String>,
    /// Help and completion leave it out.
    #[serde(skip_serializing_if = "is_false")]
    pub hidden: bool,
    /// The character that splits one word, or its environment variable, into a list's items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<char>,
    /// The word that its flag stands for when given alone, as `--color` may for `--color=auto`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_missing_value: Option<String>,
    /// The heading that help lists it under.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help_heading: Option<String>,
    /// An MCP client over HTTP repeats it in the header `Mcp-Param-` and this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
}

pub(crate) fn is_false(flag: &bool) -> bool {
    !flag
}

impl ParamOptions {
    /// The keyword that holds the options in a property's schema.
    pub const KEYWORD: &str = "x-wsp";

    /// Puts these options in the schema of a property, unless none is set.
    pub fn write_to(&self, property: &mut Value) {
        if let Ok(property) = <&mut schemars::Schema>::try_from(property)
            && *self != Self::default()
        {
            property.insert(Self::KEYWORD.into(), serde_json::json!(self));
        }
    }
}

/// Sets one option of a property.
pub(crate) fn set(property: &mut schemars::Schema, option: &str, value: Value) {
    let options = property.ensure_object().entry(ParamOptions::KEYWORD).or_insert(Value::Null);
    if options.is_null() || options.is_object() {
        options[option] = value;
    }
}

/// Whether a key and its value, at any depth of `schema`, pass `test`.
pub(crate) fn has_keyword(schema: &Value, test: &dyn Fn(&str, &Value) -> bool) -> bool {
    match schema {
        Value::Object(keywords) => {
            keywords.iter().any(|(key, value)| test(key, value) || has_keyword(value, test))
        }
        Value::Array(schemas) => schemas.iter().any(|schema| has_keyword(schema, test)),
        _ => false,
    }
}

/// Whether it has an annotation that is wsp's own.
pub(crate) fn is_annotated(schema: &Value) -> bool {
    has_keyword(schema, &|keyword, _| keyword.starts_with(ParamOptions::KEYWORD))
}

/// Removes every annotation that is wsp's own.
pub(crate) fn remove_annotations(schema: &mut Value) {
    each_schema(schema, &mut |schema| {
        if let Some(keywords) = schema.as_object_mut() {
            keywords.retain(|keyword, _| !keyword.starts_with(ParamOptions::KEYWORD));
        }
    });
}
