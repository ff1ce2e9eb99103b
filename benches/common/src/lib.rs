//! What the driver and the measured programs share.

pub mod features;
pub mod frames;
pub mod in_process;
pub mod model;

/// Set for a peer that should go round its library's entry point for bytes, which is faster.
pub const DIRECT: &str = "BENCH_DIRECT";
