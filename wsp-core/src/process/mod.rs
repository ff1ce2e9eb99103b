//! Starts, limits and stops child processes. Nothing else in wsp does.

#[cfg(feature = "commands")]
mod ansi;
#[cfg(feature = "commands")]
mod cap;
#[cfg(feature = "commands")]
mod capture;
#[cfg(feature = "commands")]
mod captured;
#[cfg(feature = "commands")]
mod child;
#[cfg(feature = "commands")]
mod command;
#[cfg(feature = "commands")]
mod helper;
mod output;
#[cfg(feature = "commands")]
mod passthrough;
#[cfg(feature = "commands")]
mod reaper;
#[cfg(feature = "commands")]
mod running;
mod signals;
#[cfg(feature = "config")]
pub(crate) mod worker;

#[cfg(feature = "config")]
pub(crate) use cap::{TextCap, cut};
#[cfg(feature = "config")]
pub(crate) use captured::{Inspector, Shaping};
#[cfg(feature = "commands")]
pub(crate) use child::Child;
#[cfg(feature = "commands")]
pub use command::Command;
#[cfg(feature = "config")]
pub(crate) use command::DEFAULT_TIMEOUT;
#[cfg(feature = "commands")]
pub(crate) use helper::Helper;
#[cfg(feature = "filters")]
pub(crate) use helper::helper;
pub use output::Output;
#[cfg(feature = "client")]
pub(crate) use output::TAIL_BYTES;
#[cfg(any(feature = "client", feature = "config"))]
pub(crate) use output::describe_exit;
#[cfg(feature = "commands")]
pub(crate) use passthrough::Passthrough;
#[cfg(feature = "commands")]
pub(crate) use reaper::reap_eagerly;
#[cfg(feature = "commands")]
pub(crate) use running::kill_commands;
pub use signals::Signals;
pub(crate) use signals::{interrupt, note_clean_up};
