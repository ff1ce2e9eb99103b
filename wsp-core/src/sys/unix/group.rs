//! Process groups, so that stopping a child also stops what it started.

use std::collections::HashSet;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::io;

use rustix::process::{
    Pid, Signal, getpgid, getpgrp, kill_process, kill_process_group, test_kill_process_group,
};

/// Nothing in the system stops our children if we are killed.
pub(crate) const NEEDS_REAPER: bool = true;

/// Starts the child as the leader of a new group.
///
/// That group is in the terminal's background, where a prompt would stop it for good. With SIGTTIN
/// and SIGTTOU blocked, its read of the terminal fails instead.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    spawn_blocking_signals(command, &[libc::SIGTTIN, libc::SIGTTOU])
}

pub(super) fn spawn_blocking_signals(command: &mut Command, signals: &[i32]) -> io::Result<Child> {
    super::signal::while_spawning(signals, || command.process_group(0).spawn())
}

/// Lets what a child that has exited has left running, such as a daemon, outlive us.
pub(crate) fn release(_leader: u32) {}

/// The status, or -N for death by signal N.
pub(crate) fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| -status.signal().unwrap_or(0))
}

/// What a negative exit code means, to follow a program's name.
pub(crate) fn describe_crash(exit_code: i32) -> String {
    format!("was killed by signal {}", exit_code.unsigned_abs())
}

/// Asks one process to end. Its group would include a child that it is just then starting.
pub(crate) fn terminate_leader(leader: u32) {
    let _ = Pid::from_raw(leader as i32).map(|leader| kill_process(leader, Signal::TERM));
}

/// A child's group, and the groups that its descendants have made for themselves.
pub(crate) struct ProcessTree(HashSet<Pid>);

impl ProcessTree {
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

    pub(crate) fn exists(&self) -> bool {
        self.0.iter().any(|&group| test_kill_process_group(group).is_ok())
    }

    pub(crate) fn terminate(&self) {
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

#[cfg(target_vendor = "apple")]
fn children(parent: Pid) -> Vec<Pid> {
    let parent = parent.as_raw_pid();
    // SAFETY: with no buffer it gives a count that suffices, and then the buffer has that size.
    let ids = unsafe {
        let most = libc::proc_listchildpids(parent, std::ptr::null_mut(), 0);
        let mut ids = vec![0; most.max(0) as usize];
        libc::proc_listchildpids(parent, ids.as_mut_ptr().cast(), size_of_val(&ids[..]) as _);
        ids
    };
    ids.into_iter().filter_map(Pid::from_raw).collect()
}

#[cfg(not(target_vendor = "apple"))]
fn children(parent: Pid) -> Vec<Pid> {
    use std::fs;
    let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_pid()));
    let lists = threads.into_iter().flatten().flatten();
    let lists: String =
        lists.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    lists.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
}
