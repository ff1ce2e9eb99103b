//! A hello-world's release build, from an empty target folder.

use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use crate::call::{Call, Expect, Protocol};
use crate::check::Checker;
use crate::programs::Program;
use crate::routes::System;
use crate::routes::server::Server;
use crate::row::{Contender, Row, Section, Target};

pub fn section() -> Section {
    let entry = |system: System, program| {
        Contender::single(system.name(), system.role(), move || clean_build(system, program))
    };
    let both = vec![entry(System::Wsp, Program::HelloWsp), entry(System::Rmcp, Program::HelloRmcp)];
    let row = Row { rounds: 1, ..Row::new("hello-world", Target::Beats(2.5), both) };
    Section { by_default: false, ..Section::new("build", "Clean build", vec![row]) }
}

fn clean_build(system: System, program: Program) -> Result<f64> {
    crate::programs::fetch()?;
    let target = tempfile::tempdir()?;
    let start = Instant::now();
    let built = program.build(Some(target.path()))?;
    let elapsed = start.elapsed();

    let lists_greet = Expect::passes(|result| result["tools"][0]["name"] == "greet");
    let list = Call::new(program, "tools/list", &json!({}), lists_greet);
    Server::spawn(&mut Command::new(built), system, Protocol::Mcp)?
        .round_trips(&mut Checker::new(list, Protocol::Mcp), 1)?;
    Ok(elapsed.as_secs_f64())
}
