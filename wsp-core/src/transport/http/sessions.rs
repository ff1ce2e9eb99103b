//! The sessions of MCP clients that began with `initialize`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Once, Weak};
use std::time::{Duration, Instant};

use http::{HeaderValue, StatusCode};

use super::exchange::{End, Exchange};
use super::response::Refusal;
use crate::error::{Error, code};
use crate::protocol::caller::Caller;
use crate::protocol::mcp::Client;
use crate::protocol::service::Info;
use crate::rpc::connection::{Connection, Sink};
use crate::rpc::scheduler::Scheduler;
use crate::task::cancel::Cancel;
use crate::task::limits::Limits;
use crate::util::sync::lock;

/// The longest that a session outlives its expiry.
const MAX_SWEEP_PERIOD: Duration = Duration::from_secs(10);
const MIN_SWEEP_PERIOD: Duration = Duration::from_millis(250);

pub(super) struct Sessions {
    by_id: Mutex<HashMap<HeaderValue, Arc<HttpSession>>>,
    limit: usize,
    idle_timeout: Duration,
    stopping: Cancel,
    sweeper: Once,
}

pub(super) struct HttpSession {
    caller: Option<Caller>,
    pub(super) client: Arc<Client>,
    pub(super) connection: Arc<Connection>,
    pub(super) stream: Arc<Stream>,
    /// How many responses are under way, and when the last one ended.
    usage: Mutex<(usize, Instant)>,
}

/// Keeps a session from expiring.
pub(super) struct InUse(pub(super) Arc<HttpSession>);

impl Drop for InUse {
    fn drop(&mut self) {
        let mut usage = lock(&self.0.usage);
        *usage = (usage.0 - 1, Instant::now());
    }
}

/// A session's GET stream. While none is open, its messages are dropped.
#[derive(Default)]
pub(super) struct Stream(Mutex<Option<Arc<Exchange>>>);

impl Stream {
    /// Opens it anew, which ends any earlier response.
    pub(super) fn open(&self) -> Arc<Exchange> {
        let exchange = Exchange::new(None);
        lock(&self.0).replace(exchange.clone()).inspect(|earlier| earlier.end(End::NoReply));
        exchange
    }

    fn end(&self) {
        lock(&self.0).take().inspect(|exchange| exchange.end(End::NoReply));
    }
}

impl Sink for Stream {
    fn send(&self, message: &[u8]) {
        lock(&self.0).iter().for_each(|exchange| exchange.send(message));
    }

    fn flush(&self) {
        lock(&self.0).iter().for_each(|exchange| exchange.flush());
    }

    fn is_full(&self) -> bool {
        lock(&self.0).as_ref().is_some_and(|exchange| exchange.is_full())
    }
}

impl HttpSession {
    /// `version` is the one that the request's header names.
    pub(super) fn new(
        scheduler: &Arc<Scheduler>,
        caller: Option<Caller>,
        version: Option<&[u8]>,
    ) -> Arc<Self> {
        let stream = Arc::new(Stream::default());
        let connection = Connection::new(scheduler, stream.clone());
        let client = Arc::new(Client::new(&connection).assuming(version));
        Arc::new(Self { caller, client, connection, stream, usage: (0, Instant::now()).into() })
    }

    fn close(&self) {
        self.connection.close();
        self.stream.end();
    }
}

impl Sessions {
    pub(super) fn new(limits: &Limits, stopping: &Cancel) -> Arc<Self> {
        Arc::new(Self {
            by_id: Mutex::default(),
            limit: limits.sessions,
            idle_timeout: Duration::from_secs(limits.session_seconds),
            stopping: stopping.clone(),
            sweeper: Once::new(),
        })
    }

    /// Keeps a session, and gives its id.
    pub(super) fn add(
        self: &Arc<Self>,
        session: Arc<HttpSession>,
        info: &Info,
    ) -> Result<HeaderValue, Refusal> {
        let id =
            info.new_id().map_err(|error| Refusal::of(StatusCode::INTERNAL_SERVER_ERROR, error))?;
        let id = HeaderValue::try_from(id).expect("an id is plain ASCII");
        self.sweeper.call_once(|| {
            let (this, stopping) = (Arc::downgrade(self), self.stopping.clone());
            let period = (self.idle_timeout / 4).clamp(MIN_SWEEP_PERIOD, MAX_SWEEP_PERIOD);
            session.connection.scheduler().spawn(move || sweep(&this, &stopping, period));
        });
        let mut by_id = lock(&self.by_id);
        if by_id.len() >= self.limit {
            return Err(Refusal::of(
                StatusCode::SERVICE_UNAVAILABLE,
                Error::too_many(code::BUSY, "sessions", ("sessions", self.limit)),
            ));
        }
        by_id.insert(id.clone(), session);
        Ok(id)
    }

    /// Another caller's session looks like one that has ended.
    pub(super) fn find(&self, id: &HeaderValue, caller: Option<&Caller>) -> Result<InUse, Refusal> {
        let by_id = lock(&self.by_id);
        let Some(session) = by_id.get(id).filter(|it| Caller::same(it.caller.as_ref(), caller))
        else {
            let message = "the session has ended; send 'initialize' without 'Mcp-Session-Id'";
            return Err(Refusal::new(StatusCode::NOT_FOUND, message));
        };
        lock(&session.usage).0 += 1;
        Ok(InUse(session.clone()))
    }

    pub(super) fn remove(&self, id: &HeaderValue) {
        let session = lock(&self.by_id).remove(id);
        session.inspect(|session| session.close());
    }

    /// Ends the GET streams, and each wait for a client's answer.
    pub(super) fn stop(&self) {
        for session in lock(&self.by_id).values() {
            session.stream.end();
            session.connection.end_input();
        }
    }

    fn remove_expired(&self) {
        let has_expired = |_: &HeaderValue, session: &mut Arc<HttpSession>| {
            let (responses, last_used) = *lock(&session.usage);
            responses == 0 && last_used.elapsed() > self.idle_timeout
        };
        let expired: Vec<_> = lock(&self.by_id).extract_if(has_expired).collect();
        expired.iter().for_each(|(_, session)| session.close());
    }
}

fn sweep(sessions: &Weak<Sessions>, stopping: &Cancel, period: Duration) {
    while !stopping.wait(period)
        && let Some(sessions) = sessions.upgrade()
    {
        sessions.remove_expired();
    }
}

impl Drop for Sessions {
    fn drop(&mut self) {
        lock(&self.by_id).values().for_each(|session| session.close());
    }
}
