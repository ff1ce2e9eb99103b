//! One call that has been sent.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::Client;
use super::inbox::{self, Event};
use crate::error::Error;
use crate::method::context;
use crate::method::question::{Answer, Question, cannot_ask};
use crate::task::progress::Progress;

/// How soon a waiting call notices that it is cancelled, or that the server has gone.
const POLL: Duration = Duration::from_millis(20);

/// A call that a [`Client`](crate::Client) has sent. Dropping it unanswered cancels it.
#[must_use = "dropping a call cancels it"]
pub struct PendingCall<'a> {
    client: &'a Client,
    name: String,
    id: u64,
    events: Receiver<Event>,
    on_progress: Box<dyn FnMut(&Progress) + Send + 'a>,
    on_question: Option<Box<OnQuestion<'a>>>,
    is_cancelled: Box<dyn Fn() -> bool + Send + 'a>,
}

type OnQuestion<'a> = dyn FnMut(&Question) -> Result<Answer, Error> + Send + 'a;

impl<'a> PendingCall<'a> {
    pub(super) fn send(client: &'a Client, name: &str, params: &str) -> Result<Self, Error> {
        if client.cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        let (id, events) = client.connection.request(name, params)?;
        let (on_progress, is_cancelled) = (Box::new(|_: &Progress| ()), Box::new(|| false));
        Ok(Self {
            client,
            on_question: None,
            name: name.into(),
            id,
            events,
            on_progress,
            is_cancelled,
        })
    }

    /// Has [`wait`](Self::wait) pass all the call's progress to `listener`, in order.
    pub fn on_progress(mut self, listener: impl FnMut(&Progress) + Send + 'a) -> Self {
        self.on_progress = Box::new(listener);
        self
    }

    /// Has [`wait`](Self::wait) pass the call's questions to `answerer`, in place of the client's.
    /// A server asks only a client that [takes questions](crate::ClientBuilder::questions).
    pub fn on_question(
        mut self,
        answerer: impl FnMut(&Question) -> Result<Answer, Error> + Send + 'a,
    ) -> Self {
        self.on_question = Some(Box::new(answerer));
        self
    }

    /// Has [`wait`](Self::wait) cancel the call once `condition` holds, such as a
    /// [`Cancel`](crate::Cancel) being thrown or a deadline passing. It is asked about fifty times a second.
    pub fn cancel_when(mut self, condition: impl Fn() -> bool + Send + 'a) -> Self {
        self.is_cancelled = Box::new(condition);
        self
    }

    /// Asks the server to stop the call, without waiting for it to do so.
    pub fn cancel(self) {}

    /// Waits for the result.
    pub fn wait<R: DeserializeOwned>(self) -> Result<R, Error> {
        let name = self.name.clone();
        context::decode(&name, &self.wait_json()?)
    }

    /// Waits for the result, as the JSON text that the server sent.
    pub fn wait_json(mut self) -> Result<String, Error> {
        loop {
            match self.events.recv_timeout(POLL) {
                Ok(Event::Answer(answer)) => return answer,
                Ok(Event::Progress(progress)) => (self.on_progress)(&progress),
                Ok(Event::Question(id, question)) => {
                    let answer = match (&mut self.on_question, &self.client.on_question) {
                        (Some(answer), _) => answer(&question),
                        (None, Some(answer)) => answer(&question),
                        (None, None) => Err(cannot_ask(&question)),
                    };
                    self.client.connection.reply(&inbox::reply(&id, answer));
                }
                Err(RecvTimeoutError::Timeout) if !self.client.connection.is_abandoned() => {}
                Err(_) => {
                    return Err(self
                        .client
                        .connection
                        .lost(&format!("before answering {}", self.name)));
                }
            }
            if self.client.cancel.is_cancelled() || (self.is_cancelled)() {
                return Err(Error::cancelled());
            }
        }
    }
}

impl Drop for PendingCall<'_> {
    fn drop(&mut self) {
        self.client.connection.cancel(self.id);
    }
}
