//! Linux and macOS.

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
