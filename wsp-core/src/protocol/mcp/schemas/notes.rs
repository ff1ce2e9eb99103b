//! Sentences that tell a model what a keyword said, where the keyword cannot be published.

use serde_json::Value;

use super::names::RenamedParams;
use crate::schema::view::{Choice, Field, SchemaView};

/// A description, and then each note on a line of its own.
pub(super) fn join(description: &str, notes: impl IntoIterator<Item = String>) -> String {
    let own = Some(description.trim().to_owned()).filter(|text| !text.is_empty());
    own.into_iter().chain(notes).collect::<Vec<_>>().join("\n")
}

/// The form of a string whose `format` is `name`.
pub(super) fn format(name: &str) -> String {
    let form = match name {
        "date" => "a date, such as 2024-01-31",
        "partial-time" => "a time with no zone, such as 09:30:00",
        "partial-date-time" => "a date and time with no zone, such as 2024-01-31T09:30:00",
        other => other,
    };
    format!("Format: {form}.")
}

/// What each choice means. The values themselves are said too unless `enum` lists them.
pub(super) fn choices(choices: &[Choice], are_listed: bool) -> Vec<String> {
    let values = || choices.iter().map(|choice| choice.value.to_string()).collect::<Vec<_>>();
    let list = (!are_listed).then(|| format!("One of: {}.", values().join(", ")));
    let described = choices.iter().filter(|choice| !choice.description.is_empty());
    let meanings = described.map(|choice| format!("{}: {}", choice.value, choice.description));
    list.into_iter().chain(meanings).collect()
}

/// For an object whose `variants` were merged into `fields`: which fields go together. Gives the
/// field that should say so, which is the tag where there is one.
pub(super) fn combinations<'a>(
    fields: &[Field<'a>],
    variants: &[SchemaView<'a>],
    renamed: &RenamedParams,
) -> Option<(&'a str, String)> {
    let by_variant: Vec<_> = variants.iter().map(SchemaView::fields).collect();
    let constant = |field: &Field| match field.schema.choices()[..] {
        [only] if field.schema.is_enum() => Some(only.value.to_string()),
        _ => None,
    };
    let in_variant = |own: &[Field], name: &str| {
        let field = own.iter().find(|field| field.name == name)?;
        let mark = if field.is_required { "" } else { "?" };
        let value = constant(field).map(|value| format!(": {value}")).unwrap_or_default();
        Some(format!("{}{mark}{value}", renamed.published(name)))
    };
    let varies = |name: &&str| {
        by_variant.windows(2).any(|pair| in_variant(&pair[0], name) != in_variant(&pair[1], name))
    };
    let varying: Vec<_> = fields.iter().map(|field| field.name).filter(varies).collect();
    let mut note = String::from("Give one of these combinations (? marks an optional key):");
    for (variant, own) in variants.iter().zip(&by_variant) {
        let keys: Vec<_> = varying.iter().filter_map(|name| in_variant(own, name)).collect();
        note += format!("\n- {{{}}} {}", keys.join(", "), variant.description()).trim_end();
    }
    Some((varying.first()?, note))
}

/// One sentence for each keyword that `view` has, of those that `wordings` begins a sentence for.
pub(super) fn keywords(view: &SchemaView, wordings: &[(&str, &str)]) -> Vec<String> {
    let sentence = |&(keyword, words): &(&str, &str)| {
        let value = view.keyword(keyword)?;
        let value = value.as_str().map_or_else(|| Value::to_string(value), String::from);
        Some(format!("{words} {value}."))
    };
    wordings.iter().filter_map(sentence).collect()
}
