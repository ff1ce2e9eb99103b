//! What the command line does differently on each platform.

use std::borrow::Cow;

/// The keyboard, when stdin is something else.
#[cfg(feature = "questions")]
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

/// Runs `work`, which reads or writes UTF-8 on the terminal through a `File`. A Windows console
/// would otherwise take those bytes to be in an old code page.
#[inline]
pub(crate) fn in_utf8<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(windows)]
    let _pages = console::CodePages::utf8();
    work()
}

/// Says whether the terminal obeys escape sequences. A Windows console must first be asked to.
#[inline]
pub(crate) fn enable_escapes() -> bool {
    #[cfg(windows)]
    return console::enable_escapes();
    #[cfg(not(windows))]
    true
}

#[cfg(windows)]
mod console {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::System::Console::{
        ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleCP, GetConsoleMode, GetConsoleOutputCP,
        SetConsoleCP, SetConsoleMode, SetConsoleOutputCP,
    };

    /// The keyboard's and the screen's, which they get back when this is dropped.
    pub(super) struct CodePages(u32, u32);

    impl CodePages {
        pub(super) fn utf8() -> Self {
            const UTF8: u32 = 65001;
            // SAFETY: they have no preconditions.
            unsafe {
                let before = Self(GetConsoleCP(), GetConsoleOutputCP());
                let _ = (SetConsoleCP(UTF8), SetConsoleOutputCP(UTF8));
                before
            }
        }
    }

    impl Drop for CodePages {
        fn drop(&mut self) {
            // SAFETY: they have no preconditions.
            let _ = unsafe { (SetConsoleCP(self.0), SetConsoleOutputCP(self.1)) };
        }
    }

    /// With no console, escapes go to a file or a terminal emulator, which needs no asking.
    pub(super) fn enable_escapes() -> bool {
        let Ok(screen) = std::fs::File::options().read(true).write(true).open("CONOUT$") else {
            return true;
        };
        let (screen, mut mode) = (screen.as_raw_handle(), 0);
        // SAFETY: the handle is open.
        unsafe {
            GetConsoleMode(screen, &mut mode);
            SetConsoleMode(screen, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0
        }
    }
}

#[cfg(test)]
pub(crate) const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// Where other programs keep a user's settings. On Windows they go by `APPDATA`, if that is set.
#[cfg(feature = "install")]
pub(crate) fn settings_folder() -> Option<std::path::PathBuf> {
    let chosen = std::env::var_os("APPDATA").filter(|folder| cfg!(windows) && !folder.is_empty());
    chosen.map(Into::into).or_else(dirs::config_dir)
}
