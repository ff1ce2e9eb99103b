//! The server that MCP's official conformance suite is run against. The suite dictates its names.
//!
//! `cargo run --example conformance -- serve --http 3000 --no-auth`

mod changes;
mod questions;
mod resources;
mod tasks;
mod tools;

fn main() -> std::process::ExitCode {
    wsp_cli::Cli::new("conformance", env!("CARGO_PKG_VERSION")).run()
}
