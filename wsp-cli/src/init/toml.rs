//! Puts a program's text into a config so that it stays text, there and on a terminal.

use crate::text;

const LONGEST_DESCRIPTION: usize = 300;

/// JSON's escapes are all TOML's too.
pub(super) fn string(text: &str) -> String {
    text::literal(&serde_json::Value::from(text).to_string())
}

pub(super) fn strings(texts: &[String]) -> String {
    format!("[{}]", texts.iter().map(|text| string(text)).collect::<Vec<_>>().join(", "))
}

/// An item of `command` that has no placeholder.
pub(super) fn literal(word: &str) -> String {
    let tilde = if word.starts_with("~/") { "~" } else { "" };
    string(&format!("{tilde}{}", word.replace('{', "{{").replace('}', "}}")))
}

/// One line, with its end.
pub(super) fn comment(text: &str) -> String {
    format!("# {}\n", text::line(text))
}

/// The first paragraph as a string, cut after a sentence or a word if it is long.
pub(super) fn description(text: &str) -> Option<String> {
    let mut line = text::line(text.lines().next()?);
    if line.len() > LONGEST_DESCRIPTION {
        line.truncate(line.floor_char_boundary(LONGEST_DESCRIPTION));
        line = match line.rsplit_once(". ") {
            Some((sentences, _)) => format!("{sentences}."),
            None => format!("{}…", line.rsplit_once(' ').map_or(&*line, |(words, _)| words)),
        };
    }
    (!line.is_empty()).then(|| string(&line))
}
