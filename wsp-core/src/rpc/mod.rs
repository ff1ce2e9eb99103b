//! JSON-RPC over a pair of pipes. Nothing here knows WSP or MCP: each is a [`dialect::Dialect`].

pub(crate) mod dialect;
pub(crate) mod framing;
pub(crate) mod message;
mod outbox;
pub(crate) mod request;
mod schedule;
pub(crate) mod service;
mod shared;
pub(crate) mod supervisor;
mod worker;
