//! What serde accepts and schemars leaves out. `#[params]` writes it into a schema for the checker,
//! and it is taken out again before the schema is published.

use schemars::Schema;
use schemars::transform::Transform;
use serde_json::Value;

use crate::util::suggest::same_but_for_style;

const PREFIX: &str = "x-wsp-hint-";
/// On a property: its other names.
pub(crate) const KEY_ALIASES: &str = "x-wsp-hint-aliases";
/// On a choice of strings: an object from each other spelling to its choice.
pub(in crate::schema) const CHOICE_ALIASES: &str = "x-wsp-hint-choices";
/// On an object, followed by the name of a field that no caller may set. Each has a keyword of its
/// own, because flattening keeps only one value of a keyword.
pub(in crate::schema) const SKIPPED: &str = "x-wsp-hint-skipped:";

pub(super) fn remove_hints(schema: &mut Schema) {
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|keyword, _| !keyword.starts_with(PREFIX));
    }
}

/// A schemars transform that writes one hint.
pub enum Hint {
    /// On every named field, to learn the order of their declaration.
    Field,
    /// On a field: its `#[serde(alias)]`es.
    Aliases(&'static [&'static str]),
    /// On an enum: a variant's `#[serde(alias)]`es.
    VariantAliases {
        /// The enum's `#[serde(tag)]`.
        tag: Option<&'static str>,
        /// The variant's name, before any `rename_all`.
        name: &'static str,
        /// Its other names.
        aliases: &'static [&'static str],
    },
    /// On a struct or a variant: the name or an alias of a field with `#[schemars(skip)]`.
    Skipped(&'static str),
}

impl Transform for Hint {
    fn transform(&mut self, schema: &mut Schema) {
        match *self {
            Self::Field => super::order::number_field(schema),
            Self::Aliases(aliases) => drop(schema.insert(KEY_ALIASES.into(), aliases.into())),
            Self::Skipped(name) => {
                let keyword = [SKIPPED, name].concat();
                // A variant's fields may be one level down, under its name or as its content.
                let members = schema.get_mut("properties").and_then(Value::as_object_mut);
                let members = members.into_iter().flat_map(|members| members.values_mut());
                for member in members.filter(|member| member.get("properties").is_some()) {
                    member[&keyword] = true.into();
                }
                schema.insert(keyword, true.into());
            }
            Self::VariantAliases { tag, name, aliases } => {
                let mut value = std::mem::take(schema).to_value();
                // Names that differ only in style may both be there, so an exact match goes first.
                let _ = alias_variant(&mut value, tag, aliases, &|other| other == name)
                    || alias_variant(&mut value, tag, aliases, &|other| {
                        same_but_for_style(other, name)
                    });
                *schema = value.try_into().expect("it is still a schema");
            }
        }
    }
}

/// Gives `aliases` to the variant whose name `is_it`, and says whether there is one.
fn alias_variant(
    schema: &mut Value,
    tag: Option<&str>,
    aliases: &[&str],
    is_it: &dyn Fn(&str) -> bool,
) -> bool {
    for union in ["oneOf", "anyOf"] {
        let mut branches =
            schema.get_mut(union).and_then(Value::as_array_mut).into_iter().flatten();
        if branches.any(|branch| alias_variant(branch, tag, aliases, is_it)) {
            return true;
        }
    }
    let choices = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
    if let Some(choice) = { choices }.find(|choice| choice.as_str().is_some_and(is_it)).cloned() {
        aliases.iter().for_each(|alias| schema[CHOICE_ALIASES][alias] = choice.clone());
        return true;
    }
    let Some(Value::Object(members)) = schema.get_mut("properties") else { return false };
    if let Some(tag) = tag {
        return members.get_mut(tag).is_some_and(|tag| alias_variant(tag, None, aliases, is_it));
    }
    let content = members.iter_mut().find(|(key, _)| is_it(key));
    let content = content.and_then(|(_, content)| <&mut Schema>::try_from(content).ok());
    content.map(|content| content.insert(KEY_ALIASES.into(), aliases.into())).is_some()
}
