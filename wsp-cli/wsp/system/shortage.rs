//! Tells a lack of files, memory or processes from a fault in what was being read or run.

use std::io;

use anyhow::{Result, anyhow};
use wsp_core::{Error, Output};

/// The C libraries' words for EMFILE, ENFILE, ENOMEM and EAGAIN. A child can pass on only these.
const MESSAGES: [&str; 5] = [
    "Too many open files",
    "No file descriptors available",
    "Cannot allocate memory",
    "Out of memory",
    "Resource temporarily unavailable",
];

/// How a process ends when the kernel kills it to free memory.
const KILLED: i32 = -9;

fn is_mentioned(text: &str) -> bool {
    MESSAGES.iter().any(|message| text.contains(message))
}

/// `None` if the file cannot be read. A shortage says nothing about the file, so it is an error.
pub(crate) fn readable<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error)
            if error.kind() == io::ErrorKind::OutOfMemory || is_mentioned(&error.to_string()) =>
        {
            Err(error)
        }
        result => Ok(result.ok()),
    }
}

/// `None` if the program cannot be run or hangs. A shortage or a cancel is an error.
pub(crate) fn runnable(result: Result<Output, Error>) -> Result<Option<Output>> {
    match result {
        Ok(output) => check(output).map(Some),
        Err(error) => {
            let reason = error.data().and_then(|data| data["reason"].as_str());
            let is_its_fault = matches!(reason, Some("spawn-failed" | "timeout"));
            if is_its_fault && !is_mentioned(error.message()) {
                Ok(None)
            } else {
                Err(error.into())
            }
        }
    }
}

/// Fails if a shortage stopped the command that gave this output.
pub(crate) fn check(output: Output) -> Result<Output> {
    if output.exit_code == KILLED {
        Err(anyhow!("Python was killed, perhaps for lack of memory"))
    } else if output.exit_code != 0 && is_mentioned(&output.stderr) {
        Err(anyhow!("the system could not run Python: {}", output.stderr.trim()))
    } else {
        Ok(output)
    }
}
