//! `/rpc` and `/api`: WSP's methods, with no handshake.

use std::sync::Arc;

use bytes::Bytes;
use http::StatusCode;
use percent_encoding::percent_decode_str;

use super::exchange::{End, Exchange};
use super::job::{Job, JobSession};
use super::response::{self, Pending, Refusal, Response};
use super::routes::{Admitted, Routes};
use crate::error::{Error, code};
use crate::protocol::service::View;
use crate::protocol::wsp::Wsp;
use crate::rpc::connection::Connection;
use crate::rpc::envelope::split_reply;
use crate::rpc::session::Session;

impl Routes {
    pub(super) async fn post_rpc(&self, request: Admitted<'_>) -> Response {
        let Some(reply) = self.call(self.view(), None, request).await else {
            return response::empty(StatusCode::NO_CONTENT);
        };
        match split_reply(&reply) {
            (_, Some(error)) => self.failure(&error, StatusCode::OK, reply),
            _ => response::json(StatusCode::OK, reply),
        }
    }

    pub(super) async fn post_api(
        &self,
        name: &str,
        mut request: Admitted<'_>,
    ) -> Result<Response, Refusal> {
        let (name, view) = (percent_decode_str(name).decode_utf8_lossy(), self.view());
        view.registry().find(&name).map_err(|error| Refusal::of(StatusCode::NOT_FOUND, error))?;
        let text = request.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&request.body);
        if text.trim_ascii().is_empty() {
            request.body = Bytes::from_static(b"null");
        }
        let reply = self.call(view, Some(name.into()), request).await.unwrap_or_default();
        let (range, error) = split_reply(&reply);
        Ok(match error {
            Some(error) => self.failure(&error, status_of(&error), reply.slice(range)),
            None => response::json(StatusCode::OK, reply.slice(range)),
        })
    }

    /// Serves the body as a message, or as the params of `method`, and gives the reply.
    async fn call(
        &self,
        view: Arc<View>,
        method: Option<String>,
        mut request: Admitted<'_>,
    ) -> Option<Bytes> {
        let exchange = Exchange::new(None);
        let connection = Connection::new(self.scheduler(), exchange.clone());
        let session = Session::new(Wsp::stateless(view), self.link(&request, connection.clone()));
        let session = match method {
            Some(method) => JobSession::Api(session, method),
            None => JobSession::Rpc(session),
        };
        let job =
            Job { session, body: std::mem::take(&mut request.body), exchange: exchange.clone() };
        self.submit(&request, job);
        let pending = Pending { exchange, cancels: Some(connection), _session: None };
        if let End::Reply(reply) = pending.end().await { Some(reply.into()) } else { None }
    }
}

/// A handler that gives an HTTP status as its code means that status.
fn status_of(error: &Error) -> StatusCode {
    match error.code() {
        code::PARSE_ERROR | code::INVALID_REQUEST | code::INVALID_PARAMS => StatusCode::BAD_REQUEST,
        code::ENVIRONMENT_NOT_FOUND => StatusCode::NOT_FOUND,
        code::NAME_IN_USE => StatusCode::CONFLICT,
        _ if error.data().is_some_and(|data| data["reason"] == "cannot-ask") => {
            StatusCode::UNPROCESSABLE_ENTITY
        }
        own @ 400..600 => StatusCode::from_u16(own as u16).unwrap_or_default(),
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
