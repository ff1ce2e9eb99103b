//! Regular expressions as JSON Schema reads them.

use regex::Regex;

/// ECMA-262's white space.
const SPACE: &str =
    r"\t-\r \xA0\u{1680}\u{2000}-\u{200A}\u{2028}\u{2029}\u{202F}\u{205F}\u{3000}\u{FEFF}";

/// Compiles `source`, in which `\d`, `\w` and `\b` are ASCII-only, as in ECMA-262.
pub(crate) fn pattern(source: &str) -> Result<Regex, String> {
    let mut translated = String::new();
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            translated.push(character);
            continue;
        }
        translated += &match characters.next() {
            Some('d') => "[0-9]".into(),
            Some('D') => "[^0-9]".into(),
            Some('w') => "[0-9A-Za-z_]".into(),
            Some('W') => "[^0-9A-Za-z_]".into(),
            Some('s') => format!("[{SPACE}]"),
            Some('S') => format!("[^{SPACE}]"),
            Some(boundary @ ('b' | 'B')) => format!(r"(?-u:\{boundary})"),
            Some(other) => format!(r"\{other}"),
            None => r"\".into(),
        };
    }
    Regex::new(&translated).map_err(|error| {
        // The lines before the last show the translation, which the author never wrote.
        let error = error.to_string();
        let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("'{source}' is not a valid pattern: {reason}")
    })
}
