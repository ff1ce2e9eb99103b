//! The requests that a session has sent to its client, until they are answered.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::{Duration, Instant};

use crate::error::Error;
use crate::task::cancel::Cancel;
use crate::task::parker::Parker;
use crate::util::sync::lock;

#[derive(Default)]
pub(super) struct OutgoingRequests(Mutex<State>);

#[derive(Default)]
struct State {
    last_id: u64,
    open: HashMap<u64, (Waker, Option<Result<String, Error>>)>,
}

pub(super) struct OpenRequest<'a> {
    pub(super) id: u64,
    requests: &'a OutgoingRequests,
    parker: Arc<Parker>,
}

impl OutgoingRequests {
    /// A request for this thread to send and wait for.
    pub(super) fn open(&self) -> OpenRequest<'_> {
        let (parker, state) = (Parker::new(), &mut *lock(&self.0));
        state.last_id += 1;
        state.open.insert(state.last_id, (parker.waker(), None));
        OpenRequest { id: state.last_id, requests: self, parker }
    }

    pub(super) fn resolve(&self, id: u64, outcome: Result<String, Error>) {
        if let Some((waker, slot)) = lock(&self.0).open.get_mut(&id) {
            *slot = Some(outcome);
            waker.wake_by_ref();
        }
    }

    pub(super) fn is_waiting(&self) -> bool {
        !lock(&self.0).open.is_empty()
    }
}

impl OpenRequest<'_> {
    pub(super) fn wait(
        self,
        cancel: &Cancel,
        input_ended: &Cancel,
        timeout: Option<Duration>,
    ) -> Result<String, Error> {
        let _watches = [cancel, input_ended].map(|token| token.watch(self.parker.waker()));
        let start = Instant::now();
        loop {
            let has_ended = input_ended.is_cancelled();
            let left = timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
            let answer = lock(&self.requests.0).open.get_mut(&self.id).and_then(|it| it.1.take());
            match answer {
                Some(outcome) => return outcome,
                None if cancel.is_cancelled() => return Err(Error::cancelled()),
                None if has_ended => return Err(client_gone()),
                None if left == Some(Duration::ZERO) => return Err(no_answer()),
                None => self.parker.park(left),
            }
        }
    }
}

impl Drop for OpenRequest<'_> {
    fn drop(&mut self) {
        lock(&self.requests.0).open.remove(&self.id);
    }
}

pub(crate) fn client_gone() -> Error {
    Error::failed("client-gone", "the client has left")
}

pub(crate) fn no_answer() -> Error {
    Error::failed("no-answer", "the client did not answer within the limit 'answer-seconds'")
}
