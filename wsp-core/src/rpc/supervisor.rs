//! The thread that calls `serve`. It runs no handler and never blocks on a pipe, so it is always
//! free to replace a leader that is held up, and to end the server.

use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Wake;
use std::time::{Duration, Instant};

use super::framing::{FrameReader, Framing};
use super::outbox::Outbox;
use super::service::Service;
use super::shared::{Ending, Locked, Shared, Shutdown, State};
use super::worker::recruit;
use crate::sys;
use crate::task::cancel::Cancel;

const TICK: Duration = Duration::from_millis(1);
/// After this many ticks in which nothing happened, ticking stops until something does.
const QUIET_TICKS: u32 = 10;
/// With requests unread, a leader that takes fewer turns than this in a tick is held up.
const BRISK: u64 = 8;
/// At the end of input, how long requests may run on, and how long the client may not read.
const GRACE: Duration = Duration::from_secs(5);
/// How long `exit` waits for a `shutdown` that was sent just before it.
const MOMENT: Duration = Duration::from_millis(10);

pub(crate) struct Settings {
    pub(crate) framing: Framing,
    pub(crate) jobs: usize,
    pub(crate) paced: bool,
    /// Ends the server.
    pub(crate) interrupt: Cancel,
}

/// Serves until the client leaves, and gives the exit status.
pub(crate) fn serve(
    service: Service,
    input: Box<dyn Read + Send>,
    output: Box<dyn Write + Send>,
    Settings { framing, jobs, paced, interrupt }: Settings,
) -> io::Result<u8> {
    let input = FrameReader::new(input, framing, service.registry.limits().message_bytes);
    let (wake_supervisor, wake_worker, wake_shutdown, flush_due) = Default::default();
    let shared = Arc::new(Shared {
        slow: service.registry.methods().iter().map(|_| AtomicBool::new(false)).collect(),
        outbox: Arc::new(Outbox::new(output, framing)),
        state: Mutex::new(State { parked: Some(Box::new(input)), ..State::default() }),
        service,
        jobs,
        paced,
        wake_supervisor,
        wake_worker,
        wake_shutdown,
        flush_due,
    });
    let _watch = interrupt.watch(shared.clone().into());
    let mut state = shared.lock();
    recruit(&shared, &mut state)?;
    let mut state = wind_up(&shared, watch_over(&shared, state));
    state.closed = true;
    shared.wake_worker.notify_all();
    let unannounced =
        matches!(state.ending, Some((Ending::Exit, _))) && state.shutdown != Shutdown::Answered;
    Ok(unannounced.into())
}

impl Wake for Shared {
    fn wake(self: Arc<Self>) {
        self.end(&mut self.lock(), Ending::Abandoned);
    }
}

/// Keeps requests moving until it is time to cancel those that are left.
fn watch_over<'s>(shared: &'s Arc<Shared>, mut state: Locked<'s>) -> Locked<'s> {
    let (mut last_tick, mut last_turns, mut quiet) = (Instant::now(), 0, 0);
    loop {
        let now = Instant::now();
        let expiry = expire(shared, &mut state, now);
        let last_moment = match state.ending {
            None => None,
            Some(_) if !state.schedule.owes_before(u64::MAX) => return state,
            Some((Ending::EndOfInput, _)) if shared.paced => None,
            Some((Ending::EndOfInput, since)) => Some(since + GRACE),
            Some((Ending::Exit, since)) if state.shutdown == Shutdown::Asked => {
                Some(since + MOMENT)
            }
            Some(_) => return state,
        };
        if last_moment.is_some_and(|moment| moment <= now) {
            return state;
        }
        if now >= last_tick + TICK {
            let turns = state.turns - last_turns;
            let busy = tick(shared, &mut state, turns);
            (last_tick, last_turns, quiet) = (now, state.turns, if busy { 0 } else { quiet + 1 });
        }
        if quiet < QUIET_TICKS {
            state = wait(shared, state, Some(last_tick + TICK));
        } else if !state.bloated.is_empty() && shared.outbox.unfinished().is_none() {
            let heaps = std::mem::take(&mut state.bloated);
            drop(state);
            sys::memory::release(heaps);
            (state, quiet) = (shared.lock(), 0);
        } else {
            state.dozing = true;
            state = wait(shared, state, expiry.into_iter().chain(last_moment).min());
            state.dozing = false;
            (last_tick, last_turns, quiet) = (Instant::now(), state.turns, 0);
        }
    }
}

/// Sends for a worker if one is needed, and says whether anything is going on.
fn tick(shared: &Arc<Shared>, state: &mut State, turns: u64) -> bool {
    shared.flush_due.store(true, Relaxed);
    let vacant = shared.lead_is_vacant(state);
    let backlog = state.parked.as_ref().is_some_and(|input| input.has_backlog());
    let held_up = turns == 0 || (backlog && turns < BRISK);
    if let Some(method) = state.parked_for.filter(|_| vacant && held_up) {
        shared.slow[method].store(true, Relaxed);
    }
    let unattended = state.schedule.has_due(shared.jobs) || shared.outbox.needs_flush();
    if held_up && (vacant || unattended) {
        send_for_worker(shared, state);
    }
    turns > 0 || vacant || unattended
}

/// Cancels what is left, and waits for the replies to be written.
fn wind_up<'s>(shared: &'s Arc<Shared>, mut state: Locked<'s>) -> Locked<'s> {
    state.schedule.cancel_all(&shared.outbox);
    shared.note_settled(&state);
    while state.schedule.owes_before(u64::MAX) {
        state = wait(shared, state, Some(Instant::now() + TICK));
        expire(shared, &mut state, Instant::now());
    }
    let (mut since, mut last_strides) = (Instant::now(), 0);
    while let Some(strides) = shared.outbox.unfinished() {
        if std::mem::replace(&mut last_strides, strides) != strides {
            since = Instant::now();
        }
        let patience = match state.ending {
            Some((Ending::Abandoned, _)) => MOMENT * 10,
            _ if shared.paced => Duration::MAX,
            Some((Ending::Exit, _)) if state.shutdown != Shutdown::Answered => MOMENT * 10,
            _ => GRACE,
        };
        if since.elapsed() > patience {
            log::warn!("the client has stopped reading, so the last replies were not sent");
            break;
        }
        if shared.outbox.needs_flush() {
            send_for_worker(shared, &mut state);
        }
        state = wait(
            shared,
            state,
            Some(Instant::now() + TICK.max(since.elapsed() / 8).min(MOMENT * 10)),
        );
    }
    state
}

fn expire(shared: &Shared, state: &mut State, now: Instant) -> Option<Instant> {
    let next = state.schedule.expire(now, &shared.outbox);
    if state.shutdown == Shutdown::Asked {
        shared.wake_shutdown.notify_all();
    }
    next
}

fn send_for_worker(shared: &Arc<Shared>, state: &mut State) {
    if let Err(error) = recruit(shared, state) {
        log::debug!("cannot start a thread, and will try again: {error}");
    }
}

fn wait<'s>(shared: &'s Shared, state: Locked<'s>, until: Option<Instant>) -> Locked<'s> {
    let time = until.map_or(Duration::MAX, |until| until.saturating_duration_since(Instant::now()));
    shared.wake_supervisor.wait_timeout(state, time).unwrap_or_else(PoisonError::into_inner).0
}
