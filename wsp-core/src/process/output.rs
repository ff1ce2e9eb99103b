//! What a command leaves when it has run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::error::secrets::Secrets;
use crate::sys::group::describe_crash;

/// How much of a failed command's stdout, and of its stderr, goes into the error.
pub(crate) const TAIL_BYTES: usize = 4096;

/// A command's exit status and output.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Output {
    /// The exit status, or -N after death by signal N.
    pub exit_code: i32,
    /// Standard output, with replacement characters for bytes that are not UTF-8.
    pub stdout: String,
    /// Standard error, likewise.
    pub stderr: String,
}

impl Output {
    /// For an error, which takes only the tails: half of a secret would not be recognised there.
    pub(crate) fn masked(&self, secrets: &Secrets) -> Self {
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|text| secrets.redact(text).into());
        Self { exit_code: self.exit_code, stdout, stderr }
    }

    /// The error for a `program` that gave this output. Its arguments may be secret and stay out.
    pub(crate) fn failure(&self, program: &str, reason: &str, message: impl Into<String>) -> Error {
        let error = Error::failed(reason, message).with_field("program", program);
        let error = error.with_field("stderr", tail(&self.stderr));
        if self.stdout.trim_start().is_empty() {
            error
        } else {
            error.with_field("stdout", tail(&self.stdout))
        }
    }

    /// The error for a `program` whose exit status does not count as success.
    pub(crate) fn bad_exit(&self, program: &str) -> Error {
        let message = format!("'{program}' {}", describe_exit(self.exit_code));
        self.failure(program, "non-zero-exit", message).with_field("returncode", self.exit_code)
    }
}

/// What a program with this exit code did, to follow its name.
pub(crate) fn describe_exit(exit_code: i32) -> String {
    match exit_code {
        ..0 => describe_crash(exit_code),
        status => format!("exited with status {status}"),
    }
}

/// The end of `text`, without colours and other terminal escapes.
fn tail(text: &str) -> String {
    fn last(text: &str, bytes: usize) -> &str {
        &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
    }
    // Stripped before the last cut, which might fall inside an escape.
    last(&anstream::adapter::strip_str(last(text, 16 * TAIL_BYTES)).to_string(), TAIL_BYTES).into()
}
