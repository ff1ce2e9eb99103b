//! Small helpers that know nothing of wsp.

pub(crate) mod case;
pub(crate) mod extensions;
pub(crate) mod names;
pub(crate) mod sort;
pub(crate) mod suggest;
pub(crate) mod sync;
