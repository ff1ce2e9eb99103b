//! Resources, prompts, completion, questions, filters, imports, tables and discovery, through each
//! interface that has them, small and large.

use std::fs;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use common::features::{self, MANY_WORDS};
use serde_json::{Value, json};

use super::config::filtering;
use crate::call::Protocol::{Mcp, Wsp};
use crate::call::{Call, Expect, Protocol};
use crate::check::Checker;
use crate::programs::Program;
use crate::routes::http::{Endpoint, HttpServer, Load};
use crate::routes::server::Server;
use crate::routes::{MakeCall, Route, System, contender, process};
use crate::row::{Contender, Role, Row, Section, Target};
use crate::samples;

/// Makes a call of some size, for MCP or for the other interfaces.
type Make = fn(usize, Protocol) -> Result<Call>;

#[derive(Clone, Copy, PartialEq)]
enum Interface {
    Local(Route),
    Http(Endpoint),
}

const ON_STDIO: Interface = Interface::Local(Route::OneCore(Mcp));
const OVER_HTTP: Interface = Interface::Http(Endpoint::Mcp);
const INTERFACES: [(&str, Interface); 6] = [
    ("in-process", Interface::Local(Route::Bytes)),
    ("cli", Interface::Local(Route::Cli)),
    ("wsp", Interface::Local(Route::OneCore(Wsp))),
    ("api", Interface::Http(Endpoint::Api)),
    ("mcp", ON_STDIO),
    ("mcp-http", OVER_HTTP),
];

pub fn section() -> Section {
    // Each with its two sizes, its interfaces, and whether rmcp has it.
    let features: [(_, Make, _, _, _); 6] = [
        ("resource", resource, [1, 15_000], &INTERFACES[..], true),
        ("prompt", prompt, [1, 15_000], &INTERFACES, true),
        ("completion", completion, [10, MANY_WORDS], &INTERFACES[4..], true),
        ("filter", filter, [3, 10_000], &INTERFACES, false),
        ("import", import, [3, 10_000], &INTERFACES, false),
        ("discovery", discovery, [1, 200], &INTERFACES[1..], false),
    ];
    let mut rows = Vec::new();
    for (feature, make, sizes, interfaces, has_peer) in features {
        for &(name, interface) in interfaces {
            let is_mcp = [ON_STDIO, OVER_HTTP].contains(&interface);
            rows.extend(both(feature, name, sizes, |size| {
                let call: MakeCall = Rc::new(move || make(size, if is_mcp { Mcp } else { Wsp }));
                let systems =
                    [System::Wsp].into_iter().chain((has_peer && is_mcp).then_some(System::Rmcp));
                systems.map(|system| through(interface, system, call.clone())).collect()
            }));
        }
    }
    let tab = |count| {
        vec![command(
            Program::Wide,
            format!("completions fish -- review --code ={}", typed(count)),
            count + 1,
        )]
    };
    rows.extend(both("completion", "cli", [10, MANY_WORDS], tab));
    rows.extend(both("question", "wsp", [1, 100], |count| vec![asking(System::Wsp, Wsp, count)]));
    let askers =
        |count| [System::Wsp, System::Rmcp].map(|system| asking(system, Mcp, count)).into();
    rows.extend(both("question", "mcp", [1, 100], askers));
    let yes = |count| vec![command(Program::Wide, format!("--yes survey --questions {count}"), 1)];
    rows.extend(both("question", "cli", [1, 100], yes));
    let table =
        |count| vec![command(Program::Table, format!("rows --count {count} --text"), count + 1)];
    rows.extend(both("table", "cli", [10, 10_000], table));
    let sample_time = Duration::from_millis(20);
    Section { sample_time, ..Section::new("features", "Each feature through each interface", rows) }
}

fn both(
    feature: &str,
    interface: &str,
    sizes: [usize; 2],
    at: impl Fn(usize) -> Vec<Contender>,
) -> [Row; 2] {
    [("small", sizes[0]), ("large", sizes[1])].map(|(label, size)| {
        let contenders = at(size);
        let target = if contenders.len() > 1 { Target::Beats(2.0) } else { Target::None };
        Row { rounds: 5, ..Row::new(format!("{feature}/{interface}/{label}"), target, contenders) }
    })
}

fn through(interface: Interface, system: System, make: MakeCall) -> Contender {
    let endpoint = match interface {
        Interface::Local(route) => return contender(system, route, make),
        Interface::Http(endpoint) => endpoint,
    };
    Contender::new(system.name(), system.role(), move || {
        let call = make()?;
        let server = match system {
            System::Wsp => HttpServer::spawn(
                call.tool_command(&[], Some("--config"))?.args(["serve", "--http", "0"]),
            ),
            _ => HttpServer::spawn(Program::Rmcp.command()?.arg("--http")),
        };
        let mut load = Load::new(server?, endpoint, call.clone(), 1)?;
        Ok(move |count| {
            let (_folder, timings) = (&call, load.run(count)?);
            Ok(timings.elapsed.as_secs_f64() / timings.latencies.len() as f64)
        })
    })
}

/// A command line that prints this many lines.
fn command(program: Program, line: String, lines: usize) -> Contender {
    Contender::new("wsp", Role::Wsp, move || {
        let mut command = program.command()?;
        command.args(line.split(' '));
        Ok(process::probe(command, (), move |text| text.lines().count() == lines))
    })
}

fn asking(system: System, protocol: Protocol, questions: usize) -> Contender {
    Contender::new(system.name(), system.role(), move || {
        let all = Expect::result(json!({"sum": questions}));
        let call = Call::new(Program::Wide, "survey", &json!({"questions": questions}), all);
        let mut server = Server::start(system, protocol, &call)?;
        let mut checker = Checker::new(call, protocol);
        Ok(move |count| server.dialogues(&mut checker, count, questions))
    })
}

/// A call that gives `text`, which MCP puts at `pointer`.
fn giving(text: String, (method, params): (&'static str, Value), pointer: &'static str) -> Call {
    let expect =
        Expect::passes(move |result| result.pointer(pointer).is_some_and(|it| *it == text));
    Call::new(Program::Wide, method, &params, expect)
}

fn resource(lines: usize, protocol: Protocol) -> Result<Call> {
    let text = features::page(lines);
    Ok(match protocol {
        Mcp => giving(
            text,
            ("resources/read", json!({"uri": format!("pages://{lines}")})),
            "/contents/0/text",
        ),
        _ => giving(text, ("page", json!({"lines": lines})), "").refusing("/lines", 0),
    })
}

fn prompt(lines: usize, protocol: Protocol) -> Result<Call> {
    let code = features::page(lines);
    let (text, params) = (features::review(&code), json!({"code": code}));
    Ok(match protocol {
        Mcp => giving(
            text,
            ("prompts/get", json!({"name": "review", "arguments": params})),
            "/messages/0/content/text",
        )
        .refusing("/arguments/code", ""),
        _ => giving(text, ("review", params), "").refusing("/code", ""),
    })
}

fn typed(words: usize) -> &'static str {
    if words == MANY_WORDS { "w" } else { "f" }
}

fn completion(words: usize, _: Protocol) -> Result<Call> {
    let argument = json!({"name": "code", "value": typed(words)});
    let params = json!({"ref": {"type": "ref/prompt", "name": "review"}, "argument": argument});
    let last = format!("{}00009", typed(words));
    Ok(giving(last, ("completion/complete", params), "/completion/values/9"))
}

/// The list that a result is or holds, has this many items.
fn listing(count: usize) -> Expect {
    Expect::passes(move |result| {
        result.get("result").unwrap_or(result).as_array().is_some_and(|all| all.len() == count)
    })
}

fn filter(records: usize, _: Protocol) -> Result<Call> {
    let mut call = filtering(records)?;
    call.expect = listing(records.div_ceil(2));
    Ok(call)
}

fn import(orders: usize, _: Protocol) -> Result<Call> {
    let module = ("echoes.py", "def echo(params):\n    return params\n");
    let config = "[handlers.repeat]\nimport = 'echoes.echo'\nmax_output = 'none'";
    Call::echo(Program::Tool, "repeat", samples::order_list(orders)).with_config(config, &[module])
}

/// `environment/discover` over projects that each have a `.venv`, of which only the marker is read.
fn discovery(projects: usize, protocol: Protocol) -> Result<Call> {
    let folder = tempfile::tempdir()?;
    for index in 0..projects {
        let project = folder.path().join(format!("project{index}"));
        fs::create_dir_all(project.join(".venv"))?;
        fs::write(project.join("requirements.txt"), "")?;
        fs::write(project.join(".venv/pyvenv.cfg"), "version = 3.12.1\n")?;
    }
    let method = if protocol == Mcp { "environment_discover" } else { "environment/discover" };
    Ok(Call::new(Program::Stock, method, &json!({"paths": ["."]}), listing(projects))
        .in_folder(folder))
}
