//! What the tests need of the system, on Linux and macOS.

pub use std::os::unix::fs::symlink;
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};

/// Python's own name here.
pub const PYTHON: &str = "python3";

/// Whether a process is running. A zombie is not.
pub fn is_running(pid: u32) -> bool {
    let output = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap();
    output.stdout.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

/// Ends a process that the test has caused to start.
pub fn kill(pid: u32) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL).unwrap();
}
