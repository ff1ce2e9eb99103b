//! A registry, served to any number of clients.

use std::io::{Read, Write};
use std::sync::Arc;

use super::handoff::Handoff;
use super::outbox::Outbox;
use super::rate::RateLimit;
use super::session::{Callback, Session, Unheard};
use super::stream::Stream;
use super::supervisor::{Sleeper, Supervisor};
use crate::error::Error;
use crate::method::peer::Peer;
use crate::process::Signals;
#[cfg(feature = "commands")]
use crate::process::{kill_commands, reap_eagerly};
use crate::protocol::mcp::{self, Mcp};
use crate::protocol::service::{Info, ServerHandle, Service, View};
use crate::protocol::wsp::{self, Wsp};
use crate::rpc::connection::{Connection, Sink};
use crate::rpc::framing::{FrameReader, Framing};
use crate::rpc::scheduler::Scheduler;
use crate::rpc::session::{self, Link};
use crate::runtime::registry::Registry;
use crate::sys::resources::allow_open_files;
use crate::sys::stdio::{GrowingPipe, HangupWatch, Stdio};
use crate::task::cancel::Cancel;
use crate::task::parker::Parker;
use crate::util::extensions::Extensions;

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
    /// The Model Context Protocol, with each method as a tool, a resource or a prompt.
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
    pub(super) service: Arc<Service>,
    pub(super) scheduler: Arc<Scheduler>,
    pub(super) info: Arc<Info>,
    pub(super) rate_limit: Option<Arc<RateLimit>>,
    protocol: Protocol,
}

impl Server {
    /// A WSP server of the methods of `registry` that are not internal.
    pub fn new(registry: Registry) -> Self {
        let limits = registry.limits();
        let server = Self {
            scheduler: Arc::new(Scheduler::new(limits)),
            rate_limit: limits.calls_per_minute.map(|limit| Arc::new(RateLimit::new(limit))),
            service: Service::new(registry),
            info: Arc::default(),
            protocol: Protocol::Wsp,
        };
        server.identity("wsp", env!("CARGO_PKG_VERSION"))
    }

    /// Chooses the protocol.
    pub fn protocol(self, protocol: Protocol) -> Self {
        Self { protocol, ..self }
    }

    /// Sets the name and version that `rpc.discover` and MCP report.
    pub fn identity(self, name: impl Into<String>, version: impl Into<String>) -> Self {
        self.describe(|info| info.rename(name.into(), version.into()))
    }

    /// Sets what MCP clients are told about using the server as a whole.
    pub fn instructions(self, text: impl Into<String>) -> Self {
        self.describe(|info| info.instructions = Some(text.into()))
    }

    /// Lists three tools to MCP clients in place of all: `search_tools`, and `call_read_only_tool`
    /// and `call_tool` for what it finds. A model then reads only the schemas that it needs.
    #[cfg(feature = "mcp-full")]
    pub fn search(self, search: bool) -> Self {
        self.describe(|info| info.has_search = search)
    }

    pub(super) fn describe(mut self, change: impl FnOnce(&mut Info)) -> Self {
        change(Arc::make_mut(&mut self.info));
        self
    }

    /// The means to change the server while it runs.
    pub fn handle(&self) -> ServerHandle {
        ServerHandle(self.service.clone())
    }

    /// Whether a server has a use of its own for a name, so that no method may have it.
    pub fn is_reserved(name: &str) -> bool {
        wsp::is_reserved(name)
    }

    /// Checks everything that serving would need, every schema included.
    pub fn check(&self) -> Result<(), Error> {
        let is_mcp = self.protocol == Protocol::Mcp;
        self.handle().registry().check().and_then(|()| self.checked_view(is_mcp).map(drop))
    }

    /// Serves stdin and stdout until the client leaves, and gives the status to exit with.
    ///
    /// This is the last thing for a process to do. It [takes](Stdio::take) both streams,
    /// [catches signals](Signals), and in the end kills every command still running.
    pub fn serve_stdio(self) -> Result<u8, Error> {
        let interrupt = Cancel::new();
        let _signals = Signals::catch(interrupt.clone());
        self.fit_jobs_to_files(0);
        #[cfg(feature = "commands")]
        reap_eagerly();
        let stdio = Stdio::take()?;
        let sleeper = Sleeper::Stdio(HangupWatch::new(&stdio)?);
        let (input, output) = (GrowingPipe::new(stdio.input), GrowingPipe::new(stdio.output));
        let status =
            self.serve_streams(Box::new(input), Box::new(output), sleeper, interrupt.child());
        #[cfg(feature = "commands")]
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
    /// that [`Session::handle`] does not return: progress, questions and the like.
    pub fn connect(&self, send: impl FnMut(&[u8]) + Send + 'static) -> Result<Session, Error> {
        self.open(Arc::new(Callback::new(send)), false)
    }

    /// As [`connect`](Self::connect), for a client that can be sent nothing but replies.
    pub fn session(&self) -> Result<Session, Error> {
        self.open(Arc::new(Unheard), false)
    }

    /// Raises the limit on open files to fit the jobs and `sockets`, or else lowers their numbers.
    /// Gives how many sockets fit.
    pub(super) fn fit_jobs_to_files(&self, sockets: usize) -> usize {
        let for_jobs = self.scheduler.jobs().saturating_mul(FILES_PER_JOB);
        let wanted = for_jobs.saturating_add(sockets).saturating_add(RESERVED_FILES);
        let files = allow_open_files(wanted).saturating_sub(RESERVED_FILES);
        let sockets = sockets.min(files.saturating_sub(for_jobs).max(files / 2));
        self.scheduler.limit_jobs((files - sockets) / FILES_PER_JOB);
        sockets
    }

    pub(super) fn checked_view(&self, for_mcp: bool) -> Result<Arc<View>, Error> {
        let view = self.service.view(&self.info);
        view.catalog.check(for_mcp)?;
        #[cfg(feature = "mcp-full")]
        if for_mcp {
            view.check_search()?;
        }
        Ok(view)
    }

    fn open(&self, sink: Arc<dyn Sink>, is_sequential: bool) -> Result<Session, Error> {
        let view = self.checked_view(self.protocol == Protocol::Mcp)?;
        let (connection, mut extensions) =
            (Connection::new(&self.scheduler, sink), Extensions::default());
        extensions.insert(self.handle());
        if connection.is_heard() {
            extensions.insert(Peer(connection.clone()));
        }
        let gate = self.rate_limit.clone().map(|limit| limit as _);
        let link = Link { connection: connection.clone(), extensions, gate, is_sequential };
        let session = match self.protocol {
            Protocol::Mcp => {
                let client = Some(Arc::new(mcp::Client::new(&connection)));
                let mcp = Mcp {
                    view,
                    client,
                    caller: None,
                    #[cfg(feature = "http")]
                    headers: None,
                };
                session::Session::new(mcp, link).into_any()
            }
            protocol => {
                let wsp = Wsp::new(view, &connection, protocol == Protocol::Wsp);
                session::Session::new(wsp, link).into_any()
            }
        };
        Ok(Session { session, connection })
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
        let (limits, is_paced) =
            (self.handle().registry().limits().clone(), self.protocol == Protocol::Lines);
        let reader = Box::new(FrameReader::new(input, framing, limits.message_bytes));
        let (outbox, supervisor) = (Arc::new(Outbox::new(output, framing)), sleeper.waker());
        let (is_flush_due, is_input_closed, read_ahead, spare, ending) = Default::default();
        let is_sequential = is_paced && limits.jobs.is_none_or(|jobs| jobs == 1);
        let stream = Stream {
            session: self.open(outbox.clone(), is_sequential)?,
            handoff: Handoff::new(supervisor.clone()),
            outbox,
            limits,
            is_paced,
            is_flush_due,
            is_input_closed,
            read_ahead,
            spare,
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
