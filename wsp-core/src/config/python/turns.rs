//! A lock that is given in order of arrival, and whose wait ends at a cancel or a timeout.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::process::worker::Unanswered;
use crate::task::cancel::Cancel;
use crate::util::sync::lock;

#[derive(Default)]
pub(super) struct Turns<T> {
    queue: Mutex<Queue>,
    value: Mutex<T>,
}

#[derive(Default)]
struct Queue {
    /// The first has the turn.
    callers: VecDeque<Caller>,
    /// When it got the turn.
    since: Option<Instant>,
    next_id: u64,
}

struct Caller {
    id: u64,
    timeout: Option<Duration>,
    /// Thrown to wake the caller when its turn comes.
    alarm: Cancel,
}

/// A place in the queue, which is given up when this is dropped.
struct Place<'a>(&'a Mutex<Queue>, u64);

/// The value, for as long as the turn lasts.
pub(super) struct Turn<'a, T>(MutexGuard<'a, T>, #[expect(dead_code, reason = "held")] Place<'a>);

impl<T> Turns<T> {
    /// Waits for each earlier caller for at most `timeout`. One whose own timeout is no longer is
    /// waited out, so that a call that hangs does not take its like along with it.
    pub(super) fn wait(
        &self,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Turn<'_, T>, Unanswered> {
        let (arrival, alarm) = (Instant::now(), cancel.child());
        let mut queue = lock(&self.queue);
        let id = queue.next_id;
        queue.next_id += 1;
        queue.callers.push_back(Caller { id, timeout, alarm: alarm.clone() });
        drop(queue);
        let place = Place(&self.queue, id);
        loop {
            let (first, theirs, waited) = {
                let queue = lock(&self.queue);
                (
                    queue.callers[0].id,
                    queue.callers[0].timeout,
                    queue.since.map_or(arrival, |since| since.max(arrival)).elapsed(),
                )
            };
            if cancel.is_cancelled() {
                return Err(Unanswered::Cancelled);
            }
            if first == id {
                return Ok(Turn(lock(&self.value), place));
            }
            match timeout.filter(|&ours| theirs.is_none_or(|theirs| theirs > ours)) {
                Some(timeout) if waited >= timeout => return Err(Unanswered::TimedOut(timeout)),
                Some(timeout) => alarm.wait(Some(timeout - waited)),
                None => alarm.wait(timeout),
            };
        }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut queue = lock(self.0);
        let had_turn = queue.callers[0].id == self.1;
        queue.callers.retain(|caller| caller.id != self.1);
        if had_turn && let Some(next) = queue.callers.front() {
            next.alarm.cancel();
            queue.since = Some(Instant::now());
        }
    }
}

impl<T> Deref for Turn<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Turn<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}
