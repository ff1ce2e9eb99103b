//! The server's process, and a thread for each of its pipes so that no caller blocks on one.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::inbox::{Event, Inbox};
use crate::error::Error;
use crate::process::Output;
use crate::process::{Child, TAIL_BYTES, describe_exit};
use crate::rpc::framing::{Frame, FrameReader, Framing};
use crate::util::sync::lock;

/// How long after a server's exit, or the end of its output, the other is waited for.
const EXIT_GRACE_PERIOD: Duration = Duration::from_secs(1);

type Tail = Arc<Mutex<VecDeque<u8>>>;

pub(super) struct Connection {
    program: String,
    limit: usize,
    child: Mutex<Child>,
    /// When the child was first seen to have exited.
    exited: OnceLock<Instant>,
    outgoing: Outgoing,
    inbox: Arc<Inbox>,
    stderr: Tail,
    stderr_reader: JoinHandle<()>,
}

/// The queue of frames for the server's stdin. `None` closes it.
#[derive(Clone)]
struct Outgoing(Sender<Option<Vec<u8>>>);

impl Connection {
    /// `limit` is the size of the largest message to send or accept.
    pub(super) fn open(mut command: Command, limit: usize) -> Result<Self, Error> {
        let program = command.get_program().display().to_string();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self::start(command, program.clone(), limit).map_err(|error| {
            let message = format!("cannot run '{program}': {error}");
            Output::default().failure(&program, "spawn-failed", message)
        })
    }

    fn start(command: Command, program: String, limit: usize) -> io::Result<Self> {
        let mut child = Child::spawn(command)?;
        let pipes = child.pipes();
        let pipes = pipes.stdin.take().zip(pipes.stdout.take()).zip(pipes.stderr.take());
        let ((stdin, stdout), stderr_pipe) = pipes.expect("all three are piped");
        let (sender, frames) = mpsc::channel();
        let (outgoing, inbox, stderr) =
            (Outgoing(sender), Arc::<Inbox>::default(), Tail::default());

        let thread = || thread::Builder::new().name("wsp-client".into());
        thread().spawn(move || write_frames(stdin, &frames))?;
        let (replies, their_inbox) = (outgoing.clone(), Arc::clone(&inbox));
        thread().spawn(move || {
            if let Err(error) = read_frames(stdout, limit, &their_inbox, &replies) {
                their_inbox.fail_all(&Error::failed("invalid-message", error.to_string()));
            }
            their_inbox.close();
        })?;
        let (name, tail) = (program.clone(), Arc::clone(&stderr));
        let stderr_reader = thread().spawn(move || read_stderr(stderr_pipe, &name, &tail))?;

        let (child, exited) = (Mutex::new(child), OnceLock::new());
        Ok(Self { program, limit, child, exited, outgoing, inbox, stderr, stderr_reader })
    }

    /// Sends a request whose params are valid JSON text.
    pub(super) fn request(
        &self,
        name: &str,
        params: &str,
    ) -> Result<(u64, Receiver<Event>), Error> {
        let (id, events) = self.inbox.expect();
        let method = Value::from(name);
        let request =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":{method},"params":{params}}}"#);
        if request.len() > self.limit {
            self.inbox.forget(id);
            return Err(too_large("the request", self.limit));
        }
        self.outgoing.send(&request);
        Ok((id, events))
    }

    /// Sends the reply to a request of the server's.
    pub(super) fn reply(&self, reply: &str) {
        self.outgoing.send(reply);
    }

    /// Cancels a request, unless it has been answered.
    pub(super) fn cancel(&self, id: u64) {
        if self.inbox.forget(id) {
            let cancel = r#""jsonrpc":"2.0","method":"$/cancelRequest""#;
            self.outgoing.send(&format!(r#"{{{cancel},"params":{{"id":{id}}}}}"#));
        }
    }

    /// Tells the server to exit, and waits for it to do so.
    pub(super) fn exit(&self, timeout: Duration) -> Result<(), Error> {
        self.outgoing.send(r#"{"jsonrpc":"2.0","method":"exit"}"#);
        self.outgoing.close();
        match self.exit_code(timeout) {
            Some(0) => Ok(()),
            Some(_) => Err(self.lost("after shutdown")),
            None => Err(self.failure("timeout", &format!("did not exit within {timeout:?}"))),
        }
    }

    /// Closes the server's input, and stops it if it is still running.
    pub(super) fn close(&self) {
        self.outgoing.close();
        lock(&self.child).stop_server();
    }

    /// Whether the server is long gone, though something that it started keeps its stdout open.
    pub(super) fn is_abandoned(&self) -> bool {
        self.exit_code(Duration::ZERO).is_some()
            && self.exited.get_or_init(Instant::now).elapsed() > EXIT_GRACE_PERIOD
    }

    /// The error for a server that has stopped answering. `when` ends its message.
    pub(super) fn lost(&self, when: &str) -> Error {
        let Some(code) = self.exit_code(EXIT_GRACE_PERIOD) else {
            lock(&self.child).stop();
            return self.failure("server-exited", &format!("closed its stdout {when}"));
        };
        let exited = self.exited.get_or_init(Instant::now);
        while !self.stderr_reader.is_finished() && exited.elapsed() < EXIT_GRACE_PERIOD {
            thread::sleep(Duration::from_millis(1));
        }
        let what = format!("{} {when}", describe_exit(code));
        self.failure("server-exited", &what).with_field("returncode", code)
    }

    /// An error that says what the server did, with the end of its stderr.
    pub(super) fn failure(&self, reason: &str, what: &str) -> Error {
        let stderr = String::from_utf8_lossy(lock(&self.stderr).make_contiguous()).into_owned();
        let mut message = format!("the server '{}' {what}", self.program);
        if !stderr.trim().is_empty() {
            message.extend(["; its stderr ended:\n", stderr.trim_end()]);
        }
        Output { stderr, ..Output::default() }.failure(&self.program, reason, message)
    }

    fn exit_code(&self, timeout: Duration) -> Option<i32> {
        lock(&self.child).wait_timeout(timeout).ok()?
    }
}

impl Outgoing {
    /// A server that can no longer be written to is noticed by the end of its output.
    fn send(&self, message: &str) {
        let mut frame = Vec::new();
        Framing::Headers.write(message.as_bytes(), &mut frame);
        let _ = self.0.send(Some(frame));
    }

    fn close(&self) {
        let _ = self.0.send(None);
    }
}

fn write_frames(mut stdin: ChildStdin, frames: &Receiver<Option<Vec<u8>>>) -> io::Result<()> {
    frames.iter().map_while(|frame| frame).try_for_each(|frame| stdin.write_all(&frame))
}

fn read_frames(
    stdout: ChildStdout,
    limit: usize,
    inbox: &Inbox,
    replies: &Outgoing,
) -> io::Result<()> {
    let mut stdout = BufReader::new(stdout);
    if stdout.fill_buf()?.starts_with(br#"{"jsonrpc""#) {
        return Err(io::Error::other(
            "the server's messages have no Content-Length header; start it without --lines or --mcp",
        ));
    }
    let mut frames = FrameReader::new(stdout, Framing::Headers, limit);
    while let Some(frame) = frames.next()? {
        match frame {
            Frame::Message(body) => inbox.deliver(&body).iter().for_each(|to| replies.send(to)),
            Frame::TooLarge(_) => inbox.fail_all(&too_large("the server's message", limit)),
        }
    }
    Ok(())
}

fn read_stderr(stderr: ChildStderr, program: &str, tail: &Tail) {
    let (mut stderr, mut line) = (BufReader::new(stderr), Vec::new());
    while let Ok(1..) = stderr.by_ref().take(TAIL_BYTES as u64).read_until(b'\n', &mut line) {
        log::info!("{program}: {}", String::from_utf8_lossy(line.trim_ascii_end()));
        let mut tail = lock(tail);
        tail.extend(line.drain(..));
        let excess = tail.len().saturating_sub(TAIL_BYTES);
        tail.drain(..excess);
    }
}

fn too_large(what: &str, limit: usize) -> Error {
    let message = format!("{what} is larger than the limit 'message-bytes' of {limit}");
    Error::failed("message-too-large", message)
}
