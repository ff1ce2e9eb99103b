//! How messages travel: a pair of streams, such as stdio, or whatever a program carries them on.

mod handoff;
mod outbox;
mod rate;
mod server;
mod session;
mod stream;
mod supervisor;

pub use server::{Protocol, Server};
pub use session::Session;
