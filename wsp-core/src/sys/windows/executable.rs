//! Starting this program again.

use std::process::{self, Command};
use std::ptr::{null, null_mut};
use std::{env, io};

use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
    GetModuleHandleExW, GetModuleHandleW,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

use super::check;

/// A command that loads the code that is running now.
pub(crate) fn command(_name: &str) -> io::Result<Command> {
    const FLAGS: u32 =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    let mut ours = null_mut();
    // SAFETY: with these flags the address is not read from, and null names the program.
    let program = unsafe {
        check(GetModuleHandleExW(FLAGS, command as *const u16, &mut ours))?;
        GetModuleHandleW(null())
    };
    if ours != program {
        let why = "on Windows, wsp must be linked into the program, and not into a DLL";
        return Err(io::Error::new(io::ErrorKind::Unsupported, why));
    }
    env::current_exe().map(Command::new)
}

/// Ends the process without running the exit handlers of a program whose `main` never ran.
pub(crate) fn exit_now(status: i32) -> ! {
    // SAFETY: it has no preconditions.
    unsafe { TerminateProcess(GetCurrentProcess(), status.cast_unsigned()) };
    process::exit(status)
}
