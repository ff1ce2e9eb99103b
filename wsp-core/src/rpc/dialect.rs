//! What a protocol must say for the one server loop to speak it.

use super::request::{Action, Call, Request};
use crate::error::Error;
use crate::json::{Reader, Syntax, Unwritable};
use crate::task::progress::Progress;

pub(crate) trait Dialect: Send + Sync {
    /// Reads the params of `request`, whose method is known. It must change nothing else, since
    /// the rest of the message may yet turn out to be broken.
    fn read<'a>(&self, request: &mut Request<'a>, reader: &mut Reader<'a>) -> Result<(), Syntax>;

    /// Says what to do about a request, once its whole message has parsed. Called in arrival order.
    fn admit(&self, request: &mut Request<'_>) -> Action;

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
pub(crate) type Reporter = Box<dyn FnMut(&Progress, &mut Vec<u8>) -> Result<(), Unwritable> + Send>;
