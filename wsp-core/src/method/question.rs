//! Questions that a handler puts to whoever called it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::error::{Error, Subject, Violation};
use crate::method::context::Context;
use crate::schema::{self, Checker};
use crate::task::executor;

/// A question to a person. As JSON, it is the params of `$/ask`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// What is asked.
    pub message: String,
    /// The form to fill in: a flat object, as MCP's elicitation allows.
    pub schema: Value,
    /// Whether it asks for a yes or a no. The form then has one boolean, `confirm`.
    #[serde(default, rename = "confirmation")]
    pub is_confirmation: bool,
}

impl Question {
    /// Asks for a yes or a no.
    pub fn confirm(message: impl Into<String>) -> Self {
        let schema = json!({
            "type": "object",
            "properties": { "confirm": { "type": "boolean", "title": "Confirm" } },
            "required": ["confirm"],
        });
        Self { message: message.into(), schema, is_confirmation: true }
    }

    /// Asks for a `T`. Fails unless each of its fields is a string, a number, a bool, a plain enum
    /// or a list of a plain enum.
    pub fn form<T: JsonSchema>(message: impl Into<String>) -> Result<Self, Error> {
        let schema = schema::form(&schema::input_schema::<T>()).map_err(cannot_be_a_form::<T>)?;
        Ok(Self { message: message.into(), schema, is_confirmation: false })
    }
}

/// The reply to a [`Question`]. As JSON, it is the result of an MCP elicitation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", content = "content", rename_all = "lowercase", from = "Reply")]
pub enum Answer {
    /// The form, filled in.
    Accept(Value),
    /// The person refused.
    Decline,
    /// The person dismissed the question without choosing.
    Cancel,
}

/// An answer as clients send it, with or without `content` whatever the action.
#[derive(Deserialize)]
struct Reply {
    action: Action,
    content: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Accept,
    Decline,
    Cancel,
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        match reply.action {
            Action::Accept => Self::Accept(reply.content.unwrap_or_default().into()),
            Action::Decline => Self::Decline,
            Action::Cancel => Self::Cancel,
        }
    }
}

impl Answer {
    /// A yes or a no, in reply to a confirmation.
    pub fn confirm(is_yes: bool) -> Self {
        Self::Accept(json!({ "confirm": is_yes }))
    }
}

type AnswerFn = dyn Fn(&Question, &Context) -> Result<Answer, Error> + Send + Sync;

struct Answerer(Arc<AnswerFn>);

impl Context {
    /// A context whose questions, and those of the methods that it calls, go to `answerer`.
    #[must_use]
    pub fn with_answerer(
        &self,
        answerer: impl Fn(&Question, &Self) -> Result<Answer, Error> + Send + Sync + 'static,
    ) -> Self {
        let mut context = self.clone();
        context.extensions.insert(Answerer(Arc::new(answerer)));
        context
    }

    /// Asks the caller for a yes or a no. Declining or dismissing the question is a no.
    ///
    /// If nobody can answer, it fails with the reason `cannot-ask`.
    pub fn confirm(&self, message: impl Into<String>) -> Result<bool, Error> {
        let Answer::Accept(form) = self.question(Question::confirm(message))? else {
            return Ok(false);
        };
        match form["confirm"] {
            Value::Bool(is_yes) => Ok(is_yes),
            Value::Null => Ok(false),
            _ => Err(invalid_answer("field 'confirm' must be true or false")),
        }
    }

    /// Asks the caller to fill in a `T`, a flat [`#[params]`](macro@crate::params) struct.
    ///
    /// It fails with the reason `cannot-ask` if nobody can answer, `declined` or `dismissed` if the
    /// person did not, and `invalid-answer` if the answer breaks a rule of `T`.
    pub fn ask<T: DeserializeOwned + JsonSchema>(
        &self,
        message: impl Into<String>,
    ) -> Result<T, Error> {
        let question = Question::form::<T>(message)?;
        let checker =
            Checker::new(&schema::hinted_input_schema::<T>()).map_err(cannot_be_a_form::<T>)?;
        let form = match self.question(question)? {
            Answer::Accept(form) => form.to_string(),
            Answer::Decline => return Err(Error::failed("declined", "the question was declined")),
            Answer::Cancel => return Err(Error::failed("dismissed", "the question was dismissed")),
        };
        let violations = checker.violations_within(&form, self.limits());
        if violations.is_empty() {
            return schema::from_json(&form).map_err(invalid_answer);
        }
        let describe = |violation: &Violation| violation.describe(Subject::Field);
        Err(invalid_answer(violations.iter().map(describe).collect::<Vec<_>>().join("; ")))
    }

    /// Asks a question with a form of your own. The answer is not checked against it.
    pub fn question(&self, mut question: Question) -> Result<Answer, Error> {
        question.message = self.secrets().redact(&question.message).into_owned();
        if self.is_cancelled() {
            return Err(Error::cancelled());
        }
        match self.extensions.get() {
            Some(Answerer(answer)) => answer(&question, self),
            None => Err(cannot_ask(&question)),
        }
    }

    /// As [`confirm`](Self::confirm), without blocking the task that awaits it.
    pub async fn confirm_async(&self, message: impl Into<String>) -> Result<bool, Error> {
        let message = message.into();
        self.on_thread(|context| context.confirm(message)).await
    }

    /// As [`ask`](Self::ask), without blocking the task that awaits it.
    pub async fn ask_async<T: DeserializeOwned + JsonSchema + Send + 'static>(
        &self,
        message: impl Into<String>,
    ) -> Result<T, Error> {
        let message = message.into();
        self.on_thread(|context| context.ask(message)).await
    }

    async fn on_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let cancel = self.cancel.child();
        let context = self.with_cancel(cancel.clone());
        let work = move || {
            let work = std::panic::AssertUnwindSafe(|| work(&context));
            std::panic::catch_unwind(work).map_err(|_| Error::internal("the question panicked"))?
        };
        executor::spawn_blocking(self.limits().nesting, cancel, work).await?
    }
}

/// The error for a question that nobody can answer.
pub(crate) fn cannot_ask(question: &Question) -> Error {
    Error::failed("cannot-ask", format!("nobody can answer the question: {}", question.message))
}

pub(crate) fn invalid_answer(reason: impl std::fmt::Display) -> Error {
    Error::failed("invalid-answer", format!("the answer does not fit the question: {reason}"))
}

fn cannot_be_a_form<T>(reason: String) -> Error {
    Error::internal(format!("cannot ask for a {}: {reason}", std::any::type_name::<T>()))
}
