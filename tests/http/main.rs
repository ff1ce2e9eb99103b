//! `serve --http`, over real sockets on loopback.

#[path = "../support/mod.rs"]
mod support;

mod access;
mod api;
mod cancel;
mod client;
mod limits;
mod mcp;
mod replicas;
mod server;
mod sessions;
mod shutdown;
mod stress;
