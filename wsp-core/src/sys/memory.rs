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
    // SAFETY: `malloc_trim` has no preconditions and takes the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
    drop(heaps);
}
