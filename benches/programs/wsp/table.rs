//! A wsp tool whose result is a long table.

use wsp_core::{output, params, register};

#[params]
struct Rows {
    count: usize,
}

#[output]
struct Row {
    id: usize,
    name: String,
    city: &'static str,
}

#[register]
fn rows(params: Rows) -> Vec<Row> {
    let row = |id| Row { id, name: format!("name {id}"), city: ["Oslo", "東京"][id % 2] };
    (0..params.count).map(row).collect()
}

fn main() -> std::process::ExitCode {
    wsp_cli::run!()
}
