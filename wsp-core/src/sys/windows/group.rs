//! Job objects, so that stopping a child also stops what it started.

use std::collections::BTreeMap;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use windows_sys::Win32::Foundation::{
    HANDLE_FLAG_INHERIT, RtlNtStatusToDosError, STATUS_CONTROL_C_EXIT, SetHandleInformation,
};
use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, GenerateConsoleCtrlEvent, GetConsoleProcessList, GetStdHandle,
    STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_SUSPENDED,
};

use super::check;
use super::wait::own;

/// The system ends each job when our handle to it closes, however we end.
pub(crate) const NEEDS_REAPER: bool = false;

/// By the id of the child that each was made for.
static JOBS: Mutex<BTreeMap<u32, Arc<Job>>> = Mutex::new(BTreeMap::new());

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library does not give the first thread's handle, which `ResumeThread` needs.
    fn NtResumeProcess(process: RawHandle) -> i32;
}

struct Job {
    handle: OwnedHandle,
    /// The group that a Ctrl-Break can be sent to, if the child has one on our console.
    group: Option<u32>,
}

impl Job {
    fn set_limits(&self, flags: u32) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        let (job, kind) = (self.handle.as_raw_handle(), JobObjectExtendedLimitInformation);
        // SAFETY: the value has the type and the size that `kind` calls for.
        check(unsafe {
            SetInformationJobObject(job, kind, (&raw const limits).cast(), size_of_val(&limits) as _)
        })
    }

    fn start(&self, suspended: &Child) -> io::Result<()> {
        let process = suspended.as_raw_handle();
        // SAFETY: both handles are open.
        unsafe {
            check(AssignProcessToJobObject(self.handle.as_raw_handle(), process))?;
            match NtResumeProcess(process) {
                0.. => Ok(()),
                status => Err(io::Error::from_raw_os_error(RtlNtStatusToDosError(status) as i32)),
            }
        }
    }

    /// Sends Ctrl-Break, and says whether it could. For an id that is not on our console, the
    /// system may send it to every process that is.
    fn ask_to_end(&self) -> bool {
        let group = self.group.filter(|group| on_our_console().contains(group));
        // SAFETY: it has no preconditions.
        group.is_some_and(|group| unsafe { GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, group) } != 0)
    }
}

fn jobs() -> MutexGuard<'static, BTreeMap<u32, Arc<Job>>> {
    JOBS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The ids of the processes that share our console, which are none if we have none.
fn on_our_console() -> Vec<u32> {
    let mut ids = vec![0; 64];
    loop {
        let room = ids.len();
        // SAFETY: the list has that length.
        let count = unsafe { GetConsoleProcessList(ids.as_mut_ptr(), room as u32) } as usize;
        ids.resize(count, 0);
        if count <= room {
            return ids;
        }
    }
}

/// Starts the child in a job, and in a group that the console's Ctrl-C does not reach.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    spawn_with(command, CREATE_NEW_PROCESS_GROUP)
}

pub(super) fn spawn_with(command: &mut Command, mut flags: u32) -> io::Result<Child> {
    if on_our_console().is_empty() {
        // The child would open a console's window over the editor that started us.
        flags = CREATE_NO_WINDOW;
    }
    // A child gets every handle that can be inherited, so a daemon would keep our pipes open.
    for stream in [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: the system checks the handle.
        unsafe { SetHandleInformation(GetStdHandle(stream), HANDLE_FLAG_INHERIT, 0) };
    }
    // SAFETY: both pointers may be null, and the result is a new handle or null.
    let mut job = Job { handle: unsafe { own(CreateJobObjectW(null(), null())) }?, group: None };
    job.set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
    // Suspended, it can start nothing before it is in the job.
    let mut child = command.creation_flags(flags | CREATE_SUSPENDED).spawn()?;
    job.start(&child).inspect_err(|_| _ = child.kill())?;
    job.group = (flags == CREATE_NEW_PROCESS_GROUP).then(|| child.id());
    jobs().insert(child.id(), Arc::new(job));
    Ok(child)
}

/// Lets what a child that has exited has left running, such as a daemon, outlive us.
pub(crate) fn release(leader: u32) {
    let _ = jobs().remove(&leader).map(|job| job.set_limits(0));
}

/// The status. That of a crash is negative.
pub(crate) fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// What a negative exit code means, to follow a program's name.
pub(crate) fn describe_crash(exit_code: i32) -> String {
    format!("exited with status {exit_code:#X}")
}

/// Asks one process to end. A server's own children are in other groups.
pub(crate) fn terminate_leader(leader: u32) {
    let _ = ProcessTree::of(leader).0.map(|job| job.ask_to_end());
}

/// A child, and all its descendants.
pub(crate) struct ProcessTree(Option<Arc<Job>>);

impl ProcessTree {
    pub(crate) fn of(leader: u32) -> Self {
        Self(jobs().get(&leader).cloned())
    }

    pub(crate) fn exists(&self) -> bool {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (kind, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        if let Some(job) = &self.0 {
            let (job, counts) = (job.handle.as_raw_handle(), (&raw mut counts).cast());
            // SAFETY: the value has the type and the size that `kind` calls for.
            unsafe { QueryInformationJobObject(job, kind, counts, size, null_mut()) };
        }
        counts.ActiveProcesses > 0
    }

    /// What cannot be asked to end is killed.
    pub(crate) fn terminate(&self) {
        if !self.0.as_ref().is_some_and(|job| job.ask_to_end()) {
            self.kill();
        }
    }

    pub(crate) fn kill(&self) {
        if let Some(job) = &self.0 {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(job.handle.as_raw_handle(), STATUS_CONTROL_C_EXIT as u32) };
        }
    }
}
