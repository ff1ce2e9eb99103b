//! From a message's bytes to tasks, and from a task to its reply's bytes. No threads, no pipes.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::dialect::Dialect;
use super::message::{self, NO_ID, invalid_request};
use super::request::{Action, Request, Task};
use crate::error::Error;
use crate::error::code;
use crate::json::{Reader, Syntax};
use crate::method::context::Context;
use crate::method::parse_error;
use crate::runtime::registry::Registry;

pub(crate) struct Service {
    pub(crate) registry: Registry,
    pub(crate) dialect: Box<dyn Dialect>,
}

/// All that one message asks for.
#[derive(Default)]
pub(super) struct Errand<'a> {
    single: Request<'a>,
    /// Empty unless the message is a batch.
    batch: Vec<Request<'a>>,
}

impl<'a> Errand<'a> {
    #[inline]
    pub(super) fn is_batch(&self) -> bool {
        !self.batch.is_empty()
    }

    #[inline]
    pub(super) fn requests(&mut self) -> &mut [Request<'a>] {
        if self.is_batch() { &mut self.batch } else { std::slice::from_mut(&mut self.single) }
    }

    /// Refuses the message whole.
    #[cold]
    pub(super) fn refuse(&mut self, error: Error) {
        *self = Self::default();
        self.single.task = Task { id: Some(NO_ID.into()), action: error.into(), call: None };
    }
}

impl Service {
    /// Answers one message on this thread.
    pub(crate) fn answer(&self, message: &[u8], context: &Context, out: &mut Vec<u8>) {
        let (mut errand, start) = (Errand::default(), out.len());
        self.receive(message, &mut errand);
        let is_batch = errand.is_batch();
        for request in errand.requests().iter_mut().filter(|request| request.task.is_work()) {
            if is_batch && request.task.id.is_some() {
                out.push(if out.len() == start { b'[' } else { b',' });
            }
            self.perform(request, context, out);
        }
        if is_batch && out.len() > start {
            out.push(b']');
        }
    }

    /// Parses a whole message, and only then admits what it asks for. Runs no handler.
    pub(super) fn receive<'a>(&self, message: &'a [u8], errand: &mut Errand<'a>) {
        let limits = self.registry.limits();
        if message.len() > limits.message_bytes {
            return errand.refuse(self.too_large());
        }
        let Ok(text) = simdutf8::basic::from_utf8(message) else {
            return errand.refuse(parse_error("the message is not UTF-8".into()));
        };
        let mut reader = Reader::new(text.strip_prefix('\u{feff}').unwrap_or(text), limits.nesting);
        let parsed = match reader.peek() {
            b'[' => self.read_batch(&mut reader, errand),
            _ => message::read(&mut reader, &mut errand.single, &*self.dialect),
        };
        if let Err(fault) = parsed.and_then(|()| reader.end()) {
            return errand.refuse(parse_error(reader.explain(fault, limits.nesting)));
        }
        for request in errand.requests() {
            if matches!(request.task.action, Action::Undecided) {
                request.task.action = self.dialect.admit(request);
            }
        }
    }

    #[inline(never)]
    fn read_batch<'a>(
        &self,
        reader: &mut Reader<'a>,
        errand: &mut Errand<'a>,
    ) -> Result<(), Syntax> {
        // All but one of a batch's requests wait their turn.
        let (most_waiting, mut count) = (self.registry.limits().waiting_requests, 0);
        reader.items(|reader| {
            count += 1;
            if count - 1 > most_waiting {
                return reader.skip();
            }
            message::read(reader, errand.batch.push_mut(Request::default()), &*self.dialect)
        })?;
        if count == 0 {
            errand.refuse(invalid_request("a batch cannot be empty"));
        } else if count - 1 > most_waiting {
            errand.refuse(too_many("waiting-requests", most_waiting));
        }
        Ok(())
    }

    #[cold]
    pub(super) fn too_large(&self) -> Error {
        let limit = self.registry.limits().message_bytes;
        invalid_request(&format!("the message is larger than the limit 'message-bytes' of {limit}"))
    }

    /// Does a request's work, and appends its reply if it is owed one.
    pub(super) fn perform(&self, request: &mut Request<'_>, context: &Context, out: &mut Vec<u8>) {
        let (Request { task, job, .. }, start) = (request, out.len());
        message::write_reply(task.id.as_deref().unwrap_or(NO_ID), out, |out| {
            let (Action::Call, Some(call)) = (&task.action, &task.call) else {
                return write_answer(std::mem::take(&mut task.action), out);
            };
            let (method, start) = (&self.registry.methods()[call.method], out.len());
            let job = job
                .take()
                .unwrap_or_else(|| method.prepare_text(&call.params, self.registry.limits()));
            let outcome = self.registry.run(method, &call.params, job, context, out);
            if let Err(error) = &outcome {
                log::debug!("{} failed: {:?}", method.name(), error.message());
            }
            self.dialect.present(call, outcome, out, start)
        });
        if task.id.is_none() {
            out.truncate(start);
        }
    }
}

#[inline(never)]
fn write_answer(action: Action, out: &mut Vec<u8>) -> Result<(), Error> {
    let result = match action {
        Action::Answer(outcome) => outcome?,
        Action::Describe(describe) => catch_unwind(AssertUnwindSafe(describe))
            .unwrap_or_else(|_| Err(Error::internal("making a method's schema panicked")))?,
        _ => "null".into(),
    };
    out.extend_from_slice(result.as_bytes());
    Ok(())
}

pub(super) fn too_many(limit: &str, value: usize) -> Error {
    let message = format!("Too many requests are waiting: the limit '{limit}' is {value}");
    Error::new(code::TOO_MANY_REQUESTS, message)
}
