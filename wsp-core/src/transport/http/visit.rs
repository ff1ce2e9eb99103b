//! One request's sender, and what stands around each call that it makes: scope, rate and the log.

use std::sync::Arc;
use std::time::Instant;

use http::HeaderMap;

use crate::error::{Error, code};
use crate::method::Method;
use crate::protocol::caller::Caller;
use crate::protocol::mcp::Headers;
use crate::rpc::session::Gate;
use crate::transport::rate::RateLimit;

/// The `log` target of the line that each call gets.
pub(super) const LOG_TARGET: &str = "wsp::call";

pub(super) struct Visit {
    pub(super) headers: HeaderMap,
    pub(super) caller: Option<Caller>,
    pub(super) rate_limit: Option<Arc<RateLimit>>,
    /// The body of a request to `/mcp`, whose `_meta` may name a trace.
    #[cfg(feature = "tracing")]
    pub(super) mcp_message: std::sync::OnceLock<bytes::Bytes>,
}

impl Headers for Visit {
    fn get(&self, name: &str) -> Option<&[u8]> {
        // For a request's few headers, this is quicker than checking and hashing the name.
        let mut values = self.headers.iter().filter(|(key, _)| key.as_str() == name).map(|it| it.1);
        let first = values.next()?;
        Some(if values.any(|other| other != first) { b"\xff" } else { first.as_bytes() })
    }
}

impl Gate for Visit {
    fn call(
        &self,
        method: &Method,
        proceed: &mut dyn FnMut() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let subject = self.caller.as_ref().map_or("", Caller::subject);
        #[cfg(feature = "tracing")]
        let span = super::span::CallSpan::enter(self, method.name(), subject);
        let start = log::log_enabled!(target: LOG_TARGET, log::Level::Info).then(Instant::now);
        let outcome = Caller::check_scope(self.caller.as_ref(), method)
            .and_then(|()| self.rate_limit.as_ref().map_or(Ok(()), |limit| limit.take(subject)))
            .and_then(|()| proceed());
        if let Some(start) = start {
            let (name, micros, mut digits) =
                (method.name(), start.elapsed().as_micros() as u64, itoa::Buffer::new());
            let result = outcome_name(&outcome, &mut digits);
            log::info!(target: LOG_TARGET, "method={name:?} caller={subject:?} time={micros}us outcome={result}");
        }
        #[cfg(feature = "tracing")]
        span.end(&outcome);
        outcome
    }
}

/// An error's message may repeat the params, so only its code is given.
pub(super) fn outcome_name<'a>(
    outcome: &Result<(), Error>,
    digits: &'a mut itoa::Buffer,
) -> &'a str {
    match outcome.as_ref().map_err(Error::code) {
        Ok(()) => "ok",
        Err(code::CANCELLED) => "cancelled",
        Err(code) => digits.format(code),
    }
}
