//! `--raw`: passes on a command's own output and exit status.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use wsp_core::{Cancel, Error, MethodInfo, Output, Progress, Stream};

use crate::failure::{Failure, Result};
use crate::output;

/// What a shell reports for a command that was ended by SIGPIPE.
const READER_LEFT: u8 = 141;

pub(crate) struct RawOutput {
    stdout: File,
    cancel: Cancel,
    has_streamed: AtomicBool,
    write_error: OnceLock<io::Error>,
}

impl RawOutput {
    /// `cancel` stops the call once its output has nowhere to go.
    pub(crate) fn new(stdout: File, cancel: Cancel) -> Arc<Self> {
        Arc::new(Self { stdout, cancel, has_streamed: false.into(), write_error: OnceLock::new() })
    }

    pub(crate) fn listener(self: &Arc<Self>) -> impl Fn(&Progress) + Send + Sync + use<> {
        let raw = Arc::clone(self);
        move |progress| {
            if let Progress::Output { stream, bytes, is_result: true } = progress {
                raw.has_streamed.store(true, Ordering::Relaxed);
                raw.write(*stream, bytes);
            }
        }
    }

    /// Writes what was not streamed, and returns the exit status.
    pub(crate) fn finish(&self, result: Result<String, Error>) -> Result<u8> {
        let output = result.as_ref().ok().and_then(|json| as_output(json));
        if let Some(output) = output.as_ref().filter(|_| !self.has_streamed.load(Ordering::Relaxed))
        {
            self.write(Stream::Stdout, output.stdout.as_bytes());
            self.write(Stream::Stderr, output.stderr.as_bytes());
        }
        match (self.write_error.get().map(io::Error::kind), output) {
            (Some(ErrorKind::BrokenPipe), _) => Ok(READER_LEFT),
            (Some(kind), _) => Err(Failure::io("write the command's output", kind.into())),
            (None, Some(output)) => Ok(status(output.exit_code)),
            (None, None) => {
                let stdout = self.stdout.try_clone().map_err(|e| Failure::io("use stdout", e))?;
                output::print_json(stdout, result?).map(|()| 0)
            }
        }
    }

    fn write(&self, stream: Stream, bytes: &[u8]) {
        let written = match stream {
            Stream::Stdout => crate::sys::in_utf8(|| (&self.stdout).write_all(bytes)),
            Stream::Stderr => io::stderr().write_all(bytes),
        };
        if let Err(error) = written {
            self.write_error.get_or_init(|| error);
            self.cancel.cancel();
        }
    }
}

/// Whether the method's result may be a command's output. One that makes something else of the
/// output needs to read it.
pub(crate) fn may_give_output(method: &MethodInfo) -> bool {
    method.output_schema.as_ref().is_none_or(|schema| {
        let is_any = schema.get("type").is_none();
        is_any || schema.pointer("/properties/exit_code").is_some()
    })
}

fn as_output(json: &str) -> Option<Output> {
    // Serde would also take a list of a number and two strings.
    json.trim_start().starts_with('{').then(|| serde_json::from_str(json).ok())?
}

/// As in a shell, death by signal N is 128 + N. No failure may wrap round to 0.
fn status(exit_code: i32) -> u8 {
    let status = if exit_code < 0 { 128_i32.saturating_sub(exit_code) } else { exit_code };
    u8::try_from(status).unwrap_or(u8::MAX)
}
