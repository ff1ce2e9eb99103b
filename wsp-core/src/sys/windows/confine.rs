//! Limits on a helper process that runs on data it cannot trust.

use windows_sys::Win32::Foundation::{STATUS_STACK_BUFFER_OVERRUN, STATUS_STACK_OVERFLOW};
use windows_sys::Win32::System::Diagnostics::Debug::{
    AddVectoredExceptionHandler, EXCEPTION_CONTINUE_SEARCH, EXCEPTION_POINTERS,
    SEM_NOGPFAULTERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::executable::exit_now;
use crate::sys::Exhausted;
pub(crate) use crate::sys::watched_memory::limit_memory;

/// Makes this process's crashes cheap: they show no window, and start no report.
pub(crate) fn make_expendable() {
    unsafe extern "system" fn on_exception(exception: *mut EXCEPTION_POINTERS) -> i32 {
        // SAFETY: the system passes a valid record.
        match unsafe { (*(*exception).ExceptionRecord).ExceptionCode } {
            STATUS_STACK_OVERFLOW => exit_now(STATUS_STACK_OVERFLOW),
            _ => EXCEPTION_CONTINUE_SEARCH,
        }
    }
    // SAFETY: the handler is sound to run at any moment.
    unsafe {
        SetErrorMode(SEM_NOGPFAULTERRORBOX);
        AddVectoredExceptionHandler(1, Some(on_exception));
    }
}

/// The bytes that the system has promised to this process alone.
pub(in crate::sys) fn memory_in_use() -> usize {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the value has that size.
    unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) };
    counters.PagefileUsage
}

/// What a helper with this exit code ran out of, if anything. Rust aborts when allocation fails.
pub(crate) fn exhausted(exit_code: i32) -> Option<Exhausted> {
    match exit_code {
        // Despite its name, this is the status of an abort.
        STATUS_STACK_BUFFER_OVERRUN => Some(Exhausted::Memory),
        STATUS_STACK_OVERFLOW => Some(Exhausted::Stack),
        _ => None,
    }
}
