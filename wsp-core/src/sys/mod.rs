//! Everything that is particular to a platform. A port replaces this folder and nothing else.

#[cfg(not(unix))]
compile_error!("wsp runs on Unix only: its `sys` module has no port to this platform");

pub(crate) mod group;
pub mod link;
pub(crate) mod memory;
pub(crate) mod pipes;
pub(crate) mod signal;
#[cfg(feature = "config")]
pub(crate) mod stack;
pub(crate) mod stdio;
