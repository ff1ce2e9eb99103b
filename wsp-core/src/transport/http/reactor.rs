//! One core's share of the connections.
//!
//! A thread drives their I/O until that has made some jobs, and then steps out of the runtime to
//! serve those itself. As with a stream's reader, it parks the runtime first, so that another thread
//! can go on with it if a handler takes long.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use tokio::runtime::{Builder, Handle, Runtime};

use super::job::Job;
use crate::rpc::scheduler::Scheduler;
use crate::transport::handoff::{Handoff, Tick};
use crate::transport::outbox::recycle;
use crate::util::sync::lock;

/// A larger body takes long enough to parse that another thread should.
const MAX_INLINE_BYTES: usize = 256 << 10;

pub(super) struct Reactor {
    pub(super) handle: Handle,
    scheduler: Arc<Scheduler>,
    inbox: Mutex<Inbox>,
    handoff: Handoff<Box<Driver>>,
}

#[derive(Default)]
struct Inbox {
    jobs: VecDeque<Job>,
    /// Of the thread that is inside the runtime.
    waker: Option<Waker>,
    is_stopped: bool,
}

/// What the one thread that drives a reactor holds.
struct Driver {
    runtime: Runtime,
    jobs: VecDeque<Job>,
    /// The tasks whose jobs have been served since the thread stepped out.
    served: Vec<Waker>,
}

impl Reactor {
    pub(super) fn start(scheduler: &Arc<Scheduler>, supervisor: Waker) -> io::Result<Arc<Self>> {
        let runtime = Builder::new_current_thread().enable_io().enable_time().build()?;
        let this = Arc::new(Self {
            handle: runtime.handle().clone(),
            scheduler: scheduler.clone(),
            inbox: Mutex::default(),
            handoff: Handoff::new(supervisor),
        });
        this.spawn_driver(Box::new(Driver { runtime, jobs: VecDeque::new(), served: Vec::new() }));
        Ok(this)
    }

    /// Has a job served. It is called from one of this reactor's tasks.
    pub(super) fn submit(&self, job: Job) {
        if job.body.len() > MAX_INLINE_BYTES {
            return self.scheduler.spawn(move || job.serve_apart());
        }
        let mut inbox = lock(&self.inbox);
        inbox.jobs.push_back(job);
        inbox.waker.take().into_iter().for_each(Waker::wake);
    }

    /// Replaces the thread if it is held up. Says whether to look again soon.
    pub(super) fn tick(self: &Arc<Self>) -> bool {
        match self.handoff.tick() {
            Tick::Sleep => return false,
            Tick::Continue => {}
            Tick::TakeOver(driver) => self.spawn_driver(driver),
        }
        true
    }

    /// Drops the runtime, and with it every connection.
    pub(super) fn stop(self: &Arc<Self>) {
        let mut inbox = lock(&self.inbox);
        inbox.is_stopped = true;
        inbox.waker.take().into_iter().for_each(Waker::wake);
    }

    fn spawn_driver(self: &Arc<Self>, driver: Box<Driver>) {
        let this = self.clone();
        self.scheduler.spawn(move || this.drive(driver));
    }

    fn drive(self: &Arc<Self>, driver: Box<Driver>) {
        let (mut held, mut out) = (Some(driver), Vec::new());
        while let Some(mut driver) = held {
            let Some(job) = driver.jobs.pop_front() else {
                held = self.wait_for_jobs(&mut driver).then_some(driver);
                continue;
            };
            let waker;
            (held, waker) = job.exchange.without_waking(|| {
                // Whether other connections have requests waiting cannot be seen from here.
                let pass_on = |driver| self.spawn_driver(driver);
                self.handoff.serve(driver, |_| true, pass_on, |how| job.serve(how, &mut out)).1
            });
            recycle(&mut out);
            match &mut held {
                Some(driver) => driver.served.extend(waker),
                None => waker.into_iter().for_each(Waker::wake),
            }
        }
    }

    /// Runs the tasks until there are jobs, or gives `false` if the reactor has been stopped.
    fn wait_for_jobs(&self, Driver { runtime, jobs, served }: &mut Driver) -> bool {
        runtime.block_on(poll_fn(|cx| {
            if !served.is_empty() {
                // Their responses go out before more jobs are taken.
                served.drain(..).for_each(Waker::wake);
                if !lock(&self.inbox).jobs.is_empty() {
                    cx.waker().wake_by_ref();
                    return Poll::Pending;
                }
            }
            let mut inbox = lock(&self.inbox);
            if inbox.jobs.is_empty() && !inbox.is_stopped {
                inbox.waker = Some(cx.waker().clone());
                return Poll::Pending;
            }
            std::mem::swap(jobs, &mut inbox.jobs);
            Poll::Ready(!inbox.is_stopped)
        }))
    }
}
