//! A session whose messages the program carries itself.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::rpc::connection::{Connection, Sink};
use crate::rpc::session::{AnySession, Delivery, Input, Served};
use crate::util::sync::lock;

/// One client's conversation, a whole message at a time. It has the protocol's lifecycle, checks,
/// progress and cancellation, and shares its [`Server`](crate::Server)'s limits.
///
/// ```
/// use wsp_core::{Protocol, Registry, Server};
///
/// let server = Server::new(Registry::new()).protocol(Protocol::Lines);
/// let session = server.connect(|message| println!("{}", String::from_utf8_lossy(message)))?;
/// let mut reply = Vec::new();
/// session.handle(br#"{"jsonrpc":"2.0","id":1,"method":"list_methods"}"#, &mut reply);
/// assert_eq!(reply, br#"{"jsonrpc":"2.0","id":1,"result":{"methods":[]}}"#);
/// # Ok::<(), wsp_core::Error>(())
/// ```
pub struct Session {
    pub(super) session: Box<dyn AnySession>,
    pub(super) connection: Arc<Connection>,
}

impl Session {
    /// Serves `message` on this thread, once it is its turn, and appends to `reply` what it is owed:
    /// nothing, for a notification. A reply that does not wait for a handler to return, such as an
    /// MCP task or question, goes to the function that [`connect`](crate::Server::connect) was given.
    ///
    /// Call it from several threads to run requests at once, or to pass on a cancel or an answer
    /// while a request runs.
    #[inline]
    pub fn handle(&self, message: &[u8], reply: &mut Vec<u8>) {
        self.serve(Input::Message(message), Delivery::Return, reply);
    }

    #[inline]
    pub(super) fn serve(
        &self,
        input: Input<'_>,
        delivery: Delivery<'_>,
        out: &mut Vec<u8>,
    ) -> Served {
        self.session.serve(input, delivery, out)
    }

    /// Cancels every request, now and from now on. Dropping the session does the same.
    pub fn close(&self) {
        self.connection.close();
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.close();
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session").finish_non_exhaustive()
    }
}

/// For a client that can be sent nothing.
pub(super) struct Unheard;

impl Sink for Unheard {
    fn send(&self, _: &[u8]) {}

    fn is_heard(&self) -> bool {
        false
    }
}

/// Hands each message to a function, in order, and never while a lock is held.
pub(super) struct Callback<F>(Mutex<(VecDeque<Vec<u8>>, Option<F>)>);

impl<F> Callback<F> {
    pub(super) fn new(deliver: F) -> Self {
        Self(Mutex::new((VecDeque::new(), Some(deliver))))
    }
}

impl<F: FnMut(&[u8]) + Send> Sink for Callback<F> {
    fn send(&self, message: &[u8]) {
        lock(&self.0).0.push_back(message.into());
    }

    fn flush(&self) {
        let mut state = lock(&self.0);
        let Some(mut deliver) = state.1.take() else { return };
        while let Some(message) = state.0.pop_front() {
            drop(state);
            deliver(&message);
            state = lock(&self.0);
        }
        state.1 = Some(deliver);
    }
}
