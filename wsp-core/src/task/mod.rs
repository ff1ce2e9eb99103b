//! What controls a running call: its cancellation, its progress, its limits and its thread.

pub(crate) mod cancel;
pub(crate) mod executor;
pub(crate) mod limits;
pub(crate) mod parker;
pub(crate) mod progress;
