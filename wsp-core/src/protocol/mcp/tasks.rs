//! The tasks extension: a call that is answered at once, and whose result is fetched later.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant, SystemTime};

use humantime::format_rfc3339_millis;
use serde_json::{Value, json};

use super::Mcp;
use super::call::{McpCall, read_answers};
use super::capabilities::Capability;
use super::messages::{Complete, Empty};
use super::params::{self, Details, invalid};
use crate::error::Error;
use crate::json;
use crate::method::context::Context;
use crate::protocol::caller::Caller;
use crate::protocol::service::{Change, Service};
use crate::rpc::request::Request;
use crate::schema::from_json_lenient;
use crate::util::sync::lock;

/// How long a task is kept once it has ended.
const KEPT: Duration = Duration::from_secs(3600);
const POLL_INTERVAL_MS: u64 = 500;

pub(super) struct Task {
    pub(super) id: String,
    pub(super) caller: Option<Caller>,
    call: Weak<McpCall>,
    service: Weak<Service>,
    created: (SystemTime, Instant),
    state: Mutex<State>,
}

struct State {
    status: Status,
    message: Option<String>,
    /// Since its creation.
    updated: Duration,
}

pub(super) enum Status {
    Working,
    /// With the requests that are unanswered, by their keys.
    InputRequired(BTreeMap<String, Value>),
    /// With the result, as JSON text.
    Completed(String),
    Failed(Error),
    Cancelled,
}

impl Status {
    fn is_final(&self) -> bool {
        !matches!(self, Self::Working | Self::InputRequired(_))
    }
}

impl Task {
    pub(super) fn new(id: String, call: &Arc<McpCall>) -> Arc<Self> {
        Arc::new(Self {
            id,
            caller: call.caller.clone(),
            call: Arc::downgrade(call),
            service: Arc::downgrade(&call.view.service),
            created: (SystemTime::now(), Instant::now()),
            state: State { status: Status::Working, message: None, updated: Duration::ZERO }.into(),
        })
    }

    /// Its state, to be changed, unless it has ended.
    fn update(&self) -> Option<MutexGuard<'_, State>> {
        let mut state = Some(lock(&self.state)).filter(|state| !state.status.is_final())?;
        state.updated = self.created.1.elapsed();
        Some(state)
    }

    pub(super) fn set_status(&self, status: Status) {
        let Some(mut state) = self.update() else { return };
        state.message = match &status {
            Status::Failed(error) => Some(error.message().into()),
            _ => None,
        };
        state.status = status;
        drop(state);
        self.service.upgrade().inspect(|service| service.announce(&Change::Task(&self.id)));
    }

    pub(super) fn set_message(&self, message: &str) {
        if let Some(mut state) = self.update() {
            state.message = Some(message.into());
        }
    }

    pub(super) fn cancel(&self) {
        self.set_status(Status::Cancelled);
        self.call.upgrade().inspect(|call| call.cancel.cancel());
    }

    pub(super) fn has_expired(&self) -> bool {
        let state = lock(&self.state);
        state.status.is_final() && self.created.1.elapsed() > state.updated + KEPT
    }

    /// The size of its result.
    pub(super) fn bytes(&self) -> usize {
        if let Status::Completed(result) = &lock(&self.state).status { result.len() } else { 0 }
    }

    /// The task as the client sees it. With `in_detail`, that includes its result or its questions.
    pub(super) fn describe(&self, in_detail: bool) -> Value {
        let (state, (created, since)) = (lock(&self.state), self.created);
        let (status, detail) = match &state.status {
            Status::Working => ("working", None),
            Status::InputRequired(requests) => {
                ("input_required", Some(("inputRequests", json!(requests))))
            }
            Status::Completed(result) => {
                ("completed", Some(("result", from_json_lenient(result).unwrap_or_default())))
            }
            Status::Failed(error) => ("failed", Some(("error", json!(error)))),
            Status::Cancelled => ("cancelled", None),
        };
        let ttl = KEPT + if state.status.is_final() { state.updated } else { since.elapsed() };
        let mut task = json!({
            "taskId": self.id,
            "status": status,
            "createdAt": format_rfc3339_millis(created).to_string(),
            "lastUpdatedAt": format_rfc3339_millis(created + state.updated).to_string(),
            "ttlMs": ttl.as_millis() as u64,
            "pollIntervalMs": POLL_INTERVAL_MS,
        });
        let message = state.message.as_deref().map(|message| ("statusMessage", message.into()));
        for (key, value) in detail.filter(|_| in_detail).into_iter().chain(message) {
            task[key] = value;
        }
        task
    }
}

impl Mcp {
    /// Answers `tasks/get`, `tasks/update` or `tasks/cancel`.
    pub(super) fn serve_task(&self, request: &Request<'_, Details>) -> Result<String, Error> {
        request.details.meta.capabilities.unwrap_or_default().require(Capability::Tasks)?;
        let id = params::string(request, "taskId")
            .ok_or_else(|| invalid("'taskId' must be a string"))?;
        let task = self.view.service.calls.task(&id, self.caller.as_ref())?;
        let complete = Complete::of_type(&self.view.info, "complete");
        match &*request.method {
            "tasks/get" => return json::result(&complete.with(task.describe(true))),
            "tasks/cancel" => task.cancel(),
            _ => {
                let answers = read_answers(request)?;
                task.call.upgrade().inspect(|call| call.answer_task(&task, answers));
            }
        }
        json::result(&complete.with(Empty {}))
    }
}

impl Context {
    /// Says that the call will take long. An MCP client that takes tasks is answered with one at
    /// once, and fetches the result when it is ready. The handler just goes on.
    ///
    /// It gives whether the call is now a task. If not, the caller waits for the result as usual.
    ///
    /// ```
    /// use wsp_core::{Context, Error, register};
    ///
    /// #[register]
    /// fn build(context: &Context) -> Result<String, Error> {
    ///     context.start_task()?;
    ///     Ok(context.command(["cargo", "build"]).run()?.stderr)
    /// }
    /// ```
    pub fn start_task(&self) -> Result<bool, Error> {
        let call = McpCall::of(self).filter(|call| call.may_be_task());
        call.map_or(Ok(false), |call| call.start_task().map(|()| true))
    }

    /// As [`start_task`](Self::start_task), but it fails for an MCP client that takes no tasks.
    pub fn require_task(&self) -> Result<(), Error> {
        McpCall::of(self).map_or(Ok(()), |call| call.start_task())
    }
}
