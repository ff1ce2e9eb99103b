//! Replies on their way out. Many gather into one write, and no thread waits behind another's.

use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};

use super::framing::{Framing, KEPT};
use crate::util::sync::lock;

/// With this much unsent, whoever would add more waits for the client to read.
const BACKLOG: usize = 4 << 20;
/// The most to write at once, so that a slow client can be told from one that has stopped.
const STRIDE: usize = 256 << 10;

pub(super) struct Outbox {
    framing: Framing,
    queue: Mutex<Queue>,
    emptied: Condvar,
    /// The length of `Queue::pending`, readable without the lock.
    pending: AtomicUsize,
    /// Counts writes.
    strides: AtomicUsize,
    broken: AtomicBool,
}

struct Queue {
    pending: Vec<u8>,
    /// Absent while a thread is writing, which it does until nothing is pending.
    pen: Option<Pen>,
    waiters: usize,
}

struct Pen {
    output: Box<dyn Write + Send>,
    sending: Vec<u8>,
}

impl Outbox {
    pub(super) fn new(output: Box<dyn Write + Send>, framing: Framing) -> Self {
        let pen = Some(Pen { output, sending: Vec::new() });
        let queue = Mutex::new(Queue { pending: Vec::new(), pen, waiters: 0 });
        let (emptied, pending, strides, broken) = Default::default();
        Self { framing, queue, emptied, pending, strides, broken }
    }

    /// Adds a message. It goes out with the next flush.
    #[inline]
    pub(super) fn push(&self, message: &[u8]) {
        self.push_if(message, || true);
    }

    /// Adds a message if `wanted`, with nothing added between the question and the act.
    #[inline]
    pub(super) fn push_if(&self, message: &[u8], wanted: impl FnOnce() -> bool) {
        let mut queue = lock(&self.queue);
        if wanted() {
            self.framing.write(message, &mut queue.pending);
            self.pending.store(queue.pending.len(), Ordering::Relaxed);
        }
    }

    /// How many bytes wait for a flush.
    #[inline]
    pub(super) fn pending(&self) -> usize {
        self.pending.load(Ordering::Relaxed)
    }

    /// Whether something is pending that no thread is about to write.
    #[inline]
    pub(super) fn needs_flush(&self) -> bool {
        self.pending() > 0 && lock(&self.queue).pen.is_some()
    }

    /// Writes what is pending. If another thread is writing it is left to that one, but a large
    /// backlog makes us wait, which is what bounds memory when the client stops reading.
    pub(super) fn flush(&self) {
        let mut queue = lock(&self.queue);
        while queue.pen.is_none() && queue.pending.len() > BACKLOG {
            queue.waiters += 1;
            queue = self.emptied.wait(queue).unwrap_or_else(PoisonError::into_inner);
            queue.waiters -= 1;
        }
        let Some(mut pen) = queue.pen.take() else { return };
        while !queue.pending.is_empty() {
            std::mem::swap(&mut queue.pending, &mut pen.sending);
            self.pending.store(0, Ordering::Relaxed);
            if queue.waiters > 0 {
                self.emptied.notify_all();
            }
            drop(queue);
            self.send(&mut pen);
            queue = lock(&self.queue);
        }
        // One buffer does for a client that asks one thing at a time.
        if pen.sending.capacity() > queue.pending.capacity() {
            std::mem::swap(&mut queue.pending, &mut pen.sending);
        }
        queue.pen = Some(pen);
    }

    fn send(&self, Pen { output, sending }: &mut Pen) {
        let sent = sending.chunks(STRIDE).try_for_each(|stride| {
            self.strides.fetch_add(1, Ordering::Relaxed);
            output.write_all(stride)
        });
        if let Err(error) = sent.and_then(|()| output.flush()) {
            log::debug!("cannot write to the client: {error}");
            self.broken.store(true, Ordering::Relaxed);
        }
        recycle(sending);
    }

    /// Whether the client has closed its end.
    pub(super) fn is_broken(&self) -> bool {
        self.broken.load(Ordering::Relaxed)
    }

    /// A number that grows while the client reads, or `None` once all has been written.
    pub(super) fn unfinished(&self) -> Option<usize> {
        let queue = lock(&self.queue);
        (queue.pen.is_none() || !queue.pending.is_empty())
            .then(|| self.strides.load(Ordering::Relaxed))
    }
}

/// Empties a buffer for its next use, or lets it go if it has grown very large.
#[inline]
pub(super) fn recycle(buffer: &mut Vec<u8>) {
    if buffer.capacity() > KEPT { *buffer = Vec::new() } else { buffer.clear() }
}
