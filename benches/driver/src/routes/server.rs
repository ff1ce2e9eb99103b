//! Drives a server over stdio. Requests are made before the clock starts, and replies checked after.

use std::io::Write;
use std::ops::Range;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use common::frames::{Framing, Reader};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{System, process};
use crate::call::{Call, Protocol};
use crate::check::{Checker, excerpt};

/// Fewer messages than this would not overlap enough to be called a pipeline.
const LEAST_IN_PIPELINE: usize = 4;
pub const INITIALIZED: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;

pub fn initialize(params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}).to_string()
}

/// The params of MCP's `initialize`.
pub fn mcp_greeting() -> Value {
    let client = json!({"name": "compare", "version": "1"});
    json!({"protocolVersion": "2025-11-25", "capabilities": {"elicitation": {}}, "clientInfo": client})
}

/// A child process that exchanges framed messages. Killed when dropped.
pub struct Piped {
    child: Child,
    input: ChildStdin,
    output: Reader<ChildStdout>,
    framing: Framing,
}

impl Piped {
    pub fn spawn(command: &mut Command, framing: Framing) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let input = child.stdin.take().context("no stdin")?;
        let output = Reader::new(child.stdout.take().context("no stdout")?, framing);
        Ok(Self { child, input, output, framing })
    }

    fn send(&mut self, message: &str) -> Result<()> {
        let mut frame = Vec::new();
        self.framing.write(message.as_bytes(), &mut frame);
        Ok(self.input.write_all(&frame)?)
    }

    pub fn ask(&mut self, message: &str) -> Result<&[u8]> {
        self.output.discard();
        self.send(message)?;
        let reply = self.output.receive()?;
        Ok(self.output.body(reply))
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub struct Server {
    piped: Piped,
    system: System,
    protocol: Protocol,
    next_id: usize,
    /// The frames of one sample, end to end, and the place of each.
    outgoing: Vec<u8>,
    requests: Vec<Range<usize>>,
    replies: Vec<Range<usize>>,
}

impl Server {
    pub fn start(system: System, protocol: Protocol, call: &Call) -> Result<Self> {
        Self::spawn(&mut system.serving(protocol, call)?, system, protocol)
    }

    /// Starts a server and completes its handshake, if it has one.
    pub fn spawn(command: &mut Command, system: System, protocol: Protocol) -> Result<Self> {
        let mut piped = Piped::spawn(command, protocol.framing())?;
        let params = match (system, protocol) {
            (System::Wsp, Protocol::Wsp) => Some(
                json!({"client_name": "compare", "client_protocol_version": "0.1.0", "questions": true}),
            ),
            (System::Wsp | System::Rmcp, Protocol::Mcp) => Some(mcp_greeting()),
            _ => None,
        };
        if let Some(params) = params {
            let reply = piped.ask(&initialize(params))?;
            let accepted = serde_json::from_slice::<Value>(reply)?["result"].is_object();
            ensure!(accepted, "initialize was refused: {}", excerpt(reply));
            if protocol == Protocol::Mcp {
                piped.send(INITIALIZED)?;
            }
        }
        let (outgoing, requests, replies) = Default::default();
        Ok(Self { piped, system, protocol, next_id: 1, outgoing, requests, replies })
    }

    /// As [`process::memory`].
    pub fn memory(&self, field: &str) -> Result<f64> {
        process::memory(&self.piped.child, field)
    }

    /// Sends each message once the last is answered. Returns the mean seconds for each.
    pub fn round_trips(&mut self, checker: &mut Checker, count: usize) -> Result<f64> {
        self.prepare(&checker.call, count);
        let start = Instant::now();
        for request in &self.requests {
            self.piped.input.write_all(&self.outgoing[request.clone()])?;
            self.replies.push(self.piped.output.receive()?);
        }
        self.finish(checker, start.elapsed())
    }

    /// As [`Self::round_trips`], saying yes to each of the `questions` that a call asks.
    pub fn dialogues(
        &mut self,
        checker: &mut Checker,
        count: usize,
        questions: usize,
    ) -> Result<f64> {
        #[derive(Deserialize)]
        struct Question<'a> {
            #[serde(borrow)]
            id: &'a RawValue,
        }
        const YES: &str = r#"{"action":"accept","content":{"confirm":true}}"#;
        self.prepare(&checker.call, count);
        let start = Instant::now();
        for request in &self.requests {
            self.piped.input.write_all(&self.outgoing[request.clone()])?;
            for _ in 0..questions {
                let place = self.piped.output.receive()?;
                let Question { id } = serde_json::from_slice(self.piped.output.body(place))?;
                let answer = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{YES}}}"#);
                self.piped.send(&answer)?;
            }
            self.replies.push(self.piped.output.receive()?);
        }
        self.finish(checker, start.elapsed())
    }

    /// Writes on one thread while reading on another. Returns the mean seconds for each message.
    pub fn pipeline(&mut self, checker: &mut Checker, count: usize) -> Result<f64> {
        self.prepare(&checker.call, count.max(LEAST_IN_PIPELINE));
        let Piped { child, input, output, .. } = &mut self.piped;
        let elapsed = std::thread::scope(|scope| {
            let writer = scope.spawn(|| {
                let start = Instant::now();
                input.write_all(&self.outgoing).map(|()| start)
            });
            for _ in &self.requests {
                // The writer is blocked until the server reads or ends.
                self.replies.push(output.receive().inspect_err(|_| _ = child.kill())?);
            }
            let end = Instant::now();
            anyhow::Ok(end - writer.join().expect("a write does not panic")?)
        })?;
        self.finish(checker, elapsed)
    }

    fn prepare(&mut self, call: &Call, count: usize) {
        self.piped.output.discard();
        self.outgoing.clear();
        self.requests.clear();
        self.replies.clear();
        self.replies.reserve(count);
        for message in call.messages(self.protocol, self.next_id, count) {
            let start = self.outgoing.len();
            self.piped.framing.write(message.as_bytes(), &mut self.outgoing);
            self.requests.push(start..self.outgoing.len());
        }
    }

    fn finish(&mut self, checker: &mut Checker, elapsed: Duration) -> Result<f64> {
        let count = self.replies.len();
        let replies = self.replies.iter().map(|reply| self.piped.output.body(reply.clone()));
        if self.system == System::Pipe {
            let sent = checker.call.messages(self.protocol, self.next_id, count);
            ensure!(sent.map(String::into_bytes).eq(replies), "the pipe changed a message");
        } else {
            checker.messages(self.next_id, replies)?;
        }
        // No request is in flight now, so ids may be reused. That keeps them from growing longer.
        self.next_id = (self.next_id + count * checker.call.requests_per_message()) % 1_000_000;
        Ok(elapsed.as_secs_f64() / count as f64)
    }
}
