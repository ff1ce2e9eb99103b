//! The means to speak for one request, from any thread, until it has been answered.

use std::sync::Arc;

use super::connection::Connection;
use super::scheduler::RequestKey;
use crate::error::Error;
use crate::task::cancel::Cancel;

#[derive(Clone)]
pub(crate) struct Responder {
    pub(crate) connection: Arc<Connection>,
    pub(super) key: RequestKey,
    /// Cancelled if the request is, before it has been answered.
    pub(crate) cancel: Cancel,
}

impl Responder {
    /// Sends a notification, first waiting while the client is far behind. Nothing follows the
    /// reply, even from a thread that a handler has left running.
    pub(crate) fn notify(&self, message: &[u8]) {
        self.connection.send(message, &self.cancel, |queue| queue.is_current(self.key));
    }

    /// Answers the request, and says whether it could: only once, and not in a batch. A handler
    /// that is running goes on, and keeps its place among the jobs.
    pub(crate) fn reply(&self, outcome: Result<&str, &Error>) -> bool {
        let was_open = self.connection.scheduler().lock().answer_apart(self.key, outcome);
        self.connection.flush_soon();
        was_open
    }
}
