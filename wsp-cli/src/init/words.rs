//! The brackets and ellipses with which help writes a command line.

/// Splits at each `separator` that is outside brackets, and leaves out empty parts.
pub(super) fn split(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0_usize;
    let parts = text.split(|c| {
        depth = depth_after(depth, c);
        c == separator && depth == 0
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// What is between the brackets, if one pair that begins with `open` surrounds all of `word`.
pub(super) fn enclosed(word: &str, open: char) -> Option<&str> {
    let rest = word.strip_prefix(open)?;
    let mut depth = 1;
    let close = rest.find(|c| {
        depth = depth_after(depth, c);
        depth == 0
    })?;
    (close + 1 == rest.len()).then(|| &rest[..close])
}

/// The word without a final `...`, and whether it had one.
pub(super) fn without_ellipsis(word: &str) -> (&str, bool) {
    word.strip_suffix("...").map_or((word, false), |word| (word, true))
}

fn depth_after(depth: usize, c: char) -> usize {
    match c {
        '[' | '(' | '<' | '{' => depth + 1,
        ']' | ')' | '>' | '}' => depth.saturating_sub(1),
        _ => depth,
    }
}
