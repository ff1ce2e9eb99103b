//! `serve`, over real pipes.

#[path = "../support/samples.rs"]
mod samples;
#[path = "../support/shapes.rs"]
mod shapes;
#[path = "../support/mod.rs"]
mod support;

mod cancel;
mod clients;
mod concurrency;
mod conformance;
mod framing;
mod lifecycle;
mod lines;
mod mcp;
mod mcp_features;
mod messages;
mod peer;
mod processes;
mod sessions;
mod stress;
