//! Python's version numbers.

/// The numbers that `text` starts with, up to three: `3.14.0` of `3.14.0rc1` or `3.14.0.final.0`.
pub(super) fn numeric_prefix(text: &str) -> String {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    text[..end].split('.').filter(|part| !part.is_empty()).take(3).collect::<Vec<_>>().join(".")
}

/// The `X.Y` of a version.
pub(super) fn minor(version: &str) -> &str {
    version.match_indices('.').nth(1).map_or(version, |(end, _)| &version[..end])
}

/// Whether the version `X.Y.Z` is what a request for `X.Y` or `X.Y.Z` means.
pub(crate) fn satisfies(version: &str, request: &str) -> bool {
    version == request || minor(version) == request
}
