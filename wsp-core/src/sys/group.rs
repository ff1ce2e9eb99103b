//! Process groups, so that stopping a child also stops what it started.

use std::collections::HashSet;
use std::mem::MaybeUninit;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::{fs, io};

use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process, kill_process_group};

/// Starts the child as the leader of a new group.
///
/// Such a group is in the terminal's background, where a prompt would stop the child for good. With
/// these two signals blocked, which the child inherits, its read of the terminal fails instead.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    let [mut blocked, mut before] = [MaybeUninit::<libc::sigset_t>::zeroed(); 2];
    // SAFETY: both sets are valid for writes, and only this thread's mask changes.
    unsafe {
        libc::sigemptyset(blocked.as_mut_ptr());
        libc::sigaddset(blocked.as_mut_ptr(), libc::SIGTTIN);
        libc::sigaddset(blocked.as_mut_ptr(), libc::SIGTTOU);
        libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), before.as_mut_ptr());
    }
    let child = command.process_group(0).spawn();
    // SAFETY: `before` was filled in above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut()) };
    child
}

/// Sets the name that the child sees as its own.
pub(crate) fn set_name(command: &mut Command, name: &std::ffi::OsStr) {
    command.arg0(name);
}

/// The status, or -N for death by signal N.
pub(crate) fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| -status.signal().unwrap_or(0))
}

/// Asks one process to end. Its group would include a child that it is just then starting.
pub(crate) fn ask_leader_to_end(leader: u32) {
    let _ = Pid::from_raw(leader as i32).map(|leader| kill_process(leader, Signal::TERM));
}

/// A child's group, and the groups that its descendants have made for themselves.
pub(crate) struct Family(HashSet<Pid>);

impl Family {
    pub(crate) fn of(leader: u32) -> Self {
        let leader = Pid::from_raw(leader as i32);
        let (mut groups, mut unvisited) = (HashSet::from_iter(leader), Vec::from_iter(leader));
        while let Some(process) = unvisited.pop() {
            groups.extend(getpgid(Some(process)));
            unvisited.extend(children(process));
        }
        groups.remove(&getpgrp());
        Self(groups)
    }

    pub(crate) fn ask_to_end(&self) {
        self.send(Signal::TERM);
    }

    pub(crate) fn kill(&self) {
        self.send(Signal::KILL);
    }

    fn send(&self, signal: Signal) {
        for &group in &self.0 {
            // A group that has already gone is what we wanted.
            let _ = kill_process_group(group, signal);
        }
    }
}

/// Only Linux lists them. Elsewhere the family is the one group.
fn children(parent: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_pid()));
    let lists = threads.into_iter().flatten().flatten();
    let lists: String =
        lists.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    lists.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
}
