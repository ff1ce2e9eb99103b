//! The children now running, so that none outlives this process.

use std::io;
use std::process::{Child, Command};
use std::sync::{Mutex, PoisonError, RwLock};

use crate::sys::group::{self, Family};
use crate::util::sync::lock;

static CHILDREN: Mutex<Vec<u32>> = Mutex::new(Vec::new());
/// Held while a child starts, so that none can slip past [`kill_all`].
static MAY_START: RwLock<bool> = RwLock::new(true);

pub(super) fn start(command: &mut Command) -> io::Result<Child> {
    let may_start = MAY_START.read().unwrap_or_else(PoisonError::into_inner);
    if !*may_start {
        return Err(io::Error::other("this process is exiting"));
    }
    let child = group::spawn(command)?;
    lock(&CHILDREN).push(child.id());
    Ok(child)
}

pub(super) fn forget(id: u32) {
    lock(&CHILDREN).retain(|&other| other != id);
}

pub(super) fn any() -> bool {
    !lock(&CHILDREN).is_empty()
}

/// Kills every child and refuses new ones: the last thing to do before exiting.
pub(crate) fn kill_all() {
    *MAY_START.write().unwrap_or_else(PoisonError::into_inner) = false;
    lock(&CHILDREN).iter().for_each(|&id| Family::of(id).kill());
}
