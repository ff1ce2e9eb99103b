//! Responses: JSON, a stream of events, or a refusal.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{self, Poll};
use std::time::Duration;

use bytes::Bytes;
use http::StatusCode;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use http_body::{Body, Frame, SizeHint};
use tokio::time::{Instant, Sleep, sleep};

use super::exchange::{End, Exchange, Next, write_event};
use super::sessions::InUse;
use crate::error::{Error, code};
use crate::json;
use crate::rpc::connection::Connection;
use crate::rpc::envelope::write_reply;

/// How often a stream with nothing to say shows proxies that it is alive.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

pub(super) type Response = http::Response<HttpBody>;

/// The body of a response of an [`HttpService`](crate::HttpService).
pub struct HttpBody(Content);

enum Content {
    Whole(Bytes),
    Events(Box<Events>),
}

struct Events {
    first: Vec<u8>,
    pending: Pending,
    keep_alive: Pin<Box<Sleep>>,
}

/// An exchange that a client is waiting on. Dropping it says that the client has left.
pub(super) struct Pending {
    pub(super) exchange: Arc<Exchange>,
    /// The connection to close if the client leaves early.
    pub(super) cancels: Option<Arc<Connection>>,
    pub(super) _session: Option<InUse>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.exchange.leave() {
            self.cancels.iter().for_each(Connection::close);
        }
    }
}

impl Pending {
    /// The end, of an exchange that has no events.
    pub(super) async fn end(&self) -> End {
        loop {
            if let Next::End(end) = poll_fn(|cx| self.exchange.poll_next(cx.waker())).await {
                return end;
            }
        }
    }

    /// The end if nothing comes before it and it is not long in coming, and else a stream.
    pub(super) async fn end_or_stream(self) -> Result<End, Response> {
        // A quick call has ended by the task's next turn, and needs no timer.
        tokio::task::yield_now().await;
        let mut keep_alive = pin!(async { sleep(KEEP_ALIVE).await });
        let next = poll_fn(|cx| match self.exchange.poll_next(cx.waker()) {
            Poll::Pending => keep_alive.as_mut().poll(cx).map(|()| Next::Events(Vec::new())),
            next => next,
        });
        match next.await {
            Next::End(end) => Ok(end),
            Next::Events(first) => Err(self.stream(first)),
        }
    }

    pub(super) fn stream(self, first: Vec<u8>) -> Response {
        // Some proxies hold back the head until the body begins.
        let first = if first.is_empty() { b":\n\n".into() } else { first };
        let events = Events { first, pending: self, keep_alive: Box::pin(sleep(KEEP_ALIVE)) };
        event_stream(Content::Events(Box::new(events)))
    }
}

fn event_stream(content: Content) -> Response {
    let mut response = Response::new(HttpBody(content));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

/// A stream that ends at once, for a request that has been cancelled.
pub(super) fn no_events() -> Response {
    event_stream(Content::Whole(Bytes::new()))
}

pub(super) fn empty(status: StatusCode) -> Response {
    let mut response = Response::new(HttpBody(Content::Whole(Bytes::new())));
    *response.status_mut() = status;
    response
}

pub(super) fn json(status: StatusCode, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(HttpBody(Content::Whole(body.into())));
    *response.status_mut() = status;
    let content_type = const { HeaderValue::from_static("application/json") };
    response.headers_mut().insert(header::CONTENT_TYPE, content_type);
    response
}

/// Moves a response's headers into the storage of its request's. hyper parses the connection's next
/// request into that, and so need not grow one anew.
pub(super) fn reuse_headers(response: &mut Response, mut spent: HeaderMap) {
    spent.clear();
    spent.extend(response.headers_mut().drain());
    *response.headers_mut() = spent;
}

/// Why a request got no further than HTTP.
pub(super) struct Refusal(Box<(StatusCode, Error, Option<Header>)>);

type Header = (HeaderName, HeaderValue);

impl Refusal {
    pub(super) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self::of(status, Error::new(code::INVALID_REQUEST, message))
    }

    pub(super) fn of(status: StatusCode, error: Error) -> Self {
        Self(Box::new((status, error, None)))
    }

    pub(super) fn with_header(mut self, name: HeaderName, value: HeaderValue) -> Self {
        self.0.2 = Some((name, value));
        self
    }

    /// With `id`, the error is in a JSON-RPC reply, which has no id if that is empty.
    pub(super) fn into_response(self, id: Option<&str>) -> Response {
        let ((status, error, extra), mut body) = (*self.0, Vec::new());
        log::debug!("refused a request with {status}: {:?}", error.message());
        match id {
            Some(id) => write_reply(id, &mut body, |_| Err(error)),
            None => json::write(&error, &mut body).expect("an error holds only JSON"),
        }
        let mut response = json(status, body);
        response.headers_mut().extend(extra);
        if status == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(header::RETRY_AFTER, 1.into());
        }
        response
    }
}

impl Body for HttpBody {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut task::Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let bytes = match &mut self.0 {
            Content::Whole(bytes) => std::mem::take(bytes),
            Content::Events(events) if !events.first.is_empty() => {
                std::mem::take(&mut events.first).into()
            }
            Content::Events(events) => match events.pending.exchange.poll_next(cx.waker()) {
                Poll::Ready(Next::Events(bytes)) => bytes.into(),
                Poll::Ready(Next::End(end)) => {
                    let mut last = Vec::new();
                    if let End::Reply(reply) = end {
                        write_event(&reply, &mut last);
                    }
                    self.0 = Content::Whole(Bytes::new());
                    last.into()
                }
                Poll::Pending => {
                    task::ready!(events.keep_alive.as_mut().poll(cx));
                    events.keep_alive.as_mut().reset(Instant::now() + KEEP_ALIVE);
                    Bytes::from_static(b":\n\n")
                }
            },
        };
        Poll::Ready((!bytes.is_empty()).then(|| Ok(Frame::data(bytes))))
    }

    fn is_end_stream(&self) -> bool {
        matches!(&self.0, Content::Whole(bytes) if bytes.is_empty())
    }

    fn size_hint(&self) -> SizeHint {
        match &self.0 {
            Content::Whole(bytes) => SizeHint::with_exact(bytes.len() as u64),
            Content::Events(_) => SizeHint::new(),
        }
    }
}

impl std::fmt::Debug for HttpBody {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HttpBody").finish_non_exhaustive()
    }
}
