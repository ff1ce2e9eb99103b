//! The commands that are running now. Servers and workers that wait for input are not among them.

use std::io;
use std::sync::{Mutex, PoisonError, RwLock};

use super::child::Child;
use crate::sys::group::ProcessTree;
use crate::util::sync::lock;

static COMMANDS: Mutex<Vec<u32>> = Mutex::new(Vec::new());
/// Held while a command starts, so that none can slip past [`kill_commands`].
static MAY_START: RwLock<bool> = RwLock::new(true);

/// Lists the child that `spawn` starts, until it is passed to [`remove`].
pub(super) fn add(spawn: impl FnOnce() -> io::Result<Child>) -> io::Result<Child> {
    let may_start = MAY_START.read().unwrap_or_else(PoisonError::into_inner);
    if !*may_start {
        return Err(io::Error::other("this process is exiting"));
    }
    spawn().inspect(|child| lock(&COMMANDS).push(child.id()))
}

pub(super) fn remove(id: u32) {
    lock(&COMMANDS).retain(|&other| other != id);
}

pub(super) fn any() -> bool {
    !lock(&COMMANDS).is_empty()
}

/// Kills every command and refuses new ones: the last thing to do before exiting.
pub(crate) fn kill_commands() {
    *MAY_START.write().unwrap_or_else(PoisonError::into_inner) = false;
    lock(&COMMANDS).iter().for_each(|&id| ProcessTree::of(id).kill());
}
