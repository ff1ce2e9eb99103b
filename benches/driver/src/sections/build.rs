//! A hello-world's release build, from an empty target folder.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use crate::call::{Call, Expect, Protocol};
use crate::check::Checker;
use crate::programs::Program::{self, HelloLean, HelloRmcp, HelloWsp};
use crate::routes::System;
use crate::routes::server::Server;
use crate::row::{Contender, Row, Section, Target, Unit};

#[derive(Clone, Copy)]
struct Build {
    seconds: f64,
    bytes: f64,
}

pub fn section() -> Section {
    let row = |name, ours, unit, target| {
        let entry = |system: System, program| {
            Contender::single(system.name(), system.role(), move || {
                let build = built_once(system, program)?;
                Ok(if matches!(unit, Unit::Bytes) { build.bytes } else { build.seconds })
            })
        };
        let both = vec![entry(System::Wsp, ours), entry(System::Rmcp, HelloRmcp)];
        Row { unit, rounds: 1, ..Row::new(name, target, both) }
    };
    let rows = vec![
        row("lean/time", HelloLean, Unit::Seconds, Target::Beats(1.5)),
        row("lean/size", HelloLean, Unit::Bytes, Target::Beats(1.0)),
        row("default/time", HelloWsp, Unit::Seconds, Target::None),
        row("default/size", HelloWsp, Unit::Bytes, Target::None),
    ];
    Section { by_default: false, ..Section::new("build", "Clean build", rows) }
}

fn built_once(system: System, program: Program) -> Result<Build> {
    static BUILDS: Mutex<BTreeMap<Program, Build>> = Mutex::new(BTreeMap::new());
    let mut builds = BUILDS.lock().expect("a build does not panic");
    let build = builds.get(&program).map_or_else(|| clean_build(system, program), |it| Ok(*it))?;
    Ok(*builds.entry(program).or_insert(build))
}

fn clean_build(system: System, program: Program) -> Result<Build> {
    crate::programs::fetch()?;
    let target = tempfile::tempdir()?;
    let start = Instant::now();
    let built = program.build(Some(target.path()))?;
    let seconds = start.elapsed().as_secs_f64();

    let lists_greet = Expect::passes(|result| result["tools"][0]["name"] == "greet");
    let list = Call::new(program, "tools/list", &json!({}), lists_greet);
    Server::spawn(Command::new(&built).args(["serve", "--mcp"]), system, Protocol::Mcp)?
        .round_trips(&mut Checker::new(list, Protocol::Mcp), 1)?;
    Ok(Build { seconds, bytes: built.metadata()?.len() as f64 })
}
