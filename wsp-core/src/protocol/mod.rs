//! What the messages mean. Nothing here knows of threads or pipes.

pub(crate) mod caller;
pub(crate) mod mcp;
#[cfg(feature = "http")]
pub(crate) mod openapi;
pub(crate) mod openrpc;
pub(crate) mod service;
pub(crate) mod wsp;
