//! Windows 10 and later.

#[cfg(feature = "filters")]
pub(crate) mod calendar;
#[cfg(feature = "filters")]
pub(crate) mod confine;
pub(crate) mod executable;
pub(crate) mod group;
pub(crate) mod memory;
#[cfg(feature = "config")]
pub(crate) mod paths;
pub(crate) mod pipes;
pub(crate) mod programs;
pub(crate) mod resources;
pub(crate) mod signal;
pub(super) mod streams;
#[cfg(feature = "commands")]
pub(crate) mod terminal;
mod wait;

/// The outcome of a function that gives zero when it fails.
fn check(result: i32) -> std::io::Result<()> {
    if result == 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
