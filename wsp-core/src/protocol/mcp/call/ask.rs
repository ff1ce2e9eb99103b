//! Waiting for a client's answers.
//!
//! In the stateless generation a question is a *result*, and its answer comes in a new request. The
//! handler does not start again for that: it waits, and the new request takes the old one's place.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Answers, Leg, McpCall, State};
use crate::error::Error;
use crate::method::question::invalid_answer;
use crate::protocol::caller::Caller;
use crate::protocol::mcp::Mcp;
use crate::protocol::mcp::capabilities::Capability;
use crate::protocol::mcp::input::InputRequest;
use crate::protocol::mcp::params::{self, Details, invalid};
use crate::protocol::mcp::tasks::{Status, Task};
use crate::protocol::service::random_id;
use crate::rpc::dialect::Dialect;
use crate::rpc::outgoing::{client_gone, no_answer};
use crate::rpc::request::{Action, Request};
use crate::schema::from_json_lenient;
use crate::task::cancel::Cancel;
use crate::task::parker::Parker;
use crate::util::sync::lock;

impl State {
    /// The requests that have no answer yet, as the client is to see them.
    fn unanswered(&self) -> BTreeMap<String, Value> {
        let asked = self.asked.iter().flat_map(|(requests, _)| requests);
        let is_open = |(key, request): &(&String, &InputRequest)| {
            !self.answers.get(*key).is_some_and(|answer| request.is_answered_by(answer))
        };
        let describe = |(key, request): (&String, &InputRequest)| {
            (key.clone(), json!({ "method": request.method(), "params": request.params }))
        };
        asked.filter(is_open).map(describe).collect()
    }

    /// Takes the answers that were asked for, and wakes the thread that asked.
    fn take_answers(&mut self, mut answers: Answers) {
        if let Some((requests, waker)) = &self.asked {
            self.answers.extend(requests.keys().filter_map(|key| answers.remove_entry(key)));
            waker.wake_by_ref();
        }
    }
}

impl McpCall {
    pub(in crate::protocol::mcp) fn request_input(
        self: &Arc<Self>,
        requests: &[InputRequest],
        cancel: &Cancel,
    ) -> Result<Vec<Value>, Error> {
        let (_turn, limits) = (lock(&self.asking), self.view.registry().limits());
        requests.iter().try_for_each(|request| self.capabilities().require(request.capability))?;
        let _place = self.view.service.calls.count_question(limits)?;
        let timeout = Duration::from_secs(limits.answer_seconds);
        // A server that is stopping will hear no answer.
        let cancel = cancel.child();
        let _stopping = cancel.follow(&self.view.service.stopping);
        if !self.is_stateless {
            return requests.iter().map(|it| self.ask_in_session(it, &cancel, timeout)).collect();
        }
        // A client must not be able to confirm what it has not been asked.
        let key = |request: &InputRequest| request.key.clone().map_or_else(random_id, Ok);
        let keys = requests.iter().map(key).collect::<Result<Vec<_>, _>>()?;
        let parker = Parker::new();
        let _watch = cancel.watch(parker.waker());
        let asked = keys.iter().cloned().zip(requests.iter().cloned()).collect();
        lock(&self.state).asked = Some((asked, parker.waker()));
        let outcome = self.wait_for_answers(&parker, &cancel, timeout);
        let mut state = lock(&self.state);
        state.asked = None;
        let answers =
            keys.iter().map(|key| state.answers.remove(key).unwrap_or_default()).collect();
        outcome.map(|()| answers)
    }

    fn ask_in_session(
        &self,
        request: &InputRequest,
        cancel: &Cancel,
        timeout: Duration,
    ) -> Result<Value, Error> {
        let (leg, mut params) = (self.leg().ok_or_else(client_gone)?, request.params.clone());
        if request.capability == Capability::Urls {
            params["elicitationId"] = random_id()?.into();
        }
        let (connection, params) = (&leg.responder.connection, params.to_string());
        let answer = connection.ask(request.method(), &params, cancel, Some(timeout))?;
        let answer = from_json_lenient(&answer).map_err(invalid_answer)?;
        let is_valid = request.is_answered_by(&answer);
        is_valid.then_some(answer).ok_or_else(|| invalid_answer("it has the wrong shape"))
    }

    /// Asks, and asks again for what is missing, until all is answered.
    fn wait_for_answers(
        self: &Arc<Self>,
        parker: &Parker,
        cancel: &Cancel,
        timeout: Duration,
    ) -> Result<(), Error> {
        let (calls, start, task) = (&self.view.service.calls, Instant::now(), self.task());
        let mut issued = None;
        let outcome = loop {
            let state = lock(&self.state);
            let (unanswered, has_leg) = (state.unanswered(), state.leg.is_some());
            drop(state);
            let left = timeout.saturating_sub(start.elapsed());
            match &task {
                _ if unanswered.is_empty() => break Ok(()),
                _ if cancel.is_cancelled() => break Err(Error::cancelled()),
                _ if left.is_zero() => break Err(no_answer()),
                Some(task) => task.set_status(Status::InputRequired(unanswered)),
                None if has_leg || issued.is_none() => {
                    let id = issued.insert(self.view.info.new_id()?);
                    calls.add_waiting(id.clone(), self.clone());
                    let result = json!({ "inputRequests": unanswered, "requestState": id });
                    if let Err(error) = self.reply_early("input_required", result) {
                        break Err(error);
                    }
                }
                None => {}
            }
            parker.park(Some(left));
        };
        issued.map(|id| calls.take_waiting(&id, |_| true));
        task.inspect(|task| task.set_status(Status::Working));
        outcome
    }

    pub(in crate::protocol::mcp) fn answer_task(&self, task: &Task, answers: Answers) {
        let mut state = lock(&self.state);
        state.take_answers(answers);
        // The next `tasks/get` must not show what has just been answered.
        if state.asked.is_some() {
            let unanswered = state.unanswered();
            task.set_status(match unanswered.is_empty() {
                true => Status::Working,
                false => Status::InputRequired(unanswered),
            });
        }
    }

    /// Whether a request is the one that began this call, made again by the same caller.
    fn is_continued_by(&self, caller: Option<&Caller>, method: &str, params: &str) -> bool {
        let value = |params: &str| match from_json_lenient(params) {
            Ok(Value::Null) => Some(json!({})),
            other => other.ok(),
        };
        let is_same = |(position, own): &(usize, String)| {
            self.view.registry().methods()[*position].name() == method
                && (own == params || value(own).is_some_and(|own| Some(own) == value(params)))
        };
        Caller::same(self.caller.as_ref(), caller) && self.asked_for.as_ref().is_some_and(is_same)
    }
}

impl Mcp {
    /// What to do about a call that brings answers.
    #[cold]
    pub(in crate::protocol::mcp) fn admit_answers(
        &self,
        request: &mut Request<'_, Details>,
    ) -> Result<Action, Error> {
        let Some(call) = request.call.as_ref().filter(|_| request.details.meta.is_stateless())
        else {
            return Ok(Action::Call);
        };
        let answers = read_answers(request)?;
        if request.param("requestState").is_none() {
            request.details.answers = Some(answers.into());
            return Ok(Action::Call);
        }
        let id = params::string(request, "requestState").unwrap_or_default().into_owned();
        let method = self.registry().methods()[call.method].name().to_owned();
        let (view, caller, params) =
            (self.view.clone(), self.caller.clone(), call.params.to_string());
        let mut meta = std::mem::take(&mut request.details.meta);
        Ok(Action::Defer(Box::new(move |responder| {
            let is_meant = |call: &McpCall| call.is_continued_by(caller.as_ref(), &method, &params);
            if let Some(call) = view.service.calls.take_waiting(&id, is_meant) {
                let mut state = lock(&call.state);
                if !state.is_finished {
                    let cancels_call = Some(call.cancel.follow(&responder.cancel));
                    state.capabilities = meta.capabilities.unwrap_or_default();
                    state.leg = Some(Arc::new(Leg::new(responder, &mut meta, cancels_call)));
                    return state.take_answers(answers);
                }
            }
            let why = "'requestState' has been used, has expired or belongs to another request";
            responder.reply(Err(&invalid(format!("{why}; call again without it"))));
        })))
    }
}

pub(in crate::protocol::mcp) fn read_answers(
    request: &Request<'_, Details>,
) -> Result<Answers, Error> {
    let answers =
        from_json_lenient::<Answers>(request.param("inputResponses").unwrap_or("{}")).ok();
    answers
        .filter(|answers| answers.values().all(Value::is_object))
        .ok_or_else(|| invalid("'inputResponses' must be an object whose values are objects"))
}
