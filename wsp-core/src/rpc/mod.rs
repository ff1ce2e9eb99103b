//! JSON-RPC, for any number of clients. Nothing here knows WSP or MCP, each of which is a
//! [`dialect::Dialect`], or how messages travel, which is a transport's [`connection::Sink`].

pub(crate) mod connection;
pub(crate) mod dialect;
pub(crate) mod envelope;
pub(crate) mod framing;
mod id_scan;
pub(crate) mod outgoing;
pub(crate) mod request;
pub(crate) mod responder;
pub(crate) mod scheduler;
pub(crate) mod session;
