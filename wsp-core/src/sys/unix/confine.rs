//! Limits on a helper process that runs on data it cannot trust.

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::sys::Exhausted;
#[cfg(not(target_os = "linux"))]
pub(crate) use crate::sys::watched_memory::limit_memory;

/// Makes this process's crashes cheap: they leave no core file, and when the machine is short of
/// memory this process is the first to be killed. Neither is needed, so neither can fail.
pub(crate) fn make_expendable() {
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{DumpableBehavior, set_dumpable_behavior};
        let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
        let _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
    }
}

/// The limit holds at least until this is dropped.
#[cfg(target_os = "linux")]
pub(crate) struct MemoryLimit;

/// Makes allocation fail once this process's heap and thread stacks would pass `bytes`.
#[cfg(target_os = "linux")]
pub(crate) fn limit_memory(bytes: usize) -> std::io::Result<MemoryLimit> {
    let maximum = rustix::process::getrlimit(Resource::Data).maximum;
    let current = Some(maximum.unwrap_or(i64::MAX as u64).min(bytes as u64));
    setrlimit(Resource::Data, Rlimit { current, maximum })?;
    Ok(MemoryLimit)
}

/// The bytes that this process has written to, compressed or not. macOS counts all the address
/// space against `RLIMIT_DATA`, and refuses a limit below what the system's libraries map.
#[cfg(target_vendor = "apple")]
pub(in crate::sys) fn memory_in_use() -> usize {
    // SAFETY: all zeros is a valid value, and it has the type that the version calls for.
    unsafe {
        let mut usage: libc::rusage_info_v0 = std::mem::zeroed();
        libc::proc_pid_rusage(libc::getpid(), libc::RUSAGE_INFO_V0, (&raw mut usage).cast());
        usage.ri_phys_footprint as usize
    }
}

/// What a helper with this exit code ran out of, if anything. Rust aborts when allocation fails.
pub(crate) fn exhausted(exit_code: i32) -> Option<Exhausted> {
    match -exit_code {
        libc::SIGABRT => Some(Exhausted::Memory),
        libc::SIGSEGV | libc::SIGBUS => Some(Exhausted::Stack),
        _ => None,
    }
}
