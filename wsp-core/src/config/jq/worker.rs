//! The helper process that runs filters, and the messages to and from it.
//!
//! A request's frames are the limits, the code, the input and each variable. An answer is `R` and
//! the result, or `E` and the error, as JSON.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::time::Duration;
use std::{panic, thread};

use super::engine::{self, Program, Stop, Value};
use crate::error::{Error, clip};
use crate::method::context::Context;
use crate::process::worker::{Unanswered, Worker, append_frame, read_frame};
use crate::process::{describe_exit, helper};
use crate::sys::{Exhausted, confine, executable};
use crate::{json, schema};

/// A filter may take this many times the limit `output-bytes` in memory.
const MEMORY_PER_OUTPUT_BYTE: usize = 16;
const LEAST_MEMORY_BYTES: usize = 64 << 20;
/// Only what a filter uses of its stack takes memory.
const STACK_BYTES: usize = 256 << 20;
const MOST_CACHED_PROGRAMS: usize = 1000;

helper!(static HELPER = "wsp-filter", main);

/// A filter and what to run it on. The input and the variables are JSON.
pub(super) struct Request<'a> {
    pub(super) code: &'a str,
    pub(super) input: &'a str,
    pub(super) variables: &'a [Cow<'a, str>],
}

/// The limits `nesting` and `output-bytes`.
type Limits = (usize, usize);

pub(super) fn spawn() -> io::Result<Worker> {
    let mut command = HELPER.command()?;
    // Running out of memory is an ordinary end for it.
    command.env("RUST_BACKTRACE", "0");
    Worker::spawn(command)
}

pub(super) fn run(
    worker: &mut Worker,
    request: &Request<'_>,
    timeout: Option<Duration>,
    context: &Context,
) -> Result<String, Error> {
    let (nesting, output_bytes) = (context.limits().nesting, context.limits().output_bytes);
    let limits = format!("[{nesting},{output_bytes}]");
    let frames = [&*limits, request.code, request.input]
        .into_iter()
        .chain(request.variables.iter().map(|json| &**json));
    let frames: Vec<_> = frames.map(str::as_bytes).collect();
    // The worker itself keeps its answer within the limit.
    let answer = worker.ask(&frames, usize::MAX, timeout, &context.cancel);
    let mut answer = json::into_text(answer.map_err(|why| unanswered(why, output_bytes))?);
    match answer.remove(0) {
        'R' => Ok(answer),
        _ => Err(schema::from_json(&answer).unwrap_or_else(|why| failed(format!("failed: {why}")))),
    }
}

pub(super) fn failed(why: impl std::fmt::Display) -> Error {
    Error::failed("transform-failed", format!("the transform {why}"))
}

fn memory_bytes(output_bytes: usize) -> usize {
    output_bytes.saturating_mul(MEMORY_PER_OUTPUT_BYTE).max(LEAST_MEMORY_BYTES)
}

fn unanswered(why: Unanswered, output_bytes: usize) -> Error {
    match why {
        Unanswered::Cancelled => Error::cancelled(),
        Unanswered::TimedOut(limit) => {
            failed(format!("ran past its timeout of {} s", limit.as_secs_f64()))
                .with_field("reason", "timeout")
        }
        Unanswered::Exited(exit_code) => failed(match confine::exhausted(exit_code) {
            Some(Exhausted::Stack) => "recursed too deeply, and may have no end".into(),
            Some(Exhausted::Memory) => format!(
                "needs more than the {} MiB of memory that the limit 'output-bytes' allows it",
                memory_bytes(output_bytes) >> 20
            ),
            None => format!("failed: its worker process {}", describe_exit(exit_code)),
        }),
        Unanswered::TooLarge => failed("gave too large a result"),
        Unanswered::Io(error) => failed(format!("lost its worker process: {error}")),
    }
}

fn main() -> i32 {
    confine::make_expendable();
    // An abort is taken to mean a lack of memory, so a panic must not end in one.
    panic::set_hook(Box::new(|panic| {
        let _ = writeln!(io::stderr(), "{panic}");
        executable::exit_now(101)
    }));
    let serve = || {
        let (mut input, mut programs) = (io::stdin().lock(), HashMap::new());
        while serve_one(&mut input, &mut programs).is_ok() {}
        executable::exit_now(0)
    };
    let _ = thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(serve)
        .map(thread::JoinHandle::<()>::join);
    1
}

fn serve_one(input: &mut impl Read, programs: &mut HashMap<String, Program>) -> io::Result<()> {
    let mut frame = || read_frame(input).map(json::into_text);
    let limits: Limits = serde_json::from_str(&frame()?)?;
    let _limit = confine::limit_memory(memory_bytes(limits.1).saturating_add(STACK_BYTES))?;
    if programs.len() == MOST_CACHED_PROGRAMS {
        programs.clear();
    }
    let program = programs.entry(frame()?).or_insert_with_key(|code| engine::program(code));
    let values = (0..=program.variable_count).map(|_| frame().map(|json| engine::read(&json)));
    let values: Vec<_> = values.collect::<io::Result<_>>()?;
    let result = values
        .into_iter()
        .collect::<Result<Vec<_>, _>>()
        .map_err(|why| Error::failed("invalid-result", why));
    let mut answer = Vec::new();
    match result.and_then(|mut values| evaluate(program, values.remove(0), &values, limits)) {
        Ok(result) => append_frame(&[b"R", result.as_bytes()], &mut answer),
        Err(error) => append_frame(&[b"E", &serde_json::to_vec(&error)?], &mut answer),
    }
    io::stdout().write_all(&answer).and_then(|()| io::stdout().flush())
}

fn evaluate(
    program: &Program,
    input: Value,
    variables: &[Value],
    limits: Limits,
) -> Result<String, Error> {
    let write = |value| engine::write_result(value, limits.0, limits.1);
    match &program.run(input, variables) {
        Ok(outputs) => match &outputs[..] {
            [] => Err(failed("gave no value; end it with `// null` to allow that")),
            [value] => write(value).map_err(|what| failed(format!("gave {what}"))),
            _ => Err(failed("gave more than one value; wrap it in [ ] to get a list")),
        },
        Err(Stop::Error(thrown)) => {
            // `error({code, message, data})` is the call's own error.
            let json = write(thrown).ok().filter(|json| json.starts_with('{'));
            let own = json.and_then(|json| schema::from_json(&json).ok());
            Err(own.unwrap_or_else(|| failed(format!("failed: {}", shorten(&thrown.to_text())))))
        }
        Err(Stop::Unsupported(what)) => Err(failed(format!("failed: {what} is not supported"))),
        Err(Stop::Enough) => unreachable!("what has had enough ends without an error"),
    }
}

/// Keeps both ends, since a program's output that a filter throws often ends with the reason.
fn shorten(text: &str) -> Cow<'_, str> {
    let (head, tail) = (clip(text), text.ceil_char_boundary(text.len().saturating_sub(100)));
    if tail > head.len() { format!("{head} … {}", &text[tail..]).into() } else { text.into() }
}
