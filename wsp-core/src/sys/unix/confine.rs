//! Limits on a helper process that runs on data it cannot trust.

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// What a process ran out of.
pub(crate) enum Exhausted {
    Memory,
    Stack,
}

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

/// Makes allocation fail once this process's heap and thread stacks would pass `bytes`.
pub(crate) fn limit_memory(bytes: usize) -> io::Result<()> {
    let maximum = getrlimit(Resource::Data).maximum;
    let current = Some(maximum.unwrap_or(i64::MAX as u64).min(bytes as u64));
    Ok(setrlimit(Resource::Data, Rlimit { current, maximum })?)
}

/// What a helper with this exit code ran out of, if anything. Rust aborts when allocation fails.
pub(crate) fn exhausted(exit_code: i32) -> Option<Exhausted> {
    match -exit_code {
        libc::SIGABRT => Some(Exhausted::Memory),
        libc::SIGSEGV | libc::SIGBUS => Some(Exhausted::Stack),
        _ => None,
    }
}
