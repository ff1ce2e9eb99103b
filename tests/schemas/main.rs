//! The schemas that help, OpenRPC and MCP publish.

#[path = "../support/samples.rs"]
mod samples;
#[path = "../support/mod.rs"]
mod support;

mod agreement;
mod harness;
mod inputs;
mod outputs;
mod patterns;
mod typescript;
mod vendors;
mod view;
