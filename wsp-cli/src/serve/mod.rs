//! `serve`.

#[cfg(feature = "http")]
pub(crate) mod call_log;
#[cfg(feature = "http")]
pub(crate) mod http;
#[cfg(feature = "install")]
pub(crate) mod install;

use std::io::{self, IsTerminal, Write};

use clap::{Arg, ArgAction, ArgMatches};
use wildmatch::WildMatch;
use wsp_core::{Method, Protocol, Registry, Server};

use crate::builtin::Builtin;
use crate::failure::{Failure, Result};
use crate::limits;
use crate::line::{switch, valued};
use crate::program::Program;

pub(crate) const COMMAND: Builtin = Builtin {
    name: "serve",
    operand: "",
    about: "Serve the methods over WSP or MCP, on stdio or HTTP.",
    flags,
};

fn flags() -> Vec<Arg> {
    let flags = [
        switch("lines", "Speak WSP with one message per line and no handshake.")
            .conflicts_with("mcp"),
        switch("mcp", "Speak the Model Context Protocol."),
        valued("only", "GLOB", "Serve only the methods that match. May be repeated.")
            .action(ArgAction::Append),
        switch("read-only", "Serve only the methods that are marked read-only."),
        #[cfg(feature = "search")]
        switch("search", "List tools that search and call the others, in place of them all."),
        valued("jobs", "N", "Run at most this many requests at once."),
        switch("check", "Check everything that serving would need, and exit."),
    ]
    .into_iter();
    #[cfg(feature = "http")]
    let flags = flags.chain(http::flags());
    #[cfg(feature = "install")]
    let flags = flags.chain([install::flag()]);
    flags.collect()
}

/// Returns the exit status.
pub(crate) fn run(
    program: &Program,
    mut registry: Registry,
    flags: &ArgMatches,
    #[cfg(feature = "config")] reloader: Option<crate::reload::Reloader>,
) -> Result<u8> {
    if let Some(jobs) = flags.get_one::<String>("jobs") {
        let mut changes = limits::Changes::default();
        changes.add("jobs", jobs)?;
        registry = changes.apply(registry);
    }
    let is_http = flags.try_contains_id("http").is_ok_and(|is_given| is_given);
    let protocol = match (flags.get_flag("lines"), flags.get_flag("mcp")) {
        (true, _) => Protocol::Lines,
        (_, true) => Protocol::Mcp,
        _ if is_http => Protocol::Mcp,
        _ => Protocol::Wsp,
    };
    let mut server = Server::new(served(registry, flags)?)
        .protocol(protocol)
        .identity(&program.name, &program.version);
    #[cfg(feature = "search")]
    {
        server = server.search(flags.get_flag("search"));
    }
    if !program.instructions.is_empty() {
        server = server.instructions(&program.instructions);
    }
    #[cfg(feature = "config")]
    let _watching = reloader.map(|reloader| reloader.start(server.handle(), flags, served));
    let is_check = flags.get_flag("check");
    #[cfg(feature = "install")]
    if flags.contains_id("install") {
        return Ok(server.check().map(|()| 0)?);
    }
    if is_check {
        server.check()?;
    }
    match (is_http, is_check) {
        #[cfg(feature = "http")]
        (true, false) => return http::serve(server, flags),
        #[cfg(feature = "http")]
        (true, true) => http::check(server, flags)?,
        (_, false) => return Ok(server.serve_stdio()?),
        (_, true) => {}
    }
    if io::stderr().is_terminal() {
        let _ = writeln!(io::stderr(), "No mistakes found.");
    }
    Ok(0)
}

/// `registry`, with the methods that the flags leave out made internal.
fn served(registry: Registry, flags: &ArgMatches) -> Result<Registry> {
    let globs = flags.get_many::<String>("only").into_iter().flatten();
    let registry = only(registry, globs.map(|glob| WildMatch::new(glob)).collect())?;
    if !flags.get_flag("read-only") {
        return Ok(registry);
    }
    let all = registry.clone();
    Ok(registry.serve_only(|name| all.method(name).is_some_and(Method::is_read_only)))
}

fn only(registry: Registry, globs: Vec<WildMatch>) -> Result<Registry> {
    if globs.is_empty() {
        return Ok(registry);
    }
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
