//! From a message's bytes to tasks, and from a task to its reply's bytes. No threads, no pipes.

use std::borrow::Cow;

use super::dialect::{Action, Dialect, Params, Work};
use super::message::{self, Envelope, NO_ID, invalid_request};
use crate::code;
use crate::context::Context;
use crate::error::Error;
use crate::handler::Job;
use crate::json::{Reader, Syntax};
use crate::method::parse_error;
use crate::registry::Registry;

pub(crate) struct Service {
    pub(crate) registry: Registry,
    pub(crate) dialect: Box<dyn Dialect>,
}

/// One request or notification that has been admitted.
pub(crate) struct Task<'a> {
    /// As JSON text.
    pub(super) id: Option<Cow<'a, str>>,
    pub(super) work: Work<'a>,
}

impl Task<'_> {
    /// Moves the task out of the message that it borrows, so that it can wait.
    pub(super) fn take_owned(&mut self) -> Task<'static> {
        let work = std::mem::replace(&mut self.work, Work::Shutdown).into_owned();
        Task { id: self.id.take().map(|id| id.into_owned().into()), work }
    }
}

/// A task's handler with its params in hand, unless they have yet to be read.
pub(super) type Ready<'a> = Option<Result<Job<'a>, Error>>;

/// All that one message asks for.
#[derive(Default)]
pub(super) struct Errand<'a> {
    pub(super) is_batch: bool,
    pub(super) tasks: Vec<(Task<'a>, Ready<'a>)>,
    pub(super) cancels: Vec<&'a str>,
    pub(super) exits: bool,
}

impl Errand<'_> {
    /// The errand of a message that is refused whole.
    pub(super) fn refused(error: Error) -> Self {
        let task = Task { id: Some(NO_ID.into()), work: Work::Known(Err(error)) };
        Self { tasks: vec![(task, None)], ..Self::default() }
    }
}

impl Service {
    /// Answers one message on this thread.
    pub(crate) fn answer(&self, message: &[u8], context: &Context, out: &mut Vec<u8>) {
        let (errand, start) = (self.receive(message), out.len());
        for (task, ready) in errand.tasks {
            if errand.is_batch && task.id.is_some() {
                out.push(if out.len() == start { b'[' } else { b',' });
            }
            self.perform(task, ready, context, out);
        }
        if errand.is_batch && out.len() > start {
            out.push(b']');
        }
    }

    /// Parses a whole message, and only then admits what it asks for. Runs no handler.
    #[inline]
    pub(super) fn receive<'a>(&self, message: &'a [u8]) -> Errand<'a> {
        let limits = self.registry.limits();
        if message.len() > limits.message_bytes {
            return self.too_large();
        }
        let Ok(text) = simdutf8::basic::from_utf8(message) else {
            return Errand::refused(parse_error("the message is not UTF-8".into()));
        };
        let mut reader = Reader::new(text.strip_prefix('\u{feff}').unwrap_or(text), limits.nesting);
        let mut errand = Errand { is_batch: reader.peek() == b'[', ..Errand::default() };
        let parsed = if errand.is_batch {
            self.receive_batch(&mut reader, &mut errand)
        } else {
            let envelope = self.read(&mut reader);
            envelope.and_then(|envelope| reader.end().map(|()| self.admit(envelope, &mut errand)))
        };
        match parsed {
            Ok(()) => errand,
            Err(fault) => Errand::refused(parse_error(reader.explain(fault, limits.nesting))),
        }
    }

    fn receive_batch<'a>(
        &self,
        reader: &mut Reader<'a>,
        errand: &mut Errand<'a>,
    ) -> Result<(), Syntax> {
        // All but one of a batch's requests wait their turn.
        let most = self.registry.limits().waiting_requests.saturating_add(1);
        let (mut envelopes, mut count) = (Vec::new(), 0);
        reader.items(|reader| {
            count += 1;
            if count > most {
                reader.skip()
            } else {
                self.read(reader).map(|one| envelopes.push(one))
            }
        })?;
        reader.end()?;
        if count == 0 {
            *errand = Errand::refused(invalid_request("a batch cannot be empty"));
        } else if count > most {
            *errand = Errand::refused(too_many("waiting-requests", most - 1));
        } else {
            errand.tasks.reserve(count);
            envelopes.into_iter().for_each(|envelope| self.admit(envelope, errand));
        }
        Ok(())
    }

    #[inline]
    fn read<'a>(&self, reader: &mut Reader<'a>) -> Result<Envelope<'a, Params<'a>>, Syntax> {
        message::read(reader, |method, reader| self.dialect.read(method, reader))
    }

    #[inline]
    fn admit<'a>(&self, envelope: Envelope<'a, Params<'a>>, errand: &mut Errand<'a>) {
        let (id, action, ready) = match envelope {
            Envelope::Request { id, method, mut params } => {
                log::trace!("received {method:?}, id {id:?}");
                (id, self.dialect.admit(id, &method, &mut params), params.job)
            }
            Envelope::Invalid { id, error } => (Some(id), error.into(), None),
            Envelope::Response => return,
        };
        match action {
            Action::Do(work) => {
                errand.tasks.push((Task { id: id.map(Cow::Borrowed), work }, ready))
            }
            Action::Cancel(id) => errand.cancels.push(id),
            Action::Exit => errand.exits = true,
            Action::Ignore => {}
        }
    }

    pub(super) fn too_large(&self) -> Errand<'static> {
        let limit = self.registry.limits().message_bytes;
        let mistake = format!("the message is larger than the limit 'message-bytes' of {limit}");
        Errand::refused(invalid_request(&mistake))
    }

    /// Does a task, and appends its reply if it is owed one.
    #[inline]
    pub(super) fn perform(
        &self,
        task: Task<'_>,
        ready: Ready<'_>,
        context: &Context,
        out: &mut Vec<u8>,
    ) {
        let start = out.len();
        message::write_reply(task.id.as_deref().unwrap_or(NO_ID), out, |out| {
            let known = match task.work {
                Work::Call(call) => {
                    let (method, start) = (&self.registry.methods()[call.method], out.len());
                    let job = ready.unwrap_or_else(|| {
                        method.prepare_text(&call.params, self.registry.limits())
                    });
                    let outcome = self.registry.run(method, &call.params, job, context, out);
                    if let Err(error) = &outcome {
                        log::debug!("{} failed: {:?}", method.name(), error.message());
                    }
                    return self.dialect.present(&call, outcome, out, start);
                }
                Work::Known(outcome) => outcome,
                Work::Describe(describe) => std::panic::catch_unwind(std::panic::AssertUnwindSafe(
                    describe,
                ))
                .unwrap_or_else(|_| Err(Error::internal("making a method's schema panicked"))),
                Work::Shutdown => Ok("null".into()),
            };
            known.map(|result| out.extend_from_slice(result.as_bytes()))
        });
        if task.id.is_none() {
            out.truncate(start);
        }
    }
}

pub(super) fn too_many(limit: &str, value: usize) -> Error {
    let message = format!("Too many requests are waiting: the limit '{limit}' is {value}");
    Error::new(code::TOO_MANY_REQUESTS, message)
}
