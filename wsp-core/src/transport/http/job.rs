//! A request's body on its way to a session.

use std::sync::Arc;

use bytes::Bytes;

use super::exchange::{End, Exchange};
use crate::protocol::mcp::Mcp;
use crate::protocol::wsp::Wsp;
use crate::rpc::session::{AnySession, Delivery, Input, Served, Session};
use crate::sys::memory;

pub(super) struct Job {
    pub(super) session: JobSession,
    pub(super) body: Bytes,
    pub(super) exchange: Arc<Exchange>,
}

pub(super) enum JobSession {
    Mcp(Arc<Session<Mcp>>),
    Rpc(Arc<Session<Wsp>>),
    /// With the method whose params the body is.
    Api(Arc<Session<Wsp>>, String),
}

impl Job {
    pub(super) fn serve(&self, delivery: Delivery<'_>, out: &mut Vec<u8>) {
        let message = Input::Message(&self.body);
        let served = match &self.session {
            JobSession::Mcp(session) => session.serve(message, delivery, out),
            JobSession::Rpc(session) => session.serve(message, delivery, out),
            JobSession::Api(session, method) => {
                session.serve(Input::Bare(method, &self.body), delivery, out)
            }
        };
        if served == Served::Noted {
            self.exchange.end(End::Noted);
        }
    }

    /// Serves it on a thread that nothing else is waiting for.
    pub(super) fn serve_apart(self) {
        let mut out = Vec::new();
        self.serve(Delivery::Sink(&mut |_| {}), &mut out);
        let size = self.body.len().max(out.capacity());
        drop((self, out));
        memory::release_after(size);
    }
}
