//! Messages on their way out. Many gather into one write, and no thread waits behind another's.

use std::io::{self, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::rpc::connection::Sink;
use crate::rpc::framing::{Framing, MAX_KEPT_BYTES};
use crate::task::cancel::Cancel;
use crate::util::sync::lock;

/// With this much unsent, no more is made until the client has read it.
pub(super) const FULL_BYTES: usize = 4 << 20;
/// The most to write at once, so that a slow client can be told from one that has stopped.
const MAX_WRITE_BYTES: usize = 256 << 10;

pub(super) struct Outbox {
    framing: Framing,
    state: Mutex<State>,
    /// The length of `State::pending`, readable without the lock.
    pending_bytes: AtomicUsize,
    writes: AtomicUsize,
    /// The number of writes, and when it was first seen to be that.
    last_seen: Mutex<(usize, Instant)>,
    /// Cancelled when a write fails.
    pub(super) failed: Cancel,
}

struct State {
    pending: Vec<u8>,
    /// Absent while a thread is writing, which it does until nothing is pending.
    writer: Option<Writer>,
    error: Option<io::Error>,
}

struct Writer {
    output: Box<dyn Write + Send>,
    sending: Vec<u8>,
}

impl Outbox {
    pub(super) fn new(output: Box<dyn Write + Send>, framing: Framing) -> Self {
        let writer = Some(Writer { output, sending: Vec::new() });
        let state = Mutex::new(State { pending: Vec::new(), writer, error: None });
        let (pending_bytes, writes, failed) = Default::default();
        Self {
            framing,
            state,
            pending_bytes,
            writes,
            last_seen: Mutex::new((0, Instant::now())),
            failed,
        }
    }

    /// How many bytes wait for a flush.
    #[inline]
    pub(super) fn pending_bytes(&self) -> usize {
        self.pending_bytes.load(Relaxed)
    }

    /// Whether something is pending that no thread is about to write.
    #[inline]
    pub(super) fn needs_flush(&self) -> bool {
        self.pending_bytes() > 0 && lock(&self.state).writer.is_some()
    }

    /// Whether all has been written.
    pub(super) fn is_empty(&self) -> bool {
        let state = lock(&self.state);
        state.writer.is_some() && state.pending.is_empty()
    }

    /// For how long one write has been seen to be under way. It must be asked now and then.
    pub(super) fn stalled_for(&self) -> Duration {
        let (writes, mut last_seen) = (self.writes.load(Relaxed), lock(&self.last_seen));
        if last_seen.0 != writes {
            *last_seen = (writes, Instant::now());
        }
        last_seen.1.elapsed()
    }

    /// Why the first write that failed did so.
    pub(super) fn take_error(&self) -> Option<io::Error> {
        lock(&self.state).error.take()
    }

    fn write(&self, Writer { output, sending }: &mut Writer) {
        let written = sending.chunks(MAX_WRITE_BYTES).try_for_each(|chunk| {
            self.writes.fetch_add(1, Relaxed);
            output.write_all(chunk)
        });
        if let Err(error) = written.and_then(|()| output.flush()) {
            lock(&self.state).error.get_or_insert(error);
            self.failed.cancel();
        }
        recycle(sending);
    }
}

impl Sink for Outbox {
    fn send(&self, message: &[u8]) {
        let mut state = lock(&self.state);
        self.framing.write(message, &mut state.pending);
        self.pending_bytes.store(state.pending.len(), Relaxed);
    }

    fn flush(&self) {
        let mut state = lock(&self.state);
        let Some(mut writer) = state.writer.take() else { return };
        while !state.pending.is_empty() {
            std::mem::swap(&mut state.pending, &mut writer.sending);
            self.pending_bytes.store(0, Relaxed);
            drop(state);
            self.write(&mut writer);
            state = lock(&self.state);
        }
        // One buffer does for a client that asks one thing at a time.
        if writer.sending.capacity() > state.pending.capacity() {
            std::mem::swap(&mut state.pending, &mut writer.sending);
        }
        state.writer = Some(writer);
    }

    fn may_block(&self) -> bool {
        true
    }

    fn is_full(&self) -> bool {
        self.pending_bytes() > FULL_BYTES
    }
}

/// Empties a buffer for its next use, or lets it go if it has grown very large.
#[inline]
pub(super) fn recycle(buffer: &mut Vec<u8>) {
    if buffer.capacity() > MAX_KEPT_BYTES { *buffer = Vec::new() } else { buffer.clear() }
}
