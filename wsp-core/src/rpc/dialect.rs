//! What a protocol must say for a session to speak it.

use super::request::{Action, Call, Request};
use super::responder::Responder;
use crate::error::Error;
use crate::json::{Reader, Syntax};
use crate::method::context::Context;
use crate::runtime::registry::Registry;

pub(crate) trait Dialect: Sized + Send + Sync + 'static {
    /// What the protocol keeps about one request, between reading and answering it.
    type Details: Default + Send;

    /// Whether a request that the client cancels still gets a reply.
    const ANSWERS_CANCELLED: bool;
    /// The id of the reply to a message whose own cannot be read. If empty, the reply has none.
    const UNKNOWN_ID: &str;
    /// The code of the error that says that too many requests are waiting.
    const BUSY: i32;

    /// The methods that it serves.
    fn registry(&self) -> &Registry;

    /// Whether the server has newer methods.
    fn is_outdated(&self) -> bool;

    /// The same conversation about those.
    fn updated(&self) -> Self;

    fn allows_batches(&self) -> bool {
        true
    }

    /// Reads the params of `request`, whose method is known. It must change nothing else, since
    /// the rest of the message may yet turn out to be broken.
    fn read<'a>(
        &self,
        request: &mut Request<'a, Self::Details>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax>;

    /// Says what to do about a request, once its whole message has parsed. Called in arrival order.
    fn admit(&self, request: &mut Request<'_, Self::Details>) -> Action;

    /// Gives a call's context its ways to reach the client, such as progress and questions.
    fn configure(
        &self,
        call: &Call<'_>,
        id: Option<&str>,
        details: &mut Self::Details,
        context: &mut Context,
        responder: impl FnOnce() -> Responder,
    );

    /// Turns the outcome of the method at a position, whose result is `out[start..]`, into the reply's.
    fn present(
        &self,
        _method: usize,
        _details: &Self::Details,
        outcome: Result<(), Error>,
        _out: &mut Vec<u8>,
        _start: usize,
    ) -> Result<(), Error> {
        outcome
    }
}
