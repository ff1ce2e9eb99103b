//! What runs and what waits, for every session. It has no thread, lock or clock of its own.
//!
//! A session's messages start in arrival order, and sessions that have some waiting take turns.

use std::collections::VecDeque;
use std::sync::Arc;

use slab::Slab;

use super::pool::Work;
use super::reply::PendingReply;
use crate::error::Error;
use crate::rpc::connection::Sink;
use crate::rpc::envelope::WAITING;
use crate::task::cancel::Cancel;
use crate::task::limits::Limits;

const DEFAULT_JOBS: usize = 256;

pub(crate) struct Queue {
    limits: Limits,
    /// How many messages may have a slot at once.
    pub(super) jobs: usize,
    slots_taken: usize,
    waiting_requests: usize,
    waiting_bytes: usize,
    sessions: Slab<Session>,
    /// The sessions whose first waiting message lacks only a slot.
    ready: VecDeque<SessionKey>,
    /// Closed ones stay, for their storage.
    messages: Vec<Message>,
    closed: Vec<usize>,
    last_serial: u64,
    /// The work of the messages that have stopped waiting. Whoever holds the queue must run it.
    pub(super) started: Vec<Work>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct SessionKey(usize);

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct MessageKey {
    index: usize,
    serial: u64,
}

/// One request of a message.
#[derive(Clone, Copy)]
pub(crate) struct RequestKey(MessageKey, usize);

/// How a message is to be scheduled and answered.
#[derive(Clone, Copy, Default)]
pub(crate) struct Admission {
    pub(crate) is_batch: bool,
    /// Whether it counts against the limit on jobs.
    pub(crate) needs_slot: bool,
    /// Whether it must wait until the session's earlier messages have been answered.
    pub(crate) is_barrier: bool,
    /// Whether the reply goes to whoever brought the message, and not to the session's sink.
    pub(crate) is_returned: bool,
}

struct Session {
    sink: Arc<dyn Sink>,
    waiting: VecDeque<Waiting>,
    waiting_bytes: usize,
    /// How many of its messages have started and are not fully answered.
    unanswered: usize,
    is_ready: bool,
}

struct Waiting {
    key: MessageKey,
    bytes: usize,
    /// Without it, a thread is waiting for [`Queue::is_waiting`] to turn false.
    work: Option<Work>,
}

#[derive(Default)]
struct Message {
    /// 0 once it is closed.
    serial: u64,
    session: usize,
    admission: Admission,
    has_started: bool,
    has_slot: bool,
    /// Whether no thread is running it, so that it closes as soon as it is answered.
    is_deferred: bool,
    /// Where its reply goes, if not to the session's sink.
    sink: Option<Arc<dyn Sink>>,
    reply: PendingReply,
}

impl Queue {
    pub(super) fn new(limits: &Limits) -> Self {
        Self {
            limits: limits.clone(),
            jobs: limits.jobs.unwrap_or(DEFAULT_JOBS).max(1),
            slots_taken: 0,
            waiting_requests: 0,
            waiting_bytes: 0,
            sessions: Slab::new(),
            ready: VecDeque::new(),
            messages: Vec::new(),
            closed: Vec::new(),
            last_serial: 0,
            started: Vec::new(),
        }
    }

    pub(crate) fn add_session(&mut self, sink: Arc<dyn Sink>) -> SessionKey {
        let session = Session {
            sink,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            unanswered: 0,
            is_ready: false,
        };
        SessionKey(self.sessions.insert(session))
    }

    /// Forgets a session that has no open message.
    pub(crate) fn remove_session(&mut self, key: SessionKey) {
        if self.sessions.remove(key.0).is_ready {
            self.ready.retain(|&other| other != key);
        }
    }

    /// Enters a message, whose requests have these ids. It must be passed to [`try_start`] or
    /// [`enqueue`], and in the end to [`close`].
    ///
    /// [`try_start`]: Self::try_start
    /// [`enqueue`]: Self::enqueue
    /// [`close`]: Self::close
    #[inline]
    pub(crate) fn open<'a>(
        &mut self,
        session: SessionKey,
        admission: Admission,
        sink: Option<Arc<dyn Sink>>,
        ids: impl Iterator<Item = Option<&'a str>>,
    ) -> MessageKey {
        let index = self.closed.pop().unwrap_or_else(|| self.grow());
        self.last_serial += 1;
        let message = &mut self.messages[index];
        (message.serial, message.session, message.admission) =
            (self.last_serial, session.0, admission);
        (message.has_started, message.has_slot, message.is_deferred) = (false, false, false);
        message.sink = sink;
        message.reply.reset(admission.is_batch, admission.is_returned, ids);
        MessageKey { index, serial: self.last_serial }
    }

    #[cold]
    fn grow(&mut self) -> usize {
        self.messages.push(Message::default());
        self.messages.len() - 1
    }

    /// Starts a message that has just arrived, if that passes no other.
    #[inline(always)]
    pub(crate) fn try_start(&mut self, key: MessageKey) -> bool {
        let message = &self.messages[key.index];
        let (session, admission) = (&self.sessions[message.session], message.admission);
        let is_immediate = !admission.needs_slot && !admission.is_barrier;
        let may_start = is_immediate
            || (session.waiting.is_empty()
                && session.allows(message)
                && (!admission.needs_slot || self.slots_taken < self.jobs));
        if may_start {
            self.start(key, admission.needs_slot);
        }
        may_start
    }

    #[inline]
    fn start(&mut self, key: MessageKey, takes_slot: bool) {
        let message = &mut self.messages[key.index];
        (message.has_started, message.has_slot) = (true, takes_slot);
        self.slots_taken += usize::from(takes_slot);
        self.sessions[message.session].unanswered += usize::from(!message.reply.is_answered());
    }

    /// Makes a message of `bytes` bytes wait. If too much waits already, it is refused instead with
    /// the code `busy`, and starts at once with nothing left to answer.
    pub(crate) fn enqueue(&mut self, key: MessageKey, bytes: usize, work: Option<Work>, busy: i32) {
        let Message { session, ref reply, .. } = self.messages[key.index];
        let (requests, limits) = (self.waiting_requests + reply.len(), &self.limits);
        let limit = if requests > limits.waiting_requests {
            ("waiting-requests", limits.waiting_requests)
        } else if self.waiting_bytes + bytes > limits.waiting_bytes {
            ("waiting-bytes", limits.waiting_bytes)
        } else {
            (self.waiting_requests, self.waiting_bytes) = (requests, self.waiting_bytes + bytes);
            self.sessions[session].waiting_bytes += bytes;
            self.sessions[session].waiting.push_back(Waiting { key, bytes, work });
            return self.advance(SessionKey(session));
        };
        self.start(key, false);
        self.fail(key, &Error::too_many(busy, WAITING, limit));
        self.started.extend(work);
    }

    /// Starts whatever can start after a change to `session` or to its sink.
    pub(crate) fn advance(&mut self, session: SessionKey) {
        self.offer(session);
        while self.slots_taken < self.jobs
            && let Some(next) = self.ready.pop_front()
        {
            self.sessions[next.0].is_ready = false;
            if let Some(admission) = self.first_allowed(next) {
                self.start_waiting(next, 0, admission.needs_slot);
            }
            self.offer(next);
        }
    }

    /// Puts a session in line for a slot, if that is all that its first waiting message lacks.
    fn offer(&mut self, session: SessionKey) {
        while let Some(admission) = self.first_allowed(session) {
            if admission.needs_slot {
                let was_ready = std::mem::replace(&mut self.sessions[session.0].is_ready, true);
                return self.ready.extend((!was_ready).then_some(session));
            }
            self.start_waiting(session, 0, false);
        }
    }

    fn first_allowed(&self, session: SessionKey) -> Option<Admission> {
        let session = &self.sessions[session.0];
        let message = &self.messages[session.waiting.front()?.key.index];
        session.allows(message).then_some(message.admission)
    }

    fn start_waiting(&mut self, session: SessionKey, position: usize, takes_slot: bool) {
        let session = &mut self.sessions[session.0];
        let Some(Waiting { key, bytes, work }) = session.waiting.remove(position) else { return };
        session.waiting_bytes -= bytes;
        self.waiting_bytes -= bytes;
        self.waiting_requests -= self.messages[key.index].reply.len();
        self.start(key, takes_slot);
        self.started.extend(work);
    }

    /// A started message's next request and the token to run it under, unless none is left.
    #[inline]
    pub(crate) fn begin(&mut self, key: MessageKey) -> Option<(RequestKey, &Cancel)> {
        let reply = &mut self.messages[key.index].reply;
        Some((RequestKey(key, reply.next()), reply.begin()?))
    }

    /// Leaves a started message to be answered by [`answer_apart`](Self::answer_apart) or a cancel,
    /// which then close it.
    pub(crate) fn defer(&mut self, key: MessageKey) {
        let message = &mut self.messages[key.index];
        message.is_deferred = true;
        message.reply.redirect();
    }

    /// Whether a request that has begun has yet to be answered.
    pub(crate) fn is_current(&self, RequestKey(key, position): RequestKey) -> bool {
        !self.is_answered(key) && self.messages[key.index].reply.next() == position
    }

    /// Answers a request on its sink, and says whether it could: only if it
    /// [is current](Self::is_current), and not part of a batch.
    pub(crate) fn answer_apart(&mut self, key: RequestKey, outcome: Result<&str, &Error>) -> bool {
        let is_open = self.is_current(key) && !self.messages[key.0.index].reply.is_batch();
        if is_open {
            self.settle(key.0, |reply, sink| {
                reply.redirect();
                reply.answer_with(outcome, sink);
            });
        }
        is_open
    }

    /// Takes the reply at `out[start..]`, unless one has been given in its place.
    #[inline]
    pub(crate) fn answer(&mut self, key: MessageKey, out: &mut Vec<u8>, start: usize) {
        self.change_reply(key, |reply, sink| reply.answer(out, start, sink));
    }

    /// Answers what is left of a started message with `error`, if it is still open.
    pub(crate) fn fail(&mut self, key: MessageKey, error: &Error) {
        if !self.is_answered(key) {
            self.settle(key, |reply, sink| reply.fail(error, sink));
        }
    }

    /// Changes a reply from outside the thread that runs its message.
    fn settle(&mut self, key: MessageKey, change: impl FnOnce(&mut PendingReply, &dyn Sink)) {
        self.change_reply(key, change);
        let Message { session, is_deferred, .. } = self.messages[key.index];
        if is_deferred {
            self.close(key, &mut Vec::new());
        }
        self.advance(SessionKey(session));
    }

    #[inline]
    fn change_reply(&mut self, key: MessageKey, change: impl FnOnce(&mut PendingReply, &dyn Sink)) {
        let Message { session, reply, sink, .. } = &mut self.messages[key.index];
        let (session, was_answered) = (&mut self.sessions[*session], reply.is_answered());
        change(reply, &**sink.as_ref().unwrap_or(&session.sink));
        if reply.is_answered() && !was_answered {
            session.unanswered -= 1;
            sink.as_ref().unwrap_or(&session.sink).answered();
        }
    }

    /// Frees a message's slot, and appends to `out` what is still to be returned of its reply.
    #[inline(always)]
    pub(crate) fn close(&mut self, key: MessageKey, out: &mut Vec<u8>) {
        let message = &mut self.messages[key.index];
        (message.serial, message.sink) = (0, None);
        message.reply.close(out);
        self.slots_taken -= usize::from(message.has_slot);
        let session = SessionKey(message.session);
        self.closed.push(key.index);
        if self.waiting_requests > 0 {
            self.advance(session);
        }
    }

    /// Cancels a session's request by its id. Unless `answer`, it gets no reply.
    ///
    /// Gives the message if its handler gets time to undo its work before it is answered. Past
    /// that time it must be passed to [`fail`](Self::fail).
    pub(crate) fn cancel(
        &mut self,
        session: SessionKey,
        id: &str,
        answer: bool,
    ) -> Option<MessageKey> {
        let key = self
            .keys(session)
            .into_iter()
            .find(|key| self.messages[key.index].reply.cancel(id, answer))?;
        if self.messages[key.index].reply.is_batch() { None } else { self.answer_cancelled(key) }
    }

    /// As [`cancel`](Self::cancel), for all of a session's requests, and with replies.
    pub(crate) fn cancel_all(&mut self, session: SessionKey) -> Vec<MessageKey> {
        let keys = self.keys(session);
        keys.iter().for_each(|key| self.messages[key.index].reply.cancel_all());
        keys.into_iter().filter_map(|key| self.answer_cancelled(key)).collect()
    }

    /// Asks every handler to stop. Each answers for itself.
    pub(crate) fn cancel_everything(&mut self) {
        self.messages.iter_mut().for_each(|message| message.reply.cancel_all());
    }

    /// A session's open messages: the started ones, and then the waiting ones in order.
    fn keys(&self, session: SessionKey) -> Vec<MessageKey> {
        let is_started = |(_, message): &(usize, &Message)| {
            message.serial != 0 && message.session == session.0 && message.has_started
        };
        let started = self.messages.iter().enumerate().filter(is_started);
        let started = started.map(|(index, message)| MessageKey { index, serial: message.serial });
        started.chain(self.sessions[session.0].waiting.iter().map(|waiting| waiting.key)).collect()
    }

    fn answer_cancelled(&mut self, key: MessageKey) -> Option<MessageKey> {
        let Message { session, ref reply, .. } = self.messages[key.index];
        if reply.needs_clean_up() {
            return Some(key);
        }
        if self.is_waiting(key) {
            let position =
                self.sessions[session].waiting.iter().position(|other| other.key == key)?;
            self.start_waiting(SessionKey(session), position, false);
        }
        self.fail(key, &Error::cancelled());
        None
    }

    pub(crate) fn is_waiting(&self, key: MessageKey) -> bool {
        !self.messages[key.index].has_started
    }

    pub(crate) fn is_answered(&self, key: MessageKey) -> bool {
        let message = &self.messages[key.index];
        message.serial != key.serial || message.reply.is_answered()
    }

    /// Whether no session has a job running or waiting.
    pub(crate) fn is_empty(&self) -> bool {
        self.slots_taken == 0 && self.waiting_requests == 0
    }

    /// Whether a session has been given every reply that it is owed.
    pub(crate) fn is_idle(&self, session: SessionKey) -> bool {
        let session = &self.sessions[session.0];
        session.unanswered == 0 && session.waiting.is_empty()
    }

    /// How many of a session's messages are waiting, and their size.
    pub(crate) fn backlog(&self, session: SessionKey) -> (usize, usize) {
        let session = &self.sessions[session.0];
        (session.waiting.len(), session.waiting_bytes)
    }
}

impl Session {
    /// Whether nothing but a slot is lacking. Replies must not pile up for a client that is not reading.
    #[inline]
    fn allows(&self, Message { admission, sink, .. }: &Message) -> bool {
        !(admission.is_barrier && self.unanswered > 0)
            && (admission.is_returned || sink.is_some() || !self.sink.is_full())
    }
}
