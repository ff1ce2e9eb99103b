//! Names of tools and params that every model accepts.

use serde_json::Value;

use crate::schema::RawJson;
use crate::schema::view::{Field, SchemaView};
use crate::util::sort::sort_by_key;

const MAX_NAME_LENGTH: usize = 64;

/// The name of a method's tool.
pub(crate) fn tool_name(method: &str) -> String {
    // Gemini refuses a leading digit or dash.
    let is_refused = method.starts_with(|first: char| first.is_ascii_digit() || first == '-');
    let prefix = if is_refused { "_" } else { "" };
    with_underscores(&[prefix, method].concat(), MAX_NAME_LENGTH, &['-'])
}

/// Anthropic's rule for the keys of `properties`.
pub(super) fn is_valid_key(key: &str) -> bool {
    (1..=MAX_NAME_LENGTH).contains(&key.len())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

fn with_underscores(name: &str, max_length: usize, kept: &[char]) -> String {
    let replace = |c: char| if c.is_ascii_alphanumeric() || kept.contains(&c) { c } else { '_' };
    name.chars().map(replace).take(max_length).collect()
}

/// The params of a method that are published under another name, such as `$top` as `_top`.
#[derive(Default)]
pub(crate) struct RenamedParams {
    /// Each one's published name, and its declared one.
    names: Vec<(String, String)>,
}

impl RenamedParams {
    pub(crate) fn new(input_schema: &Value) -> Self {
        if super::input::is_verbatim(input_schema) {
            return Self::default();
        }
        Self::among(&SchemaView::new(input_schema).fields())
    }

    pub(super) fn among(fields: &[Field]) -> Self {
        let mut invalid = Vec::from_iter(fields.iter().filter(|field| !is_valid_key(field.name)));
        sort_by_key(&mut invalid, |field| field.name);
        let mut this = Self::default();
        for &Field { name, .. } in invalid {
            // The cut leaves room for a number.
            let stem = with_underscores(name, MAX_NAME_LENGTH - 8, &['-', '.']);
            let (mut published, mut number) = (stem.clone(), 1);
            while published.is_empty()
                || fields.iter().any(|field| field.name == published)
                || this.declared(&published).is_some()
            {
                number += 1;
                published = format!("{stem}_{number}");
            }
            this.names.push((published, name.into()));
        }
        this
    }

    fn declared(&self, name: &str) -> Option<&String> {
        self.names.iter().find(|(published, _)| published == name).map(|(_, declared)| declared)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub(super) fn published<'a>(&'a self, name: &'a str) -> &'a str {
        let renamed = self.names.iter().find(|(_, declared)| declared == name);
        renamed.map_or(name, |(published, _)| published)
    }

    /// A call's `arguments` under their declared names. `None` if they are not an object.
    pub(crate) fn restore(&self, arguments: &str) -> Option<String> {
        let member = |(name, value): (String, RawJson)| {
            let name = self.declared(&name).unwrap_or(&name);
            format!("{}:{}", Value::from(name.as_str()), value.as_str())
        };
        let members = RawJson::parse(arguments).ok()?.members()?;
        Some(format!("{{{}}}", members.into_iter().map(member).collect::<Vec<_>>().join(",")))
    }
}
