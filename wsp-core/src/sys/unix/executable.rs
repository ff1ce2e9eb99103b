//! Starting this program again.

use std::ffi::{CStr, OsStr, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, io};

/// A command that loads the code that is running now, and that `ps` shows as `name`.
pub(crate) fn command(name: &str) -> io::Result<Command> {
    let is_linux = cfg!(target_os = "linux");
    // This path still leads to our own code after an upgrade has replaced the file.
    let mut command =
        Command::new(if is_linux { "/proc/self/exe".into() } else { env::current_exe()? });
    command.arg0(name);
    if let Some(library) = shared_library() {
        command.env(if is_linux { "LD_PRELOAD" } else { "DYLD_INSERT_LIBRARIES" }, library);
    }
    Ok(command)
}

/// The file that holds this code, if that is a library, such as a Python extension, which a fresh
/// start of the program would not load by itself.
fn shared_library() -> Option<&'static OsStr> {
    let (ours, program) =
        (loaded_file(shared_library as *const c_void)?, loaded_file(program_address())?);
    // SAFETY: the loader keeps the name for as long as this code is loaded.
    let name = unsafe { CStr::from_ptr(ours.dli_fname) };
    (ours.dli_fbase != program.dli_fbase).then(|| OsStr::from_bytes(name.to_bytes()))
}

fn loaded_file(address: *const c_void) -> Option<libc::Dl_info> {
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `dladdr` does not read from `address`, and fills `info` in when it gives non-zero.
    let info =
        unsafe { (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| info.assume_init()) };
    info.filter(|info| !info.dli_fname.is_null())
}

/// An address inside the program's own file.
fn program_address() -> *const c_void {
    #[cfg(target_os = "linux")]
    // SAFETY: it has no preconditions.
    return unsafe { libc::getauxval(libc::AT_PHDR) } as _;
    #[cfg(not(target_os = "linux"))]
    // SAFETY: the name ends in a NUL.
    return unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"_mh_execute_header".as_ptr()) };
}

/// Ends the process without running the exit handlers of a program whose `main` never ran.
pub(crate) fn exit_now(status: i32) -> ! {
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status) }
}
