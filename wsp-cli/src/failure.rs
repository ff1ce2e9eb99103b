//! Why a command failed, and how that is reported.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write as _};

use console::style;
use serde_json::Value;
use wsp_core::{Error, Violation, code};

use crate::text;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(crate) status: u8,
    /// What to try next, for a person.
    hint: Option<String>,
    /// The method that was called, if one was.
    method: Option<String>,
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

    pub(crate) fn unknown_flag<'a>(flag: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let error = Error::new(code::INVALID_REQUEST, format!("Unknown flag: '{flag}'"));
        Self::unknown(match wsp_core::nearest_name(flag.trim_start_matches('-'), known) {
            Some(near) => error.with_field("suggestion", format!("--{near}")),
            None => error,
        })
    }

    pub(crate) fn unexpected(word: impl Display, advice: &str) -> Self {
        let message = format!("Unexpected argument '{word}'{advice}");
        Self::unknown(Error::new(code::INVALID_REQUEST, message))
    }

    pub(crate) fn repeated(flag: &str) -> Self {
        Self::usage(format_args!("--{flag} is given twice; give it once"))
    }

    pub(crate) fn io(doing: &str, error: io::Error) -> Self {
        Error::failed("io", format!("could not {doing}: {error}")).into()
    }

    /// Points a person to the help for `topic`, or to the listing if that is empty.
    pub(crate) fn see_help(mut self, program: &str, topic: &str) -> Self {
        let command = format!("{program} help {topic}");
        self.hint.get_or_insert_with(|| format!("For more, see '{}'.", command.trim_end()));
        self
    }

    pub(crate) fn in_call_of(self, method: &str) -> Self {
        Self { method: Some(method.into()), ..self }
    }

    /// Writes it to stderr: as text for a terminal or a log, else as the JSON error object.
    pub(crate) fn report(&self, is_log: bool) {
        let report = if is_log || io::stderr().is_terminal() {
            self.readable()
        } else {
            text::literal(&serde_json::json!(self.error).to_string()) + "\n"
        };
        let _ = io::stderr().write_all(report.as_bytes());
    }

    fn readable(&self) -> String {
        let message = self.error.message();
        let data = self.error.data().unwrap_or(&Value::Null);
        let violations = self.error.violations();
        // Several violations read better as a list than as the one sentence that joins them.
        let sentences = violations.iter().map(Violation::message);
        let (headline, listed): (_, Vec<_>) = match (&self.method, &violations[..]) {
            (Some(method), [_, _, ..])
                if self.error == Error::invalid_params(method, violations.clone()) =>
            {
                (format!("{method}:"), sentences.collect())
            }
            _ => {
                (message.into(), sentences.filter(|sentence| !message.contains(sentence)).collect())
            }
        };
        let label = style("error:").for_stderr().red().bold();
        let headline = text::lines(headline.trim_end());
        // A config's report labels each of its mistakes itself.
        let mut report = if data["reason"] == "invalid-config" {
            format!("{headline}\n")
        } else {
            format!("{label} {headline}\n")
        };
        for detail in listed.into_iter().map(String::from).chain(other_data(message, data)) {
            let _ = writeln!(report, "  {}", text::lines(detail.trim_end()));
        }
        if let Some(stderr) = data["stderr"].as_str().filter(|tail| !message.contains(tail.trim()))
        {
            for line in text::lines(&console::strip_ansi_codes(stderr.trim_end())).lines() {
                let _ = writeln!(report, "  {} {line}", style("|").for_stderr().dim());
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

/// The parts of an error's data that neither its message nor the rest of the report shows.
fn other_data(message: &str, data: &Value) -> Vec<String> {
    const SHOWN_OR_FOR_PROGRAMS: [&str; 6] =
        ["details", "stderr", "suggestion", "reason", "returncode", "violations"];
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
        Self { error, status: 1, hint: None, method: None }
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

impl From<lexopt::Error> for Failure {
    fn from(error: lexopt::Error) -> Self {
        Self::usage(error)
    }
}
