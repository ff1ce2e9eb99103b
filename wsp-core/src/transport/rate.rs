//! The limit on how often one caller may call.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::error::{Error, code};
use crate::method::Method;
use crate::rpc::session::Gate;
use crate::util::sync::lock;

const MINUTE: Duration = Duration::from_secs(60);

/// A token bucket for each caller, which holds a minute's worth of calls.
pub(super) struct RateLimit {
    calls_per_minute: u32,
    /// When each bucket will be full again.
    full_at: Mutex<HashMap<String, Instant>>,
}

impl RateLimit {
    pub(super) fn new(calls_per_minute: u32) -> Self {
        Self { calls_per_minute, full_at: Mutex::default() }
    }

    /// Counts a call by the caller with this subject.
    pub(super) fn take(&self, subject: &str) -> Result<(), Error> {
        let (now, limit, mut buckets) =
            (Instant::now(), self.calls_per_minute, lock(&self.full_at));
        if buckets.len() == buckets.capacity() {
            buckets.retain(|_, full_at| *full_at > now);
        }
        let full_at = buckets.entry(subject.into()).or_insert(now);
        let after = now.max(*full_at) + MINUTE.checked_div(limit).unwrap_or(2 * MINUTE);
        let wait = (after - now).saturating_sub(MINUTE);
        if wait.is_zero() {
            *full_at = after;
            return Ok(());
        }
        let error = Error::too_many(code::BUSY, "calls", ("calls-per-minute", limit as usize));
        Err(error.with_field("retry_after", wait.as_secs() + 1))
    }
}

/// For clients without tokens, who count as one.
impl Gate for RateLimit {
    fn call(
        &self,
        _: &Method,
        proceed: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.take("").and_then(|()| proceed())
    }
}
