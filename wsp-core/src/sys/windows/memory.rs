//! Giving memory back, which the system's heap does by itself.

/// A call of this size is a large one.
pub(crate) const LARGE_BYTES: usize = 8 << 20;

#[inline]
pub(crate) fn release_after(_bytes: usize) {}
