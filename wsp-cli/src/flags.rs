//! A method's flags, derived from its input schema.

use std::collections::BTreeMap;

use heck::ToKebabCase;
use serde_json::Value;
use wsp_core::{Field, JsonType, SchemaView};

pub(crate) struct Flag<'a> {
    /// Without its dashes.
    pub(crate) name: String,
    pub(crate) param: Field<'a>,
    pub(crate) form: Form<'a>,
}

/// How a param is written on the command line.
pub(crate) enum Form<'a> {
    /// `--flag` or `--no-flag`.
    Switch,
    /// `--flag VALUE`.
    Single,
    /// `--flag ITEM`, repeated.
    List(SchemaView<'a>),
    /// `--flag KEY=VALUE`, repeated.
    Map(SchemaView<'a>),
    /// `--argv ITEM…` or `-- ITEM…`, to the end of the line.
    Rest(SchemaView<'a>),
}

pub(crate) fn of(input_schema: &Value) -> Vec<Flag<'_>> {
    let params = SchemaView::new(input_schema).fields();
    let names: Vec<_> = params.iter().map(|param| param.name.to_kebab_case()).collect();
    let mut uses = BTreeMap::<&str, usize>::new();
    names.iter().for_each(|name| *uses.entry(name).or_default() += 1);
    let flags = params.into_iter().zip(&names).map(|(param, name)| {
        // Params such as `id` and `_id` keep their own spelling, so that both can be reached.
        let is_clear = !name.is_empty() && uses[name.as_str()] == 1;
        let name = if is_clear { name.clone() } else { param.name.into() };
        Flag { name, form: Form::of(&param), param }
    });
    flags.collect()
}

impl<'a> Form<'a> {
    fn of(param: &Field<'a>) -> Self {
        let schema = &param.schema;
        if schema.only_type() == Some(JsonType::Boolean) {
            return Self::Switch;
        }
        match schema.items() {
            Some(item) if param.name == "argv" => Self::Rest(item),
            // `[1, 2]` could be one item of such a list, or all of it.
            Some(item) if item.only_type() == Some(JsonType::Array) => Self::Single,
            Some(item) => Self::List(item),
            None => schema.values().map_or(Self::Single, Self::Map),
        }
    }
}

impl<'a> Flag<'a> {
    /// The schema of one word given to this flag.
    pub(crate) fn word_schema(&self) -> &SchemaView<'a> {
        match &self.form {
            Form::Switch | Form::Single => &self.param.schema,
            Form::List(word) | Form::Map(word) | Form::Rest(word) => word,
        }
    }
}
