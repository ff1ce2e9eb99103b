//! Lookup and dispatch.

pub(crate) mod linked;
pub(crate) mod middleware;
pub(crate) mod registry;
pub(crate) mod testing;
