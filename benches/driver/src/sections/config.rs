//! What a config file costs: running a command, and loading many entries.

use std::process::Command;
use std::rc::Rc;

use anyhow::Result;
use serde_json::{Value, json};

use crate::call::{Call, Expect, Protocol};
use crate::programs::Program;
use crate::routes::{Route, System, contender, process};
use crate::row::{Contender, Role, Row, Section, Target};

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
    let rows = vec![
        Row::new("command-entry", Target::Within(1.15), command),
        Row::new("one-shot/1000-entries", Target::AtMost(0.020), load),
    ];
    Section::new("config", "Config files", rows)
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
