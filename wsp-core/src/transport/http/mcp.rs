//! `/mcp`: Streamable HTTP, for both generations of MCP.

use std::sync::Arc;

use http::StatusCode;
use http::header::{HeaderName, HeaderValue};

use super::exchange::{End, Exchange};
use super::job::{Job, JobSession};
use super::response::{self, Pending, Refusal, Response};
use super::routes::{Admitted, Routes, not_allowed};
use super::sessions::{HttpSession, InUse};
use super::visit::Visit;
use crate::error::{Error, code};
use crate::method::peer::Peer;
use crate::protocol::mcp::{Mcp, VERSIONS, codes};
use crate::rpc::connection::Connection;
use crate::rpc::envelope::split_reply;
use crate::rpc::session::Session;

const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");

impl Routes {
    pub(super) async fn post_mcp(&self, mut request: Admitted<'_>) -> Result<Response, Refusal> {
        let visit = request.visit.clone();
        let version = visit.headers.get(&PROTOCOL_VERSION).map(HeaderValue::as_bytes);
        let is_stateless = version == Some(VERSIONS[0].as_bytes());
        let known = if is_stateless { None } else { self.find_session(&visit)? };
        // A request outside any session gets one of its own, which is kept if it is `initialize`.
        let fresh = (!is_stateless && known.is_none())
            .then(|| HttpSession::new(self.scheduler(), visit.caller.clone(), version));
        let session = known.as_ref().map(|known| &known.0).or(fresh.as_ref());
        let exchange = Exchange::new(session.map(|session| session.stream.clone() as _));
        let connection = match session {
            Some(session) => session.connection.branch(exchange.clone()),
            None => Connection::new(self.scheduler(), exchange.clone()),
        };
        let cancels = known.is_none().then(|| connection.clone());
        let mut link = self.link(&request, connection);
        known.iter().for_each(|known| link.extensions.insert(Peer(known.0.connection.clone())));
        let mcp = Mcp {
            view: self.view(),
            client: session.map(|session| session.client.clone()),
            caller: visit.caller.clone(),
            headers: Some(visit.clone()),
        };
        let (session, body) =
            (JobSession::Mcp(Session::new(mcp, link)), std::mem::take(&mut request.body));
        self.submit(&request, Job { session, body, exchange: exchange.clone() });
        drop(request);
        let mut response =
            match (Pending { exchange, cancels, _session: known }).end_or_stream().await {
                Err(stream) => stream,
                Ok(End::Noted) => response::empty(StatusCode::ACCEPTED),
                Ok(End::NoReply) => response::no_events(),
                Ok(End::Reply(reply)) => match split_reply(&reply) {
                    (_, Some(error)) => {
                        self.failure(&error, status_of(&error, is_stateless), reply.into())
                    }
                    _ => response::json(StatusCode::OK, reply),
                },
            };
        if let Some(visit) = Arc::into_inner(visit) {
            response::reuse_headers(&mut response, visit.headers);
        }
        if let Some(session) = fresh.filter(|fresh| fresh.client.is_initialized()) {
            response
                .headers_mut()
                .insert(SESSION_ID, self.sessions.add(session, &self.server.info)?);
        }
        Ok(response)
    }

    /// The session that a request names, if it names one.
    fn find_session(&self, visit: &Visit) -> Result<Option<InUse>, Refusal> {
        let id = visit.headers.get(&SESSION_ID);
        id.map(|id| self.sessions.find(id, visit.caller.as_ref())).transpose()
    }

    /// Opens a session's stream for what belongs to no request.
    pub(super) fn open_stream(&self, visit: &Arc<Visit>) -> Result<Response, Refusal> {
        let session = self.find_session(visit)?.ok_or_else(|| not_allowed("POST"))?;
        let exchange = session.0.stream.open();
        if self.server.service.stopping.is_cancelled() {
            exchange.end(End::NoReply);
        }
        Ok(Pending { exchange, cancels: None, _session: Some(session) }.stream(Vec::new()))
    }

    pub(super) fn end_session(&self, visit: &Visit) -> Result<Response, Refusal> {
        self.find_session(visit)?.ok_or_else(|| not_allowed("POST"))?;
        self.sessions.remove(&visit.headers[&SESSION_ID]);
        Ok(response::empty(StatusCode::NO_CONTENT))
    }
}

fn status_of(error: &Error, is_stateless: bool) -> StatusCode {
    let is_about_meta = error.data().is_some_and(|data| data["reason"] == "invalid-meta");
    match error.code() {
        code::PARSE_ERROR | code::INVALID_REQUEST => StatusCode::BAD_REQUEST,
        codes::HEADER_MISMATCH | codes::UNSUPPORTED_VERSION => StatusCode::BAD_REQUEST,
        code::INVALID_PARAMS if is_about_meta => StatusCode::BAD_REQUEST,
        codes::MISSING_CAPABILITY if is_stateless => StatusCode::BAD_REQUEST,
        // To a client with a session, 404 would say that the session has ended.
        code::METHOD_NOT_FOUND if is_stateless => StatusCode::NOT_FOUND,
        _ => StatusCode::OK,
    }
}
