//! How messages travel: a pair of streams, such as stdio, HTTP, or whatever a program carries them on.

mod handoff;
#[cfg(feature = "http")]
mod http;
mod outbox;
mod rate;
mod server;
mod session;
mod stream;
mod supervisor;

#[cfg(feature = "http")]
pub use http::{Http, HttpBody, HttpListener, HttpService};
pub use server::{Protocol, Server};
pub use session::Session;
