//! Python callables. Those of one config file share an interpreter, as they would in a Python
//! program, so that each module is loaded once.

mod turns;

use std::io;
use std::process::Command;
use std::time::Duration;

use serde::Deserialize;

use self::turns::Turns;
use crate::error::Error;
use crate::method::context::Context;
use crate::process::worker::{Unanswered, Worker};
use crate::process::{DEFAULT_TIMEOUT, describe_exit};
use crate::sys::programs;
use crate::sys::resources::is_shortage;
use crate::{json, schema};

const RUNNER: &str = include_str!("runner.py");

#[derive(Deserialize)]
struct Raised {
    exception: String,
    message: String,
    code: Option<i32>,
    data: Option<serde_json::Value>,
    /// If a part of the path names nothing, the paths that it could have been.
    known: Option<Vec<String>>,
}

/// Runs the Python imports of one config. Dropping it ends the interpreter.
pub(super) struct Python {
    folder: String,
    worker: Turns<Option<Worker>>,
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
        Self { folder: folder.into(), worker: Turns::default() }
    }

    /// Takes JSON text, and gives it on one line.
    pub(super) fn call(
        &self,
        path: &str,
        params: &str,
        timeout: Option<Duration>,
        context: &Context,
    ) -> Result<String, Error> {
        self.ask(path, params, timeout, context)?.map_err(
            |Raised { exception, message, code, data, .. }| {
                let message = if message.is_empty() { exception.clone() } else { message };
                let error = match code {
                    Some(code) => Error::new(code, message),
                    None => Error::failed("handler-error", message),
                };
                match data {
                    Some(data) => error.with_data(data),
                    None => error.with_field("exception", exception),
                }
            },
        )
    }

    /// Imports the callable without calling it.
    pub(super) fn check(&self, path: &str, context: &Context) -> Result<(), ImportError> {
        let (reason, known) = match self.ask(path, "", Some(DEFAULT_TIMEOUT), context) {
            Ok(Ok(_)) => return Ok(()),
            Ok(Err(Raised { message, known: Some(known), .. })) => (message, known),
            Ok(Err(Raised { exception, message, .. })) => {
                (format!("{exception}: {message}"), Vec::new())
            }
            Err(error) => (error.message().into(), Vec::new()),
        };
        Err(ImportError { reason, known })
    }

    /// With empty `params`, the callable is only looked for.
    fn ask(
        &self,
        path: &str,
        params: &str,
        timeout: Option<Duration>,
        context: &Context,
    ) -> Result<Result<String, Raised>, Error> {
        let limits = context.limits();
        let fail = |why, detail| unanswered(path, why, detail, limits.output_bytes);
        let mut turn = self
            .worker
            .wait(timeout, &context.cancel)
            .map_err(|why| fail(why, " while it waited for another call"))?;
        let living = turn.take().and_then(|mut worker| worker.is_running().then_some(worker));
        let worker = turn.insert(living.map_or_else(|| self.spawn(), Ok)?);
        let folder = context.given_folder().map(|folder| folder.as_os_str().as_encoded_bytes());
        let frames = [path.as_bytes(), params.as_bytes(), folder.unwrap_or_default()];
        let answer =
            worker.ask(&frames, limits.output_bytes.saturating_add(1), timeout, &context.cancel);
        drop(turn);
        let answer = String::from_utf8(answer.map_err(|why| fail(why, ", and was stopped"))?)
            .unwrap_or_default();
        let answer = match answer.split_at_checked(1) {
            Some(("R", result)) => json::one_line(result.into(), limits.nesting).map(Ok),
            Some(("E", raised)) => schema::from_json_lenient(raised).map(Err),
            _ => Err("its answer cannot be read".into()),
        };
        answer.map_err(|why| Error::failed("invalid-json-output", format!("{path}: {why}")))
    }

    fn spawn(&self) -> Result<Worker, Error> {
        let python = std::env::var_os("WSP_PYTHON").filter(|python| !python.is_empty());
        let python = python.unwrap_or_else(programs::python);
        let mut command = Command::new(&python);
        command.args(["-u", "-c", RUNNER, &self.folder]);
        Worker::spawn(command).map_err(|error| {
            let program = python.to_string_lossy();
            let why = match error.kind() {
                io::ErrorKind::NotFound => "no such program; install it or set WSP_PYTHON".into(),
                _ => error.to_string(),
            };
            let reason = if is_shortage(&error) { "out-of-resources" } else { "spawn-failed" };
            Error::failed(reason, format!("cannot run '{program}': {why}"))
                .with_field("program", program)
        })
    }
}

/// `detail` says what became of a call that ran out of time.
fn unanswered(path: &str, why: Unanswered, detail: &str, output_bytes: usize) -> Error {
    let failed = |reason, what: String| Error::failed(reason, format!("'{path}' {what}"));
    match why {
        Unanswered::Cancelled => Error::cancelled(),
        Unanswered::TimedOut(limit) => {
            failed("timeout", format!("ran past its timeout of {} s{detail}", limit.as_secs_f64()))
        }
        Unanswered::TooLarge => failed(
            "output-too-large",
            format!("returned more than the limit 'output-bytes' of {output_bytes}"),
        ),
        Unanswered::Exited(exit_code) => {
            let what = format!("ended without answering: Python {}", describe_exit(exit_code));
            failed("invalid-json-output", what).with_field("returncode", exit_code)
        }
        Unanswered::Io(error) => {
            failed("handler-error", format!("lost its Python process: {error}"))
        }
    }
}
