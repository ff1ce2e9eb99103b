//! Linux, macOS and the BSDs.

#[cfg(feature = "filters")]
pub(crate) mod calendar;
#[cfg(feature = "filters")]
pub(crate) mod confine;
pub(crate) mod executable;
pub(crate) mod group;
pub(crate) mod memory;
pub(crate) mod pipes;
pub(crate) mod resources;
pub(crate) mod signal;
pub(crate) mod stdio;
