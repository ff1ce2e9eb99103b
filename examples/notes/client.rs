//! Methods that use what an MCP client has: a model, folders, and the patience to wait.

use std::time::Duration;

use wsp_core::{Context, Error, Progress, params, register};

use crate::note::{Name, save};
use crate::notebook::{NAME, Notebook, names};

/// Have the MCP client's model suggest a title for a note.
#[register("note/title", read_only)]
fn title(params: Name, context: &Context) -> Result<String, Error> {
    let text = context.state::<Notebook>()?.read(&params.name)?;
    context.sample(&format!("Give this note a short title:\n\n{text}"), 30)
}

/// Add to a note the folders that the MCP client is working in.
#[register("note/link", scope = "notes:write")]
fn link(params: Name, context: &Context) -> Result<(), Error> {
    let links = String::from_iter(context.roots()?.iter().map(|root| format!("<{}>\n", root.uri)));
    let text = context.state::<Notebook>()?.read(&params.name)?;
    save(&params.name, &format!("{}\n\n{links}", text.trim_end()), context)
}

#[params]
struct Remind {
    /// The note's name.
    #[param(positional, complete = names, pattern = NAME)]
    name: String,
    /// How long to wait.
    #[param(positional, max = 3600)]
    seconds: u64,
}

/// Show a note after a while.
#[register("note/remind", read_only)]
fn remind(params: Remind, context: &Context) -> Result<String, Error> {
    context.start_task()?;
    for second in 0..params.seconds as usize {
        context.progress(Progress::step("waiting", second, params.seconds as usize));
        if context.cancel_token().wait(Duration::from_secs(1)) {
            return Err(Error::cancelled());
        }
    }
    context.state::<Notebook>()?.read(&params.name)
}
