//! Reads a client's stream and serves its messages, on whichever thread has the reader.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use super::handoff::{Handoff, Parked, TICK};
use super::outbox::{FULL_BYTES, Outbox, recycle};
use super::session::Session;
use crate::rpc::connection::Sink;
use crate::rpc::framing::{Frame, FrameReader};
use crate::rpc::session::{Delivery, Input, Served};
use crate::sys::memory;
use crate::task::limits::Limits;
use crate::util::sync::lock;

/// Replies are written once this much has gathered: what a pipe holds.
const GATHER_BYTES: usize = 64 << 10;
/// A client that has read nothing for this long has stopped.
const STALLED: Duration = Duration::from_millis(50);
/// How many more of its messages are read then. Each may add a short reply to what is unsent.
const READ_AHEAD_MESSAGES: usize = 5000;

pub(super) type Reader = Box<FrameReader<Box<dyn Read + Send>>>;

pub(super) struct Stream {
    pub(super) session: Session,
    pub(super) outbox: Arc<Outbox>,
    pub(super) handoff: Handoff<Reader>,
    pub(super) limits: Limits,
    /// Whether input is read only as fast as it is served, and all of it is served to its end.
    pub(super) is_paced: bool,
    /// Set on each of the supervisor's ticks, so that replies never gather for longer.
    pub(super) is_flush_due: AtomicBool,
    /// Whether the client is known to have written its last, so that little is left to read.
    pub(super) is_input_closed: AtomicBool,
    /// How many messages have been read since the client fell behind.
    pub(super) read_ahead: AtomicUsize,
    /// The buffer for replies of a thread that lost the reader. A large call always does, and
    /// would otherwise grow a new one.
    pub(super) spare: Mutex<Vec<u8>>,
    /// Why reading has stopped, until the supervisor takes it.
    pub(super) ending: Mutex<Option<Ending>>,
    pub(super) supervisor: Waker,
}

pub(super) enum Ending {
    EndOfInput,
    Exit,
    ReadFailed(io::Error),
}

impl Stream {
    /// Has another thread go on reading.
    pub(super) fn spawn_reader(self: &Arc<Self>, reader: Reader) {
        let this = self.clone();
        self.session.connection.scheduler().spawn(move || this.read(reader));
    }

    /// Reads and serves until another thread takes the reader or the input ends.
    fn read(self: &Arc<Self>, reader: Reader) {
        let (mut held, mut out) = (Some(reader), Vec::new());
        while let Some(mut reader) = held {
            let pending = self.outbox.pending_bytes();
            if (pending >= GATHER_BYTES || (pending > 0 && self.is_flush_due.load(Relaxed)))
                && self.outbox.needs_flush()
            {
                held = self.flush(reader);
                continue;
            }
            if pending > FULL_BYTES {
                self.wait_for_client(self.read_ahead.fetch_add(1, Relaxed));
            } else {
                self.read_ahead.store(0, Relaxed);
            }
            held = match reader.buffered() {
                _ if self.session.connection.is_closed() => None,
                Some(frame) => self.serve(frame, reader, &mut out),
                None if self.outbox.needs_flush() => self.flush(reader),
                None => match reader.fill() {
                    Ok(true) => {
                        if out.capacity() < GATHER_BYTES
                            && let spare = &mut *lock(&self.spare)
                            && spare.capacity() > out.capacity()
                        {
                            out = std::mem::take(spare);
                        }
                        Some(reader)
                    }
                    Ok(false) => self.end(Ending::EndOfInput),
                    Err(error) => self.end(Ending::ReadFailed(error)),
                },
            };
        }
        self.session.connection.flush();
    }

    fn flush(&self, reader: Reader) -> Option<Reader> {
        self.is_flush_due.store(false, Relaxed);
        self.handoff.park(Parked { has_backlog: reader.has_backlog(), reader, method: None });
        self.session.connection.flush();
        self.handoff.take()
    }

    /// Reads nothing while the client is behind in reading. If it has stopped, a cancel or the end
    /// of input must still be heard, so some more is read, and its requests wait.
    #[cold]
    fn wait_for_client(&self, read_ahead: usize) {
        let connection = &self.session.connection;
        while self.outbox.is_full()
            && !self.is_input_closed.load(Relaxed)
            && !connection.is_closed()
        {
            let (messages, bytes) = connection.backlog();
            let has_room = read_ahead < READ_AHEAD_MESSAGES
                && messages < self.limits.waiting_requests / 2
                && bytes < FULL_BYTES.min(self.limits.waiting_bytes / 2);
            let stalled = self.outbox.stalled_for();
            if has_room && stalled >= STALLED {
                return;
            }
            std::thread::sleep(TICK.max(stalled / 8).min(STALLED));
        }
    }

    /// Serves one message, and gives the reader back unless another thread has it by then.
    #[inline]
    fn serve(self: &Arc<Self>, frame: Frame, reader: Reader, out: &mut Vec<u8>) -> Option<Reader> {
        let serve = |delivery: Delivery<'_>| match &frame {
            Frame::Message(message) => {
                (self.session.serve(Input::Message(message), delivery, out), message.len())
            }
            Frame::TooLarge(id) => {
                (self.session.serve(Input::TooLarge(id.clone()), delivery, out), 0)
            }
        };
        let pass_on = |reader| self.spawn_reader(reader);
        let ((served, bytes), reader) =
            self.handoff.serve(reader, |reader| reader.has_backlog(), pass_on, serve);
        let size = bytes.max(out.capacity());
        drop(frame);
        recycle(out);
        match served {
            Served::Exit => return self.end(Ending::Exit),
            Served::Queued if self.is_paced => {
                self.session.connection.flush_soon();
                self.session.connection.wait_until_started();
            }
            // Giving memory back takes time, so another thread goes on reading.
            _ if reader.is_none() || size >= memory::LARGE_BYTES => {
                reader.into_iter().for_each(|reader| self.spawn_reader(reader));
                let kept = Some(std::mem::take(out)).filter(|_| size < memory::LARGE_BYTES);
                *lock(&self.spare) = kept.unwrap_or_default();
                self.session.connection.flush();
                memory::release_after(size);
                return None;
            }
            _ => {}
        }
        reader
    }

    #[cold]
    fn end(&self, ending: Ending) -> Option<Reader> {
        self.session.connection.end_input();
        lock(&self.ending).get_or_insert(ending);
        self.supervisor.wake_by_ref();
        None
    }
}
