//! What a person who typed something else most likely meant.

use wsp_core::{JsonType, SchemaView};

use crate::flags::{self, Flag, Form};
use crate::target::Entry;
use crate::value::quote;

/// For a word that follows no flag. `last` is the flag before it, and `missing` a required one.
pub(crate) fn stray_word(flags: &[Flag], last: Option<&Flag>, missing: Option<&Flag>) -> String {
    let rest = flags::rest(flags);
    let needs_rest = rest.is_some_and(|flag| flag.param.is_required);
    match (last.map(|flag| (flag, &flag.form)), missing) {
        (Some((flag, Form::Switch)), _) if !needs_rest => {
            format!("; --{} takes no value, and its opposite is --{}", flag.name, flag.opposite())
        }
        (Some((flag, Form::List(_) | Form::Map(_))), _) if !needs_rest => {
            format!("; repeat --{} before each of its values", flag.name)
        }
        (_, Some(flag)) => format!("; each value follows its own flag, such as --{}", flag.name),
        _ if rest.is_some() => "; put '--' before the words that take the rest of the line".into(),
        _ if flags.iter().any(Flag::is_positional) => "; a value with spaces needs quotes".into(),
        _ => "; each value follows its own flag, and one with spaces needs quotes".into(),
    }
}

/// For `--address.street` or `--street`, where `street` is a field of the param `address`.
pub(crate) fn nested_flag(flags: &[Flag], given: &str) -> Option<String> {
    let given = given.strip_prefix("--")?.replace('-', "_");
    flags.iter().find_map(|flag| {
        let rest = given.strip_prefix(&flag.name.replace('-', "_"));
        let field = rest.and_then(|rest| rest.strip_prefix(['.', '_'])).unwrap_or(&given);
        flag.word_schema().fields().iter().find(|known| known.name == field)?;
        Some(format!("; give that field in JSON, as in {}", object_example(flag)?))
    })
}

/// The flag with the outline of a value, if it takes an object with named fields.
pub(crate) fn object_example(flag: &Flag) -> Option<String> {
    let fields = flag.word_schema().fields();
    let required = fields.iter().filter(|field| field.is_required).count();
    let members = fields.iter().take(required.max(1));
    let members: Vec<_> =
        members.map(|f| format!("{}: {}", quote(f.name), sample_value(&f.schema))).collect();
    let key = if matches!(flag.form, Form::Map(_)) { "KEY=" } else { "" };
    (!members.is_empty()).then(|| format!("--{} {key}'{{{}}}'", flag.name, members.join(", ")))
}

fn sample_value(schema: &SchemaView) -> String {
    let by_type =
        || if schema.only_type() == Some(JsonType::String) { r#""...""# } else { "..." }.into();
    schema.choices().first().map_or_else(by_type, |choice| choice.value.to_string())
}

/// The one method that `db clash`, `environment-list` or a bare `list` stands for.
pub(crate) fn method<'a>(entries: &[Entry<'a>], name: &str, next: Option<&str>) -> Option<&'a str> {
    fn parts(name: &str) -> Vec<&str> {
        name.split(['/', '_', '-', '.', ':']).collect()
    }
    let alone = parts(name);
    let joined = [alone.clone(), next.map(parts).unwrap_or_default()].concat();
    let mut matches = entries.iter().map(|entry| entry.name).filter(|known| {
        let known = parts(known);
        known == joined || known.ends_with(&alone)
    });
    matches.next().filter(|_| matches.next().is_none())
}
