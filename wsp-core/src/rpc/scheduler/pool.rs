//! Threads for the work that cannot be done where it arises. There are as many as that takes.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::task::executor;
use crate::util::sync::lock;

/// Threads beyond these end when they run out of work.
const MAX_IDLE_THREADS: usize = 2;

pub(crate) type Work = Box<dyn FnOnce() + Send>;

/// Dropping it ends its threads, once they have done their work.
pub(super) struct Pool(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    has_work: Condvar,
    /// The limit on nesting, which sets the size of a thread's stack.
    nesting: usize,
}

#[derive(Default)]
struct State {
    queue: VecDeque<Work>,
    idle_threads: usize,
    /// Whether a thread is on its way. It sends for the next, so a burst of quick work starts few.
    is_waking: bool,
    is_closed: bool,
}

impl Pool {
    pub(super) fn new(nesting: usize) -> Self {
        Self(Arc::new(Shared { state: Mutex::default(), has_work: Condvar::new(), nesting }))
    }

    pub(super) fn spawn(&self, work: impl IntoIterator<Item = Work>) {
        let mut state = lock(&self.0.state);
        state.queue.extend(work);
        self.0.wake_thread(&mut state);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        lock(&self.0.state).is_closed = true;
        self.0.has_work.notify_all();
    }
}

impl Shared {
    fn wake_thread(self: &Arc<Self>, state: &mut State) {
        if state.is_waking || state.queue.is_empty() {
            return;
        }
        state.is_waking = true;
        if state.idle_threads > 0 {
            return self.has_work.notify_one();
        }
        let shared = self.clone();
        if let Err(error) = executor::spawn(self.nesting, move || shared.run()) {
            log::warn!("cannot start a thread, so some work waits for one that is busy: {error}");
            state.is_waking = false;
        }
    }

    fn run(self: Arc<Self>) {
        let mut state = lock(&self.state);
        state.is_waking = false;
        loop {
            if let Some(work) = state.queue.pop_front() {
                self.wake_thread(&mut state);
                drop(state);
                work();
                state = lock(&self.state);
            } else if state.is_closed || state.idle_threads >= MAX_IDLE_THREADS {
                return;
            } else {
                state.idle_threads += 1;
                state = self.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle_threads -= 1;
                state.is_waking = false;
            }
        }
    }
}
