//! Everything that is particular to a platform. A port adds a folder beside `unix`.

#[cfg(not(unix))]
compile_error!("wsp runs on Unix only: its `sys` module has no port to this platform");

mod unix;

pub(crate) use unix::*;
