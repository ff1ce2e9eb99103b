//! Python callables, each call in a child interpreter.

use std::ffi::OsString;
use std::io::Write;
use std::time::Duration;

use serde::Deserialize;

use crate::error::Error;
use crate::method::context::Context;
use crate::task::progress::Progress;
use crate::task::progress::Stream;

const RUNNER: &str = include_str!("runner.py");

#[derive(Deserialize)]
struct Raised {
    exception: String,
    message: String,
    code: Option<i32>,
    /// If a part of the path names nothing, the paths that it could have been.
    known: Option<Vec<String>>,
}

/// Runs the Python imports of one config.
pub(super) struct Python {
    folder: String,
}

/// Why a dotted path names no callable.
pub(super) struct ImportError {
    pub(super) reason: String,
    /// The paths that it could have been.
    pub(super) known: Vec<String>,
}

pub(super) fn is_dotted_path(path: &str) -> bool {
    let is_identifier =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
    path.contains('.') && path.split('.').all(is_identifier)
}

impl Python {
    /// `folder` is where modules are looked for first.
    pub(super) fn new(folder: &str) -> Self {
        Self { folder: folder.into() }
    }

    /// Takes JSON text, and gives it on one line.
    pub(super) fn call(
        &self,
        path: &str,
        params: &str,
        timeout: Option<Duration>,
        context: &Context,
    ) -> Result<String, Error> {
        let context = context.with_progress(|progress| {
            if let Progress::Output { stream: Stream::Stderr, bytes, .. } = progress {
                // A closed stderr is no reason to fail the call.
                let _ = std::io::stderr().write_all(bytes);
            }
        });
        self.run("call", path, params, timeout, &context)?.map_err(
            |Raised { exception, message, code, .. }| {
                let message = if message.is_empty() { exception.clone() } else { message };
                let error = match code {
                    Some(code) => Error::new(code, message),
                    None => Error::failed("handler-error", message),
                };
                error.with_field("exception", exception)
            },
        )
    }

    /// Imports the callable without calling it.
    pub(super) fn check(&self, path: &str, context: &Context) -> Result<(), ImportError> {
        let (reason, known) =
            match self.run("check", path, "null", Some(crate::process::DEFAULT_TIMEOUT), context) {
                Ok(Ok(_)) => return Ok(()),
                Ok(Err(Raised { message, known: Some(known), .. })) => (message, known),
                Ok(Err(Raised { exception, message, .. })) => {
                    (format!("{exception}: {message}"), Vec::new())
                }
                Err(error) => (error.message().into(), Vec::new()),
            };
        Err(ImportError { reason, known })
    }

    fn run(
        &self,
        mode: &str,
        path: &str,
        params: &str,
        timeout: Option<Duration>,
        context: &Context,
    ) -> Result<Result<String, Raised>, Error> {
        let python = std::env::var_os("WSP_PYTHON").filter(|python| !python.is_empty());
        let python = python.unwrap_or_else(|| "python3".into());
        let program = python.to_string_lossy().into_owned();
        let args = ["-u", "-c", RUNNER, &self.folder, path, mode].map(OsString::from);
        let command =
            context.command([python].into_iter().chain(args)).stdin(params).timeout(timeout);
        let mut output = command.run()?;
        let reply = std::mem::take(&mut output.stdout);
        let answer = match reply.split_at_checked(1) {
            Some(("R", result)) => {
                crate::json::one_line(result.into(), context.limits().nesting).map(Ok)
            }
            Some(("E", raised)) => crate::schema::from_json(raised).map(Err),
            _ => Err("it ended without answering".into()),
        };
        answer.map_err(|why| {
            output.failure(&program, "invalid-json-output", format!("{}: {why}", path))
        })
    }
}
