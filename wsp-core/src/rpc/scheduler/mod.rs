//! The one scheduler that all of a server's sessions share: a [`Queue`] under a lock, and threads.

mod pool;
mod queue;
mod reply;
#[cfg(test)]
mod tests;

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::task::Wake;
use std::time::Duration;

use pool::Pool;
pub(crate) use pool::Work;
pub(crate) use queue::{Admission, MessageKey, Queue, RequestKey, SessionKey};

use crate::task::cancel::{Cancel, Watch};
use crate::task::limits::Limits;
use crate::util::sync::lock;

pub(crate) struct Scheduler {
    state: Mutex<State>,
    changed: Condvar,
    pool: Pool,
}

struct State {
    queue: Queue,
    /// How many threads are in [`Scheduler::wait_until`].
    watchers: usize,
}

impl Scheduler {
    pub(crate) fn new(limits: &Limits) -> Self {
        let state = Mutex::new(State { queue: Queue::new(limits), watchers: 0 });
        Self { state, changed: Condvar::new(), pool: Pool::new(limits.nesting) }
    }

    /// The queue. No code of the author's may run while it is held, not even a `Drop`.
    #[inline]
    pub(crate) fn lock(&self) -> QueueGuard<'_> {
        QueueGuard { scheduler: self, state: lock(&self.state) }
    }

    /// Blocks until `condition` holds or `timeout` has passed, and says whether it holds.
    pub(crate) fn wait_until(&self, timeout: Duration, condition: impl Fn(&Queue) -> bool) -> bool {
        let mut state = lock(&self.state);
        state.watchers += 1;
        let waited =
            self.changed.wait_timeout_while(state, timeout, |state| !condition(&state.queue));
        let (mut state, waited) = waited.unwrap_or_else(PoisonError::into_inner);
        state.watchers -= 1;
        !waited.timed_out()
    }

    /// Runs `work` on another thread, at once. It does not count as a job.
    pub(crate) fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        self.pool.spawn([Box::new(work) as Work]);
    }

    /// Runs `work` on another thread if `token` is cancelled while the result lives. A cancel may
    /// come with the queue locked, so its own thread can do next to nothing.
    pub(crate) fn when(
        self: &Arc<Self>,
        token: &Cancel,
        work: impl FnOnce() + Send + 'static,
    ) -> Watch {
        struct Trigger(Arc<Scheduler>, Mutex<Option<Work>>);

        impl Wake for Trigger {
            fn wake(self: Arc<Self>) {
                self.0.pool.spawn(lock(&self.1).take());
            }
        }

        token.watch(Arc::new(Trigger(self.clone(), Mutex::new(Some(Box::new(work))))).into())
    }

    /// How many messages may run at once.
    pub(crate) fn jobs(&self) -> usize {
        lock(&self.state).queue.jobs
    }

    /// Lowers that number to `jobs`.
    pub(crate) fn limit_jobs(&self, jobs: usize) {
        let queue = &mut lock(&self.state).queue;
        queue.jobs = queue.jobs.min(jobs.max(1));
    }
}

/// The locked queue. Dropping it sets going whatever the changes to it have started.
pub(crate) struct QueueGuard<'a> {
    scheduler: &'a Scheduler,
    state: MutexGuard<'a, State>,
}

impl Deref for QueueGuard<'_> {
    type Target = Queue;

    #[inline]
    fn deref(&self) -> &Queue {
        &self.state.queue
    }
}

impl DerefMut for QueueGuard<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Queue {
        &mut self.state.queue
    }
}

impl Drop for QueueGuard<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.state.watchers > 0 || !self.state.queue.started.is_empty() {
            self.announce();
        }
    }
}

impl QueueGuard<'_> {
    #[inline(never)]
    fn announce(&mut self) {
        self.scheduler.pool.spawn(self.state.queue.started.drain(..));
        if self.state.watchers > 0 {
            self.scheduler.changed.notify_all();
        }
    }
}
