//! The other end of the pipes: a client that shares no code with wsp, and can misbehave.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{eventually, program, python_params, signals};

/// Prints the process id of a child of its own, and waits.
pub const WITH_CHILD: &str = "out(f'{sleeper()}\\n'); hang()";

pub struct Peer {
    pub child: Child,
    uses_lines: bool,
    stderr: std::fs::File,
    messages: Option<Receiver<Value>>,
}

pub fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params })
}

pub fn notification(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": method, "params": params })
}

pub fn frame(body: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.as_ref().len()).as_bytes(), body.as_ref()].concat()
}

impl Peer {
    /// Starts `lab serve` with `flags`. Nothing is read from it until a message is asked for.
    pub fn spawn(flags: &[&str]) -> Self {
        Self::spawn_as(Command::new(program("lab")), flags)
    }

    /// As [`spawn`](Self::spawn), through a `wrapper` that ends by running its last arguments.
    #[cfg(unix)]
    pub fn spawn_under(wrapper: &[&str], flags: &[&str]) -> Self {
        let mut command = Command::new(wrapper[0]);
        command.args(&wrapper[1..]).arg(program("lab"));
        Self::spawn_as(command, flags)
    }

    fn spawn_as(mut command: Command, flags: &[&str]) -> Self {
        let stderr = tempfile::tempfile().unwrap();
        signals::prepare(&mut command);
        command.arg("serve").args(flags).env_remove("WSP_LOG").env_remove("RUST_BACKTRACE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.try_clone().unwrap());
        let uses_lines = flags.contains(&"--lines") || flags.contains(&"--mcp");
        Self { child: command.spawn().unwrap(), uses_lines, stderr, messages: None }
    }

    /// A server that has been through WSP's handshake, and sends progress if `progress`.
    pub fn start(flags: &[&str], progress: bool) -> Self {
        let mut peer = Self::spawn(flags);
        let hello = json!({ "client_name": "test", "client_protocol_version": "0.1.0", "progress": progress });
        assert_eq!(peer.call("initialize", hello)["result"]["protocol_version"], "0.1.0");
        peer
    }

    pub fn ready() -> Self {
        Self::start(&[], false)
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn send_text(&mut self, body: impl AsRef<[u8]>) {
        self.write(if self.uses_lines { [body.as_ref(), b"\n"].concat() } else { frame(body) });
    }

    pub fn send(&mut self, message: Value) {
        self.send_text(message.to_string());
    }

    /// The next message, or `None` once the server has closed its output.
    pub fn try_receive(&mut self) -> Option<Value> {
        let messages = self
            .messages
            .get_or_insert_with(|| listen(self.child.stdout.take().unwrap(), self.uses_lines));
        match messages.recv_timeout(Duration::from_secs(60)) {
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("the server has gone silent"),
            message => message.ok(),
        }
    }

    pub fn receive(&mut self) -> Value {
        self.try_receive().unwrap_or_else(|| panic!("the server has gone: {}", self.stderr()))
    }

    /// Sends a request, and checks that the very next message is its reply.
    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(request("call", method, params));
        let reply = self.receive();
        assert_eq!((&reply["jsonrpc"], &reply["id"]), (&json!("2.0"), &json!("call")), "{reply}");
        reply
    }

    /// Checks that the server still works, and that it has sent nothing unread.
    #[track_caller]
    pub fn assert_quiet_and_well(&mut self) {
        assert_eq!(self.call("math/add", json!({ "a": 1, "b": 2 }))["result"], 3);
    }

    /// Starts a command with a child of its own, and gives that one's process id. Needs progress.
    pub fn start_grandchild(&mut self, id: u32) -> u32 {
        self.send(request(id, "shell", python_params(WITH_CHILD)));
        self.receive()["params"]["value"]["text"].as_str().unwrap().trim().parse().unwrap()
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// Every message until the server closes its output.
    pub fn rest(&mut self) -> Vec<Value> {
        std::iter::from_fn(|| self.try_receive()).collect()
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("the server exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }

    pub fn stderr(&mut self) -> String {
        self.stderr.rewind().unwrap();
        std::io::read_to_string(&self.stderr).unwrap()
    }

    /// A number from the server's `/proc/PID/status`.
    #[cfg(target_os = "linux")]
    pub fn status(&self, key: &str) -> u64 {
        status_number(&format!("/proc/{}/status", self.child.id()), key).unwrap()
    }
}

#[cfg(target_os = "linux")]
pub fn status_number(path: &str, key: &str) -> Option<u64> {
    let status = std::fs::read_to_string(path).ok()?;
    status.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().nth(1)?.parse().ok()
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

fn listen(stdout: ChildStdout, uses_lines: bool) -> Receiver<Value> {
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut stdout, mut line) = (BufReader::new(stdout), String::new());
        while stdout.read_line(&mut line).unwrap() > 0 {
            let mut body = std::mem::take(&mut line).into_bytes();
            if !uses_lines {
                let header = String::from_utf8(body).unwrap();
                let length: usize =
                    header.strip_prefix("Content-Length: ").unwrap().trim().parse().unwrap();
                body = vec![0; 2 + length];
                stdout.read_exact(&mut body).unwrap();
                assert!(body.starts_with(b"\r\n"));
            }
            let _ = sender.send(serde_json::from_slice(&body).unwrap());
        }
    });
    messages
}
