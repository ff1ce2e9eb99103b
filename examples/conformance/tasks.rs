//! Calls that become tasks.

use std::time::Duration;

use wsp_core::{Context, Error, params, register};

use crate::questions::{self, form, name_form};

type Reply = Result<String, Error>;

#[params]
struct Name {
    #[param(default = "World")]
    name: String,
}

/// Greet someone, at once.
#[register(read_only)]
fn greet(params: Name) -> String {
    format!("Hello, {}!", params.name)
}

#[params]
struct Compute {
    /// How long to take.
    #[param(default = 1.0, min = 0, max = 3600)]
    seconds: f64,
    #[param(default)]
    label: String,
}

/// Take a while.
#[register(read_only)]
fn slow_compute(params: Compute, context: &Context) -> Reply {
    context.start_task()?;
    if context.cancel_token().wait(Duration::from_secs_f64(params.seconds)) {
        return Err(Error::cancelled());
    }
    Ok(format!("Computed {}", params.label))
}

/// Fail, as a tool does.
#[register]
fn failing_job(context: &Context) -> Reply {
    context.require_task()?;
    Err(Error::failed("on-purpose", "the job failed"))
}

/// Fail, as a server does.
#[register]
fn protocol_error_job(context: &Context) -> Reply {
    context.start_task()?;
    Err(Error::new(wsp_core::code::INTERNAL_ERROR, "the job broke"))
}

#[params]
struct File {
    #[param(default = "a file")]
    filename: String,
}

/// Ask whether to delete a file. None is deleted.
#[register]
fn confirm_delete(File { filename }: File, context: &Context) -> Reply {
    context.start_task()?;
    let verdict = if context.confirm(format!("Delete {filename}?"))? { "Deleted" } else { "Kept" };
    Ok(format!("{verdict} {filename}"))
}

/// Ask two things at once, as a task.
#[register]
fn multi_input(context: &Context) -> Reply {
    context.start_task()?;
    let [name, sure] =
        context.request_input([name_form(), form("sure", "Sure?", "confirm", "boolean")])?;
    Ok(format!("{} {}", questions::greet(&name), sure["action"]))
}

/// Ask first, and then become a task.
#[register]
fn test_tool_with_task(context: &Context) -> Reply {
    let [name] = context.request_input([name_form()])?;
    context.require_task()?;
    Ok(questions::greet(&name))
}
