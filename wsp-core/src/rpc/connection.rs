//! The part of a session that is the same in every protocol: its place in the scheduler, its
//! output and its cancellation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::envelope::outgoing;
use super::outgoing::{OutgoingRequests, client_gone};
use super::scheduler::{MessageKey, Queue, Scheduler, SessionKey};
use crate::error::Error;
use crate::method::peer::Channel;
use crate::schema::Raw;
use crate::task::cancel::{CLEAN_UP_TIMEOUT, Cancel};

/// How often a handler that has more to say looks whether the client has caught up.
const FULL_POLL: Duration = Duration::from_millis(2);

/// Where a session's messages go. Those that queue are called with the scheduler locked, so they
/// must not block.
pub(crate) trait Sink: Send + Sync {
    /// Queues one message.
    fn send(&self, message: &[u8]);

    /// Queues `out[start..]`, all that one of the client's messages is owed. It may take the buffer.
    fn reply(&self, out: &mut Vec<u8>, start: usize) {
        self.send(&out[start..]);
    }

    /// Notes that one of the client's messages is owed nothing more.
    fn answered(&self) {}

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

    /// Whether the client can be sent anything but the replies that are returned to it.
    fn is_heard(&self) -> bool {
        true
    }
}

/// One way to a client. A session has more than one if each message brings its own, as over HTTP.
pub(crate) struct Connection {
    shared: Arc<Shared>,
    sink: Arc<dyn Sink>,
    is_branch: bool,
    is_flush_due: AtomicBool,
}

/// What the connections of one session share.
struct Shared {
    scheduler: Arc<Scheduler>,
    key: SessionKey,
    input_ended: Cancel,
    closed: Cancel,
    is_shut_down: AtomicBool,
    requests: OutgoingRequests,
}

impl Connection {
    /// The first connection of a new session.
    pub(crate) fn new(scheduler: &Arc<Scheduler>, sink: Arc<dyn Sink>) -> Arc<Self> {
        let (key, scheduler) = (scheduler.lock().add_session(sink.clone()), scheduler.clone());
        let (input_ended, closed, is_shut_down, requests) = Default::default();
        let shared = Shared { scheduler, key, input_ended, closed, is_shut_down, requests };
        let shared = Arc::new(shared);
        Arc::new(Self { shared, sink, is_branch: false, is_flush_due: false.into() })
    }

    /// Another connection of this session, whose messages are answered on `sink`.
    pub(crate) fn branch(&self, sink: Arc<dyn Sink>) -> Arc<Self> {
        let shared = self.shared.clone();
        Arc::new(Self { shared, sink, is_branch: true, is_flush_due: false.into() })
    }

    #[inline]
    pub(crate) fn scheduler(&self) -> &Arc<Scheduler> {
        &self.shared.scheduler
    }

    #[inline]
    pub(super) fn key(&self) -> SessionKey {
        self.shared.key
    }

    /// Its sink, unless that is the session's.
    #[inline]
    pub(super) fn own_sink(&self) -> Option<Arc<dyn Sink>> {
        self.is_branch.then(|| self.sink.clone())
    }

    /// Whether the client can be sent anything but the replies that are returned to it.
    pub(crate) fn is_heard(&self) -> bool {
        self.sink.is_heard()
    }

    /// Delivers what is queued, and starts the requests that were held back until it had gone.
    pub(crate) fn flush(&self) {
        self.sink.flush();
        self.scheduler().lock().advance(self.key());
    }

    /// Has what is queued delivered, without waiting on the client.
    pub(crate) fn flush_soon(self: &Arc<Self>) {
        if !self.sink.may_block() {
            self.sink.flush();
        } else if !self.is_flush_due.swap(true, Ordering::AcqRel) {
            let this = self.clone();
            self.scheduler().spawn(move || {
                this.is_flush_due.store(false, Ordering::Release);
                this.flush();
            });
        }
    }

    /// Sends a message, first waiting while the client is far behind. Sends nothing and gives
    /// `false` once `cancel` is cancelled, or if by then it is not `wanted`.
    pub(super) fn send(
        self: &Arc<Self>,
        message: &[u8],
        cancel: &Cancel,
        wanted: impl FnOnce(&Queue) -> bool,
    ) -> bool {
        while self.sink.is_full() && !self.is_closed() && !cancel.wait(FULL_POLL) {}
        let queue = self.scheduler().lock();
        let is_wanted = !cancel.is_cancelled() && !self.is_closed() && wanted(&queue);
        if is_wanted {
            self.sink.send(message);
            drop(queue);
            self.flush_soon();
        }
        is_wanted
    }

    /// Whether a message would have to wait for the client to catch up.
    pub(crate) fn is_behind(&self) -> bool {
        self.sink.is_full()
    }

    /// Sends a message that belongs to no request, and says whether the client is still there.
    pub(crate) fn announce(self: &Arc<Self>, message: &[u8]) -> bool {
        self.send(message, self.closed(), |_| true)
    }

    /// Sends a request and waits for the client's answer.
    pub(crate) fn ask(
        self: &Arc<Self>,
        method: &str,
        params: &str,
        cancel: &Cancel,
        timeout: Option<Duration>,
    ) -> Result<String, Error> {
        let request = self.shared.requests.open();
        self.send(&outgoing(Some(request.id), method, &Raw(params))?, cancel, |_| true);
        request.wait(cancel, self.input_ended(), timeout)
    }

    /// Cancels the request with this id. Unless `answer`, it gets no reply.
    pub(super) fn cancel(self: &Arc<Self>, id: &str, answer: bool) {
        let cleaning_up = self.scheduler().lock().cancel(self.key(), id, answer);
        self.limit_clean_up(cleaning_up.into_iter().collect());
    }

    /// Cancels every request of the session, and ends what handlers have left running for it.
    pub(crate) fn close(self: &Arc<Self>) {
        let mut queue = self.scheduler().lock();
        let cleaning_up = queue.cancel_all(self.key());
        // Under the same lock, or a message that starts just now would escape both.
        self.shared.closed.cancel();
        drop(queue);
        self.end_input();
        self.limit_clean_up(cleaning_up);
    }

    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        self.shared.closed.is_cancelled()
    }

    /// Answers for those of these cancelled handlers that do not return in time.
    fn limit_clean_up(self: &Arc<Self>, messages: Vec<MessageKey>) {
        if messages.is_empty() {
            return;
        }
        let this = self.clone();
        self.scheduler().spawn(move || {
            let scheduler = this.scheduler();
            scheduler.wait_until(CLEAN_UP_TIMEOUT, |queue| {
                messages.iter().all(|&key| queue.is_answered(key))
            });
            messages.iter().for_each(|&key| scheduler.lock().fail(key, &Error::cancelled()));
            this.flush();
        });
    }

    /// Waits until every request has been answered, or for `timeout`. Says whether they have.
    pub(crate) fn wait_until_idle(&self, timeout: Duration) -> bool {
        self.scheduler().wait_until(timeout, |queue| queue.is_idle(self.key()))
    }

    /// Waits until no request is waiting, or one that is running needs an answer from the client.
    pub(crate) fn wait_until_started(&self) {
        self.scheduler().wait_until(Duration::MAX, |queue| {
            queue.backlog(self.key()).0 == 0 || self.shared.requests.is_waiting()
        });
    }

    /// How many messages are waiting, and their size.
    pub(crate) fn backlog(&self) -> (usize, usize) {
        self.scheduler().lock().backlog(self.key())
    }

    /// Passes the client's answer to whoever is waiting for it.
    pub(super) fn resolve(&self, id: u64, outcome: Result<String, Error>) {
        self.shared.requests.resolve(id, outcome);
    }

    /// Notes that the client can say nothing more.
    pub(crate) fn end_input(&self) {
        self.shared.input_ended.cancel();
    }

    /// A token that is cancelled by [`end_input`](Self::end_input).
    pub(crate) fn input_ended(&self) -> &Cancel {
        &self.shared.input_ended
    }

    pub(super) fn shut_down(&self) {
        self.shared.is_shut_down.store(true, Ordering::Relaxed);
    }

    /// Whether a request to shut down has been granted.
    pub(crate) fn is_shut_down(&self) -> bool {
        self.shared.is_shut_down.load(Ordering::Relaxed)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.scheduler.lock().remove_session(self.key);
    }
}

impl Channel for Connection {
    fn notify(self: Arc<Self>, method: &str, params: &str) -> Result<(), Error> {
        self.announce(&outgoing(None, method, &Raw(params))?).then_some(()).ok_or_else(client_gone)
    }

    fn request(
        self: Arc<Self>,
        method: &str,
        params: &str,
        cancel: &Cancel,
    ) -> Result<String, Error> {
        self.ask(method, params, cancel, None)
    }

    fn closed(&self) -> &Cancel {
        &self.shared.closed
    }
}
