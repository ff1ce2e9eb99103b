//! A running handler's link to its MCP client: progress, logs, questions and the result.

#[cfg(feature = "mcp-full")]
mod ask;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::task::Waker;

use serde_json::{Value, json};

#[cfg(feature = "mcp-full")]
pub(super) use self::ask::read_answers;
use super::Mcp;
use super::capabilities::{Capabilities, Capability};
#[cfg(feature = "mcp-full")]
use super::input::{InputRequest, elicit};
use super::logging::LogLevel;
use super::messages::{Complete, ProgressParams};
use super::meta::Meta;
use super::params::{Details, Target};
#[cfg(feature = "mcp-full")]
use super::tasks::{Status, Task};
use crate::error::Error;
use crate::json;
use crate::method::context::Context;
use crate::method::peer::Channel;
#[cfg(all(feature = "questions", not(feature = "mcp-full")))]
use crate::method::question::{Answer, Question};
use crate::protocol::caller::Caller;
use crate::protocol::service::View;
use crate::rpc::envelope::outgoing;
use crate::rpc::outgoing::client_gone;
use crate::rpc::request::Call;
use crate::rpc::responder::Responder;
use crate::schema::Raw;
use crate::task::cancel::{Cancel, Watch};
use crate::task::progress::Progress;
use crate::util::sync::lock;

pub(super) type Answers = BTreeMap<String, Value>;

pub(super) struct McpCall {
    pub(super) view: Arc<View>,
    pub(super) caller: Option<Caller>,
    pub(super) cancel: Cancel,
    is_stateless: bool,
    is_tool: bool,
    /// The method's position and its params, if a request may come to continue the call.
    asked_for: Option<(usize, String)>,
    state: Mutex<State>,
    /// Held while asking, so that a handler's threads take turns.
    asking: Mutex<()>,
    /// The last number sent as progress. It is held while sending, to keep the numbers in order.
    progress: Mutex<Option<f64>>,
}

struct State {
    /// The request that is waiting for the call's result, if one is.
    leg: Option<Arc<Leg>>,
    capabilities: Capabilities,
    #[cfg(feature = "mcp-full")]
    answers: Answers,
    /// What is being asked, by its keys, and the thread that waits for it.
    #[cfg(feature = "mcp-full")]
    asked: Option<(BTreeMap<String, InputRequest>, Waker)>,
    #[cfg(feature = "mcp-full")]
    task: Option<Arc<Task>>,
    /// Present once the first request has been answered, and the result must go another way.
    detached: Option<Watch>,
    is_finished: bool,
}

#[cfg(all(feature = "questions", not(feature = "mcp-full")))]
fn elicit(_: &Question, _: &Context) -> Result<Answer, Error> {
    Err(Error::failed("cannot-ask", "asking an MCP client needs wsp-core's feature 'mcp-full'"))
}

/// One of the requests that a call spans.
struct Leg {
    responder: Responder,
    progress_token: Option<Box<str>>,
    log_level: Option<LogLevel>,
    _cancels_call: Option<Watch>,
}

impl Leg {
    fn new(responder: Responder, meta: &mut Meta, cancels_call: Option<Watch>) -> Self {
        let (progress_token, log_level) = (meta.progress_token.take(), meta.log_level);
        Self { responder, progress_token, log_level, _cancels_call: cancels_call }
    }
}

impl McpCall {
    /// Links `context` to the client that made `call`.
    pub(super) fn attach(
        mcp: &Mcp,
        call: &Call<'_>,
        details: &mut Details,
        context: &mut Context,
        responder: Responder,
    ) -> Arc<Self> {
        let (is_stateless, is_heard) =
            (details.meta.is_stateless(), responder.connection.is_heard());
        let mut capabilities = details.meta.capabilities.unwrap_or_default();
        let mut leg = Leg::new(responder, &mut details.meta, None);
        if let Some(client) = mcp.client.as_ref().filter(|_| !is_stateless) {
            let settings = client.settings();
            (capabilities, leg.log_level) = (settings.capabilities, Some(settings.log_level));
        }
        let capabilities = if is_heard { capabilities } else { Capabilities::default() };
        let wants_progress = leg.progress_token.is_some() || capabilities.has(Capability::Tasks);
        let this = Arc::new(Self {
            view: mcp.view.clone(),
            caller: mcp.caller.clone(),
            cancel: context.cancel.clone(),
            is_stateless,
            is_tool: matches!(details.target, Target::Tool(_)),
            asked_for: (is_stateless && capabilities.can_answer())
                .then(|| (call.method, call.params.to_string())),
            state: Mutex::new(State {
                leg: Some(Arc::new(leg)),
                capabilities,
                #[cfg(feature = "mcp-full")]
                answers: *details.answers.take().unwrap_or_default(),
                #[cfg(feature = "mcp-full")]
                asked: None,
                #[cfg(feature = "mcp-full")]
                task: None,
                detached: None,
                is_finished: false,
            }),
            asking: Mutex::default(),
            progress: Mutex::default(),
        });
        context.extensions.insert(this.clone());
        #[cfg(feature = "config")]
        if this.is_tool {
            context.extensions.insert(crate::process::TextCap::MCP);
        }
        #[cfg(feature = "questions")]
        {
            *context = context.with_answerer(elicit);
        }
        if wants_progress {
            let call = this.clone();
            context.listener = Some(Arc::new(move |progress| call.report(progress)));
        }
        this
    }

    pub(super) fn of(context: &Context) -> Option<&Arc<Self>> {
        context.extensions.get()
    }

    pub(super) fn capabilities(&self) -> Capabilities {
        lock(&self.state).capabilities
    }

    fn leg(&self) -> Option<Arc<Leg>> {
        lock(&self.state).leg.clone()
    }

    #[cfg(feature = "mcp-full")]
    fn task(&self) -> Option<Arc<Task>> {
        lock(&self.state).task.clone()
    }

    #[cfg(feature = "mcp-full")]
    pub(super) fn is_task(&self) -> bool {
        self.task().is_some()
    }

    fn report(&self, progress: &Progress) {
        let (message, done, total) = match progress {
            Progress::Step { message, done, total } => (message.into(), *done, *total),
            Progress::Output { bytes, .. } => (String::from_utf8_lossy(bytes), None, None),
        };
        #[cfg(feature = "mcp-full")]
        if let (Some(task), Progress::Step { .. }) = (self.task(), progress) {
            return task.set_message(&message);
        }
        let Some(leg) = self.leg() else { return };
        let Some(progress_token) = leg.progress_token.as_deref().map(Raw) else { return };
        let mut last = lock(&self.progress);
        // The number must grow every time, also when there is only a message to give.
        let progress = match (done.filter(|done| done.is_finite()), *last) {
            (done, None) => done.unwrap_or(0.0),
            (done, Some(last)) => done.unwrap_or(last).max((last + 1e-6).next_up()),
        };
        *last = Some(progress);
        let params = ProgressParams { progress_token, progress, total, message };
        if let Ok(message) = outgoing(None, "notifications/progress", &params) {
            leg.responder.notify(&message);
        }
    }

    pub(super) fn log(&self, level: LogLevel, data: &Value) {
        let is_wanted = |leg: &Arc<Leg>| leg.log_level.is_some_and(|least| level >= least);
        let Some(leg) = self.leg().filter(is_wanted) else { return };
        let params = json!({ "level": level, "data": data });
        if let Ok(message) = outgoing(None, "notifications/message", &params) {
            leg.responder.notify(&message);
        }
    }

    /// Answers the request that is waiting with something other than the call's result.
    fn reply_early(&self, result_type: &str, result: Value) -> Result<(), Error> {
        let result = json::result(&Complete::of_type(&self.view.info, result_type).with(result))?;
        let mut state = lock(&self.state);
        let leg = state.leg.take().ok_or_else(client_gone)?;
        state.detached.get_or_insert_with(|| self.cancel.follow(leg.responder.connection.closed()));
        drop(state);
        leg.responder.reply(Ok(&result)).then_some(()).ok_or_else(client_gone)
    }

    /// Hands on the call's outcome, if the request that began it has been answered already.
    #[cfg(feature = "mcp-full")]
    pub(super) fn finish(&self, outcome: Result<&[u8], &Error>) {
        let mut state = lock(&self.state);
        state.is_finished = true;
        let (leg, task, detached) = (state.leg.take(), state.task.take(), state.detached.take());
        drop(state);
        match (leg.filter(|_| detached.is_some()), task) {
            (_, Some(task)) => task.set_status(match outcome {
                _ if self.cancel.is_cancelled() => Status::Cancelled,
                Ok(result) => Status::Completed(json::as_text(result).into()),
                Err(error) => Status::Failed(error.clone()),
            }),
            (Some(leg), _) => _ = leg.responder.reply(outcome.map(json::as_text)),
            _ => {}
        }
    }

    pub(super) fn may_be_task(&self) -> bool {
        self.is_stateless && self.is_tool && self.capabilities().has(Capability::Tasks)
    }

    #[cfg(feature = "mcp-full")]
    pub(super) fn start_task(self: &Arc<Self>) -> Result<(), Error> {
        let _turn = lock(&self.asking);
        if !self.may_be_task() {
            return Capabilities::default().require(Capability::Tasks);
        } else if self.is_task() {
            return Ok(());
        }
        let task = Task::new(self.view.info.new_id()?, self);
        self.view.service.calls.add_task(task.clone(), self.view.registry().limits())?;
        lock(&self.state).task = Some(task.clone());
        self.reply_early("task", task.describe(false))
    }
}
