//! The stock `wsp` binary's environments, over the built-in store and over the real tools.
//!
//! Its sandbox is made of shell scripts and symbolic links. `tests/windows` has the counterpart.

#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod activation;
mod adapters;
mod auto;
mod caching;
mod conformance;
mod custom;
mod deleting;
mod discovery;
mod executing;
mod installing;
mod listing;
mod projects;
mod recovery;
mod sandbox;
mod store;
mod tools;
mod wheels;
