//! Makes other people's text safe to show on a terminal.

use std::fmt::Write;

use serde_json::Value;

/// Whether a terminal would obey `c`, or reorder the text around it, rather than show it.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out every unprintable character but tabs and line ends.
pub(crate) fn lines(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        push(&mut safe, c, matches!(c, '\n' | '\t'));
    }
    safe
}

/// Spells out every unprintable character. In a JSON string, the result means the same.
pub(crate) fn literal(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    text.chars().for_each(|c| push(&mut safe, c, false));
    safe
}

/// Prose on one line.
pub(crate) fn line(text: &str) -> String {
    literal(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The first paragraph of a description, on one line.
pub(crate) fn summary(description: &str) -> String {
    let paragraph = description.trim().lines().take_while(|line| !line.trim().is_empty());
    line(&paragraph.collect::<Vec<_>>().join(" "))
}

/// A string without its quotes, or else JSON text. Not yet safe to show.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

fn push(safe: &mut String, c: char, is_allowed: bool) {
    if is_unprintable(c) && !is_allowed {
        let _ = write!(safe, "\\u{:04x}", u32::from(c));
    } else {
        safe.push(c);
    }
}
