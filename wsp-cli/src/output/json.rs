//! JSON for a terminal.

use crate::text;

/// Lays out JSON text for a terminal. Parsing it instead would reorder keys and round numbers.
pub(super) fn indent(json: &str) -> String {
    let mut indented = String::with_capacity(json.len() * 2);
    let mut depth = 0_usize;
    let mut rest = json.trim_start();
    let mut has_just_opened = false;
    while let Some(first) = rest.chars().next() {
        let length = if first == '"' { string_length(rest) } else { first.len_utf8() };
        let closes = matches!(first, ']' | '}');
        depth = depth.saturating_sub(closes.into());
        if closes != has_just_opened || indented.ends_with(',') {
            indented.push('\n');
            indented.extend(std::iter::repeat_n("  ", depth));
        }
        indented += &text::literal(&rest[..length]);
        indented += if first == ':' { " " } else { "" };
        has_just_opened = matches!(first, '[' | '{');
        depth += usize::from(has_just_opened);
        rest = rest[length..].trim_start();
    }
    indented
}

/// The length of the JSON string that `json` starts with, quotes included.
fn string_length(json: &str) -> usize {
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<serde::de::IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => values.byte_offset(),
        _ => json.len(),
    }
}
