//! The way from a session to one HTTP response.

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use crate::rpc::connection::Sink;
use crate::sys::memory::LARGE_BYTES;
use crate::util::sync::lock;

/// With this much unsent, no more is made until the client has read it.
const FULL_BYTES: usize = 256 << 10;

thread_local! {
    /// The address of the exchange whose end this thread will announce itself.
    static UNANNOUNCED: Cell<usize> = const { Cell::new(0) };
}

#[derive(Default)]
pub(super) struct Exchange {
    state: Mutex<State>,
    /// Where messages other than the reply go once the client has left.
    fallback: Option<Arc<dyn Sink>>,
}

#[derive(Default)]
struct State {
    /// What precedes the reply, as server-sent events.
    events: Vec<u8>,
    end: Option<End>,
    has_ended: bool,
    has_client_left: bool,
    waker: Option<Waker>,
}

pub(super) enum End {
    Reply(Vec<u8>),
    /// It held a request, but that was cancelled or was a notification.
    NoReply,
    /// It held nothing to do.
    Noted,
}

pub(super) enum Next {
    Events(Vec<u8>),
    End(End),
}

impl Exchange {
    pub(super) fn new(fallback: Option<Arc<dyn Sink>>) -> Arc<Self> {
        Arc::new(Self { state: Mutex::default(), fallback })
    }

    /// Ends it, unless it has ended.
    pub(super) fn end(&self, end: End) {
        let mut state = lock(&self.state);
        if !std::mem::replace(&mut state.has_ended, true) {
            state.end = Some(end);
            if UNANNOUNCED.get() != self.address() {
                state.waker.take().into_iter().for_each(Waker::wake);
            }
        }
    }

    /// Runs `work`, and gives the waker that it would have woken by ending the exchange. Waking a
    /// task from outside its runtime is a system call, which the runtime's own thread can save.
    pub(super) fn without_waking<T>(&self, work: impl FnOnce() -> T) -> (T, Option<Waker>) {
        UNANNOUNCED.set(self.address());
        let output = work();
        UNANNOUNCED.set(0);
        let state = &mut *lock(&self.state);
        (output, state.waker.take_if(|_| state.has_ended))
    }

    fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// It must not be polled after it has given the end.
    pub(super) fn poll_next(&self, waker: &Waker) -> Poll<Next> {
        let mut state = lock(&self.state);
        if !state.events.is_empty() {
            return Poll::Ready(Next::Events(std::mem::take(&mut state.events)));
        } else if let Some(end) = state.end.take() {
            return Poll::Ready(Next::End(end));
        }
        state.waker = Some(waker.clone());
        Poll::Pending
    }

    /// Notes that nobody reads any more, and says whether that is before the end.
    pub(super) fn leave(&self) -> bool {
        let mut state = lock(&self.state);
        (state.has_client_left, state.events, state.end) = (true, Vec::new(), None);
        !state.has_ended
    }
}

/// Appends a message, which is one line, as a server-sent event.
pub(super) fn write_event(message: &[u8], out: &mut Vec<u8>) {
    [b"event: message\ndata: ", message, b"\n\n"]
        .iter()
        .for_each(|part| out.extend_from_slice(part));
}

impl Sink for Exchange {
    fn send(&self, message: &[u8]) {
        let mut state = lock(&self.state);
        if state.has_client_left || state.has_ended {
            drop(state);
            self.fallback.iter().for_each(|fallback| fallback.send(message));
        } else {
            write_event(message, &mut state.events);
        }
    }

    fn reply(&self, out: &mut Vec<u8>, start: usize) {
        // The largest buffers stay, since their size tells when to give memory back.
        let is_taken = start == 0 && (FULL_BYTES..LARGE_BYTES).contains(&out.capacity());
        self.end(End::Reply(if is_taken { std::mem::take(out) } else { out[start..].into() }));
    }

    fn answered(&self) {
        self.end(End::NoReply);
    }

    fn flush(&self) {
        let waker = lock(&self.state).waker.take();
        waker.into_iter().for_each(Waker::wake);
        self.fallback.iter().for_each(|fallback| fallback.flush());
    }

    fn is_full(&self) -> bool {
        let state = lock(&self.state);
        match &self.fallback {
            Some(fallback) if state.has_client_left => fallback.is_full(),
            _ => state.events.len() > FULL_BYTES,
        }
    }
}
