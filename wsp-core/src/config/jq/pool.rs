//! The workers that wait for a filter to run. A call that finds none starts one, and never queues.

use std::io;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use super::worker;
use crate::process::worker::Worker;
use crate::util::sync::lock;

const MOST_IDLE: usize = 8;
/// A worker that has run for longer may hold much memory, and a new one costs little beside that.
const LONGEST_RUN_TO_KEEP: Duration = Duration::from_millis(50);

/// Dropping this ends the workers.
pub(super) struct Pool {
    idle: Mutex<Vec<Worker>>,
}

impl Pool {
    /// The one pool, which lasts as long as some filter holds it. It begins with one worker.
    pub(super) fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Pool>> = Mutex::new(Weak::new());
        let mut shared = lock(&SHARED);
        shared.upgrade().unwrap_or_else(|| {
            // If it does not start, the call that needs it tries again and reports why.
            let pool = Arc::new(Self { idle: Mutex::new(worker::spawn().into_iter().collect()) });
            *shared = Arc::downgrade(&pool);
            pool
        })
    }

    pub(super) fn with_worker<T>(&self, run: impl FnOnce(&mut Worker) -> T) -> io::Result<T> {
        let mut idle = std::iter::from_fn(|| lock(&self.idle).pop());
        let living = idle.find_map(|mut worker| worker.is_running().then_some(worker));
        let (mut worker, start) = (living.map_or_else(worker::spawn, Ok)?, Instant::now());
        let result = run(&mut worker);
        if start.elapsed() < LONGEST_RUN_TO_KEEP {
            let mut idle = lock(&self.idle);
            if idle.len() < MOST_IDLE {
                idle.push(worker);
            }
        }
        Ok(result)
    }
}
