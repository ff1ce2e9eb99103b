//! The handles behind stdin and stdout.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle, OwnedHandle};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Wake, Waker};
use std::thread;
use std::time::Duration;

use windows_sys::Wdk::Storage::FileSystem::{
    FILE_PIPE_CLOSING_STATE, FILE_PIPE_LOCAL_INFORMATION, FilePipeLocalInformation,
    NtQueryInformationFile,
};
use windows_sys::Win32::Foundation::STATUS_PIPE_DISCONNECTED;
use windows_sys::Win32::System::Console::{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

use super::check;
use super::wait::{self, Event};
use crate::sys::stdio::{Hangup, Stdio};

/// Nothing tells when a pipe's other end closes, so it is asked this often.
const HANGUP_POLL: Duration = Duration::from_millis(100);

/// Gives stdin and stdout, and puts an empty file and stderr in their places.
pub(in crate::sys) fn take() -> io::Result<(File, File)> {
    let (input, output) = (duplicate(io::stdin())?, duplicate(io::stdout())?);
    replace(0, STD_INPUT_HANDLE, File::open("NUL")?.into())?;
    replace(1, STD_OUTPUT_HANDLE, duplicate(io::stderr())?)?;
    Ok((input.into(), output.into()))
}

/// A process that was started without the stream gets an empty file.
fn duplicate(stream: impl AsHandle) -> io::Result<OwnedHandle> {
    match stream.as_handle() {
        absent if absent.as_raw_handle().is_null() => {
            Ok(File::options().read(true).write(true).open("NUL")?.into())
        }
        handle => handle.try_clone_to_owned(),
    }
}

/// Replaces a stream for Rust, which asks the system for it, and for C, which has its own table.
fn replace(descriptor: c_int, stream: u32, with: OwnedHandle) -> io::Result<()> {
    // SAFETY: the C library takes over the handle, and each descriptor is open when it is used.
    unsafe {
        let new = libc::open_osfhandle(with.into_raw_handle() as _, 0);
        if new == -1 || libc::dup2(new, descriptor) == -1 {
            return Err(io::Error::last_os_error());
        }
        if new != descriptor {
            libc::close(new);
        }
        check(SetStdHandle(stream, libc::get_osfhandle(descriptor) as _))
    }
}

/// Notices the client closing our stdio, without a read or a write.
pub(crate) struct HangupWatch {
    /// For stdin and for stdout.
    is_closed: Arc<[AtomicBool; 2]>,
    wake: Arc<Event>,
}

impl HangupWatch {
    pub(crate) fn new(stdio: &Stdio) -> io::Result<Self> {
        let this = Self { is_closed: Arc::default(), wake: Arc::new(Event::new(false)?) };
        // A thread each, since asking waits for any read or write of that pipe to end.
        for (index, stream) in [&stdio.input, &stdio.output].into_iter().enumerate() {
            let (stream, wake) = (stream.try_clone()?, this.wake.clone());
            let is_closed = Arc::downgrade(&this.is_closed);
            thread::Builder::new().name("wsp-hangup".into()).spawn(move || {
                while let Some((has_hung_up, is_closed)) =
                    has_hung_up(&stream).zip(is_closed.upgrade())
                {
                    if has_hung_up {
                        is_closed[index].store(true, Relaxed);
                        return wake.wake();
                    }
                    thread::sleep(HANGUP_POLL);
                }
            })?;
        }
        Ok(this)
    }

    /// A waker that makes the current or the next [`wait`](Self::wait) return.
    pub(crate) fn waker(&self) -> Waker {
        self.wake.clone().into()
    }

    /// Returns when a stream is closed, when woken, or after `timeout`.
    pub(crate) fn wait(&mut self, timeout: Option<Duration>) -> Hangup {
        let _ = wait::for_any(&[self.wake.handle()], timeout);
        let [input, output] = self.is_closed.each_ref().map(|is_closed| is_closed.load(Relaxed));
        Hangup { input, output }
    }
}

/// `None` if the stream is no pipe.
fn has_hung_up(stream: &File) -> Option<bool> {
    let (mut pipe, mut status) =
        (FILE_PIPE_LOCAL_INFORMATION::default(), IO_STATUS_BLOCK::default());
    let (handle, size) = (stream.as_raw_handle(), size_of_val(&pipe) as u32);
    let (kind, into) = (FilePipeLocalInformation, (&raw mut pipe).cast());
    // SAFETY: the value has the type and the size that `kind` calls for.
    match unsafe { NtQueryInformationFile(handle, &mut status, into, size, kind) } {
        0 => Some(pipe.NamedPipeState == FILE_PIPE_CLOSING_STATE),
        status => (status == STATUS_PIPE_DISCONNECTED).then_some(true),
    }
}

/// One end of a pipe. Only the process that makes a pipe can choose its size.
pub(crate) struct GrowingPipe(File);

impl GrowingPipe {
    pub(crate) fn new(pipe: File) -> Self {
        Self(pipe)
    }
}

impl Read for GrowingPipe {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        self.0.read(room)
    }
}

impl Write for GrowingPipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
