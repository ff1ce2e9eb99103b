//! `serve`.

use std::io::{self, IsTerminal, Write};

use wildmatch::WildMatch;
use wsp_core::{Protocol, Registry, Server};

use crate::args::Options;
use crate::failure::{Failure, Result};
use crate::grammar::Program;

/// Returns the exit status.
pub(crate) fn run(program: &Program, registry: Registry, options: &Options) -> Result<u8> {
    let server = Server::new(only(registry, &options.only)?)
        .protocol(options.protocol.unwrap_or(Protocol::Wsp))
        .identity(&program.name, &program.version);
    if !options.check {
        return Ok(server.serve_stdio()?);
    }
    server.check()?;
    if io::stderr().is_terminal() {
        let _ = writeln!(io::stderr(), "No mistakes found.");
    }
    Ok(0)
}

fn only(registry: Registry, globs: &[String]) -> Result<Registry> {
    if globs.is_empty() {
        return Ok(registry);
    }
    let globs: Vec<_> = globs.iter().map(|glob| WildMatch::new(glob)).collect();
    let is_idle = |glob: &&WildMatch| {
        !registry
            .methods()
            .iter()
            .any(|method| !method.is_internal() && glob.matches(method.name()))
    };
    if let Some(glob) = globs.iter().find(is_idle) {
        return Err(Failure::usage(format_args!("--only '{glob}' matches no method")));
    }
    Ok(registry.serve_only(|name| globs.iter().any(|glob| glob.matches(name))))
}
