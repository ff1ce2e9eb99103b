//! One request on its way through the server. It is filled in where it stands, since moving it from
//! stage to stage would cost as much as a small call does.

use std::borrow::Cow;

use crate::error::Error;
use crate::json::{Reader, Syntax};
use crate::method::handler::Job;
use crate::runtime::registry::Registry;

#[derive(Default)]
pub(crate) struct Request<'a> {
    pub(crate) method: Cow<'a, str>,
    /// As JSON text.
    pub(crate) params: &'a str,
    /// MCP's `_meta`, as JSON text.
    pub(crate) meta: Option<&'a str>,
    pub(crate) task: Task<'a>,
    /// The task's call, ready to run. Without it, the call's params are read when it runs.
    pub(crate) job: Option<Result<Job<'a>, Error>>,
}

/// What must be kept of a request while it waits.
#[derive(Default)]
pub(crate) struct Task<'a> {
    /// As JSON text. A notification has none.
    pub(crate) id: Option<Cow<'a, str>>,
    pub(crate) action: Action,
    /// The call of a registered method that the params make, if any.
    pub(crate) call: Option<Call<'a>>,
}

pub(crate) struct Call<'a> {
    /// A position among the registry's methods.
    pub(crate) method: usize,
    pub(crate) params: Cow<'a, str>,
    /// As JSON text, if the client wants progress.
    pub(crate) progress_token: Option<String>,
    /// Whether the client takes only objects as results.
    pub(crate) needs_object: bool,
}

#[derive(Default)]
pub(crate) enum Action {
    /// The dialect has yet to say.
    #[default]
    Undecided,
    Ignore,
    /// Make the task's call.
    Call,
    /// Answer with this JSON text.
    Answer(Result<String, Error>),
    /// Answer with what takes time to make, such as a list of every method's schema.
    Describe(Box<dyn Fn() -> Result<String, Error> + Send>),
    /// Answer `null`, once every earlier request has been answered.
    Shutdown,
    /// Stop the request whose id is this JSON text.
    Cancel(String),
    Exit,
}

impl From<Error> for Action {
    fn from(error: Error) -> Self {
        Self::Answer(Err(error))
    }
}

impl<'a> Request<'a> {
    /// Reads the next value as the params of the registry's method at a position, or of none.
    #[inline]
    pub(crate) fn read_call(
        &mut self,
        registry: &Registry,
        method: Option<usize>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax> {
        let Some(method) = method else { return reader.skip() };
        let start = reader.position();
        self.job = Some(registry.methods()[method].prepare(reader, registry.limits())?);
        let params = reader.since(start).into();
        self.task.call = Some(Call { method, params, progress_token: None, needs_object: false });
        Ok(())
    }

    /// The JSON text of one of the params.
    pub(crate) fn param(&self, key: &str) -> Option<&'a str> {
        Reader::new(self.params, usize::MAX).member(key)?.raw().ok()
    }

    /// The action of cancelling the request that the param `key` names.
    pub(crate) fn cancelling(&self, key: &str) -> Action {
        self.param(key).map_or(Action::Ignore, |id| Action::Cancel(id.into()))
    }
}

impl Task<'_> {
    /// Whether this is something to do and answer, and not a word to the server itself.
    #[inline]
    pub(super) fn is_work(&self) -> bool {
        matches!(
            self.action,
            Action::Call | Action::Answer(_) | Action::Describe(_) | Action::Shutdown
        )
    }

    /// Moves the task out of the message that it borrows, so that it can wait.
    pub(super) fn take_owned(&mut self) -> Task<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        let Self { id, action, call } = std::mem::take(self);
        let call = call.map(|Call { method, params, progress_token, needs_object }| Call {
            method,
            params: own(params),
            progress_token,
            needs_object,
        });
        Task { id: id.map(own), action, call }
    }
}
