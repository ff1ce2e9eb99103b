//! A registry, served to one client.

use std::io::{Read, Write};

use crate::error::Error;
use crate::method::context::Context;
use crate::process::{Signals, kill_commands};
use crate::protocol::mcp::Mcp;
use crate::protocol::wsp::Wsp;
use crate::rpc::dialect::Dialect;
use crate::rpc::framing::Framing;
use crate::rpc::service::Service;
use crate::rpc::supervisor::{self, Settings};
use crate::runtime::registry::Registry;
use crate::sys::stdio::{Elastic, Stdio};
use crate::task::cancel::Cancel;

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

/// Serves a [`Registry`] to one client, running its requests concurrently.
///
/// ```no_run
/// use wsp_core::{Protocol, Registry, Server};
///
/// fn main() -> Result<std::process::ExitCode, wsp_core::Error> {
///     let server = Server::new(Registry::linked()?).protocol(Protocol::Mcp);
///     Ok(server.identity("my-tool", "1.0.0").serve_stdio()?.into())
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Server {
    registry: Registry,
    protocol: Protocol,
    name: String,
    version: String,
}

impl Server {
    /// A WSP server of the methods of `registry` that are not internal.
    pub fn new(registry: Registry) -> Self {
        let (name, version) = ("wsp".into(), env!("CARGO_PKG_VERSION").into());
        Self { registry, protocol: Protocol::Wsp, name, version }
    }

    /// Chooses the protocol.
    pub fn protocol(self, protocol: Protocol) -> Self {
        Self { protocol, ..self }
    }

    /// Sets the name and version that `rpc.discover` and MCP report.
    pub fn identity(self, name: impl Into<String>, version: impl Into<String>) -> Self {
        Self { name: name.into(), version: version.into(), ..self }
    }

    /// Checks everything that serving would need, every schema included.
    pub fn check(&self) -> Result<(), Error> {
        self.registry.check().and_then(|()| self.service().map(drop))
    }

    /// Serves stdin and stdout until the client leaves, and gives the status to exit with.
    ///
    /// This is the last thing for a process to do. It [takes](Stdio::take) both streams,
    /// [catches signals](Signals), and in the end kills every child process still running.
    pub fn serve_stdio(self) -> Result<u8, Error> {
        let interrupt = Cancel::new();
        let _signals = Signals::catch(interrupt.clone());
        self.registry.check_needs()?;
        let (service, stdio) = (self.service()?, Stdio::take()?);
        let status = supervisor::serve(
            service,
            Box::new(Elastic::new(stdio.input)),
            Box::new(Elastic::new(stdio.output)),
            self.settings(interrupt),
        );
        kill_commands();
        Ok(status?)
    }

    /// Serves any pair of streams until the client leaves, and gives the status that WSP prescribes.
    pub fn serve(
        self,
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
    ) -> Result<u8, Error> {
        self.registry.check_needs()?;
        Ok(supervisor::serve(
            self.service()?,
            Box::new(input),
            Box::new(output),
            self.settings(Cancel::new()),
        )?)
    }

    /// The protocol without a transport, for carrying messages some other way.
    pub fn session(&self) -> Result<Session, Error> {
        self.registry.check_needs()?;
        Ok(Session { service: self.service()?, context: self.registry.handler_context() })
    }

    fn service(&self) -> Result<Service, Error> {
        let (registry, name, version) = (self.registry.clone(), &self.name, &self.version);
        let dialect: Box<dyn Dialect> = match self.protocol {
            Protocol::Mcp => Box::new(Mcp::new(registry, name, version)?),
            protocol => Box::new(Wsp::new(registry, name, version, protocol == Protocol::Wsp)),
        };
        Ok(Service { registry: self.registry.clone(), dialect })
    }

    fn settings(&self, interrupt: Cancel) -> Settings {
        let framing =
            if self.protocol == Protocol::Wsp { Framing::Headers } else { Framing::Lines };
        let paced = self.protocol == Protocol::Lines;
        let jobs = self.registry.limits().jobs.unwrap_or(if paced { 1 } else { 256 }).max(1);
        Settings { framing, jobs, paced, interrupt }
    }
}

/// One client's conversation, a whole message at a time, on the caller's thread.
///
/// It has the protocol's lifecycle and checks, but no framing, progress or cancellation.
///
/// ```
/// use wsp_core::{Protocol, Registry, Server};
///
/// let session = Server::new(Registry::new()).protocol(Protocol::Lines).session()?;
/// let mut reply = Vec::new();
/// session.handle(br#"{"jsonrpc":"2.0","id":1,"method":"list_methods"}"#, &mut reply);
/// assert_eq!(reply, br#"{"jsonrpc":"2.0","id":1,"result":{"methods":[]}}"#);
/// # Ok::<(), wsp_core::Error>(())
/// ```
pub struct Session {
    service: Service,
    context: Context,
}

impl Session {
    /// Serves `message`, and appends to `reply` what it is owed: nothing, for a notification.
    pub fn handle(&self, message: &[u8], reply: &mut Vec<u8>) {
        self.service.answer(message, &self.context, reply);
    }
}
