//! What a protocol must say for a session to speak it.

use super::request::{Action, Request};
use crate::error::Error;
use crate::json::{Reader, Syntax};
use crate::task::progress::Progress;

pub(crate) trait Dialect: Send + Sync + 'static {
    /// What the protocol keeps about one request, between reading and answering it.
    type Details: Default + Send;

    /// Whether a request that the client cancels still gets a reply.
    const ANSWERS_CANCELLED: bool;
    /// The id of the reply to a message whose own cannot be read. If empty, the reply has none.
    const UNKNOWN_ID: &str;

    /// Reads the params of `request`, whose method is known. It must change nothing else, since
    /// the rest of the message may yet turn out to be broken.
    fn read<'a>(
        &self,
        request: &mut Request<'a, Self::Details>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax>;

    /// Says what to do about a request, once its whole message has parsed. Called in arrival order.
    fn admit(&self, request: &mut Request<'_, Self::Details>) -> Action;

    /// What makes the notifications of a call's progress, if the client wants them.
    fn progress_encoder(
        &self,
        id: Option<&str>,
        details: &mut Self::Details,
    ) -> Option<ProgressEncoder>;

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

/// Gives the notification of some progress, unless there is none to send.
pub(crate) type ProgressEncoder = Box<dyn FnMut(&Progress) -> Option<Vec<u8>> + Send>;
