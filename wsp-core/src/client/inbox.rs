//! Sorts a server's messages to the calls that wait for them.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::error::{Error, code};
use crate::method::question::{Answer, Question, cannot_ask};
use crate::schema::{Raw, from_json_lenient};
use crate::task::progress::Progress;
use crate::util::sync::lock;

pub(super) enum Event {
    Progress(Progress),
    /// With the id of the server's request.
    Question(Value, Question),
    Answer(Result<String, Error>),
}

#[derive(Default)]
pub(super) struct Inbox(Mutex<Calls>);

#[derive(Default)]
struct Calls {
    waiting: HashMap<u64, Sender<Event>>,
    last_id: u64,
    is_closed: bool,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(default)]
    id: Value,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<Raw<'a>>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    result: Option<Raw<'a>>,
    error: Option<Error>,
}

#[derive(Deserialize)]
struct ProgressParams {
    token: u64,
    value: Progress,
}

#[derive(Deserialize)]
struct AskParams {
    /// That of the call which asks.
    id: Option<u64>,
    #[serde(flatten)]
    question: Question,
}

impl Inbox {
    /// A new request id, and where its events will come. Once closed, none will.
    pub(super) fn expect(&self) -> (u64, Receiver<Event>) {
        let (sender, receiver) = mpsc::channel();
        let calls = &mut *lock(&self.0);
        calls.last_id += 1;
        if !calls.is_closed {
            calls.waiting.insert(calls.last_id, sender);
        }
        (calls.last_id, receiver)
    }

    /// Stops waiting for `id`. Returns whether it was still unanswered.
    pub(super) fn forget(&self, id: u64) -> bool {
        lock(&self.0).waiting.remove(&id).is_some()
    }

    pub(super) fn close(&self) {
        let mut calls = lock(&self.0);
        calls.is_closed = true;
        calls.waiting.clear();
    }

    /// For a fault that could be any call's. Failing them all is better than letting one hang.
    pub(super) fn fail_all(&self, error: &Error) {
        for (_, call) in lock(&self.0).waiting.drain() {
            let _ = call.send(Event::Answer(Err(error.clone())));
        }
    }

    /// Takes one message. Returns the reply, if the server is owed one.
    pub(super) fn deliver(&self, body: &[u8]) -> Option<String> {
        let text = simdutf8::basic::from_utf8(body).map_err(|_| "it is not UTF-8".to_owned());
        match text.and_then(from_json_lenient::<Message>) {
            Err(error) => self.fail_all(&malformed(&error)),
            Ok(Message { method: Some(method), id, params, .. }) if !id.is_null() => {
                let error = match &*method {
                    "$/ask" => self.pass_question(&id, params.map_or("{}", |raw| raw.0)).err()?,
                    _ => Error::unknown_method(&method, []),
                };
                return Some(reply(&id, Err(error)));
            }
            Ok(Message { method: Some(method), params, .. }) => {
                let params = params.filter(|_| method == "$/progress")?;
                let ProgressParams { token, value } = from_json_lenient(params.0).ok()?;
                let _ = lock(&self.0).waiting.get(&token)?.send(Event::Progress(value));
            }
            Ok(Message { id: Value::Null, error: Some(error), .. }) => self.fail_all(&error),
            Ok(Message { id, result, error, .. }) => {
                let answer = match (error, result) {
                    (Some(error), _) => Err(error),
                    (None, Some(result)) => Ok(result.0.into()),
                    (None, None) => Err(malformed("it has neither a result nor an error")),
                };
                let _ = lock(&self.0).waiting.remove(&id.as_u64()?)?.send(Event::Answer(answer));
            }
        }
        None
    }

    /// Passes a question to the call that it names, or else to the oldest.
    fn pass_question(&self, request: &Value, params: &str) -> Result<(), Error> {
        let AskParams { id, question } = from_json_lenient(params)
            .map_err(|reason| Error::new(code::INVALID_PARAMS, format!("$/ask: {reason}")))?;
        let (waiting, unheard) = (&lock(&self.0).waiting, cannot_ask(&question));
        let call = id.or_else(|| waiting.keys().min().copied()).and_then(|id| waiting.get(&id));
        call.and_then(|call| call.send(Event::Question(request.clone(), question)).ok())
            .ok_or(unheard)
    }
}

/// The reply to the server's request `id`.
pub(super) fn reply(id: &Value, answer: Result<Answer, Error>) -> String {
    match answer {
        Ok(answer) => json!({"jsonrpc": "2.0", "id": id, "result": answer}).to_string(),
        Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string(),
    }
}

fn malformed(why: &str) -> Error {
    Error::failed("invalid-message", format!("the server's message is not JSON-RPC: {why}"))
}

fn even_null<'de, D: Deserializer<'de>>(result: D) -> Result<Option<Raw<'de>>, D::Error> {
    Deserialize::deserialize(result).map(Some)
}
