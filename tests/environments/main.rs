//! The stock `wsp` binary's environments, over the built-in store and over the real tools.

#[path = "../support/mod.rs"]
mod support;

mod adapters;
mod auto;
mod conformance;
mod custom;
mod deleting;
mod discovery;
mod executing;
mod listing;
mod recovery;
mod sandbox;
mod store;
mod tools;
