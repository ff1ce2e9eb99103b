//! One request on its way through a session. It is filled in where it stands, since moving it from
//! stage to stage would cost as much as a small call does.

use std::borrow::Cow;

use super::responder::Responder;
use crate::error::Error;
use crate::json::{Reader, Syntax};
use crate::method::context::Context;
use crate::method::handler::PreparedCall;
use crate::runtime::registry::Registry;

#[derive(Default)]
pub(crate) struct Request<'a, D> {
    /// As JSON text. A notification has none.
    pub(crate) id: Option<Cow<'a, str>>,
    pub(crate) method: Cow<'a, str>,
    /// As JSON text.
    pub(crate) params: &'a str,
    pub(crate) action: Action,
    /// The call of a registered method that the params make, if any.
    pub(crate) call: Option<Call<'a>>,
    /// That call, ready to run. Without it, the call's params are read when it runs.
    pub(crate) job: Option<Result<PreparedCall<'a>, Error>>,
    /// The dialect's own.
    pub(crate) details: D,
}

pub(crate) struct Call<'a> {
    /// A position among the registry's methods.
    pub(crate) method: usize,
    pub(crate) params: Cow<'a, str>,
}

#[derive(Default)]
pub(crate) enum Action {
    /// The dialect has yet to say.
    #[default]
    Undecided,
    Ignore,
    /// Make the request's call.
    Call,
    /// Answer with this JSON text.
    Answer(Result<String, Error>),
    /// Answer with what takes time to make, such as a list of every method's schema.
    Compute(Compute),
    /// Leave the answer to whoever gets the responder. Meanwhile the request holds no thread and is
    /// not a job.
    Defer(Box<dyn FnOnce(Responder) + Send>),
    /// Answer `null`, once every earlier request has been answered.
    Shutdown,
    /// Stop the request whose id is this JSON text.
    Cancel(String),
    /// Pass on the client's answer to the request of ours that has this id.
    Response(u64, Result<String, Error>),
    Exit,
}

/// Appends a result.
pub(crate) type Compute = Box<dyn FnOnce(&Context, &mut Vec<u8>) -> Result<(), Error> + Send>;

impl From<Error> for Action {
    fn from(error: Error) -> Self {
        Self::Answer(Err(error))
    }
}

impl<'a, D: Default> Request<'a, D> {
    /// A request that gets `error` and nothing else.
    #[cold]
    pub(super) fn refused(id: impl Into<Cow<'a, str>>, error: Error) -> Self {
        Self { id: Some(id.into()), action: error.into(), ..Self::default() }
    }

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
        self.call = Some(Call { method, params: reader.since(start).into() });
        Ok(())
    }

    /// The JSON text of one of the params.
    pub(crate) fn param(&self, key: &str) -> Option<&'a str> {
        Reader::new(self.params, usize::MAX).member(key)?.raw().ok()
    }

    /// The action of cancelling the request that the param `key` names.
    pub(crate) fn cancel_action(&self, key: &str) -> Action {
        self.param(key).map_or(Action::Ignore, |id| Action::Cancel(id.into()))
    }

    /// Whether this is something to do and answer, and not a word to the session itself.
    #[inline]
    pub(super) fn is_work(&self) -> bool {
        matches!(
            self.action,
            Action::Call
                | Action::Answer(_)
                | Action::Compute(_)
                | Action::Defer(_)
                | Action::Shutdown
        )
    }

    /// Moves the request out of the message that it borrows, so that it can wait.
    pub(super) fn take_owned(&mut self) -> OwnedRequest<D> {
        let Self { id, action, call, details, .. } = std::mem::take(self);
        let call =
            call.map(|Call { method, params }| Call { method, params: params.into_owned().into() });
        OwnedRequest { id: id.map(Cow::into_owned), action, call, details }
    }
}

/// What is kept of a request while it waits. Unlike a [`PreparedCall`], it can go to another thread.
pub(super) struct OwnedRequest<D> {
    id: Option<String>,
    action: Action,
    call: Option<Call<'static>>,
    details: D,
}

impl<D: Default> From<OwnedRequest<D>> for Request<'static, D> {
    fn from(OwnedRequest { id, action, call, details }: OwnedRequest<D>) -> Self {
        Self { id: id.map(Into::into), action, call, details, ..Self::default() }
    }
}
