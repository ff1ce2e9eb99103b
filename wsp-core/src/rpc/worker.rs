//! A thread that reads requests and runs them. See [`super::shared`] for how the lead passes on.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::framing::Frame;
use super::outbox::recycle;
use super::request::{Action, Call, Request, Task};
use super::service::Errand;
use super::shared::{Ending, Input, Locked, Shared, Shutdown, State};
use crate::method::context::Context;
use crate::sys::memory::Heap;
use crate::task::cancel::Cancel;
use crate::task::executor;
use crate::util::sync::lock;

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
        executor::spawn(shared.service.registry.limits().nesting, move || {
            Worker::new(&shared).work()
        })?;
    }
    state.recruiting = true;
    Ok(())
}

struct Worker<'s> {
    shared: &'s Arc<Shared>,
    context: Context,
    reply: Vec<u8>,
}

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
                (state, flushed) = (shared.flush(), true);
                shared.note_settled(&state);
                continue;
            }
            flushed = false;
            if let Some(input) = self.take_lead(&mut state) {
                drop(state);
                self.lead(Some(input));
                state = shared.lock();
            } else if let Some((serial, tasks)) = state.schedule.start_due(shared.jobs) {
                let unprepared = |task| Request { task, ..Request::default() };
                state = self.run(
                    state,
                    serial,
                    &mut tasks.into_iter().map(unprepared).collect::<Vec<_>>(),
                );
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
                Some(frame) => self.serve(&frame, input),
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
        self.take_lead(&mut self.shared.flush())
    }

    #[inline]
    fn park(&self, state: &mut State, input: Input, method: Option<usize>) {
        (state.parked, state.parked_for) = (Some(input), method);
        state.turns += 1;
        self.shared.rouse_supervisor(state);
    }

    #[inline]
    fn take_lead(&self, state: &mut State) -> Option<Input> {
        let free = self.shared.lead_is_vacant(state) && !state.schedule.has_due(self.shared.jobs);
        state.parked.take_if(|_| free)
    }

    /// Serves one message, and gives the input back unless the lead has passed on meanwhile.
    #[inline]
    fn serve(&mut self, frame: &Frame, input: Input) -> Option<Input> {
        let (shared, service) = (self.shared, &self.shared.service);
        let (mut errand, mut bytes) = (Errand::default(), 0);
        match frame {
            Frame::Message(message) => {
                bytes = message.len();
                service.receive(message, &mut errand);
            }
            Frame::TooLarge => errand.refuse(service.too_large()),
        }
        let (is_batch, requests) = (errand.is_batch(), errand.requests());
        let method = requests[0].task.call.as_ref().filter(|_| !is_batch).map(|call| call.method);

        let mut state = shared.lock();
        let serial = enter(shared, &mut state, requests, is_batch, bytes);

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
            state = self.run(state, serial, requests);
            if let Some((slow, start)) = start {
                slow.store(start.elapsed() > QUICK, Relaxed);
            }
        }
        let lead = self.take_lead(&mut state);
        // Dropping params that no handler took runs the author's code, so the lock goes first.
        drop(state);
        lead
    }

    /// Runs the tasks of a message that has been started, with the lock let go around each.
    #[inline]
    fn run(
        &mut self,
        mut state: Locked<'s>,
        serial: u64,
        requests: &mut [Request<'_>],
    ) -> Locked<'s> {
        let shared = self.shared;
        for request in requests.iter_mut().filter(|request| request.task.is_work()) {
            let is_shutdown = matches!(request.task.action, Action::Shutdown);
            while is_shutdown && state.schedule.owes_before(serial) {
                state = shared.wake_shutdown.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
            let wanted = state.schedule.begin_task(serial, &self.context.cancel);
            drop(state);
            if wanted {
                self.perform(request);
            }
            let params = request.task.call.as_ref().map_or(0, |call| call.params.len());
            let heap = (params.max(self.reply.len()) > LARGE).then(Heap::of_this_thread);
            state = shared.lock();
            state.schedule.end_task(serial, &self.reply, &shared.outbox);
            if is_shutdown && wanted {
                state.shutdown = Shutdown::Answered;
            }
            if let Some(heap) = heap {
                // A server that is never idle must not gather these without end.
                state.bloated.truncate(shared.jobs);
                state.bloated.insert(0, heap);
                shared.rouse_supervisor(&mut state);
            }
            recycle(&mut self.reply);
            self.context.cancel.reset();
        }
        state.schedule.close(serial);
        shared.note_settled(&state);
        state
    }

    #[inline]
    fn perform(&mut self, request: &mut Request<'_>) {
        match request
            .task
            .call
            .as_mut()
            .and_then(|Call { progress_token, .. }| progress_token.take())
        {
            None => self.shared.service.perform(request, &self.context, &mut self.reply),
            Some(token) => self.perform_with_progress(request, token),
        }
    }

    fn perform_with_progress(&mut self, request: &mut Request<'_>, token: String) {
        let service = &self.shared.service;
        let reporter = Mutex::new(service.dialect.reporter(token));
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
        service.perform(request, &context, &mut self.reply);
        done.store(true, Relaxed);
    }
}

/// Enters a message's requests in the schedule. Gives its serial if its work may start now.
#[inline]
fn enter(
    shared: &Shared,
    state: &mut State,
    requests: &mut [Request<'_>],
    is_batch: bool,
    bytes: usize,
) -> Option<u64> {
    let (service, mut serial) = (&shared.service, None);
    let work = requests.iter().map(|request| &request.task).filter(|task| task.is_work());
    if work.clone().any(|task| matches!(task.action, Action::Shutdown)) {
        state.shutdown = Shutdown::Asked;
    }
    if work.clone().next().is_some() && state.ending.is_none() {
        let account = state.schedule.open(is_batch, work.map(|task| task.id.as_deref()));
        let needs_slot =
            is_batch || matches!(requests[0].task.action, Action::Call | Action::Describe(_));
        if !needs_slot || state.schedule.has_slot(shared.jobs) {
            serial = Some(account.serial);
            state.schedule.start(account, needs_slot);
        } else {
            let work =
                requests.iter_mut().map(|request| &mut request.task).filter(|task| task.is_work());
            let limits = service.registry.limits();
            state.schedule.defer(
                account,
                work.map(Task::take_owned),
                bytes,
                limits,
                &shared.outbox,
            );
        }
    }
    for request in requests {
        match &request.task.action {
            Action::Cancel(id) => {
                state.schedule.cancel(id, service.dialect.answers_cancelled(), &shared.outbox);
                shared.note_settled(state);
            }
            Action::Exit => shared.end(state, Ending::Exit),
            _ => {}
        }
    }
    serial
}
