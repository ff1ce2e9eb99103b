//! The `wsp` program on Windows, with the Python that is on PATH.

#![cfg(windows)]

#[path = "../support/mod.rs"]
mod support;

mod activation;
mod deleting;
mod finding;
mod machine;
mod store;
