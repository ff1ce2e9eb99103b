//! What the server's threads have in common.
//!
//! One worker at a time *leads*: it holds the input, and runs each request itself, since handing one
//! to another thread would cost more than most handlers do. While it runs a handler or writes, it
//! *parks* the input here. If that lasts, the supervisor has another worker take the lead.

use std::io::Read;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Instant;

use super::framing::FrameReader;
use super::outbox::Outbox;
use super::schedule::Schedule;
use super::service::Service;
use crate::sys::memory::Heap;
use crate::util::sync::lock;

pub(super) type Input = Box<FrameReader<Box<dyn Read + Send>>>;
pub(super) type Locked<'s> = MutexGuard<'s, State>;

pub(super) struct Shared {
    pub(super) service: Service,
    pub(super) outbox: Arc<Outbox>,
    pub(super) jobs: usize,
    /// Whether input is read only as fast as it is served, and all of it is served to its end.
    pub(super) paced: bool,
    pub(super) state: Mutex<State>,
    pub(super) wake_supervisor: Condvar,
    pub(super) wake_worker: Condvar,
    /// Rung as replies are settled, while a `shutdown` is waiting for that.
    pub(super) wake_shutdown: Condvar,
    /// Set on each of the supervisor's ticks, so that replies never gather for longer.
    pub(super) flush_due: AtomicBool,
    /// For each method, whether its last call was slow.
    pub(super) slow: Vec<AtomicBool>,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) schedule: Schedule,
    pub(super) parked: Option<Input>,
    /// The method for which the input is parked.
    pub(super) parked_for: Option<usize>,
    /// Counts parkings.
    pub(super) turns: u64,
    /// Whether the supervisor has stopped ticking, as it does when nothing is going on.
    pub(super) dozing: bool,
    pub(super) idle_workers: usize,
    /// Whether a worker has been sent for and has yet to arrive.
    pub(super) recruiting: bool,
    /// Where large calls have run since memory was last given back.
    pub(super) bloated: Vec<Heap>,
    pub(super) shutdown: Shutdown,
    /// Why and when reading stopped.
    pub(super) ending: Option<(Ending, Instant)>,
    /// Whether `serve` has returned.
    pub(super) closed: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Shutdown {
    #[default]
    NotAsked,
    Asked,
    Answered,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    EndOfInput,
    Exit,
    /// A signal came, or the client has closed our output.
    Abandoned,
}

impl Shared {
    #[inline]
    pub(super) fn lock(&self) -> Locked<'_> {
        lock(&self.state)
    }

    #[inline]
    pub(super) fn rouse_supervisor(&self, state: &mut State) {
        if std::mem::take(&mut state.dozing) {
            self.wake_supervisor.notify_one();
        }
    }

    /// Notes that the server is ending. Only being abandoned overrides an earlier reason.
    pub(super) fn end(&self, state: &mut State, ending: Ending) {
        if state.ending.is_none() || ending == Ending::Abandoned {
            state.ending = Some((ending, Instant::now()));
        }
        self.wake_supervisor.notify_one();
    }

    /// Tells whoever waits for replies to be settled that some may have been.
    #[inline]
    pub(super) fn note_settled(&self, state: &State) {
        if state.shutdown == Shutdown::Asked {
            self.wake_shutdown.notify_all();
        }
        if state.ending.is_some() {
            self.wake_supervisor.notify_one();
        }
    }

    /// Whether the input is parked and may be read.
    #[inline]
    pub(super) fn lead_is_vacant(&self, state: &State) -> bool {
        let may_read = !self.paced || state.schedule.has_slot(self.jobs);
        state.parked.is_some() && state.ending.is_none() && may_read
    }

    /// Writes pending replies, ends the server if the client has gone, and gives the state.
    pub(super) fn flush(&self) -> Locked<'_> {
        self.outbox.flush();
        let mut state = self.lock();
        if self.outbox.is_broken() {
            self.end(&mut state, Ending::Abandoned);
        }
        // Memory is given back only once the large reply has gone too.
        if !state.bloated.is_empty() {
            self.rouse_supervisor(&mut state);
        }
        state
    }
}
