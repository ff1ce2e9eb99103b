//! What a fresh process costs, against an empty Rust program.

use std::time::Instant;

use serde_json::json;

use crate::call::{Call, Protocol};
use crate::check::Checker;
use crate::programs::Program;
use crate::routes::server::Server;
use crate::routes::{System, process};
use crate::row::{Contender, Role, Row, Section, Target, mean};
use crate::samples;

pub fn section() -> Section {
    let mut rows = Vec::new();
    let tools = [("5", Program::Tool, "add", 1.5), ("1000", Program::Thousand, "add500", 2.5)];
    for (methods, tool, method, most) in tools {
        let call = move || {
            let mut call = samples::small();
            (call.tool, call.method) = (tool, method);
            call
        };
        let jobs = [
            ("first-reply", first_reply(Protocol::Wsp, call)),
            ("mcp-first-reply", first_reply(Protocol::Mcp, call)),
            ("one-shot", one_shot(tool, method)),
        ];
        for (name, wsp) in jobs {
            let name = format!("{name}/{methods}-methods");
            rows.push(Row::new(name, Target::Within(most), vec![wsp, empty()]));
        }
    }
    Section::new("start", "Starting", rows)
}

fn empty() -> Contender {
    Contender::new("empty", Role::Floor, || {
        Ok(process::probe(Program::Empty.command()?, (), str::is_empty))
    })
}

/// From the spawn, through the handshake, to the reply to a first real call.
fn first_reply(protocol: Protocol, call: impl Fn() -> Call + 'static) -> Contender {
    Contender::new("wsp", Role::Wsp, move || {
        let mut command = System::Wsp.serving(protocol, &call())?;
        let mut checker = Checker::new(call(), protocol);
        Ok(move |count| {
            mean(count, || {
                let start = Instant::now();
                let mut server = Server::spawn(&mut command, System::Wsp, protocol)?;
                let handshake = start.elapsed();
                let call = server.round_trips(&mut checker, 1)?;
                Ok(handshake + std::time::Duration::from_secs_f64(call))
            })
        })
    })
}

fn one_shot(tool: Program, method: &'static str) -> Contender {
    Contender::new("wsp", Role::Wsp, move || {
        let mut command = tool.command()?;
        command.args([method, "--a", "2", "--b", "3"]);
        Ok(process::probe(command, (), process::prints_json(json!({"sum": 5}))))
    })
}
