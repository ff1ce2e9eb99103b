//! jq filters: checked in this process, and run in a worker process.

#[cfg(not(feature = "filters"))]
mod disabled;
#[cfg(feature = "filters")]
mod engine;
#[cfg(feature = "filters")]
mod filter;
#[cfg(feature = "filters")]
mod pool;
#[cfg(feature = "filters")]
mod worker;

use std::ops::Range;

#[cfg(not(feature = "filters"))]
pub(super) use disabled::Filter;
#[cfg(feature = "filters")]
pub(super) use filter::Filter;

/// A mistake in a filter's code.
#[derive(Clone)]
pub(super) struct Diagnostic {
    /// Where in the code it is.
    pub(super) range: Range<usize>,
    pub(super) message: String,
    pub(super) help: Option<String>,
}
