//! Process groups, so that stopping a child also stops what it started.

use std::collections::HashSet;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::{fs, io};

use rustix::process::{
    Pid, Signal, getpgid, getpgrp, kill_process, kill_process_group, test_kill_process_group,
};

/// Starts the child as the leader of a new group.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    super::signal::while_spawning(|| command.process_group(0).spawn())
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

/// Only Linux lists them. Elsewhere the tree is the one group.
fn children(parent: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_pid()));
    let lists = threads.into_iter().flatten().flatten();
    let lists: String =
        lists.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    lists.split_whitespace().filter_map(|pid| Pid::from_raw(pid.parse().ok()?)).collect()
}
