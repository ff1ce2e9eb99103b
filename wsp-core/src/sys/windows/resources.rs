//! The system's limits on open files and processes.

use std::io;

use windows_sys::Win32::Foundation::{
    ERROR_COMMITMENT_LIMIT, ERROR_NO_SYSTEM_RESOURCES, ERROR_TOO_MANY_OPEN_FILES,
};

/// A process may have millions of handles.
pub(crate) fn allow_open_files(wanted: usize) -> usize {
    wanted
}

/// Whether the system is short of files, processes or memory, which may pass.
pub(crate) fn is_shortage(error: &io::Error) -> bool {
    let shortages = [ERROR_TOO_MANY_OPEN_FILES, ERROR_NO_SYSTEM_RESOURCES, ERROR_COMMITMENT_LIMIT];
    error.kind() == io::ErrorKind::OutOfMemory
        || error.raw_os_error().is_some_and(|code| shortages.contains(&code.cast_unsigned()))
}

/// A child that inherited an accepted connection would hold it open, as happens under Wine.
#[cfg(feature = "http")]
pub(crate) fn keep_from_children(stream: &std::net::TcpStream) {
    use std::os::windows::io::AsRawSocket;
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    // SAFETY: the socket is open.
    unsafe { SetHandleInformation(stream.as_raw_socket() as _, HANDLE_FLAG_INHERIT, 0) };
}
