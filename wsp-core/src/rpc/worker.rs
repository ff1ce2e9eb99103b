//! A thread that reads requests and runs them. See [`super::shared`] for how the lead passes on.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::dialect::{Call, Work};
use super::framing::Frame;
use super::outbox::recycle;
use super::service::{Errand, Ready, Task};
use super::shared::{Ending, Input, Shared, Shutdown, State};
use crate::cancel::Cancel;
use crate::context::Context;
use crate::sync::lock;
use crate::task;

/// Workers beyond these end when they run out of work.
const IDLE_WORKERS: usize = 2;
/// Replies are written once this much has gathered: what a pipe holds.
const GATHER: usize = 64 << 10;
/// A call that takes less than this is not worth a change of lead.
const QUICK: Duration = Duration::from_micros(50);
/// A message or reply of this size may leave the allocator holding much memory.
const LARGE: usize = 4 << 20;

/// Sends for a worker, to take the lead, start a waiting request or flush.
pub(super) fn recruit(shared: &Arc<Shared>, state: &mut State) -> io::Result<()> {
    if state.recruiting {
        return Ok(());
    }
    if state.idle_workers > 0 {
        shared.wake_worker.notify_one();
    } else {
        let shared = shared.clone();
        task::spawn(shared.service.registry.limits().nesting, move || Worker::new(&shared).work())?;
    }
    state.recruiting = true;
    Ok(())
}

struct Worker<'s> {
    shared: &'s Arc<Shared>,
    context: Context,
    reply: Vec<u8>,
}

type Locked<'s> = MutexGuard<'s, State>;

impl<'s> Worker<'s> {
    fn new(shared: &'s Arc<Shared>) -> Self {
        Self { shared, context: shared.service.registry.handler_context(), reply: Vec::new() }
    }

    fn work(mut self) {
        let shared = self.shared;
        let mut state = shared.lock();
        state.recruiting = false;
        let mut flushed = false;
        while !state.closed {
            if !flushed && shared.outbox.pending() > 0 && !shared.lead_is_vacant(&state) {
                // The write may block, so another worker must be able to take over what is due.
                shared.rouse_supervisor(&mut state);
                drop(state);
                shared.flush();
                (state, flushed) = (shared.lock(), true);
                shared.note_settled(&state);
                continue;
            }
            flushed = false;
            if shared.lead_is_vacant(&state) && !state.schedule.has_due(shared.jobs) {
                let input = state.parked.take();
                drop(state);
                self.lead(input);
                state = shared.lock();
            } else if let Some((serial, tasks)) = state.schedule.start_due(shared.jobs) {
                state = self.run(state, serial, tasks.into_iter().map(|task| (task, None)));
            } else if state.idle_workers < IDLE_WORKERS {
                state.idle_workers += 1;
                state = shared.wake_worker.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle_workers -= 1;
                state.recruiting = false;
            } else {
                break;
            }
        }
    }

    /// Reads and serves until the lead is lost or the input ends.
    fn lead(&mut self, mut lead: Option<Input>) {
        let shared = self.shared;
        while let Some(mut input) = lead {
            let pending = shared.outbox.pending();
            let overdue = pending >= GATHER || (pending > 0 && shared.flush_due.load(Relaxed));
            if overdue {
                let Some(regained) = self.flush(input) else { return };
                input = regained;
            }
            lead = match input.buffered() {
                Some(Frame::Message(bytes)) => {
                    self.serve(shared.service.receive(&bytes), bytes.len(), input)
                }
                Some(Frame::TooLarge) => self.serve(shared.service.too_large(), 0, input),
                // Flushing may lose the lead, or regain it after another has read more.
                None if shared.outbox.needs_flush() => self.flush(input),
                None => match input.fill() {
                    Ok(true) => Some(input),
                    ended => {
                        if let Err(error) = ended {
                            log::error!("cannot read from the client: {error}");
                        }
                        return shared.end(&mut shared.lock(), Ending::EndOfInput);
                    }
                },
            };
        }
    }

    fn flush(&self, input: Input) -> Option<Input> {
        self.shared.flush_due.store(false, Relaxed);
        self.park(&mut self.shared.lock(), input, None);
        self.shared.flush();
        self.regain(&mut self.shared.lock())
    }

    #[inline]
    fn park(&self, state: &mut State, input: Input, method: Option<usize>) {
        (state.parked, state.parked_for) = (Some(input), method);
        state.turns += 1;
        self.shared.rouse_supervisor(state);
    }

    #[inline]
    fn regain(&self, state: &mut State) -> Option<Input> {
        let free = self.shared.lead_is_vacant(state) && !state.schedule.has_due(self.shared.jobs);
        state.parked.take_if(|_| free)
    }

    /// Serves one message, and gives the input back unless the lead has passed on meanwhile.
    #[inline]
    fn serve(&mut self, mut errand: Errand<'_>, bytes: usize, input: Input) -> Option<Input> {
        let (shared, service) = (self.shared, &self.shared.service);
        let only = errand.tasks.first().filter(|_| !errand.is_batch).map(|(task, _)| &task.work);
        let needs_slot = !matches!(only, Some(Work::Known(_) | Work::Shutdown));
        let method = if let Some(Work::Call(call)) = only { Some(call.method) } else { None };

        let mut state = shared.lock();
        state.bloated |= bytes > LARGE;
        if errand.tasks.iter().any(|(task, _)| matches!(task.work, Work::Shutdown)) {
            state.shutdown = Shutdown::Asked;
        }
        let mut serial = None;
        if !errand.tasks.is_empty() && state.ending.is_none() {
            let ids = errand.tasks.iter().map(|(task, _)| task.id.as_deref());
            let account = state.schedule.open(errand.is_batch, ids);
            if !needs_slot || state.schedule.has_slot(shared.jobs) {
                serial = Some(account.serial);
                state.schedule.start(account, needs_slot);
            } else {
                let tasks = errand.tasks.iter_mut().map(|(task, _)| task.take_owned());
                state.schedule.defer(
                    account,
                    tasks,
                    bytes,
                    service.registry.limits(),
                    &shared.outbox,
                );
            }
        }
        for id in &errand.cancels {
            state.schedule.cancel(id, service.dialect.answers_cancelled(), &shared.outbox);
            shared.note_settled(&state);
        }
        if errand.exits {
            shared.end(&mut state, Ending::Exit);
        }

        // Waiting for the supervisor would add a tick for each slow request ahead of a fast one.
        let slow = method.map(|method| &shared.slow[method]).filter(|slow| slow.load(Relaxed));
        let hand_over = slow.is_some() && serial.is_some() && input.has_backlog();
        self.park(&mut state, input, method);
        if hand_over && shared.lead_is_vacant(&state) {
            // If no thread can be had, the supervisor tries again and reports it.
            let _ = recruit(shared, &mut state);
        }
        if let Some(serial) = serial {
            let start = slow.map(|slow| (slow, Instant::now()));
            state = self.run(state, serial, errand.tasks.into_iter());
            if let Some((slow, start)) = start {
                slow.store(start.elapsed() > QUICK, Relaxed);
            }
        }
        self.regain(&mut state)
    }

    /// Runs the tasks of a message that has been started, with the lock let go around each.
    #[inline]
    fn run<'a>(
        &mut self,
        mut state: Locked<'s>,
        serial: u64,
        tasks: impl Iterator<Item = (Task<'a>, Ready<'a>)>,
    ) -> Locked<'s> {
        let shared = self.shared;
        for (task, ready) in tasks {
            let is_shutdown = matches!(task.work, Work::Shutdown);
            while is_shutdown && state.schedule.owes_before(serial) {
                state = shared.wake_shutdown.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
            let wanted = state.schedule.begin_task(serial, &self.context.cancel);
            drop(state);
            if wanted {
                self.perform(task, ready);
            } else {
                // Dropping params runs the author's code, which must not happen under the lock.
                drop(ready);
            }
            state = shared.lock();
            state.schedule.end_task(serial, &self.reply, &shared.outbox);
            if is_shutdown && wanted {
                state.shutdown = Shutdown::Answered;
            }
            if self.reply.len() > LARGE {
                state.bloated = true;
                shared.rouse_supervisor(&mut state);
            }
            recycle(&mut self.reply);
            self.context.cancel.renew();
        }
        state.schedule.close(serial);
        shared.note_settled(&state);
        state
    }

    #[inline]
    fn perform(&mut self, task: Task<'_>, ready: Ready<'_>) {
        let service = &self.shared.service;
        let Work::Call(Call { progress_token: Some(token), .. }) = &task.work else {
            return service.perform(task, ready, &self.context, &mut self.reply);
        };
        let reporter = Mutex::new(service.dialect.reporter(token.to_string()));
        let (outbox, cancel): (_, Cancel) =
            (self.shared.outbox.clone(), self.context.cancel.clone());
        let done = Arc::new(AtomicBool::new(false));
        let is_done = done.clone();
        let context = self.context.with_progress(move |progress| {
            let mut message = Vec::new();
            // Held until the push, so that notifications go out in the order they were counted.
            let mut reporter = lock(&reporter);
            if reporter(progress, &mut message).is_ok() {
                // A thread that the handler left behind must not report after the reply.
                outbox.push_if(&message, || !is_done.load(Relaxed) && !cancel.is_cancelled());
                outbox.flush();
            }
        });
        service.perform(task, ready, &context, &mut self.reply);
        done.store(true, Relaxed);
    }
}
