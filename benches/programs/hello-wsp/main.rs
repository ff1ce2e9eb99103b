//! The smallest MCP server on wsp, for its build time.

use std::process::ExitCode;

use wsp_core::{Error, Protocol, Registry, Server, params, register};

#[params]
struct Greet {
    name: String,
}

/// Greets someone.
#[register]
fn greet(params: Greet) -> String {
    format!("Hello, {}!", params.name)
}

fn main() -> Result<ExitCode, Error> {
    Server::new(Registry::linked()?).protocol(Protocol::Mcp).serve_stdio().map(ExitCode::from)
}
