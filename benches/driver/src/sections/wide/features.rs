//! Methods that call others, config entries, and listings of many methods.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Case, UNTYPED};
use crate::call::Protocol::{Mcp, Wsp};
use crate::call::{Call, Expect};
use crate::programs::Program;
use crate::routes::{Route, System, process};
use crate::row::{Contender, Role, Row};
use crate::samples;
use crate::sections::config::among_entries;

const CHILD_BYTES: usize = 5_000_000;

pub fn rows() -> Vec<Row> {
    let case = |name, routes, usual_size, call| Case {
        name,
        routes,
        is_peer: |_| false,
        usual_size,
        call,
    };
    let one_by_one = &[Route::Bytes, Route::RoundTrip(Wsp), Route::RoundTrip(Mcp), Route::Cli];
    let list_tools = case("tools-list", &[Route::RoundTrip(Mcp)], 100, list_tools);
    let cases = [
        case("composite", UNTYPED, 10, composite),
        case("workflow", UNTYPED, 10, workflow),
        case("transform", UNTYPED, 100, transform),
        case("config-entries", &[Route::Cli], 1000, among_entries),
        Case { is_peer: |system| system == System::Rmcp, ..list_tools },
        case("list-methods", &[Route::RoundTrip(Wsp)], 100, |n| Ok(listing("list_methods", n))),
        case("discover", &[Route::RoundTrip(Wsp)], 100, |n| Ok(listing("rpc.discover", n))),
    ];
    let mut rows: Vec<_> = cases.into_iter().flat_map(Case::rows).collect();
    for format in ["text", "json", "markdown"] {
        rows.push(Row::scaled(format!("help/{format}"), 100, |count| vec![help(format, count)]));
    }
    let output = case("child-output", one_by_one, CHILD_BYTES, child_output).rows();
    let raw = Row::scaled("child-output/raw".into(), CHILD_BYTES, |bytes| vec![raw_output(bytes)]);
    rows.extend(output.chain([raw]).map(|row| Row { rounds: 3, ..row }));
    rows
}

/// Rust code that calls `add` this many times.
fn composite(calls: usize) -> Result<Call> {
    let sum = Expect::result(json!({"sum": calls}));
    Ok(Call::new(Program::Wide, "count", &json!({"calls": calls}), sum).refusing("/calls", 0))
}

/// A config entry whose every step adds one to the last step's result.
fn workflow(steps: usize) -> Result<Call> {
    let step = |index: usize| {
        let a = if index == 0 { "start".into() } else { format!("step{}.sum", index - 1) };
        format!("{{ call = 'add', with = {{ a = '{{{a}}}', b = 1 }}, as = 'step{index}' }},\n")
    };
    let config = format!(
        "[handlers.climb]\nparams.start = {{ type = 'int', required = true, min = 0 }}\nsteps = [\n{}]\n",
        (0..steps).map(step).collect::<String>()
    );
    let sum = Expect::result(json!({"sum": 5 + steps}));
    Call::new(Program::Tool, "climb", &json!({"start": 5}), sum)
        .refusing("/start", -1)
        .with_config(&config, &[])
}

/// A filter that selects among orders and renames their fields.
fn transform(count: usize) -> Result<Call> {
    let config = r#"
[handlers.gifts]
params.order = { type = "dict", required = true }
steps = [{ transform = '{gifts: [$params.order.items[] | select(.gift) | {name: .product, count: .quantity}]}' }]
"#;
    let orders = samples::order_list(count);
    let gifts = orders["items"].as_array().into_iter().flatten().filter(|o| o["gift"] == true);
    let gifts: Value =
        gifts.map(|o| json!({"name": o["product"], "count": o["quantity"]})).collect();
    let gifts = Expect::result(json!({"gifts": gifts}));
    Call::new(Program::Tool, "gifts", &json!({"order": orders}), gifts).with_config(config, &[])
}

fn child_output(bytes: usize) -> Result<Call> {
    let log = samples::log(bytes);
    let output = Expect::result(json!({"exit_code": 0, "stdout": log, "stderr": ""}));
    let config = "[handlers.show]\ncommand = ['cat', 'log']\nresult = 'exec'\n";
    Call::new(Program::Tool, "show", &json!({}), output).with_config(config, &[("log", &log)])
}

fn raw_output(bytes: usize) -> Contender {
    Contender::new("wsp", Role::Wsp, move || {
        let (call, log) = (child_output(bytes)?, samples::log(bytes));
        let mut command = call.tool_command(&["--raw"], Some("--config"))?;
        command.arg(call.method);
        Ok(process::probe(command, call, move |printed| printed == log))
    })
}

fn tool_with(methods: usize) -> Program {
    if methods == 100 { Program::Hundred } else { Program::Thousand }
}

fn listing(method: &'static str, count: usize) -> Call {
    let key = if method == "tools/list" { "tools" } else { "methods" };
    let has_all = Expect::passes(move |result| {
        let listed = result[key].as_array().into_iter().flatten();
        let is_ours = |entry: &&Value| entry["name"].as_str().is_some_and(|n| n.starts_with("add"));
        listed.filter(is_ours).count() == count
    });
    Call::new(tool_with(count), method, &json!({}), has_all)
}

fn list_tools(count: usize) -> Result<Call> {
    Ok(listing("tools/list", count))
}

fn help(format: &'static str, count: usize) -> Contender {
    Contender::new("wsp", Role::Wsp, move || {
        let mut command = tool_with(count).command()?;
        command.args(["help", "--format", format]);
        let has_all = move |text: &str| text.matches("Adds two numbers.").count() >= count;
        Ok(process::probe(command, (), has_all))
    })
}
