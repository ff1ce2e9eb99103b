//! Giving memory back. glibc would keep it for the life of the process.

/// A call of this size may have left the allocator holding several times as much.
pub(crate) const LARGE_BYTES: usize = 8 << 20;

/// Returns freed memory to the system, if this thread has just finished a call of `bytes` bytes
/// and that is large. The allocator's settings are the program's own, and are left alone.
#[inline]
pub(crate) fn release_after(bytes: usize) {
    if bytes >= LARGE_BYTES {
        release();
    }
}

#[cold]
fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // `malloc_trim` leaves the end of a thread's heap alone, which is at most 64 MiB. Holding a
        // block beyond that makes it an ordinary free range.
        let blocks: Vec<Vec<u8>> = (0..560).map(|_| Vec::with_capacity(120 << 10)).collect();
        let _last = std::hint::black_box(blocks).pop();
        // SAFETY: it has no preconditions, and takes the allocator's own locks.
        unsafe { libc::malloc_trim(0) };
    }
}
