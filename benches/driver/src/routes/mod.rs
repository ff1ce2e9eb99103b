//! The ways to reach a method, and the systems that offer them.

mod cli;
pub mod http;
mod in_process;
pub mod process;
pub mod server;

use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::call::{Call, Protocol};
use crate::check::Checker;
use crate::programs::Program;
use crate::row::{Contender, Role};
use server::Server;

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Wsp,
    Jsonrpsee,
    /// jsonrpsee's callbacks, called without its `raw_json_request`.
    JsonrpseeDirect,
    AsyncLsp,
    LspServer,
    /// lsp-server's types, without its `Message::read` and `Message::write`.
    LspServerDirect,
    Rmcp,
    Pipe,
}

impl System {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wsp => "wsp",
            Self::Jsonrpsee => "jsonrpsee",
            Self::JsonrpseeDirect => "jsonrpsee-direct",
            Self::AsyncLsp => "async-lsp",
            Self::LspServer => "lsp-server",
            Self::LspServerDirect => "lsp-server-direct",
            Self::Rmcp => "rmcp",
            Self::Pipe => "pipe",
        }
    }

    pub fn role(self) -> Role {
        match self {
            Self::Wsp => Role::Wsp,
            Self::Pipe => Role::Floor,
            Self::JsonrpseeDirect | Self::LspServerDirect => Role::DirectPeer,
            _ => Role::Peer,
        }
    }

    /// The command that serves `call` on stdio. A peer's takes the in-process arguments too.
    pub fn serving(self, protocol: Protocol, call: &Call) -> Result<Command> {
        let mut command = match self {
            Self::Wsp => call.tool_command(&[], Some("--config"))?,
            Self::Jsonrpsee | Self::JsonrpseeDirect => Program::Jsonrpsee.command()?,
            Self::AsyncLsp => Program::AsyncLsp.command()?,
            Self::LspServer | Self::LspServerDirect => Program::LspServer.command()?,
            Self::Rmcp => Program::Rmcp.command()?,
            Self::Pipe => Program::Pipe.command()?,
        };
        match (self, protocol, call.tool) {
            (Self::Wsp, Protocol::Wsp, _) => command.arg("serve"),
            (Self::Wsp, Protocol::Lines, _) => command.args(["serve", "--lines"]),
            (Self::Wsp, Protocol::Mcp, _) => command.args(["serve", "--mcp"]),
            (Self::JsonrpseeDirect | Self::LspServerDirect, ..) => command.env(common::DIRECT, "1"),
            (Self::Rmcp, _, Program::Hundred) => command.arg("100"),
            (Self::Rmcp, _, Program::Thousand) => command.arg("1000"),
            (Self::Pipe, Protocol::Lines | Protocol::Mcp, _) => command.arg("--lines"),
            _ => &mut command,
        };
        Ok(command)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// In-process, from a message's bytes to its reply's.
    Bytes,
    /// In-process, on JSON values.
    Dispatch,
    /// In-process, on Rust types.
    Typed,
    RoundTrip(Protocol),
    /// Round trips with the driver and the server on one core, so that no idle core must wake.
    OneCore(Protocol),
    Pipelined(Protocol),
    /// A process for each call.
    Cli,
    /// The same, through `wsp --tool` to a second process.
    Client,
}

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bytes => "in-process",
            Self::Dispatch => "dispatch",
            Self::Typed => "call",
            Self::RoundTrip(Protocol::Mcp) => "mcp-round-trip",
            Self::RoundTrip(_) => "round-trip",
            Self::OneCore(Protocol::Mcp) => "mcp-round-trip/one-core",
            Self::OneCore(_) => "round-trip/one-core",
            Self::Pipelined(Protocol::Wsp) => "pipelined",
            Self::Pipelined(Protocol::Lines) => "lines-pipelined",
            Self::Pipelined(Protocol::Mcp) => "mcp-pipelined",
            Self::Cli => "cli",
            Self::Client => "client",
        }
    }

    /// wsp, and every other system that has this route.
    pub fn systems(self) -> &'static [System] {
        use System::*;
        match (self, self.protocol()) {
            (Self::Bytes, _) => &[Wsp, Jsonrpsee, JsonrpseeDirect, LspServer, LspServerDirect],
            (Self::Dispatch | Self::Typed, _) => &[Wsp, Jsonrpsee],
            (Self::Cli | Self::Client, _) | (_, Protocol::Lines) => &[Wsp],
            (_, Protocol::Wsp) => &[Wsp, Jsonrpsee, JsonrpseeDirect, AsyncLsp, LspServer, Pipe],
            (_, Protocol::Mcp) => &[Wsp, Rmcp, Pipe],
        }
    }

    fn protocol(self) -> Protocol {
        match self {
            Self::RoundTrip(protocol) | Self::OneCore(protocol) | Self::Pipelined(protocol) => {
                protocol
            }
            _ => Protocol::Wsp,
        }
    }

    fn open(self, system: System, call: &Call) -> Result<Sender> {
        Ok(match self {
            Self::Bytes => in_process::open(system, "bytes", call)?,
            Self::Dispatch => in_process::open(system, "dispatch", call)?,
            Self::Typed => in_process::open(system, "call", call)?,
            Self::RoundTrip(protocol) => {
                let mut server = Server::start(system, protocol, call)?;
                Box::new(move |checker, count| server.round_trips(checker, count))
            }
            Self::OneCore(protocol) => {
                let mut command = system.serving(protocol, call)?;
                let mut server =
                    on_core(Core::First, || Server::spawn(&mut command, system, protocol))?;
                Box::new(move |checker, count| {
                    on_core(Core::First, || server.round_trips(checker, count))
                })
            }
            Self::Pipelined(protocol) => {
                let mut server = Server::start(system, protocol, call)?;
                Box::new(move |checker, count| server.pipeline(checker, count))
            }
            Self::Cli => cli::open(call.tool_command(&[], Some("--config"))?, call)?,
            Self::Client => {
                let server = format!("'{}' serve", call.tool.path()?.display());
                let mut client = Program::Stock.command()?;
                client.args(["--tool", &server]);
                cli::open(client, call)?
            }
        })
    }
}

/// One of the cores that this process may use.
#[derive(PartialEq)]
pub enum Core {
    First,
    Last,
}

/// Runs `job`, and whatever it starts, on one core.
pub fn on_core<T>(core: Core, job: impl FnOnce() -> Result<T>) -> Result<T> {
    let (allowed, mut chosen) = (sched_getaffinity(None)?, CpuSet::new());
    let mut cores = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core));
    chosen.set(
        if core == Core::First { cores.next() } else { cores.next_back() }.context("no core")?,
    );
    sched_setaffinity(None, &chosen)?;
    let outcome = job();
    sched_setaffinity(None, &allowed)?;
    outcome
}

/// Sends the checker's call about `count` times, and returns the mean seconds for each.
type Sender = Box<dyn FnMut(&mut Checker, usize) -> Result<f64>>;

/// Makes a row's call, once the row is chosen.
pub type MakeCall = Rc<dyn Fn() -> Result<Call>>;

/// `system` answering a call. wsp first shows, in the same process, that it refuses the call's faults.
pub fn contender(system: System, route: Route, make: MakeCall) -> Contender {
    Contender::new(system.name(), system.role(), move || {
        let call = make()?;
        let mut send = route.open(system, &call)?;
        if system == System::Wsp {
            for (pointer, faulty) in call.faulty()? {
                send(&mut Checker::new(faulty, route.protocol()), 1)
                    .with_context(|| format!("with a fault at {pointer}"))?;
            }
        }
        let mut checker = Checker::new(call, route.protocol());
        Ok(move |count| send(&mut checker, count))
    })
}
