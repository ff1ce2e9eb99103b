//! The README's tool.
//!
//! `cargo run --example hello -- greet --name Ada`

use wsp_core::{params, register};

#[params]
struct Greet {
    /// Who to greet.
    name: String,
    /// How often.
    #[param(default = 1, min = 1, max = 10)]
    times: usize,
}

/// Greet someone.
#[register]
fn greet(params: Greet) -> String {
    format!("Hello, {}! ", params.name).repeat(params.times)
}

fn main() -> std::process::ExitCode {
    wsp_cli::run!()
}
