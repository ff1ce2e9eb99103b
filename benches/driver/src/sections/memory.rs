//! A server's resident memory, as Linux reports it.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::call::{Call, Protocol};
use crate::check::Checker;
use crate::routes::server::{INITIALIZED, Server, initialize, mcp_greeting};
use crate::routes::{System, process};
use crate::row::{Contender, Role, Row, Section, Target, Unit};
use crate::samples;

const HUGE_BYTES: usize = 60 << 20;
const SESSIONS: usize = 400;

pub fn section() -> Section {
    let peak_row = |name, protocol| {
        let entry = |system: System, protocol| {
            Contender::single(system.name(), system.role(), move || peak(system, protocol))
        };
        let contenders = vec![entry(System::Wsp, protocol), entry(System::Rmcp, Protocol::Mcp)];
        Row { unit: Unit::Bytes, rounds: 3, ..Row::new(name, Target::Beats(2.0), contenders) }
    };
    let kept_row = |name, call: fn() -> Call| {
        let wsp = Contender::single("wsp", Role::Wsp, move || kept(call()));
        let a_tenth = Target::AtMost(HUGE_BYTES as f64 / 10.0);
        Row { unit: Unit::Bytes, rounds: 1, ..Row::new(name, a_tenth, vec![wsp]) }
    };
    let session_row = |name, has_stream| {
        let wsp = Contender::single("wsp", Role::Wsp, move || idle_session(has_stream));
        Row { unit: Unit::Bytes, rounds: 3, ..Row::new(name, Target::AtMost(50e3), vec![wsp]) }
    };
    let rows = vec![
        peak_row("peak/large", Protocol::Wsp),
        peak_row("mcp-peak/large", Protocol::Mcp),
        kept_row("kept-after-60-MiB/one-string", || samples::one_text(HUGE_BYTES)),
        kept_row("kept-after-60-MiB/records", || samples::records(HUGE_BYTES / 100)),
        session_row("idle-http-session/no-stream", false),
        session_row("idle-http-session/open-stream", true),
    ];
    Section::new("memory", "Memory", rows)
}

/// The most that a fresh server holds during a few large calls.
fn peak(system: System, protocol: Protocol) -> Result<f64> {
    let call = samples::large();
    let mut server = Server::start(system, protocol, &call)?;
    server.round_trips(&mut Checker::new(call, protocol), 3)?;
    server.memory("VmHWM")
}

/// What each MCP session adds to a server that has one already.
fn idle_session(has_stream: bool) -> Result<f64> {
    let server = super::http::start_wsp()?;
    let open = |_| {
        let mut connection = server.connect()?;
        connection.ask(&server.request("POST /mcp", "", &initialize(mcp_greeting())))?;
        let session = format!("mcp-session-id: {}\r\n", connection.header("mcp-session-id")?);
        connection.ask(&server.request("POST /mcp", &session, INITIALIZED))?;
        if has_stream {
            connection.ask(&server.request("GET /mcp", &session, ""))?;
            ensure!(connection.header("content-type")? == "text/event-stream", "no stream");
        }
        Ok(has_stream.then_some(connection))
    };
    let (_first, before) = (open(0)?, process::memory(&server.child, "VmRSS")?);
    let _others = (0..SESSIONS).map(open).collect::<Result<Vec<_>>>()?;
    Ok((process::memory(&server.child, "VmRSS")? - before) / SESSIONS as f64)
}

/// How much more an idle server holds after one huge call than before it.
fn kept(huge: Call) -> Result<f64> {
    let mut server = Server::start(System::Wsp, Protocol::Wsp, &huge)?;
    let before = server.memory("VmRSS")?;
    server.round_trips(&mut Checker::new(huge, Protocol::Wsp), 1)?;
    std::thread::sleep(Duration::from_millis(500));
    Ok((server.memory("VmRSS")? - before).max(0.0))
}
