//! "Did you mean …?"

/// The candidate that `name` most likely misspells, if any is near enough.
///
/// ```
/// assert_eq!(wsp_core::nearest_name("tmies", ["name", "times"]), Some("times"));
/// ```
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    nearest_of(name, &mut candidates.into_iter())
}

fn nearest_of<'a>(name: &str, candidates: &mut dyn Iterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = (name.len() / 3).clamp(1, 3);
    candidates
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Whether two names differ at most by case, `_` and `-`, as `dry_run` and `dryRun` do.
#[inline]
pub(crate) fn same_but_for_style(one: &str, other: &str) -> bool {
    // Most pairs differ in their first letter.
    let first = |name: &str| name.bytes().next().filter(u8::is_ascii_alphabetic).map(|b| b | 32);
    first(one).zip(first(other)).is_none_or(|(one, other)| one == other) && same_letters(one, other)
}

fn same_letters(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !matches!(byte, b'_' | b'-')).map(|b| b.to_ascii_lowercase())
    }
    match one.is_ascii() && other.is_ascii() {
        true => letters(one).eq(letters(other)),
        false => letters(&one.to_lowercase()).eq(letters(&other.to_lowercase())),
    }
}
