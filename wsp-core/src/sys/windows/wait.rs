//! Events, and waiting for the first of several objects.

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};
use std::ptr::null;
use std::sync::Arc;
use std::task::Wake;
use std::time::Duration;

use windows_sys::Win32::Foundation::WAIT_FAILED;
use windows_sys::Win32::System::Threading::{
    CreateEventW, INFINITE, SetEvent, WaitForMultipleObjects,
};

pub(super) struct Event(OwnedHandle);

impl Event {
    /// It stays set until a wait has seen it, or with `is_manual` until a read that uses it starts.
    pub(super) fn new(is_manual: bool) -> io::Result<Self> {
        // SAFETY: both pointers may be null, and the result is a new handle or null.
        unsafe { own(CreateEventW(null(), is_manual.into(), 0, null())) }.map(Self)
    }

    pub(super) fn handle(&self) -> RawHandle {
        self.0.as_raw_handle()
    }
}

impl Wake for Event {
    fn wake(self: Arc<Self>) {
        // SAFETY: the handle is open.
        unsafe { SetEvent(self.handle()) };
    }
}

/// # Safety
///
/// `handle` must be null, or an open handle that nothing else will close.
pub(super) unsafe fn own(handle: RawHandle) -> io::Result<OwnedHandle> {
    // SAFETY: the caller's promise.
    unsafe { HandleOrNull::from_raw_handle(handle) }
        .try_into()
        .map_err(|_| io::Error::last_os_error())
}

/// Returns when one of `objects` is set, or after `timeout`.
pub(super) fn for_any(objects: &[RawHandle], timeout: Option<Duration>) -> io::Result<()> {
    let milliseconds = timeout.map_or(INFINITE, |time| {
        time.as_nanos().div_ceil(1_000_000).min((INFINITE - 1).into()) as u32
    });
    // SAFETY: the slice has that length, and the system checks each handle.
    match unsafe { WaitForMultipleObjects(objects.len() as u32, objects.as_ptr(), 0, milliseconds) }
    {
        WAIT_FAILED => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
