//! Giving memory back.

/// Returns freed memory to the system. glibc would keep it for the life of the process.
pub(crate) fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` has no preconditions and takes the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
