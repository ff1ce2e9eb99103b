//! Waiting on a child and its pipes at once.

use std::io::{self, Read, Write};
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle, RawHandle};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout};
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::task::Waker;
use std::time::Duration;
use std::{mem, thread};

use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, GetLastError};
use windows_sys::Win32::Storage::FileSystem::ReadFile;
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;

use super::check;
use super::wait::{self, Event};

/// Lets another thread interrupt [`Pipes::wait`].
pub(crate) struct WakePipe(Arc<Event>);

impl WakePipe {
    pub(crate) fn new() -> io::Result<Self> {
        Event::new(false).map(Arc::new).map(Self)
    }
}

/// A child's pipes. No read or write of them waits.
pub(crate) struct Pipes {
    stdin: Option<Sender<Vec<u8>>>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    readable: [Event; 2],
    wake: WakePipe,
    process: OwnedHandle,
}

impl Pipes {
    /// Takes whichever pipes `child` has.
    pub(crate) fn new(child: &mut Child, wake: WakePipe) -> io::Result<Self> {
        Ok(Self {
            stdin: child.stdin.take().map(start_writer).transpose()?,
            stdout: child.stdout.take(),
            stderr: child.stderr.take(),
            readable: [Event::new(true)?, Event::new(true)?],
            wake,
            process: child.as_handle().try_clone_to_owned()?,
        })
    }

    /// A waker that makes the current or the next [`wait`](Self::wait) return.
    pub(crate) fn waker(&self) -> Waker {
        self.wake.0.clone().into()
    }

    /// Returns when the child may have exited or written something, when it can take more input
    /// and we `have_input`, when woken, or after `timeout`.
    pub(crate) fn wait(&self, have_input: bool, timeout: Option<Duration>) -> io::Result<()> {
        if have_input && self.stdin.is_some() {
            return Ok(());
        }
        let pipes = [
            self.stdout.as_ref().map(AsRawHandle::as_raw_handle),
            self.stderr.as_ref().map(AsRawHandle::as_raw_handle),
        ];
        let mut objects = vec![self.wake.0.handle(), self.process.as_raw_handle()];
        let mut reads = Vec::new();
        for (pipe, event) in pipes.into_iter().zip(&self.readable) {
            let Some(pipe) = pipe else { continue };
            let Some(read) = EmptyRead::start(pipe, event) else { return Ok(()) };
            reads.push(read);
            objects.push(event.handle());
        }
        wait::for_any(&objects, timeout)
    }

    /// Takes all of `input`, for the child to read when it will.
    pub(crate) fn write(&mut self, input: &mut &[u8]) {
        if let Some(writer) = self.stdin.as_ref().filter(|_| !input.is_empty()) {
            // If the thread has gone, the child wants no more.
            let _ = writer.send(mem::take(input).to_vec());
        }
    }

    pub(crate) fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// Appends what the child has written to stdout.
    pub(crate) fn read_stdout(&mut self, into: &mut Vec<u8>) -> io::Result<()> {
        read(&mut self.stdout, into)
    }

    /// Appends what the child has written to stderr.
    pub(crate) fn read_stderr(&mut self, into: &mut Vec<u8>) -> io::Result<()> {
        read(&mut self.stderr, into)
    }
}

/// Nothing tells when a pipe has room, so a thread writes.
fn start_writer(mut pipe: ChildStdin) -> io::Result<Sender<Vec<u8>>> {
    let (sender, inputs) = mpsc::channel::<Vec<u8>>();
    let write = move || inputs.iter().try_for_each(|input| pipe.write_all(&input));
    thread::Builder::new().name("wsp-stdin".into()).spawn(write).map(|_| sender)
}

fn read(pipe: &mut Option<impl Read + AsRawHandle>, into: &mut Vec<u8>) -> io::Result<()> {
    let Some(open) = pipe else { return Ok(()) };
    let (handle, mut count) = (open.as_raw_handle(), 0);
    // SAFETY: the handle is open, and the other pointers may be null.
    match check(unsafe { PeekNamedPipe(handle, null_mut(), 0, null_mut(), &mut count, null_mut()) })
    {
        Ok(()) => {
            let start = into.len();
            into.resize(start + count as usize, 0);
            open.read_exact(&mut into[start..])?;
        }
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => *pipe = None,
        Err(error) => return Err(error),
    }
    Ok(())
}

/// A read of no bytes, which ends when there are some to read. The standard library opens our end
/// of a child's pipe for such overlapped reads.
struct EmptyRead {
    pipe: RawHandle,
    state: Box<OVERLAPPED>,
}

impl EmptyRead {
    /// `None` if there is no need to wait. Otherwise `event` is set when there is no more need.
    fn start(pipe: RawHandle, event: &Event) -> Option<Self> {
        let mut state = Box::new(OVERLAPPED { hEvent: event.handle(), ..Default::default() });
        // SAFETY: no byte is written, and `drop` keeps `state` until the system has done with it.
        let is_pending = unsafe {
            ReadFile(pipe, std::ptr::dangling_mut(), 0, null_mut(), &mut *state) == 0
                && GetLastError() == ERROR_IO_PENDING
        };
        is_pending.then(|| Self { pipe, state })
    }
}

impl Drop for EmptyRead {
    fn drop(&mut self) {
        // SAFETY: the state is that of a read on this pipe.
        unsafe {
            CancelIoEx(self.pipe, &raw const *self.state);
            GetOverlappedResult(self.pipe, &raw const *self.state, &mut 0, 1);
        }
    }
}

/// Notice of the exit of a child.
pub(crate) struct ExitNotice<'a>(&'a Child);

impl<'a> ExitNotice<'a> {
    pub(crate) fn of(child: &'a Child) -> Self {
        Self(child)
    }

    /// Returns when the child has exited, or after `timeout`.
    pub(crate) fn wait(&self, timeout: Duration) -> io::Result<()> {
        wait::for_any(&[self.0.as_raw_handle()], Some(timeout))
    }
}
