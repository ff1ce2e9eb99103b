//! `serve --http` as an OAuth resource server, and its OpenAPI document.

#[path = "../support/mod.rs"]
mod support;

mod callers;
mod client;
mod issuer;
mod keys;
mod openapi;
mod tokens;
