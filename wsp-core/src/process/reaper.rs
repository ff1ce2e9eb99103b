//! The helper process that stops our children if we die without doing so, as we do of SIGKILL.
//!
//! It reads their ids from a pipe that only we can write to, so the pipe's end is our own.

use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::child::TERMINATE_TIMEOUT;
use super::helper::helper;
use crate::sys::group::{self, ProcessTree};
use crate::util::sync::lock;

/// The helper rests this long after each read, so that most of our writes need not wake it.
const READ_INTERVAL: Duration = Duration::from_millis(20);

helper!(static HELPER = "wsp-reaper", main);

static REAPER: Mutex<Reaper> = Mutex::new(Reaper { process: None, children: Vec::new() });

static IS_EAGER: AtomicBool = AtomicBool::new(false);

struct Reaper {
    process: Option<Child>,
    children: Vec<u32>,
}

impl Reaper {
    fn send(&mut self, lines: &str) {
        if let Some(process) = &mut self.process
            && process.stdin.as_mut().is_none_or(|pipe| pipe.write_all(lines.as_bytes()).is_err())
        {
            // Someone has killed it. The next `start` makes another.
            self.stop();
        }
    }

    fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = (process.kill(), process.wait());
        }
    }
}

/// Has the helper started before even the shortest command. Being killed is how many servers end,
/// and they run commands often enough for the cost not to count.
pub(crate) fn reap_eagerly() {
    IS_EAGER.store(true, Relaxed);
}

pub(super) fn start_if_eager() {
    if IS_EAGER.load(Relaxed) {
        start();
    }
}

pub(super) fn add(child: u32) {
    let mut reaper = lock(&REAPER);
    reaper.children.push(child);
    reaper.send(&format!("+{child}\n"));
}

pub(super) fn remove(child: u32) {
    let mut reaper = lock(&REAPER);
    reaper.children.retain(|&other| other != child);
    reaper.send(&format!("-{child}\n"));
}

/// Starts the helper, unless it is running. That takes as long as a short command does, so a
/// program that runs only those never pays for it.
pub(super) fn start() {
    if !group::NEEDS_REAPER {
        return;
    }
    let mut reaper = lock(&REAPER);
    if reaper.process.is_some() {
        return;
    }
    let spawned = HELPER.command().and_then(|mut command| {
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        group::spawn(&mut command)
    });
    match spawned {
        Ok(process) => reaper.process = Some(process),
        Err(error) => log::debug!("cannot start the reaper, and will try again: {error}"),
    }
    let lines: String = reaper.children.iter().map(|child| format!("+{child}\n")).collect();
    reaper.send(&lines);
}

/// Ends the helper if it has nothing to watch. As an orphan it would stay a zombie in a container
/// whose first process waits for none.
pub(super) fn stop_if_idle() {
    let mut reaper = lock(&REAPER);
    if reaper.children.is_empty() {
        reaper.stop();
    }
}

fn main() -> i32 {
    let (mut input, mut line) = (BufReader::with_capacity(64 << 10, io::stdin()), String::new());
    let mut children = HashSet::new();
    while let Ok(1..) = input.read_line(&mut line) {
        match line.trim_end().parse::<i32>() {
            Ok(added @ 1..) => children.insert(added.unsigned_abs()),
            removed => removed.is_ok_and(|removed| children.remove(&removed.unsigned_abs())),
        };
        line.clear();
        if input.buffer().is_empty() {
            sleep(READ_INTERVAL);
        }
    }
    let trees: Vec<_> = children.into_iter().map(ProcessTree::of).collect();
    // A server or a worker ends cleanly by itself at the end of its input, so that comes first.
    for stop in [ProcessTree::terminate, ProcessTree::kill] {
        let deadline = Instant::now() + TERMINATE_TIMEOUT;
        while trees.iter().any(ProcessTree::exists) && Instant::now() < deadline {
            sleep(READ_INTERVAL);
        }
        trees.iter().for_each(stop);
    }
    0
}
