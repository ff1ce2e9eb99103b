//! Lookup and dispatch.

pub(crate) mod linked;
pub(crate) mod middleware;
pub(crate) mod registry;
#[cfg(feature = "questions")]
pub(crate) mod testing;
