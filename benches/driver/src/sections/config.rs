//! What a config file costs: a command, a filter, a Python import, many entries and a long output.

use std::process::Command;
use std::rc::Rc;

use anyhow::Result;
use serde_json::{Value, json};

use crate::call::{Call, Expect, Protocol};
use crate::check::Checker;
use crate::programs::Program;
use crate::routes::server::Server;
use crate::routes::{Route, System, contender, process};
use crate::row::{Contender, Role, Row, Section, Target, Unit};

const CAP: usize = 1 << 20;

pub fn section() -> Section {
    let run_true = Rc::new(|| {
        let config = "[handlers.run]\ncommand = ['true']\nresult = 'none'\n";
        Call::new(Program::Tool, "run", &json!({}), Expect::result(Value::Null))
            .with_config(config, &[])
    });
    let command = vec![
        contender(System::Wsp, Route::RoundTrip(Protocol::Wsp), run_true),
        Contender::new("spawn", Role::Floor, || {
            Ok(process::probe(Command::new("true"), (), str::is_empty))
        }),
    ];
    let load = vec![contender(System::Wsp, Route::Cli, Rc::new(|| among_entries(1000)))];
    let capping = Contender::single("wsp", Role::Wsp, growth_while_capping);
    // A cap's worth at each end, as much again between them, one read, and the reply.
    let near_cap = Target::AtMost(8.0 * CAP as f64);
    let rows = vec![
        Row::new("command-entry", Target::Within(1.1), command),
        // The whole round trip, so the filter adds less than this.
        Row::new("filter/small", Target::AtMost(0.000_1), vec![served(|| filtering(3))]),
        Row::new("filter/10000-items", Target::AtMost(0.050), vec![served(|| filtering(10_000))]),
        Row::new("python-import", Target::Beats(50.0), vec![served(importing), starting_python()]),
        Row::new("one-shot/1000-entries", Target::AtMost(0.006), load),
        Row { unit: Unit::Bytes, rounds: 1, ..Row::new("capping-1-GB", near_cap, vec![capping]) },
    ];
    Section::new("config", "Config files", rows)
}

/// How much a server's peak memory grows while it cuts 1 GB of output down to [`CAP`].
fn growth_while_capping() -> Result<f64> {
    let config = format!(
        "[handlers.flood]
        command = ['sh', '-c', 'yes a line of output | head -c 1000000000']
        result = 'text'
        max_output = {CAP}"
    );
    let is_capped = Expect::passes(|result| {
        result.as_str().is_some_and(|text| text.len() < CAP + 100 && text.contains("[... 998"))
    });
    let call =
        Call::new(Program::Tool, "flood", &json!({}), is_capped).with_config(&config, &[])?;
    let mut server = Server::start(System::Wsp, Protocol::Wsp, &call)?;
    let before = server.memory("VmHWM")?;
    server.round_trips(&mut Checker::new(call, Protocol::Wsp), 1)?;
    Ok(server.memory("VmHWM")? - before)
}

fn served(make: fn() -> Result<Call>) -> Contender {
    contender(System::Wsp, Route::RoundTrip(Protocol::Wsp), Rc::new(make))
}

/// A call whose only step picks from `count` records and reshapes them.
pub fn filtering(count: usize) -> Result<Call> {
    let config = "defaults.max_output = 'none'
        [[handlers.pick.steps]]
        transform = '$params.data.records | map(select(.size % 2 == 0) | {id: .name})'
        [handlers.pick.params]
        data.type = 'dict'";
    let records: Value =
        (0..count).map(|size| json!({"name": format!("n{size}"), "size": size})).collect();
    let picked = (0..count).step_by(2).map(|size| json!({"id": format!("n{size}")})).collect();
    Call::new(Program::Tool, "pick", &json!({"data": {"records": records}}), Expect::result(picked))
        .with_config(config, &[])
}

fn importing() -> Result<Call> {
    let module = ("echoes.py", "def echo(params):\n    return params\n");
    Call::echo(Program::Tool, "repeat", json!({"text": "hello"}))
        .with_config("handlers.repeat.import = 'echoes.echo'", &[module])
}

/// The least that a call would cost in a process of its own.
fn starting_python() -> Contender {
    Contender::new("python-start", Role::Peer, || {
        let mut python = Command::new("python3");
        python.args(["-c", "import json; print(json.dumps({}))"]);
        Ok(process::probe(python, (), process::prints_json(json!({}))))
    })
}

/// A call to one of `count` entries, each with params, a command and a filter of its own.
pub fn among_entries(count: usize) -> Result<Call> {
    let entry = |index| {
        format!(
            r#"
[handlers.entry{index}]
description = "Doubles the numbers of list {index}."
params.first = {{ type = "int", required = true, min = 0 }}
command = ["echo", "[{{first}}, {index}]"]
transform = '{{entry: {index}, doubled: map(. * 2)}}'
"#
        )
    };
    let result = Expect::result(json!({"entry": 50, "doubled": [14, 100]}));
    Call::new(Program::Tool, "entry50", &json!({"first": 7}), result)
        .refusing("/first", -1)
        .with_config(&(0..count).map(entry).collect::<String>(), &[])
}
