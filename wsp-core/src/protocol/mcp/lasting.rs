//! What a server keeps from one stateless request to the next: calls that wait for answers, and
//! tasks. Each is found by an id that nobody can guess, and only for the caller that began it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::call::McpCall;
use super::params::invalid;
use super::tasks::Task;
use crate::error::{Error, code};
use crate::protocol::caller::Caller;
use crate::task::limits::Limits;
use crate::util::sync::lock;

#[derive(Default)]
pub(crate) struct LastingCalls {
    /// By their `requestState`.
    waiting: Mutex<HashMap<String, Arc<McpCall>>>,
    tasks: Mutex<HashMap<String, Arc<Task>>>,
    questions: Arc<AtomicUsize>,
    subscriptions: Arc<AtomicUsize>,
}

/// One of a limited number of things, until it is dropped.
pub(super) struct Place(Arc<AtomicUsize>);

impl Place {
    fn take(count: &Arc<AtomicUsize>, what: &str, limit: (&str, usize)) -> Result<Self, Error> {
        let (taken, place) = (count.fetch_add(1, Relaxed), Self(count.clone()));
        if taken < limit.1 { Ok(place) } else { Err(Error::too_many(code::BUSY, what, limit)) }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl LastingCalls {
    pub(super) fn count_question(&self, limits: &Limits) -> Result<Place, Error> {
        Place::take(&self.questions, "questions are waiting", ("questions", limits.questions))
    }

    pub(super) fn count_subscription(&self, limits: &Limits) -> Result<Place, Error> {
        Place::take(&self.subscriptions, "subscriptions are open", ("sessions", limits.sessions))
    }

    pub(super) fn add_waiting(&self, state: String, call: Arc<McpCall>) {
        lock(&self.waiting).insert(state, call);
    }

    /// The call that waits under `state`, if it is the one that was meant. It can be taken once.
    pub(super) fn take_waiting(
        &self,
        state: &str,
        is_meant: impl FnOnce(&McpCall) -> bool,
    ) -> Option<Arc<McpCall>> {
        let call = lock(&self.waiting).get(state).cloned();
        call.filter(|call| is_meant(call)).and_then(|_| lock(&self.waiting).remove(state))
    }

    pub(super) fn add_task(&self, task: Arc<Task>, limits: &Limits) -> Result<(), Error> {
        let mut tasks = lock(&self.tasks);
        tasks.retain(|_, task| !task.has_expired());
        if tasks.len() >= limits.tasks {
            return Err(Error::too_many(code::BUSY, "tasks are kept", ("tasks", limits.tasks)));
        } else if tasks.values().map(|task| task.bytes()).sum::<usize>() > limits.waiting_bytes {
            return Err(Error::too_many(
                code::BUSY,
                "results are kept",
                ("waiting-bytes", limits.waiting_bytes),
            ));
        }
        tasks.insert(task.id.clone(), task);
        Ok(())
    }

    /// Another caller's task looks like one that never was.
    pub(super) fn task(&self, id: &str, caller: Option<&Caller>) -> Result<Arc<Task>, Error> {
        let task = lock(&self.tasks).get(id).cloned();
        task.filter(|task| Caller::same(task.caller.as_ref(), caller) && !task.has_expired())
            .ok_or_else(|| invalid("Unknown task: it may have expired"))
    }
}
