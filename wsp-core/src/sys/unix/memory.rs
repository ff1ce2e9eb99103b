//! Giving memory back. glibc would keep it for the life of the process.

/// Stands for the heap of a thread that has freed much memory.
///
/// `malloc_trim` leaves the end of each thread's heap alone. Only freeing a block of 64 KiB or more
/// that came from that heap shrinks it, so this holds one.
pub(crate) struct Heap(#[expect(dead_code, reason = "held to be freed")] Vec<u8>);

impl Heap {
    pub(crate) fn of_this_thread() -> Self {
        Self(std::hint::black_box(Vec::with_capacity(80 << 10)))
    }
}

/// Returns freed memory to the system.
pub(crate) fn release(heaps: Vec<Heap>) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these calls have no preconditions, and take the allocator's own locks.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 128 << 10);
        libc::malloc_trim(0);
        drop(heaps);
        // Setting a threshold stops glibc from raising both as large blocks are freed, so they go
        // to where that would have taken them.
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    drop(heaps);
}
