//! Why a command failed, and how that is reported.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write as _};

use serde_json::Value;
use wsp_core::{Error, Subject, Violation, code};

use crate::flags::Flag;
use crate::output::Format;
use crate::terminal::{self, DIM, ERROR};
use crate::text;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(crate) status: u8,
    /// What to try next, for a person.
    hint: Option<String>,
    /// The error's violations, said of flags. They replace its message for a person.
    mistakes: Vec<String>,
}

impl Failure {
    /// A command line that cannot be carried out.
    pub(crate) fn usage(message: impl Display) -> Self {
        Error::new(code::INVALID_REQUEST, message.to_string()).into()
    }

    /// A flag, method or other word that means nothing here.
    pub(crate) fn unknown(error: Error) -> Self {
        Self { status: 2, ..error.into() }
    }

    /// `near` is the flag that was probably meant, without its dashes.
    pub(crate) fn unknown_flag(flag: &str, near: Option<&str>, advice: &str) -> Self {
        let error = Error::new(code::INVALID_REQUEST, format!("Unknown flag: '{flag}'{advice}"));
        Self::unknown(error).suggest(near.map(|near| format!("--{near}")))
    }

    pub(crate) fn not_among<'a>(
        what: &str,
        given: &str,
        choices: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let choices = Vec::from_iter(choices);
        let not = if given.is_empty() { String::new() } else { format!(", not '{given}'") };
        Self::usage(format_args!("{what} must be one of {}{not}", choices.join(", ")))
            .suggest(wsp_core::nearest_name(given, choices))
    }

    pub(crate) fn not_unicode(what: &str) -> Self {
        Self::usage(format_args!("{what} is not valid unicode; write it in UTF-8"))
    }

    pub(crate) fn suggest(mut self, near: Option<impl Into<Value>>) -> Self {
        if let Some(near) = near {
            self.error = self.error.with_field("suggestion", near);
        }
        self
    }

    pub(crate) fn unexpected(word: impl Display, advice: &str) -> Self {
        let message = format!("Unexpected argument '{word}'{advice}");
        Self::unknown(Error::new(code::INVALID_REQUEST, message))
    }

    pub(crate) fn repeated(flag: &str) -> Self {
        Self::usage(format_args!("{flag} is given twice; give it once"))
    }

    pub(crate) fn io(doing: &str, error: io::Error) -> Self {
        Error::failed("io", format!("could not {doing}: {error}")).into()
    }

    /// Points a person to the help for `topic`, or to the listing if that is empty.
    pub(crate) fn see_help(mut self, program: &str, topic: &str) -> Self {
        let command = format!("{program} help {}", topic.replace('/', " "));
        self.hint.get_or_insert_with(|| format!("For more, see '{}'.", command.trim_end()));
        self
    }

    /// Names flags in place of params, if this is how `method` itself refused its params.
    pub(crate) fn of_flags(mut self, method: &str, flags: &[Flag]) -> Self {
        let violations = self.error.violations();
        if self.error.message() == Error::invalid_params(method, violations.clone()).message() {
            self.mistakes = violations.iter().map(|one| said_of_flag(one, flags)).collect();
        }
        self
    }

    /// Writes it to stderr: as text for a person, else as the JSON error object.
    pub(crate) fn report(mut self, format: Option<Format>) {
        // The errors of `Cli::setup` come from no call, which would have done this.
        let message = wsp_core::redact(self.error.message()).into_owned();
        self.error = self.error.with_message(message);
        let report = match Format::choose(format, io::stderr().is_terminal()) {
            Format::Text if terminal::has_colour(&io::stderr()) => self.readable(),
            Format::Text => terminal::without_escapes(&self.readable()),
            Format::Json => text::literal(&serde_json::json!(self.error).to_string()) + "\n",
        };
        let _ = io::stderr().write_all(report.as_bytes());
    }

    fn readable(&self) -> String {
        let message = self.error.message();
        let data = self.error.data().unwrap_or(&Value::Null);
        let (headline, listed) = match &self.mistakes[..] {
            [] => {
                let sentences = self.error.violations().into_iter().map(|v| v.message().to_owned());
                (message.into(), sentences.filter(|sentence| !message.contains(sentence)).collect())
            }
            [only] => (only.clone(), Vec::new()),
            several => (format!("{} arguments are wrong:", several.len()), several.to_vec()),
        };
        let headline = text::lines(headline.trim_end());
        // A config's report labels each of its mistakes itself.
        let mut report = if data["reason"] == "invalid-config" {
            format!("{headline}\n")
        } else {
            format!("{ERROR}error:{ERROR:#} {headline}\n")
        };
        for detail in listed.into_iter().chain(other_data(message, data)) {
            let _ = writeln!(report, "  {}", text::lines(detail.trim_end()));
        }
        if let Some(stderr) = data["stderr"].as_str().filter(|tail| !message.contains(tail.trim()))
        {
            for line in text::lines(&terminal::without_escapes(stderr.trim_end())).lines() {
                let _ = writeln!(report, "  {DIM}|{DIM:#} {line}");
            }
        }
        if let Some(near) = data["suggestion"].as_str() {
            let _ = writeln!(report, "Did you mean '{}'?", text::literal(near));
        }
        if let Some(hint) = &self.hint {
            let _ = writeln!(report, "{}", text::literal(hint));
        }
        report
    }
}

/// `param 'tags[0]' is …` as `--tags[0] is …`, and likewise for another param that it mentions.
fn said_of_flag(violation: &Violation, flags: &[Flag]) -> String {
    let key = violation.pointer().split('/').nth(1).unwrap_or_default();
    let key = key.replace("~1", "/").replace("~0", "~");
    let mut sentence = match flags.iter().find(|flag| flag.param.name == key) {
        Some(flag) => {
            let subject = match violation.path().strip_prefix(&key).unwrap_or_default() {
                "" if violation.rule() == "required" => flag.label(),
                "" => match &flag.options.env {
                    Some(name) if std::env::var_os(name).is_some() => {
                        format!("{} (or ${name})", flag.label())
                    }
                    _ => flag.label(),
                },
                inner => format!("--{}{inner}", flag.name),
            };
            // Nobody types null for an option that they can leave out.
            violation.describe(Subject::Named(&subject)).replace(" or null", "")
        }
        None => violation.message().into(),
    };
    if matches!(violation.rule(), "conflict" | "requires") {
        for flag in flags {
            let quoted = format!("'{}'", flag.param.name);
            sentence = sentence.replace(&format!("param {quoted}"), &quoted);
            sentence = sentence.replace(&quoted, &flag.label());
        }
    }
    sentence
}

/// The parts of an error's data that neither its message nor the rest of the report shows.
fn other_data(message: &str, data: &Value) -> Vec<String> {
    const SHOWN_OR_FOR_PROGRAMS: [&str; 7] =
        ["details", "stderr", "suggestion", "reason", "returncode", "exit_status", "violations"];
    let fields = match data {
        Value::Null => Vec::new(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.as_str(), value)).collect(),
        other => vec![("data", other)],
    };
    let is_shown = |(key, value): &(&str, String)| {
        SHOWN_OR_FOR_PROGRAMS.contains(key) || message.contains(value)
    };
    let fields = fields.into_iter().map(|(key, value)| (key, text::plain(value)));
    fields.filter(|field| !is_shown(field)).map(|(key, value)| format!("{key}: {value}")).collect()
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { status: error.exit_status().unwrap_or(1), error, hint: None, mistakes: Vec::new() }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        #[cfg(feature = "config")]
        if let Some(mistakes) = error.downcast_ref::<wsp_core::ConfigError>() {
            return Error::failed("invalid-config", mistakes.to_string()).into();
        }
        Error::from(error).into()
    }
}
