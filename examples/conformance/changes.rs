//! Changing the lists while the server runs.

use wsp_core::{Context, Error, Method, register};

/// Serves `method` if it is not served, and else takes it away.
fn toggle(method: Method, context: &Context) -> Result<&'static str, Error> {
    let server = context.server().ok_or(Error::failed("no-server", "only a server has lists"))?;
    let registry = server.registry();
    server.set_registry(match registry.method(method.name()) {
        Some(_) => registry.retain(|other| other.name() != method.name()),
        None => registry.with_methods([method])?,
    })?;
    Ok("The list has changed.")
}

fn greeting(name: &str) -> Method {
    Method::new(name, |_, _| Ok("Hello.")).with_description("Come and go.")
}

/// Add a tool, or take it away again.
#[register]
fn test_trigger_tool_change(context: &Context) -> Result<&'static str, Error> {
    toggle(greeting("transient_tool"), context)
}

/// Add a prompt, or take it away again.
#[register]
fn test_trigger_prompt_change(context: &Context) -> Result<&'static str, Error> {
    toggle(greeting("transient_prompt").with_prompt(true), context)
}
