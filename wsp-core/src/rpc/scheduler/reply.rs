//! What one message is owed. Each of its requests is answered exactly once, whether by its
//! handler, by a cancel or by a refusal.

use std::ops::Range;

use crate::error::Error;
use crate::rpc::connection::Sink;
use crate::rpc::envelope::{same_id, write_reply};
use crate::task::cancel::Cancel;

/// Storage beyond these is not kept for the next message.
const MAX_KEPT_ID_BYTES: usize = 128;

#[derive(Default)]
pub(super) struct PendingReply {
    is_batch: bool,
    /// Whether the reply goes to whoever brought the message, and not to the session's sink.
    is_returned: bool,
    requests: Vec<PendingRequest>,
    /// The requests' ids, one after another.
    ids: String,
    /// How many of the requests have been answered. A handler may still be running after that.
    answered: usize,
    /// The token of the request that is running.
    cancel: Cancel,
    /// A batch's replies so far, or a returned reply that no handler gave.
    buffer: Vec<u8>,
}

struct PendingRequest {
    /// A range of `PendingReply::ids`, unless no reply is owed.
    id: Option<Range<usize>>,
    is_cancelled: bool,
}

impl PendingReply {
    /// Starts afresh, for a message whose requests have these ids.
    #[inline]
    pub(super) fn reset<'a>(
        &mut self,
        is_batch: bool,
        is_returned: bool,
        ids: impl Iterator<Item = Option<&'a str>>,
    ) {
        (self.is_batch, self.is_returned, self.answered) = (is_batch, is_returned, 0);
        self.cancel.reset();
        for id in ids {
            let start = self.ids.len();
            self.ids += id.unwrap_or_default();
            self.requests.push(PendingRequest {
                id: id.map(|_| start..self.ids.len()),
                is_cancelled: false,
            });
        }
    }

    /// Ends the message, and appends to `out` what is still to be returned.
    #[inline(always)]
    pub(super) fn close(&mut self, out: &mut Vec<u8>) {
        self.requests.clear();
        self.ids.clear();
        if self.is_batch || !self.buffer.is_empty() || self.ids.capacity() > MAX_KEPT_ID_BYTES {
            self.give_up_storage(out);
        }
    }

    #[cold]
    fn give_up_storage(&mut self, out: &mut Vec<u8>) {
        out.append(&mut std::mem::take(self).buffer);
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.requests.len()
    }

    #[inline]
    pub(super) fn is_answered(&self) -> bool {
        self.answered >= self.requests.len()
    }

    /// The token to run the next request under, unless it has been answered already.
    #[inline]
    pub(super) fn begin(&mut self) -> Option<&Cancel> {
        if self.requests.get(self.answered)?.is_cancelled {
            self.cancel.cancel();
        }
        Some(&self.cancel)
    }

    /// Answers the next request with `out[start..]`, which stays there only if it is to be returned.
    #[inline]
    pub(super) fn answer(&mut self, out: &mut Vec<u8>, start: usize, sink: &dyn Sink) {
        let is_owed = self.requests.get(self.answered).is_some_and(|request| request.id.is_some());
        self.answered += 1;
        self.cancel.reset();
        if self.is_batch {
            self.add_to_batch(is_owed.then_some(&out[start..]), sink);
        } else if is_owed && self.is_returned {
            return;
        } else if is_owed {
            sink.reply(out, start);
        }
        out.truncate(start);
    }

    #[inline(never)]
    fn add_to_batch(&mut self, reply: Option<&[u8]>, sink: &dyn Sink) {
        if let Some(reply) = reply {
            self.buffer.push(if self.buffer.is_empty() { b'[' } else { b',' });
            self.buffer.extend_from_slice(reply);
        }
        if self.answered == self.requests.len() && !self.buffer.is_empty() {
            self.buffer.push(b']');
            if !self.is_returned {
                sink.reply(&mut std::mem::take(&mut self.buffer), 0);
            }
        }
    }

    /// The position of the request that is next to be answered.
    pub(super) fn next(&self) -> usize {
        self.answered
    }

    /// Sends what is left of the reply to the sink, though it was to be returned.
    pub(super) fn redirect(&mut self) {
        self.is_returned = false;
    }

    /// Answers the next request in its handler's stead.
    pub(super) fn answer_with(&mut self, outcome: Result<&str, &Error>, sink: &dyn Sink) {
        let id = self.requests[self.answered].id.clone().unwrap_or_default();
        let mut reply = Vec::new();
        write_reply(&self.ids[id], &mut reply, |out| {
            outcome.map(|result| out.extend_from_slice(result.as_bytes())).map_err(Error::clone)
        });
        self.answer(&mut reply, 0, sink);
        self.buffer.append(&mut reply);
    }

    /// Answers every request that is left with `error`.
    pub(super) fn fail(&mut self, error: &Error, sink: &dyn Sink) {
        while !self.is_answered() {
            self.answer_with(Err(error), sink);
        }
    }

    /// Cancels the request with `id`, and says whether there is one. Unless `answer`, it gets no reply.
    pub(super) fn cancel(&mut self, id: &str, answer: bool) -> bool {
        let has_id = |request: &PendingRequest| {
            request.id.clone().is_some_and(|own| same_id(&self.ids[own], id))
        };
        let Some(offset) = self.requests.iter().skip(self.answered).position(has_id) else {
            return false;
        };
        let request = &mut self.requests[self.answered + offset];
        request.is_cancelled = true;
        request.id.take_if(|_| !answer);
        if offset == 0 {
            self.cancel.cancel();
        }
        true
    }

    pub(super) fn cancel_all(&mut self) {
        self.requests.iter_mut().for_each(|request| request.is_cancelled = true);
        self.cancel.cancel();
    }

    /// Whether the running handler has run a command, and so may have work to undo.
    pub(super) fn needs_clean_up(&self) -> bool {
        self.cancel.ran_command()
    }

    pub(super) fn is_batch(&self) -> bool {
        self.is_batch
    }
}
