//! Python callables, each call in a child interpreter.

use std::ffi::OsString;
use std::io::Write;

use serde::Deserialize;

use super::data::Data;
use super::format::Timeout;
use super::read::At;
use super::source::Mistakes;
use crate::error::Error;
use crate::{Context, Progress, Stream};

const RUNNER: &str = include_str!("runner.py");

#[derive(Deserialize)]
struct Raised {
    exception: String,
    message: String,
    code: Option<i32>,
    /// If a part of the path names nothing, the paths that it could have been.
    known: Option<Vec<String>>,
}

pub(super) struct Callable<'a> {
    pub(super) folder: &'a str,
    pub(super) path: &'a At<String>,
    pub(super) timeout: Option<Timeout>,
}

pub(super) fn is_dotted_path(path: &str) -> bool {
    let is_identifier =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
    path.contains('.') && path.split('.').all(is_identifier)
}

impl Callable<'_> {
    pub(super) fn call(&self, params: String, context: &Context) -> Result<Data, Error> {
        let context = context.with_progress(|progress| {
            if let Progress::Output { stream: Stream::Stderr, bytes, .. } = progress {
                // A closed stderr is no reason to fail the call.
                let _ = std::io::stderr().write_all(bytes);
            }
        });
        self.run("call", params, &context)?.map_err(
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
    pub(super) fn check(&self, context: &Context, mistakes: &mut Mistakes) {
        let At { value: path, span } = self.path;
        let (why, known) = match self.run("check", "null".into(), context) {
            Ok(Ok(_)) => return,
            Ok(Err(Raised { message, known: Some(known), .. })) => (message, known),
            Ok(Err(Raised { exception, message, .. })) => {
                (format!("{exception}: {message}"), Vec::new())
            }
            Err(error) => (error.message().into(), Vec::new()),
        };
        mistakes
            .add(*span, format!("cannot import '{path}' in Python: {why}"))
            .help("modules are found beside this file, in python3 (or $WSP_PYTHON), then in the working directory")
            .suggest(path, known.iter().map(String::as_str));
    }

    fn run(
        &self,
        mode: &str,
        params: String,
        context: &Context,
    ) -> Result<Result<Data, Raised>, Error> {
        let python = std::env::var_os("WSP_PYTHON").filter(|python| !python.is_empty());
        let python = python.unwrap_or_else(|| "python3".into());
        let program = python.to_string_lossy().into_owned();
        let args = ["-u", "-c", RUNNER, self.folder, &self.path.value, mode].map(OsString::from);
        let mut command = context.command([python].into_iter().chain(args)).stdin(params);
        // A limit meant for the call may be too short for Python to start in.
        if let (Some(Timeout(timeout)), "call") = (self.timeout, mode) {
            command = command.timeout(timeout);
        }
        let mut output = command.run()?;
        let reply = std::mem::take(&mut output.stdout);
        let answer = match reply.split_at_checked(1) {
            Some(("R", result)) => Data::parse(result.into(), context.limits().nesting).map(Ok),
            Some(("E", raised)) => crate::schema::from_json(raised).map(Err),
            _ => Err("it ended without answering".into()),
        };
        answer.map_err(|why| {
            output.failure(&program, "invalid-json-output", format!("{}: {why}", self.path.value))
        })
    }
}
