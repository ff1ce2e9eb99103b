//! Python's version numbers.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;

use crate::system::platform;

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

/// Whether a name is an interpreter's, such as `python3.12` or `pypy3`.
pub(super) fn is_interpreter_name(name: &str) -> bool {
    let mut rests = ["python", "pypy", "graalpy"].iter().filter_map(|stem| name.strip_prefix(stem));
    rests.any(|rest| rest.chars().all(|c| c.is_ascii_digit() || ".tdmw".contains(c)))
}

/// Whether a path ends in an interpreter's name.
pub(crate) fn is_interpreter(path: &Path) -> bool {
    let name = platform::program_name(path);
    let is_program = || path.to_string_lossy().to_lowercase().ends_with(EXE_SUFFIX);
    is_interpreter_name(&name) && is_program()
}

/// Whether a requirement, in PEP 440's syntax or Poetry's, allows `X.Y.Z` or any release of `X.Y`.
pub(super) fn is_allowed(version: &str, requirement: &str) -> bool {
    const PATCHES: std::ops::Range<u64> = 0..100;
    let allows = |version: &[u64]| requirement.split('|').any(|range| is_in(version, range));
    match numbers(version)[..] {
        [major, minor] => PATCHES.into_iter().any(|patch| allows(&[major, minor, patch])),
        ref exact => allows(exact),
    }
}

pub(crate) fn numbers(text: &str) -> Vec<u64> {
    numeric_prefix(text).split('.').filter_map(|part| part.parse().ok()).collect()
}

/// Whether the version meets each comparison of a range such as `>=3.9, !=3.10.*`.
fn is_in(version: &[u64], range: &str) -> bool {
    let mut rest = range.trim();
    if rest.is_empty() {
        return false;
    }
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let end = rest[start..].find([',', ' ']).map_or(rest.len(), |length| start + length);
        let (operator, text) = (rest[..start].trim_matches([',', ' ']), &rest[start..end]);
        let bound = numbers(text);
        let padded: Vec<_> = bound.iter().copied().chain([0; 3]).take(3).collect();
        let order = version.cmp(&padded);
        let shares = |length: usize| version.starts_with(&bound[..length.min(bound.len())]);
        let equals = if text.ends_with('*') { shares(3) } else { order.is_eq() };
        let holds = match operator {
            ">=" => order.is_ge(),
            ">" => order.is_gt(),
            "<=" => order.is_le(),
            "<" => order.is_lt(),
            "!=" => !equals,
            "^" => order.is_ge() && shares(1),
            "~" => order.is_ge() && shares(2),
            "~=" => order.is_ge() && shares(bound.len().saturating_sub(1)),
            // Projects write `==3.12` and mean any 3.12, which is how the tools take it.
            _ => shares(3),
        };
        if !holds {
            return false;
        }
        rest = &rest[end..];
    }
    true
}

#[cfg(test)]
mod tests {
    use super::is_allowed;

    #[test]
    fn requirements_are_read_in_both_syntaxes() {
        for (requirement, allowed, excluded) in [
            (">=3.13", "3.13", "3.9"),
            (">= 3.9, < 3.12", "3.11.7", "3.12"),
            (">=3.11.4", "3.11", "3.11.3"),
            (">=3.8,!=3.9.*", "3.10", "3.9"),
            ("~=3.10", "3.13.1", "3.9"),
            ("~=3.10.2", "3.10.5", "3.11"),
            ("==3.12.*", "3.12.4", "3.13"),
            ("^3.10", "3.13", "4.0"),
            ("~2.7 || >=3.9 <3.11", "3.10.1", "3.8"),
        ] {
            assert!(is_allowed(allowed, requirement), "{allowed} {requirement}");
            assert!(!is_allowed(excluded, requirement), "{excluded} {requirement}");
        }
        assert!(is_allowed("3.9", "*"));
    }
}
