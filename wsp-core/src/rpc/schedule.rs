//! The ledger of what runs, what waits and who is owed a reply. Each reply is settled here, once.

use std::collections::VecDeque;
use std::time::Instant;

use super::message::{self, same_id};
use super::outbox::Outbox;
use super::request::Task;
use super::service::too_many;
use crate::error::Error;
use crate::task::cancel::CLEAN_UP_TIMEOUT;
use crate::task::cancel::Cancel;
use crate::task::limits::Limits;

#[derive(Default)]
pub(super) struct Schedule {
    running: Vec<Boxed>,
    /// How many of those count towards the limit on jobs.
    slots_taken: usize,
    waiting: VecDeque<Waiting>,
    waiting_requests: usize,
    waiting_bytes: usize,
    /// Closed accounts, kept for their allocations.
    spare: Vec<Boxed>,
    next_serial: u64,
}

/// An account moves between the lists on every request, so it is kept behind a pointer.
type Boxed = Box<Account>;

/// What one message is owed.
#[derive(Default)]
pub(super) struct Account {
    /// Grows in arrival order.
    pub(super) serial: u64,
    is_batch: bool,
    has_slot: bool,
    tickets: Vec<Ticket>,
    /// The tickets' ids, one after another.
    ids: String,
    /// How many of the tickets have been settled. A handler may still be running after that.
    settled: usize,
    /// A batch's replies so far.
    replies: Vec<u8>,
    /// When to stop waiting for a handler that has been cancelled.
    deadline: Option<Instant>,
}

struct Ticket {
    /// A range of `Account::ids`. Empty when no reply is owed.
    id: std::ops::Range<usize>,
    /// Made when the task starts, or is cancelled before that.
    cancel: Option<Cancel>,
}

struct Waiting {
    account: Boxed,
    tasks: Vec<Task<'static>>,
    bytes: usize,
}

impl Schedule {
    #[inline]
    pub(super) fn open<'a>(
        &mut self,
        is_batch: bool,
        ids: impl Iterator<Item = Option<&'a str>>,
    ) -> Boxed {
        let mut account = self.spare.pop().unwrap_or_default();
        self.next_serial += 1;
        (account.serial, account.is_batch, account.settled) = (self.next_serial, is_batch, 0);
        for id in ids {
            let start = account.ids.len();
            account.ids += id.unwrap_or_default();
            account.tickets.push(Ticket { id: start..account.ids.len(), cancel: None });
        }
        account
    }

    /// Whether a message that has just arrived may start without passing any other.
    #[inline]
    pub(super) fn has_slot(&self, jobs: usize) -> bool {
        self.slots_taken < jobs && self.waiting.is_empty()
    }

    #[inline]
    pub(super) fn start(&mut self, mut account: Boxed, takes_slot: bool) {
        account.has_slot = takes_slot;
        self.slots_taken += usize::from(takes_slot);
        self.running.push(account);
    }

    /// Queues a message of `bytes` bytes, or refuses it if too much waits already.
    pub(super) fn defer(
        &mut self,
        mut account: Boxed,
        tasks: impl Iterator<Item = Task<'static>>,
        bytes: usize,
        limits: &Limits,
        outbox: &Outbox,
    ) {
        if self.waiting_requests + account.tickets.len() > limits.waiting_requests {
            account.fail(&too_many("waiting-requests", limits.waiting_requests), outbox);
        } else if self.waiting_bytes + bytes > limits.waiting_bytes {
            account.fail(&too_many("waiting-bytes", limits.waiting_bytes), outbox);
        } else {
            self.waiting_requests += account.tickets.len();
            self.waiting_bytes += bytes;
            self.waiting.push_back(Waiting { account, tasks: tasks.collect(), bytes });
        }
    }

    /// Whether a message waits though it could run.
    #[inline]
    pub(super) fn has_due(&self, jobs: usize) -> bool {
        self.slots_taken < jobs && !self.waiting.is_empty()
    }

    /// Starts the message that has waited longest, if there is a slot for it.
    pub(super) fn start_due(&mut self, jobs: usize) -> Option<(u64, Vec<Task<'static>>)> {
        let Waiting { account, tasks, .. } =
            self.has_due(jobs).then(|| self.remove_waiting(0))??;
        let serial = account.serial;
        self.start(account, true);
        Some((serial, tasks))
    }

    fn remove_waiting(&mut self, index: usize) -> Option<Waiting> {
        let waiting = self.waiting.remove(index)?;
        self.waiting_requests -= waiting.account.tickets.len();
        self.waiting_bytes -= waiting.bytes;
        Some(waiting)
    }

    #[inline]
    fn position(&self, serial: u64) -> usize {
        self.running.iter().rposition(|account| account.serial == serial).expect("it is running")
    }

    /// Puts a running message's next task under `cancel`. Gives `false` if it has been given up.
    #[inline]
    pub(super) fn begin_task(&mut self, serial: u64, cancel: &Cancel) -> bool {
        let position = self.position(serial);
        let account = &mut self.running[position];
        let Some(ticket) = account.tickets.get_mut(account.settled) else { return false };
        if ticket.cancel.replace(cancel.clone()).is_some() {
            cancel.cancel();
        }
        true
    }

    /// Takes the reply of a running message's task, unless one has been given in its place.
    #[inline]
    pub(super) fn end_task(&mut self, serial: u64, reply: &[u8], outbox: &Outbox) {
        let position = self.position(serial);
        self.running[position].settle(reply, outbox);
    }

    /// Frees a running message's slot.
    #[inline]
    pub(super) fn close(&mut self, serial: u64) {
        let mut account = self.running.swap_remove(self.position(serial));
        self.slots_taken -= usize::from(account.has_slot);
        if !account.is_batch && account.ids.capacity() <= 128 {
            account.tickets.clear();
            account.ids.clear();
            account.deadline = None;
            self.spare.push(account);
        }
    }

    /// Cancels the request with `id`. Unless `answer`, it gets no reply.
    pub(super) fn cancel(&mut self, id: &str, answer: bool, outbox: &Outbox) {
        if let Some(account) =
            self.running.iter_mut().find_map(|a| a.cancel(id, answer).then_some(a))
        {
            if !account.is_batch {
                account.give_up(outbox);
            }
        } else if let Some(index) =
            self.waiting.iter_mut().position(|w| w.account.cancel(id, answer))
            && !self.waiting[index].account.is_batch
            && let Some(mut waiting) = self.remove_waiting(index)
        {
            waiting.account.give_up(outbox);
        }
    }

    pub(super) fn cancel_all(&mut self, outbox: &Outbox) {
        for account in &mut self.running {
            account.tickets[account.settled..].iter_mut().for_each(Ticket::cancel);
            account.give_up(outbox);
        }
        while let Some(mut waiting) = self.remove_waiting(0) {
            waiting.account.give_up(outbox);
        }
    }

    /// Answers for the cancelled handlers whose time is up, and gives the next such time.
    pub(super) fn expire(&mut self, now: Instant, outbox: &Outbox) -> Option<Instant> {
        for account in &mut self.running {
            if account.deadline.take_if(|deadline| *deadline <= now).is_some() {
                account.fail(&Error::cancelled(), outbox);
            }
        }
        self.running.iter().filter_map(|account| account.deadline).min()
    }

    /// Whether a message that came before `serial` is still to be settled.
    pub(super) fn owes_before(&self, serial: u64) -> bool {
        let accounts =
            self.running.iter().chain(self.waiting.front().map(|waiting| &waiting.account));
        { accounts }
            .any(|account| account.serial < serial && account.settled < account.tickets.len())
    }
}

impl Account {
    /// Settles the next ticket with `reply`, and sends what the message is owed after its last.
    #[inline]
    fn settle(&mut self, reply: &[u8], outbox: &Outbox) {
        let Some(ticket) = self.tickets.get_mut(self.settled) else { return };
        ticket.cancel = None;
        self.settled += 1;
        if !self.is_batch {
            if !ticket.id.is_empty() {
                outbox.push(reply);
            }
            return;
        }
        if !ticket.id.is_empty() {
            self.replies.push(if self.replies.is_empty() { b'[' } else { b',' });
            self.replies.extend_from_slice(reply);
        }
        if self.settled == self.tickets.len() && !self.replies.is_empty() {
            self.replies.push(b']');
            outbox.push(&std::mem::take(&mut self.replies));
        }
    }

    /// Settles every ticket that is left with `error`.
    fn fail(&mut self, error: &Error, outbox: &Outbox) {
        while let Some(ticket) = self.tickets.get(self.settled) {
            let mut reply = Vec::new();
            message::write_reply(&self.ids[ticket.id.clone()], &mut reply, |_| Err(error.clone()));
            self.settle(&reply, outbox);
        }
    }

    /// Cancels the task with `id`, if there is one.
    fn cancel(&mut self, id: &str, answer: bool) -> bool {
        let mut open = self.tickets[self.settled..].iter_mut();
        let Some(ticket) = open.find(|ticket| same_id(&self.ids[ticket.id.clone()], id)) else {
            return false;
        };
        ticket.cancel();
        if !answer {
            ticket.id = 0..0;
        }
        true
    }

    /// Answers that the rest is cancelled. A handler that has run a command gets time to stop it
    /// and undo its work first, so that the client never sees that half done.
    fn give_up(&mut self, outbox: &Outbox) {
        let cancel = self.tickets.get(self.settled).and_then(|ticket| ticket.cancel.as_ref());
        if cancel.is_some_and(Cancel::ran_command) {
            self.deadline.get_or_insert_with(|| Instant::now() + CLEAN_UP_TIMEOUT);
        } else {
            self.fail(&Error::cancelled(), outbox);
        }
    }
}

impl Ticket {
    fn cancel(&mut self) {
        self.cancel.get_or_insert_default().cancel();
    }
}
