//! What the rest of the program needs from the operating system. It knows no back end.

pub(crate) mod changes;
pub(crate) mod folders;
pub(crate) mod lock;
pub(crate) mod parallel;
pub(crate) mod platform;
pub(crate) mod shortage;
pub(crate) mod state;
