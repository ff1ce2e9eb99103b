//! Regular expressions as JSON Schema reads them.

std::cfg_select! {
    feature = "regex" => { pub(crate) use regex::Regex; }
    feature = "patterns" => { pub(crate) use regex_lite::Regex; }
    _ => {
        /// There are none, so a schema that has a pattern is refused.
        pub(crate) enum Regex {}

        impl Regex {
            fn new(_: &str) -> Result<Self, std::io::Error> {
                Err(std::io::Error::other("this program lacks wsp-core's feature 'patterns'"))
            }

            pub(crate) fn is_match(&self, _: &str) -> bool {
                match *self {}
            }
        }
    }
}

/// Compiles `source`, in which `\d`, `\w` and `\b` are ASCII-only, as in ECMA-262.
pub(crate) fn pattern(source: &str) -> Result<Regex, String> {
    // regex-lite's classes are ASCII-only already.
    let translated = if cfg!(feature = "regex") { &translate(source) } else { source };
    Regex::new(translated).map_err(|error| bad_pattern(source, &error))
}

pub(crate) fn bad_pattern(source: &str, error: &dyn std::error::Error) -> String {
    // The lines before the last show the translation, which the author never wrote.
    let error = error.to_string();
    let reason = match error.lines().last().unwrap_or_default().trim_start_matches("error: ") {
        // Its tables would slow the start of every tool, and JSON Schema has no such flag.
        reason if reason.contains("case insensitivity") => "there is no (?i); write [Aa] instead",
        reason => reason,
    };
    format!("'{source}' is not a valid pattern: {reason}")
}

/// ECMA-262's white space.
const SPACE: &str =
    r"\t-\r \xA0\u{1680}\u{2000}-\u{200A}\u{2028}\u{2029}\u{202F}\u{205F}\u{3000}\u{FEFF}";

fn translate(source: &str) -> String {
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
    translated
}
