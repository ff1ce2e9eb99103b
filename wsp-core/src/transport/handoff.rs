//! Lets the thread that reads requests run them too, since handing one to another thread would
//! cost more than most handlers do.
//!
//! Before it does something that may block, that thread *parks* the reader here. A supervisor looks
//! in on every tick, and gives a reader that has been left too long to another thread.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::Waker;
use std::time::{Duration, Instant};

use crate::rpc::session::Delivery;
use crate::util::sync::lock;

/// How often the supervisor looks, while anything is going on.
pub(super) const TICK: Duration = Duration::from_millis(1);
/// After this many ticks in which nothing happened, it sleeps until something does.
const MAX_IDLE_TICKS: u32 = 10;
/// With requests unread, a reader that is parked fewer times than this in a tick is held up.
const MIN_TURNS_PER_TICK: u32 = 8;
/// A call that takes less than this is not worth a change of thread.
const QUICK_CALL: Duration = Duration::from_micros(50);
const SLOW_FLAGS: usize = 1024;

pub(super) struct Handoff<R> {
    state: Mutex<State<R>>,
    supervisor: Waker,
    /// By a method's position, whether its last call was slow. A few may share one.
    is_slow: [AtomicBool; SLOW_FLAGS],
}

struct State<R> {
    parked: Option<Parked<R>>,
    /// How often the reader has been parked since the last tick.
    turns: u32,
    idle_ticks: u32,
}

pub(super) struct Parked<R> {
    pub(super) reader: R,
    /// The position of the method that its thread is running.
    pub(super) method: Option<usize>,
    /// Whether more requests have arrived already.
    pub(super) has_backlog: bool,
}

/// What the supervisor is to do.
pub(super) enum Tick<R> {
    /// Look again after a [`TICK`].
    Continue,
    /// Sleep until woken.
    Sleep,
    /// Start another thread on this reader.
    TakeOver(R),
}

impl<R> Handoff<R> {
    pub(super) fn new(supervisor: Waker) -> Self {
        let state = Mutex::new(State { parked: None, turns: 0, idle_ticks: 0 });
        Self { state, supervisor, is_slow: std::array::from_fn(|_| false.into()) }
    }

    #[inline]
    pub(super) fn park(&self, parked: Parked<R>) {
        let mut state = lock(&self.state);
        (state.parked, state.turns) = (Some(parked), state.turns.saturating_add(1));
        if std::mem::take(&mut state.idle_ticks) >= MAX_IDLE_TICKS {
            self.supervisor.wake_by_ref();
        }
    }

    /// The reader, unless another thread has it.
    #[inline]
    pub(super) fn take(&self) -> Option<R> {
        lock(&self.state).parked.take().map(|parked| parked.reader)
    }

    pub(super) fn tick(&self) -> Tick<R> {
        let mut state = lock(&self.state);
        let turns = std::mem::take(&mut state.turns);
        let is_held_up = |parked: &mut Parked<R>| {
            turns == 0 || (parked.has_backlog && turns < MIN_TURNS_PER_TICK)
        };
        if let Some(Parked { reader, method, .. }) = state.parked.take_if(is_held_up) {
            method.inspect(|&method| self.is_slow[method % SLOW_FLAGS].store(true, Relaxed));
            return Tick::TakeOver(reader);
        }
        state.idle_ticks = state.idle_ticks.saturating_add((turns == 0).into());
        if state.idle_ticks >= MAX_IDLE_TICKS { Tick::Sleep } else { Tick::Continue }
    }

    /// Serves one message on this thread, and gives the reader back unless another has it by then.
    ///
    /// If the method's last call was slow and more is to be read, the reader goes to `pass_on` at
    /// once. Waiting for the supervisor would add a tick for each such request ahead of a quick one.
    #[inline]
    pub(super) fn serve<T>(
        &self,
        reader: R,
        has_backlog: impl Fn(&R) -> bool,
        pass_on: impl Fn(R),
        serve: impl FnOnce(Delivery<'_>) -> T,
    ) -> (T, Option<R>) {
        let (mut held, mut slow_call) = (Some(reader), None);
        let output = serve(Delivery::Sink(&mut |method: Option<usize>| {
            let Some(reader) = held.take() else { return };
            let flag = method.map(|method| &self.is_slow[method % SLOW_FLAGS]);
            slow_call = flag.filter(|flag| flag.load(Relaxed)).map(|flag| (flag, Instant::now()));
            match has_backlog(&reader) {
                true if slow_call.is_some() => pass_on(reader),
                has_backlog => self.park(Parked { reader, method, has_backlog }),
            }
        }));
        if let Some((flag, start)) = slow_call {
            flag.store(start.elapsed() > QUICK_CALL, Relaxed);
        }
        (output, held.or_else(|| self.take()))
    }
}
