//! What a protocol must say for the one server loop to speak it.

use std::borrow::Cow;

use crate::error::Error;
use crate::handler::Job;
use crate::json::{Reader, Syntax};
use crate::progress::Progress;
use crate::registry::Registry;

pub(crate) trait Dialect: Send + Sync {
    /// Reads the params of a request for `method`. It must change nothing, since the rest of the
    /// message may yet turn out to be broken.
    fn read<'a>(&self, method: &str, reader: &mut Reader<'a>) -> Result<Params<'a>, Syntax>;

    /// Says what to do about a request, once its whole message has parsed. Called in arrival order.
    fn admit<'a>(&self, id: Option<&'a str>, method: &str, params: &mut Params<'a>) -> Action<'a>;

    /// Turns a method's outcome, whose result is `out[start..]`, into the reply's.
    fn present(
        &self,
        _call: &Call<'_>,
        outcome: Result<(), Error>,
        _out: &mut Vec<u8>,
        _start: usize,
    ) -> Result<(), Error> {
        outcome
    }

    /// Makes the notifications of one call's progress.
    fn reporter(&self, token: String) -> Reporter;

    /// Whether a request that the client cancels still gets a reply.
    fn answers_cancelled(&self) -> bool;
}

/// Appends the notification of some progress. An error means that there is none to send.
pub(crate) type Reporter =
    Box<dyn FnMut(&Progress, &mut Vec<u8>) -> Result<(), crate::json::Unwritable> + Send>;

/// A request's params, as far as a dialect has read them.
#[derive(Default)]
pub(crate) struct Params<'a> {
    /// All of them, as JSON text.
    pub(crate) text: &'a str,
    /// The call of a registered method that they make, if any.
    pub(crate) call: Option<Call<'a>>,
    /// That call, ready to run. Without it, the call's params are read when it runs.
    pub(crate) job: Option<Result<Job<'a>, Error>>,
    /// MCP's `_meta`, as JSON text.
    pub(crate) meta: Option<&'a str>,
}

pub(crate) struct Call<'a> {
    /// A position among the registry's methods.
    pub(crate) method: usize,
    pub(crate) params: Cow<'a, str>,
    /// As JSON text, if the client wants progress.
    pub(crate) progress_token: Option<Cow<'a, str>>,
    /// Whether the client takes only objects as results.
    pub(crate) needs_object: bool,
}

impl<'a> Params<'a> {
    /// Reads the next value as the params of the method at a position, or of none.
    #[inline]
    pub(crate) fn read(
        registry: &Registry,
        method: Option<usize>,
        reader: &mut Reader<'a>,
    ) -> Result<Self, Syntax> {
        let Some(method) = method else {
            return Ok(Self { text: reader.raw()?, ..Self::default() });
        };
        let start = reader.position();
        let job = registry.methods()[method].prepare(reader, registry.limits())?;
        let text = reader.since(start);
        let call = Call { method, params: text.into(), progress_token: None, needs_object: false };
        Ok(Self { text, call: Some(call), job: Some(job), meta: None })
    }

    /// The JSON text of one of them.
    pub(crate) fn get(&self, key: &str) -> Option<&'a str> {
        Reader::new(self.text, usize::MAX).member(key)?.raw().ok()
    }
}

pub(crate) enum Action<'a> {
    Do(Work<'a>),
    /// Stop the request whose id is this JSON text.
    Cancel(&'a str),
    Exit,
    Ignore,
}

pub(crate) enum Work<'a> {
    Call(Call<'a>),
    /// The result, as JSON text, is known already.
    Known(Result<String, Error>),
    /// The result takes time to make, such as a list of every method's schema.
    Describe(Box<dyn Fn() -> Result<String, Error> + Send>),
    /// `null`, once every earlier request has been answered.
    Shutdown,
}

impl From<Error> for Action<'_> {
    fn from(error: Error) -> Self {
        Self::Do(Work::Known(Err(error)))
    }
}

impl Work<'_> {
    pub(super) fn into_owned(self) -> Work<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        match self {
            Self::Call(Call { method, params, progress_token, needs_object }) => {
                let (params, progress_token) = (own(params), progress_token.map(own));
                Work::Call(Call { method, params, progress_token, needs_object })
            }
            Self::Known(outcome) => Work::Known(outcome),
            Self::Describe(describe) => Work::Describe(describe),
            Self::Shutdown => Work::Shutdown,
        }
    }
}
