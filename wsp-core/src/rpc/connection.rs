//! The part of a session that is the same in every protocol: its place in the scheduler, its
//! output, its cancellation, and the requests that it has sent to its client.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use super::envelope::outgoing;
use super::scheduler::{MessageKey, Scheduler, SessionKey};
use crate::error::Error;
use crate::method::peer::Channel;
use crate::schema::Raw;
use crate::task::cancel::{CLEAN_UP_TIMEOUT, Cancel};
use crate::task::parker::Parker;
use crate::util::sync::lock;

/// How often a handler that has more to say looks whether the client has caught up.
const FULL_POLL: Duration = Duration::from_millis(2);

/// Where a session's messages go.
pub(crate) trait Sink: Send + Sync {
    /// Queues one message. It is called with the scheduler locked, so it must not block.
    fn send(&self, message: &[u8]);

    /// Delivers what is queued, or leaves it to a thread that is doing so already.
    fn flush(&self) {}

    /// Whether a flush can wait on the client, and so must be kept off a handler's thread.
    fn may_block(&self) -> bool {
        false
    }

    /// Whether so much is queued that no more should be made.
    fn is_full(&self) -> bool {
        false
    }
}

pub(crate) struct Connection {
    pub(super) scheduler: Arc<Scheduler>,
    pub(super) key: SessionKey,
    sink: Arc<dyn Sink>,
    closed: Cancel,
    is_flush_due: AtomicBool,
    requests: Mutex<OutgoingRequests>,
}

#[derive(Default)]
struct OutgoingRequests {
    last_id: u64,
    open: HashMap<u64, (Waker, Option<Result<String, Error>>)>,
    has_input_ended: bool,
}

impl Connection {
    pub(crate) fn new(scheduler: &Arc<Scheduler>, sink: Arc<dyn Sink>) -> Arc<Self> {
        let key = scheduler.lock().add_session(sink.clone());
        let (closed, is_flush_due, requests) = Default::default();
        Arc::new(Self { scheduler: scheduler.clone(), key, sink, closed, is_flush_due, requests })
    }

    pub(crate) fn scheduler(&self) -> &Scheduler {
        &self.scheduler
    }

    /// Delivers what is queued, and starts the requests that were held back until it had gone.
    pub(crate) fn flush(&self) {
        self.sink.flush();
        self.scheduler.lock().advance(self.key);
    }

    /// Has what is queued delivered, without waiting on the client.
    pub(crate) fn flush_soon(self: &Arc<Self>) {
        if !self.sink.may_block() {
            self.sink.flush();
        } else if !self.is_flush_due.swap(true, Ordering::AcqRel) {
            let this = self.clone();
            self.scheduler.spawn(move || {
                this.is_flush_due.store(false, Ordering::Release);
                this.flush();
            });
        }
    }

    /// Sends a message, first waiting while the client is far behind. Sends nothing and gives
    /// `false` once `cancel` is cancelled, so nothing follows the reply that a cancel brings.
    pub(super) fn send(self: &Arc<Self>, message: &[u8], cancel: &Cancel) -> bool {
        while self.sink.is_full() && !self.closed.is_cancelled() && !cancel.wait(FULL_POLL) {}
        let queue = self.scheduler.lock();
        let is_wanted = !cancel.is_cancelled() && !self.closed.is_cancelled();
        if is_wanted {
            self.sink.send(message);
            drop(queue);
            self.flush_soon();
        }
        is_wanted
    }

    /// Cancels the request with this id. Unless `answer`, it gets no reply.
    pub(super) fn cancel(self: &Arc<Self>, id: &str, answer: bool) {
        let cleaning_up = self.scheduler.lock().cancel(self.key, id, answer);
        self.limit_clean_up(cleaning_up.into_iter().collect());
    }

    /// Cancels every request, and ends what handlers have left running for this client.
    pub(crate) fn close(self: &Arc<Self>) {
        let cleaning_up = self.scheduler.lock().cancel_all(self.key);
        self.closed.cancel();
        self.end_input();
        self.limit_clean_up(cleaning_up);
    }

    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        self.closed.is_cancelled()
    }

    /// Answers for those of these cancelled handlers that do not return in time.
    fn limit_clean_up(self: &Arc<Self>, messages: Vec<MessageKey>) {
        if messages.is_empty() {
            return;
        }
        let this = self.clone();
        self.scheduler.spawn(move || {
            this.scheduler.wait_until(CLEAN_UP_TIMEOUT, |queue| {
                messages.iter().all(|&key| queue.is_answered(key))
            });
            messages.iter().for_each(|&key| this.scheduler.lock().fail(key, &Error::cancelled()));
            this.flush();
        });
    }

    /// Waits until every request has been answered, or for `timeout`. Says whether they have.
    pub(crate) fn wait_until_idle(&self, timeout: Duration) -> bool {
        self.scheduler.wait_until(timeout, |queue| queue.is_idle(self.key))
    }

    /// Waits until no request is waiting, or one that is running needs an answer from the client.
    pub(crate) fn wait_until_started(&self) {
        let may_read = |queue: &super::scheduler::Queue| {
            queue.backlog(self.key).0 == 0 || !lock(&self.requests).open.is_empty()
        };
        self.scheduler.wait_until(Duration::MAX, may_read);
    }

    /// How many messages are waiting, and their size.
    pub(crate) fn backlog(&self) -> (usize, usize) {
        self.scheduler.lock().backlog(self.key)
    }

    /// Passes the client's answer to whoever is waiting for it.
    pub(super) fn resolve(&self, id: u64, outcome: Result<String, Error>) {
        if let Some((waker, slot)) = lock(&self.requests).open.get_mut(&id) {
            *slot = Some(outcome);
            waker.wake_by_ref();
        }
    }

    /// Notes that the client can answer nothing more.
    pub(crate) fn end_input(&self) {
        let mut requests = lock(&self.requests);
        requests.has_input_ended = true;
        requests.open.values().for_each(|(waker, _)| waker.wake_by_ref());
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.scheduler.lock().remove_session(self.key);
    }
}

impl Channel for Connection {
    fn notify(self: Arc<Self>, method: &str, params: &str) -> Result<(), Error> {
        self.send(&outgoing(None, method, &Raw(params))?, &self.closed)
            .then_some(())
            .ok_or_else(client_gone)
    }

    fn request(
        self: Arc<Self>,
        method: &str,
        params: &str,
        cancel: &Cancel,
    ) -> Result<String, Error> {
        let parker = Parker::new();
        let _watch = cancel.watch(parker.waker());
        let id = {
            let requests = &mut *lock(&self.requests);
            requests.last_id += 1;
            requests.open.insert(requests.last_id, (parker.waker(), None));
            requests.last_id
        };
        let outcome = outgoing(Some(id), method, &Raw(params)).and_then(|message| {
            self.send(&message, cancel);
            loop {
                let mut requests = lock(&self.requests);
                match requests.open.get_mut(&id).and_then(|(_, slot)| slot.take()) {
                    Some(outcome) => return outcome,
                    None if cancel.is_cancelled() => return Err(Error::cancelled()),
                    None if requests.has_input_ended => return Err(client_gone()),
                    None => drop(requests),
                }
                parker.park(None);
            }
        });
        lock(&self.requests).open.remove(&id);
        outcome
    }

    fn closed(&self) -> &Cancel {
        &self.closed
    }
}

fn client_gone() -> Error {
    Error::failed("client-gone", "the client has left")
}
