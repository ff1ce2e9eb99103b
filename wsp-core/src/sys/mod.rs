//! Everything that is particular to a platform. `unix` and `windows` have the same modules, with
//! the same items.

pub(crate) mod stdio;
#[cfg(all(feature = "filters", not(target_os = "linux")))]
mod watched_memory;

cfg_select! {
    unix => {
        mod unix;
        pub(crate) use unix::*;
    }
    windows => {
        mod windows;
        pub(crate) use windows::*;
    }
}

/// What a process ran out of.
#[cfg(feature = "filters")]
pub(crate) enum Exhausted {
    Memory,
    Stack,
}

/// Whose clock a time is read from.
#[cfg(feature = "filters")]
#[derive(Clone, Copy)]
pub(crate) enum Zone {
    Utc,
    Local,
}

/// What jq gives as the days of the week and of the year where a parsed date does not tell.
#[cfg(feature = "filters")]
const UNKNOWN_DAYS: (i32, i32) = (8, 367);
