//! What differs between shells: their scripts, and how they quote.
//!
//! clap_complete's own scripts do not serve. Bash's puts offers on the line unquoted, and
//! PowerShell's runs the line as code.

use std::env;

use super::offers::Offers;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shell {
    Bash,
    Zsh,
    Fish,
    Pwsh,
}

/// The line up to the cursor, without the program's name.
pub(super) struct Typed {
    pub(super) before: Vec<String>,
    pub(super) current: String,
    /// The quote that the current word has left open.
    quote: Option<char>,
    /// The end of the current word as it stands on the line, which is all that bash replaces.
    tail: String,
}

impl Shell {
    pub(super) const NAMES: [&str; 4] = ["bash", "zsh", "fish", "powershell"];

    pub(super) fn named(name: &str) -> Option<Self> {
        let at = Self::NAMES.iter().position(|&known| known == name)?;
        Some([Self::Bash, Self::Zsh, Self::Fish, Self::Pwsh][at])
    }

    /// `command` starts the program that is called `name`.
    pub(super) fn script(self, name: &str, command: &[String]) -> String {
        let template = match self {
            Self::Bash => include_str!("script.bash"),
            Self::Zsh => include_str!("script.zsh"),
            Self::Fish => include_str!("script.fish"),
            Self::Pwsh => include_str!("script.ps1"),
        };
        let only = |allowed: &str| {
            name.replace(|c: char| !(c.is_alphanumeric() || allowed.contains(c)), "_")
        };
        let command: Vec<_> = command.iter().map(|word| self.quoted(word)).collect();
        // The command goes in last, so that nothing in it is taken for a slot.
        template
            .replace("__FUNCTION__", &format!("_{}", only("")))
            .replace("__PROGRAM__", &only("-._+"))
            .replace("__COMMAND__", &command.join(" "))
    }

    /// What a script passes: bash the whole line, and the others the earlier words, unquoted.
    pub(super) fn read(self, before: &[String], current: &str) -> Typed {
        let (mut words, quote) = match self {
            Self::Bash => split(before.first().map_or("", String::as_str)),
            Self::Fish => ([before, &split(current).0].concat(), None),
            _ => ([before, &[current.into()]].concat(), None),
        };
        let (tail, current) = (current.into(), words.pop().unwrap_or_default());
        let at_home = |word: String| match word.strip_prefix("~/").zip(env::home_dir()) {
            Some((rest, home)) => home.join(rest).display().to_string(),
            None => word,
        };
        let before = words.into_iter().skip((self == Self::Bash).into()).map(at_home).collect();
        Typed { before, current, quote, tail }
    }

    /// A line that says whether to offer files, and then a line for each offer.
    pub(super) fn write(self, typed: &Typed, offers: &Offers) -> String {
        let mut reply = String::from(if offers.has_files { "files\n" } else { "words\n" });
        for (word, about) in &offers.words {
            let for_zsh = |text: &str| text.replace('\\', r"\\").replace(':', r"\:");
            reply += &match self {
                Self::Bash => {
                    typed.tail.clone() + &escaped(&word[typed.current.len()..], typed.quote)
                }
                Self::Zsh if about.is_empty() => for_zsh(word),
                Self::Zsh => format!("{}:{}", for_zsh(word), for_zsh(about)),
                Self::Fish => format!("{word}\t{about}"),
                Self::Pwsh if word.chars().all(is_plain) && !is_split(word) => {
                    format!("{word}\t{word}\t{about}")
                }
                Self::Pwsh => format!("{}\t{word}\t{about}", self.quoted(word)),
            };
            reply.push('\n');
        }
        reply
    }

    fn quoted(self, word: &str) -> String {
        let escape = |c: char| match (self, c) {
            (Self::Fish, '\'' | '\\') => format!("\\{c}"),
            (Self::Bash | Self::Zsh, '\'') => r"'\''".into(),
            // PowerShell takes typographic quotes for plain ones.
            (Self::Pwsh, '\'' | '‘'..='‛') => format!("{c}{c}"),
            _ => c.into(),
        };
        format!("'{}'", word.chars().map(escape).collect::<String>())
    }
}

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || "-_./=:+".contains(c)
}

/// PowerShell may take `-a.b` for two words.
fn is_split(word: &str) -> bool {
    word.starts_with('-') && word.contains(['.', ':'])
}

/// `text` as bash needs it after an open `quote`, or else outside quotes.
fn escaped(text: &str, quote: Option<char>) -> String {
    let escape = |c: char| match (quote, c) {
        (Some('\''), '\'') => r"'\''".into(),
        (Some('"'), '!') => r#""\!""#.into(),
        (Some('"'), '"' | '$' | '`' | '\\') => format!("\\{c}"),
        (None, _) if !is_plain(c) => format!("\\{c}"),
        _ => String::from(c),
    };
    text.chars().map(escape).collect()
}

/// The words of an unfinished line, of which the last may be empty, and the quote left open.
fn split(line: &str) -> (Vec<String>, Option<char>) {
    // One more letter makes a word of nothing, and ends a dangling backslash.
    let closed = |quote: Option<char>| {
        let mut words = shlex::split(&format!("{line}x{}", String::from_iter(quote)))?;
        words.last_mut()?.pop();
        Some((words, quote))
    };
    [None, Some('\''), Some('"')].into_iter().find_map(closed).unwrap_or_default()
}
