//! Starts, limits and stops child processes. Nothing else in wsp does.

mod capture;
mod child;
mod command;
pub(crate) mod living;
mod output;
mod signals;

pub(crate) use child::Child;
pub use command::Command;
#[cfg(feature = "config")]
pub(crate) use command::DEFAULT_TIMEOUT;
pub use output::Output;
#[cfg(feature = "client")]
pub(crate) use output::{TAIL_BYTES, describe_exit};
pub use signals::Signals;
pub(crate) use signals::{CLEAN_UP, interrupt, note_clean_up};
