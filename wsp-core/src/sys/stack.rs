//! How much of this thread's stack is left.

/// An address near the top of the stack.
#[inline(always)]
pub(crate) fn address() -> usize {
    let local = 0_u8;
    (&raw const local).addr()
}

/// The bytes left, where the system says. On the main thread, asking is slow.
#[cfg(target_os = "linux")]
pub(crate) fn remaining() -> Option<usize> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut bottom, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only after the first call has filled them in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut bottom, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    address().checked_sub(bottom.addr())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn remaining() -> Option<usize> {
    None
}
