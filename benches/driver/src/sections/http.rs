//! Calls over HTTP. A server has the first core to itself, and the driver the last.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use crate::call::{Call, Expect};
use crate::programs::Program;
use crate::routes::http::{Endpoint, HttpServer, Load, Timings};
use crate::routes::{Core, on_core};
use crate::row::{Contender, Role, Row, Section, Target, Unit};
use crate::samples;

/// A call, and how many connections make it at once.
type Size = (fn() -> Call, usize);
type Statistic = fn(Timings) -> f64;

pub fn section() -> Section {
    let sizes: [(_, Size, _); 3] = [
        ("small", (samples::small, 32), 3.0),
        ("medium", (samples::medium, 32), 3.0),
        ("large", (samples::large, 4), 5.0),
    ];
    let rate = |name, target, all| Row { unit: Unit::Rate, ..Row::new(name, target, all) };
    let mut rows = Vec::new();
    for (name, size, ratio) in sizes {
        rows.push(rate(format!("mcp/{name}"), Target::Beats(ratio), over_mcp(size, mean)));
    }
    for (name, size, _) in sizes {
        let contenders = over_mcp(size, percentile_99);
        rows.push(Row::new(format!("mcp-p99/{name}"), Target::Beats(1.0), contenders));
    }
    for (path, endpoint) in [("rpc", Endpoint::Rpc), ("api", Endpoint::Api)] {
        for (name, size, _) in sizes {
            let alone = vec![pinned("wsp", Role::Wsp, move || wsp(endpoint, size), mean)];
            rows.push(rate(format!("{path}/{name}"), Target::None, alone));
        }
    }
    let busy = || wsp(Endpoint::Mcp, (adding_primes, 32));
    let on_all_cores = Contender::new("wsp", Role::Wsp, move || {
        busy().map(|mut load| move |count| load.run(count).map(mean))
    });
    let both = vec![on_all_cores, pinned("wsp-one-core", Role::Peer, busy, mean)];
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    rows.push(rate("all-cores".into(), Target::Beats(cores as f64 * 0.75), both));
    rows.iter_mut().for_each(|row| row.rounds = 5);
    let sample_time = Duration::from_millis(200);
    Section { shows_all: true, sample_time, ..Section::new("http", "HTTP", rows) }
}

fn over_mcp(size @ (call, width): Size, statistic: Statistic) -> Vec<Contender> {
    let start = |program: Program| HttpServer::spawn(program.command()?.arg("--http"));
    let peer = |program| move || Load::new(start(program)?, Endpoint::Mcp, call(), width);
    let echo = move || Load::echoed(start(Program::HyperEcho)?, &call(), width);
    vec![
        pinned("wsp", Role::Wsp, move || wsp(Endpoint::Mcp, size), statistic),
        pinned("rmcp", Role::Peer, peer(Program::Rmcp), statistic),
        pinned("tower-mcp", Role::Peer, peer(Program::TowerMcp), statistic),
        pinned("hyper-echo", Role::Floor, echo, statistic),
    ]
}

/// wsp as a user runs it.
pub fn start_wsp() -> Result<HttpServer> {
    HttpServer::spawn(Program::Tool.command()?.args(["serve", "--http", "0"]))
}

/// wsp first shows, in the same process, that it refuses the call's faults.
fn wsp(endpoint: Endpoint, (call, width): Size) -> Result<Load> {
    let (server, call) = (start_wsp()?, call());
    for (pointer, faulty) in call.faulty()? {
        server.check(endpoint, faulty).with_context(|| format!("with a fault at {pointer}"))?;
    }
    Load::new(server, endpoint, call, width)
}

fn pinned(
    name: &'static str,
    role: Role,
    start: impl Fn() -> Result<Load> + 'static,
    statistic: Statistic,
) -> Contender {
    Contender::new(name, role, move || {
        let mut load = on_core(Core::First, &start)?;
        Ok(move |count| on_core(Core::Last, || load.run(count)).map(statistic))
    })
}

/// About a millisecond of arithmetic.
fn adding_primes() -> Call {
    Call::new(
        Program::Tool,
        "primes",
        &json!({"below": 20_000}),
        Expect::result(json!({"sum": 21_171_191})),
    )
}

fn mean(timings: Timings) -> f64 {
    timings.elapsed.as_secs_f64() / timings.latencies.len() as f64
}

fn percentile_99(Timings { mut latencies, .. }: Timings) -> f64 {
    let rank = latencies.len() * 99 / 100;
    latencies.select_nth_unstable(rank).1.as_secs_f64()
}
