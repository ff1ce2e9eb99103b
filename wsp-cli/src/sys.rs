//! What the command line does differently on each platform.

use std::borrow::Cow;

/// The keyboard, when stdin is something else.
pub(crate) const KEYBOARD: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

/// The words of a command, quoted as in a POSIX shell. On Windows a backslash is part of a path,
/// and escapes nothing. `None` if a quote is left open.
pub(crate) fn split_words(line: &str) -> Option<Vec<String>> {
    if !cfg!(windows) {
        return shlex::split(line);
    }
    // No argument can hold a NUL, so that can stand for the backslash meanwhile.
    let words = shlex::split(&line.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

/// A line that [`split_words`] reads as these words, for a person to paste into their shell.
pub(crate) fn join_words<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    if !cfg!(windows) {
        return shlex::try_join(words).unwrap_or_default();
    }
    let is_plain = |c: char| c.is_alphanumeric() || r"\/:._-=+~".contains(c);
    let quote = |word: &'a str| match !word.is_empty() && word.chars().all(is_plain) {
        true => Cow::from(word),
        false => format!("\"{}\"", word.replace('"', r#""'"'""#)).into(),
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

/// What to start for `name`. On Windows, the standard library would not look through `PATHEXT`.
#[cfg(feature = "client")]
pub(crate) fn program(name: &str) -> std::ffi::OsString {
    let found = cfg!(windows).then(|| which::which(name).ok());
    found.flatten().map_or_else(|| name.into(), Into::into)
}
