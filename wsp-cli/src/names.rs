//! Finds a method by the words that name it: `note write` is `note/write`.

use std::ffi::OsString;

use crate::failure::Result;
use crate::flags;
use crate::line::Line;
use crate::target::{Entry, Target};

pub(crate) enum Found {
    Method(String),
    Group(String),
    Nothing(String),
}

/// Takes a name from the front of `words`, and any options that stand among its parts.
pub(crate) fn find(
    line: &mut Line,
    target: &dyn Target,
    words: &mut Vec<OsString>,
) -> Result<Found> {
    let entries = target.entries();
    let mut name = String::new();
    while !words.is_empty() {
        name = child(&name, &words.remove(0).to_string_lossy());
        if let Some(method) = method(&entries, &name) {
            // A method wins over a group of its name, if it could take the next word at all.
            let next = words.first().and_then(|word| word.to_str());
            let next = next.filter(|word| !word.starts_with('-')).map(|word| child(&name, word));
            let is_known =
                |next: &String| self::method(&entries, next).is_some() || is_group(&entries, next);
            if !next.as_ref().is_some_and(is_known) || takes_words(target, method) {
                return Ok(Found::Method(method.into()));
            }
        } else if is_group(&entries, &name) {
            line.read_options(words)?;
        } else {
            return Ok(Found::Nothing(name));
        }
    }
    Ok(Found::Group(name))
}

/// The method that has `name` as its name or as an alias. An alias also holds in the method's group.
pub(crate) fn method<'a>(entries: &[Entry<'a>], name: &str) -> Option<&'a str> {
    let has_alias = |entry: &&Entry| {
        let group = || entry.name.rsplit_once('/').map_or("", |(group, _)| group);
        entry.aliases.iter().any(|alias| alias == name || child(group(), alias) == name)
    };
    let named = entries.iter().find(|entry| entry.name == name);
    named.or_else(|| entries.iter().find(has_alias)).map(|entry| entry.name)
}

pub(crate) fn is_group(entries: &[Entry], name: &str) -> bool {
    entries.iter().any(|entry| within(name, entry.name).is_some())
}

/// What follows `group` in `name`. Every name is within the empty group.
pub(crate) fn within<'a>(group: &str, name: &'a str) -> Option<&'a str> {
    if group.is_empty() { Some(name) } else { name.strip_prefix(group)?.strip_prefix('/') }
}

/// `name` as a person types it: with spaces, unless its group would be taken for something else.
pub(crate) fn as_typed(entries: &[Entry], name: &str) -> String {
    // A server's list may be out of order, which at worst costs a name its slash.
    let is_method = |group| entries.binary_search_by_key(&group, |entry| entry.name).is_ok();
    let is_taken = |group| crate::builtin::is_reserved(group) || is_method(group);
    let is_odd = name.contains('/') && name.split('/').any(|w| w.is_empty() || w.starts_with('-'));
    match is_odd || name.match_indices('/').any(|(at, _)| is_taken(&name[..at])) {
        true => name.into(),
        false => name.replace('/', " "),
    }
}

fn child(group: &str, word: &str) -> String {
    if group.is_empty() { word.into() } else { format!("{group}/{word}") }
}

fn takes_words(target: &dyn Target, method: &str) -> bool {
    let flags = target.input_schema(method).map(flags::of).unwrap_or_default();
    flags.iter().any(|flag| flag.is_positional() || flag.options.rest)
}
