//! One client's conversation: from each of its messages to the replies.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "mcp-full")]
use arc_swap::ArcSwap;

use super::connection::Connection;
use super::dialect::Dialect;
use super::envelope::{Incoming, invalid_request, too_large, write_reply};
use super::request::{Action, Request};
use super::responder::Responder;
use super::scheduler::{Admission, MessageKey, QueueGuard, RequestKey, Work};
use crate::error::Error;
use crate::method::Method;
use crate::method::context::Context;
use crate::sys::memory;
use crate::task::cancel::Cancel;
use crate::util::extensions::Extensions;

/// A session at one version of the methods that it serves. A request stays with the one that read it.
pub(crate) struct Session<P> {
    dialect: P,
    /// What each call's own is made from.
    context: Context,
    link: Link,
}

/// What a transport gives a session.
#[derive(Clone)]
pub(crate) struct Link {
    pub(crate) connection: Arc<Connection>,
    /// What every call's context carries.
    pub(crate) extensions: Extensions,
    pub(crate) gate: Option<Arc<dyn Gate>>,
    /// Whether each message waits for the replies to those before it.
    pub(crate) is_sequential: bool,
}

/// Stands around each call that a client makes, to refuse it or to take note of it.
pub(crate) trait Gate: Send + Sync {
    fn call(
        &self,
        method: &Method,
        proceed: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<(), Error>;
}

/// A message, as a transport has it.
pub(crate) enum Input<'a> {
    Message(&'a [u8]),
    /// The params of a call of the named method, which is answered under the id 0.
    Bare(&'a str, &'a [u8]),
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
    /// It held nothing to do or to answer.
    Noted,
    /// The client has asked the server to exit.
    Exit,
}

/// A session of any dialect.
pub(crate) trait AnySession: Send + Sync {
    /// Serves one message. A reply is made at the end of `out`, and left there if it is returned.
    fn serve(&self, input: Input<'_>, delivery: Delivery<'_>, out: &mut Vec<u8>) -> Served;
}

/// A session that goes over to newer methods as soon as there are any.
#[cfg(feature = "mcp-full")]
struct Updating<P> {
    /// The first version, which is quicker to reach. It is kept only if all its methods are
    /// functions, and so have no worker or other server that should be let go.
    first: Option<Arc<Session<P>>>,
    latest: ArcSwap<Session<P>>,
}

#[cfg(feature = "mcp-full")]
impl<P: Dialect> AnySession for Updating<P> {
    fn serve(&self, input: Input<'_>, delivery: Delivery<'_>, out: &mut Vec<u8>) -> Served {
        if let Some(first) = self.first.as_ref().filter(|first| !first.dialect.is_outdated()) {
            return first.serve(input, delivery, out);
        }
        let mut session = self.latest.load();
        if session.dialect.is_outdated() {
            self.latest.store(Session::new(session.dialect.updated(), session.link.clone()));
            session = self.latest.load();
        }
        session.serve(input, delivery, out)
    }
}

impl<P: Dialect> AnySession for Arc<Session<P>> {
    fn serve(&self, input: Input<'_>, delivery: Delivery<'_>, out: &mut Vec<u8>) -> Served {
        let (mut incoming, mut bytes) = (Incoming::default(), 0);
        let limits = self.dialect.registry().limits();
        match input {
            Input::Message(message) => {
                bytes = message.len();
                incoming.read(message, &self.dialect, limits);
            }
            Input::Bare(method, params) => {
                bytes = params.len();
                incoming.read_bare(method, params, &self.dialect, limits);
            }
            Input::TooLarge(id) => incoming.refuse_one::<P>(id, too_large(limits)),
        }
        let (is_batch, requests) = (incoming.is_batch(), incoming.requests());
        let is_returned = matches!(delivery, Delivery::Return);
        let mut admission = Admission {
            is_batch,
            is_returned,
            needs_slot: is_batch,
            is_barrier: self.link.is_sequential,
        };
        let (mut has_work, mut is_exit) = (false, false);
        for request in requests.iter_mut() {
            if matches!(request.action, Action::Undecided) {
                request.action = self.dialect.admit(request);
            }
            has_work |= request.is_work();
            match request.action {
                Action::Call | Action::Compute(_) => admission.needs_slot = true,
                Action::Defer(_) if is_batch || !self.link.connection.is_heard() => {
                    let mistake =
                        "this is answered later, so it needs a message and a stream of its own";
                    request.action = invalid_request(mistake).into();
                }
                Action::Answer(_) | Action::Defer(_) => {}
                Action::Shutdown => admission.is_barrier = true,
                _ => is_exit |= self.obey(request),
            }
        }
        let is_queued = has_work && !self.schedule(requests, admission, bytes, delivery, out);
        match (is_exit, has_work, is_queued) {
            (true, ..) => Served::Exit,
            (_, false, _) => Served::Noted,
            (.., true) => Served::Queued,
            _ => Served::Done,
        }
    }
}

impl<P: Dialect> Session<P> {
    pub(crate) fn new(dialect: P, link: Link) -> Arc<Self> {
        let mut context = dialect.registry().handler_context();
        context.extensions = link.extensions.clone();
        Arc::new(Self { dialect, context, link })
    }

    /// This session, for a client that stays while the methods may be replaced.
    pub(crate) fn into_any(self: Arc<Self>) -> Box<dyn AnySession> {
        std::cfg_select! {
            feature = "mcp-full" => {
                let is_function = |method: &Method| method.rust_path().is_some();
                let is_kept = self.dialect.registry().methods().iter().all(is_function);
                Box::new(Updating { first: is_kept.then(|| self.clone()), latest: self.into() })
            }
            _ => Box::new(self),
        }
    }

    /// Acts on a word to the session itself, and says whether it was to exit.
    #[cold]
    fn obey(&self, request: &mut Request<'_, P::Details>) -> bool {
        match std::mem::replace(&mut request.action, Action::Ignore) {
            Action::Cancel(id) => self.link.connection.cancel(&id, P::ANSWERS_CANCELLED),
            Action::Response(id, outcome) => self.link.connection.resolve(id, outcome),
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
        let connection = &self.link.connection;
        let (scheduler, work) = (connection.scheduler(), requests.iter().filter(|it| it.is_work()));
        let (mut queue, ids) = (scheduler.lock(), work.map(|request| request.id.as_deref()));
        let key = queue.open(connection.key(), admission, connection.own_sink(), ids);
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
                queue.enqueue(key, bytes, None, P::BUSY);
                drop(queue);
                scheduler.wait_until(Duration::MAX, |queue| !queue.is_waiting(key));
                queue = scheduler.lock();
            }
            (false, Delivery::Sink(_)) => {
                // Dropping params that no handler took runs the author's code.
                drop(queue);
                let work = self.postpone(key, requests, bytes);
                scheduler.lock().enqueue(key, bytes, Some(work), P::BUSY);
                return false;
            }
        }
        self.run(queue, key, requests, out);
        true
    }

    #[inline(never)]
    fn postpone(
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
            this.run(this.link.connection.scheduler().lock(), key, &mut requests, &mut out);
            let size = bytes.max(out.capacity());
            drop((requests, out));
            this.link.connection.flush();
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
        if self.link.connection.is_closed() {
            queue.fail(key, &Error::cancelled());
        }
        for request in requests.iter_mut().filter(|request| request.is_work()) {
            let Some((request_key, cancel)) = queue.begin(key) else { break };
            if let Action::Defer(_) = request.action {
                let cancel = cancel.clone();
                queue.defer(key);
                drop(queue);
                return self.hand_over(request, request_key, cancel);
            }
            // Sharing the token costs a twentieth of a small call, whose handler may not even see it.
            let cancel =
                (cancel.is_cancelled() || self.uses_context(request)).then(|| cancel.clone());
            drop(queue);
            let start = out.len();
            self.perform(request, request_key, cancel, out);
            queue = self.link.connection.scheduler().lock();
            queue.answer(key, out, start);
        }
        queue.close(key, out);
    }

    #[inline]
    fn uses_context(&self, request: &Request<'_, P::Details>) -> bool {
        let registry = self.dialect.registry();
        match (&request.action, &request.call) {
            (Action::Call, Some(call)) => registry.uses_context(&registry.methods()[call.method]),
            _ => true,
        }
    }

    #[cold]
    fn hand_over(&self, request: &mut Request<'_, P::Details>, key: RequestKey, cancel: Cancel) {
        if let Action::Defer(take) = std::mem::take(&mut request.action) {
            take(Responder { connection: self.link.connection.clone(), key, cancel });
        }
    }

    /// Does a request's work, and appends its reply.
    fn perform(
        &self,
        request: &mut Request<'_, P::Details>,
        key: RequestKey,
        cancel: Option<Cancel>,
        out: &mut Vec<u8>,
    ) {
        let id = request.id.take();
        write_reply(id.as_deref().unwrap_or_default(), out, |out| {
            let perform = || match request.action {
                _ if cancel.as_ref().is_some_and(Cancel::is_cancelled) => Err(Error::cancelled()),
                Action::Call => self.call(request, id.as_deref(), key, cancel, out),
                _ => self.answer(
                    std::mem::take(&mut request.action),
                    cancel.unwrap_or_default(),
                    out,
                ),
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
        key: RequestKey,
        cancel: Option<Cancel>,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let Request { call, job, details, .. } = request;
        let call = call.as_ref().expect("a dialect admits only a call that it has read");
        let (registry, start) = (self.dialect.registry(), out.len());
        let (method, mut own) = (&registry.methods()[call.method], None);
        if let Some(cancel) = cancel {
            let context = own.insert(self.context.for_call(cancel.clone()));
            let responder = || Responder { connection: self.link.connection.clone(), key, cancel };
            self.dialect.configure(call, id, details, context, responder);
        }
        let mut proceed = || {
            let job =
                job.take().unwrap_or_else(|| method.prepare_text(&call.params, registry.limits()));
            registry.run(method, &call.params, job, own.as_ref().unwrap_or(&self.context), out)
        };
        let outcome = match &self.link.gate {
            Some(gate) => gate.call(method, &mut proceed),
            None => proceed(),
        };
        if let Err(error) = &outcome {
            log::debug!("{} failed: {:?}", method.name(), error.message());
        }
        self.dialect.present(call.method, details, outcome, out, start)
    }

    #[inline(never)]
    fn answer(&self, action: Action, cancel: Cancel, out: &mut Vec<u8>) -> Result<(), Error> {
        let result = match action {
            Action::Answer(outcome) => outcome?,
            Action::Compute(compute) => return compute(&self.context.for_call(cancel), out),
            _ => {
                self.link.connection.shut_down();
                "null".into()
            }
        };
        out.extend_from_slice(result.as_bytes());
        Ok(())
    }
}
