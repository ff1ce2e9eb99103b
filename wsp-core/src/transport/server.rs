//! A registry, served to any number of clients.

use std::io::{Read, Write};
use std::sync::Arc;

use super::handoff::Handoff;
use super::outbox::Outbox;
use super::session::{Callback, Session};
use super::stream::Stream;
use super::supervisor::{Sleeper, Supervisor};
use crate::error::Error;
use crate::method::peer::Peer;
use crate::process::{Signals, kill_commands};
use crate::protocol::mcp::Mcp;
use crate::protocol::wsp::{self, Wsp};
use crate::rpc::connection::{Connection, Sink};
use crate::rpc::framing::{FrameReader, Framing};
use crate::rpc::scheduler::Scheduler;
use crate::rpc::session::{self, AnySession};
use crate::runtime::registry::Registry;
use crate::sys::resources::allow_open_files;
use crate::sys::stdio::{GrowingPipe, HangupWatch, Stdio};
use crate::task::cancel::Cancel;
use crate::task::parker::Parker;

/// The files that a job may need in order to run a command, and those that the rest of a server may.
const FILES_PER_JOB: usize = 8;
const RESERVED_FILES: usize = 64;

/// What a [`Server`] speaks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Protocol {
    /// The Workflow Server Protocol: JSON-RPC in `Content-Length` frames, after a handshake.
    #[default]
    Wsp,
    /// WSP for scripts: one message per line, no handshake needed, and one request at a time.
    Lines,
    /// The Model Context Protocol, with each method as a tool.
    Mcp,
}

/// Serves a [`Registry`], running requests concurrently.
///
/// A server and its clones can serve any number of clients at once, which share its [limits](crate::Limits).
///
/// ```no_run
/// use wsp_core::{Protocol, Registry, Server};
///
/// fn main() -> Result<std::process::ExitCode, wsp_core::Error> {
///     let server = Server::new(Registry::linked()?).protocol(Protocol::Mcp);
///     Ok(server.identity("my-tool", "1.0.0").serve_stdio()?.into())
/// }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Server {
    registry: Registry,
    scheduler: Arc<Scheduler>,
    protocol: Protocol,
    name: String,
    version: String,
}

impl Server {
    /// A WSP server of the methods of `registry` that are not internal.
    pub fn new(registry: Registry) -> Self {
        let (name, version) = ("wsp".into(), env!("CARGO_PKG_VERSION").into());
        let scheduler = Arc::new(Scheduler::new(registry.limits()));
        Self { registry, scheduler, protocol: Protocol::Wsp, name, version }
    }

    /// Chooses the protocol.
    pub fn protocol(self, protocol: Protocol) -> Self {
        Self { protocol, ..self }
    }

    /// Sets the name and version that `rpc.discover` and MCP report.
    pub fn identity(self, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self { name: name.into(), version: version.into(), ..self }
    }

    /// Whether a server has a use of its own for a name, so that no method may have it.
    pub fn is_reserved(name: &str) -> bool {
        wsp::is_reserved(name)
    }

    /// Checks everything that serving would need, every schema included.
    pub fn check(&self) -> Result<(), Error> {
        self.registry.check().and_then(|()| self.session().map(drop))
    }

    /// Serves stdin and stdout until the client leaves, and gives the status to exit with.
    ///
    /// This is the last thing for a process to do. It [takes](Stdio::take) both streams,
    /// [catches signals](Signals), and in the end kills every command still running.
    pub fn serve_stdio(self) -> Result<u8, Error> {
        let interrupt = Cancel::new();
        let _signals = Signals::catch(interrupt.clone());
        let files = allow_open_files(
            self.scheduler.jobs().saturating_mul(FILES_PER_JOB).saturating_add(RESERVED_FILES),
        );
        self.scheduler.limit_jobs(files.saturating_sub(RESERVED_FILES) / FILES_PER_JOB);
        let stdio = Stdio::take()?;
        let sleeper = Sleeper::Stdio(HangupWatch::new(&stdio)?);
        let (input, output) = (GrowingPipe::new(stdio.input), GrowingPipe::new(stdio.output));
        let status =
            self.serve_streams(Box::new(input), Box::new(output), sleeper, interrupt.child());
        kill_commands();
        status
    }

    /// Serves any pair of streams until the client leaves, and gives the status that WSP prescribes.
    pub fn serve(
        self,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> Result<u8, Error> {
        self.serve_streams(
            Box::new(input),
            Box::new(output),
            Sleeper::Plain(Parker::new()),
            Cancel::new(),
        )
    }

    /// A session whose messages the program carries itself. `send` gets each message for the client
    /// that is not a reply: progress, and whatever a handler sends to its [`Peer`].
    pub fn connect(&self, send: impl FnMut(&[u8]) + Send + 'static) -> Result<Session, Error> {
        self.open(Arc::new(Callback::new(send)), true, false).map(Session)
    }

    /// As [`connect`](Self::connect), for a client that can be sent nothing but replies.
    pub fn session(&self) -> Result<Session, Error> {
        self.open(Arc::new(Callback::new(|_: &[u8]| ())), false, false).map(Session)
    }

    fn open(
        &self,
        sink: Arc<dyn Sink>,
        has_peer: bool,
        is_sequential: bool,
    ) -> Result<Box<dyn AnySession>, Error> {
        self.registry.check_names(Self::is_reserved)?;
        self.registry.check_before_serving()?;
        let (registry, name, version) = (self.registry.clone(), &self.name, &self.version);
        let (connection, mut context) =
            (Connection::new(&self.scheduler, sink), registry.handler_context());
        if has_peer {
            context.extensions.insert(Peer(connection.clone()));
        }
        Ok(match self.protocol {
            Protocol::Mcp => {
                let mcp = Mcp::new(registry.clone(), name, version)?;
                Box::new(session::Session::new(mcp, registry, context, connection, is_sequential))
            }
            protocol => {
                let wsp = Wsp::new(registry.clone(), name, version, protocol == Protocol::Wsp);
                Box::new(session::Session::new(wsp, registry, context, connection, is_sequential))
            }
        })
    }

    fn serve_streams(
        &self,
        input: Box<dyn Read + Send>,
        output: Box<dyn Write + Send>,
        sleeper: Sleeper,
        abandoned: Cancel,
    ) -> Result<u8, Error> {
        let framing =
            if self.protocol == Protocol::Wsp { Framing::Headers } else { Framing::Lines };
        let (limits, is_paced) = (self.registry.limits().clone(), self.protocol == Protocol::Lines);
        let reader = Box::new(FrameReader::new(input, framing, limits.message_bytes));
        let (outbox, supervisor) = (Arc::new(Outbox::new(output, framing)), sleeper.waker());
        let (is_flush_due, is_input_closed, read_ahead, ending) = Default::default();
        let stream = Stream {
            session: self.open(
                outbox.clone(),
                true,
                is_paced && limits.jobs.is_none_or(|jobs| jobs == 1),
            )?,
            handoff: Handoff::new(self.registry.methods().len(), supervisor.clone()),
            outbox,
            limits,
            is_paced,
            is_flush_due,
            is_input_closed,
            read_ahead,
            ending,
            supervisor,
        };
        Supervisor { stream: Arc::new(stream), sleeper, abandoned }.run(reader)
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").field("protocol", &self.protocol).finish_non_exhaustive()
    }
}
