//! A wsp tool with one method.

use common::model::{Add, Sum};

/// Adds two numbers.
#[wsp_core::register]
fn add(params: Add) -> Sum {
    params.sum()
}

fn main() -> std::process::ExitCode {
    wsp_cli::run!()
}
