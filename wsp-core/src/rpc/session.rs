//! One client's conversation: from each of its messages to the replies.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::connection::Connection;
use super::dialect::{Dialect, ProgressEncoder};
use super::envelope::{Incoming, too_large, write_reply};
use super::request::{Action, Request};
use super::scheduler::{Admission, MessageKey, QueueGuard, Work};
use crate::error::Error;
use crate::method::context::Context;
use crate::runtime::registry::Registry;
use crate::sys::memory;
use crate::task::cancel::Cancel;
use crate::util::sync::lock;

pub(crate) struct Session<P> {
    dialect: P,
    registry: Registry,
    /// What each call's own is made from.
    context: Context,
    connection: Arc<Connection>,
    /// Whether each message waits for the replies to those before it.
    is_sequential: bool,
    is_shut_down: AtomicBool,
}

/// A message, as a transport has it.
pub(crate) enum Input<'a> {
    Message(&'a [u8]),
    /// One that was too large to keep, and its id if that could be seen.
    TooLarge(Option<String>),
}

/// How a transport wants a message served.
pub(crate) enum Delivery<'a> {
    /// Wait for its turn, run it on this thread, and return the reply.
    Return,
    /// Run it on this thread if it can start now, and else later on another. The reply goes to the
    /// sink. Just before it runs here, the function gets the position of its method, if it has one.
    Sink(&'a mut dyn FnMut(Option<usize>)),
}

/// What became of a message.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Served {
    Done,
    /// It is waiting for its turn.
    Queued,
    /// The client has asked the server to exit.
    Exit,
}

/// A session of any dialect.
pub(crate) trait AnySession: Send + Sync {
    /// Serves one message. A reply is made at the end of `out`, and left there if it is returned.
    fn serve(&self, input: Input<'_>, delivery: Delivery<'_>, out: &mut Vec<u8>) -> Served;
    fn connection(&self) -> &Arc<Connection>;
    /// Whether a request to shut down has been granted.
    fn is_shut_down(&self) -> bool;
}

impl<P: Dialect> AnySession for Arc<Session<P>> {
    fn serve(&self, input: Input<'_>, delivery: Delivery<'_>, out: &mut Vec<u8>) -> Served {
        let (mut incoming, mut bytes, limits) = (Incoming::default(), 0, self.registry.limits());
        match input {
            Input::Message(message) => {
                bytes = message.len();
                incoming.read(message, &self.dialect, limits);
            }
            Input::TooLarge(id) => incoming.refuse_one::<P>(id, too_large(limits)),
        }
        let (is_batch, requests) = (incoming.is_batch(), incoming.requests());
        let is_returned = matches!(delivery, Delivery::Return);
        let mut admission = Admission {
            is_batch,
            is_returned,
            needs_slot: is_batch,
            is_barrier: self.is_sequential,
        };
        let (mut has_work, mut served) = (false, Served::Done);
        for request in requests.iter_mut() {
            if matches!(request.action, Action::Undecided) {
                request.action = self.dialect.admit(request);
            }
            has_work |= request.is_work();
            match request.action {
                Action::Call | Action::Compute(_) => admission.needs_slot = true,
                Action::Answer(_) => {}
                Action::Shutdown => admission.is_barrier = true,
                _ => served = if self.obey(request) { Served::Exit } else { served },
            }
        }
        if has_work
            && !self.schedule(requests, admission, bytes, delivery, out)
            && served == Served::Done
        {
            return Served::Queued;
        }
        served
    }

    fn connection(&self) -> &Arc<Connection> {
        &self.connection
    }

    fn is_shut_down(&self) -> bool {
        self.is_shut_down.load(Relaxed)
    }
}

impl<P: Dialect> Session<P> {
    /// `context` is that of a handler that this client has reached.
    pub(crate) fn new(
        dialect: P,
        registry: Registry,
        context: Context,
        connection: Arc<Connection>,
        is_sequential: bool,
    ) -> Arc<Self> {
        Arc::new(Self {
            dialect,
            registry,
            context,
            connection,
            is_sequential,
            is_shut_down: false.into(),
        })
    }

    /// Acts on a word to the session itself, and says whether it was to exit.
    #[cold]
    fn obey(&self, request: &mut Request<'_, P::Details>) -> bool {
        match std::mem::replace(&mut request.action, Action::Ignore) {
            Action::Cancel(id) => self.connection.cancel(&id, P::ANSWERS_CANCELLED),
            Action::Response(id, outcome) => self.connection.resolve(id, outcome),
            action => return matches!(action, Action::Exit),
        }
        false
    }

    /// Runs a message's work, or else queues it and gives `false`.
    #[inline]
    fn schedule(
        self: &Arc<Self>,
        requests: &mut [Request<'_, P::Details>],
        admission: Admission,
        bytes: usize,
        delivery: Delivery<'_>,
        out: &mut Vec<u8>,
    ) -> bool {
        let (scheduler, work) =
            (&self.connection.scheduler, requests.iter().filter(|request| request.is_work()));
        let mut queue = scheduler.lock();
        let key =
            queue.open(self.connection.key, admission, work.map(|request| request.id.as_deref()));
        match (queue.try_start(key), delivery) {
            (true, Delivery::Return) => {}
            (true, Delivery::Sink(before_running)) => {
                before_running(
                    requests[0]
                        .call
                        .as_ref()
                        .filter(|_| !admission.is_batch)
                        .map(|call| call.method),
                );
            }
            (false, Delivery::Return) => {
                queue.enqueue(key, bytes, None);
                drop(queue);
                scheduler.wait_until(Duration::MAX, |queue| !queue.is_waiting(key));
                queue = scheduler.lock();
            }
            (false, Delivery::Sink(_)) => {
                // Dropping params that no handler took runs the author's code.
                drop(queue);
                let work = self.defer(key, requests, bytes);
                scheduler.lock().enqueue(key, bytes, Some(work));
                return false;
            }
        }
        self.run(queue, key, requests, out);
        true
    }

    #[inline(never)]
    fn defer(
        self: &Arc<Self>,
        key: MessageKey,
        requests: &mut [Request<'_, P::Details>],
        bytes: usize,
    ) -> Work {
        let work = requests.iter_mut().filter(|request| request.is_work());
        let (this, requests): (_, Vec<_>) = (self.clone(), work.map(Request::take_owned).collect());
        Box::new(move || {
            let (mut requests, mut out) =
                (Vec::from_iter(requests.into_iter().map(Request::from)), Vec::new());
            this.run(this.connection.scheduler.lock(), key, &mut requests, &mut out);
            let size = bytes.max(out.capacity());
            drop((requests, out));
            this.connection.flush();
            memory::release_after(size);
        })
    }

    /// Runs the requests of a message that has started, with the lock let go around each.
    #[inline]
    fn run<'s>(
        &'s self,
        mut queue: QueueGuard<'s>,
        key: MessageKey,
        requests: &mut [Request<'_, P::Details>],
        out: &mut Vec<u8>,
    ) {
        if self.connection.is_closed() {
            queue.fail(key, &Error::cancelled());
        }
        for request in requests.iter_mut().filter(|request| request.is_work()) {
            let Some(cancel) = queue.begin(key).cloned() else { break };
            drop(queue);
            let start = out.len();
            self.perform(request, cancel, out);
            queue = self.connection.scheduler.lock();
            queue.answer(key, out, start);
        }
        queue.close(key, out);
    }

    /// Does a request's work, and appends its reply.
    fn perform(&self, request: &mut Request<'_, P::Details>, cancel: Cancel, out: &mut Vec<u8>) {
        let id = request.id.take();
        write_reply(id.as_deref().unwrap_or_default(), out, |out| {
            let perform = || match std::mem::take(&mut request.action) {
                _ if cancel.is_cancelled() => Err(Error::cancelled()),
                Action::Call => self.call(request, id.as_deref(), cancel, out),
                action => self.answer(action, out),
            };
            // Making a schema runs the author's code, as a handler does.
            catch_unwind(AssertUnwindSafe(perform))
                .unwrap_or_else(|_| Err(Error::internal("making a method's schema panicked")))
        });
    }

    #[inline]
    fn call(
        &self,
        request: &mut Request<'_, P::Details>,
        id: Option<&str>,
        cancel: Cancel,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let (mut context, start) = (self.context.for_call(cancel), out.len());
        let _progress = self
            .dialect
            .progress_encoder(id, &mut request.details)
            .map(|encoder| self.report_progress(encoder, &mut context));
        let call = request.call.as_ref().expect("a dialect admits only a call that it has read");
        let method = &self.registry.methods()[call.method];
        let job = request
            .job
            .take()
            .unwrap_or_else(|| method.prepare_text(&call.params, self.registry.limits()));
        let outcome = self.registry.run(method, &call.params, job, &context, out);
        if let Err(error) = &outcome {
            log::debug!("{} failed: {:?}", method.name(), error.message());
        }
        self.dialect.present(call.method, &request.details, outcome, out, start)
    }

    #[inline(never)]
    fn answer(&self, action: Action, out: &mut Vec<u8>) -> Result<(), Error> {
        let result = match action {
            Action::Answer(outcome) => outcome?,
            Action::Compute(compute) => compute()?,
            _ => {
                self.is_shut_down.store(true, Relaxed);
                "null".into()
            }
        };
        out.extend_from_slice(result.as_bytes());
        Ok(())
    }

    /// Sends the progress of `context` until the result is dropped. A thread that the handler has
    /// left behind must not report after the reply.
    #[inline(never)]
    fn report_progress(
        &self,
        encoder: ProgressEncoder,
        context: &mut Context,
    ) -> impl Sized + use<P> {
        let (encoder, connection, ended) =
            (Mutex::new(encoder), self.connection.clone(), context.cancel.child());
        let guard = ended.clone().cancel_on_drop();
        *context = context.with_progress(move |progress| {
            // Held until it is sent, so that notifications go out in the order they were counted.
            let mut encode = lock(&encoder);
            encode(progress).map(|message| connection.send(&message, &ended));
        });
        guard
    }
}
