//! The group `note`: one note at a time.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use wsp_core::{Context, Error, LogLevel, output, params, register};

use crate::notebook::{NAME, Notebook, names};

#[params]
pub struct Name {
    /// The note's name.
    #[param(positional, complete = names, pattern = NAME)]
    pub name: String,
}

/// Writes a note, and says so.
pub fn save(name: &str, text: &str, context: &Context) -> Result<(), Error> {
    context.state::<Notebook>()?.write(name, text)?;
    context.log(LogLevel::Debug, format!("saved {name}"));
    announce(name, context);
    Ok(())
}

/// Tells the MCP clients that watch a note that it has changed.
fn announce(name: &str, context: &Context) {
    if let Some(server) = context.server() {
        let name = String::from_iter(url::form_urlencoded::byte_serialize(name.as_bytes()));
        server.resource_updated(&format!("notes://{}", name.replace('+', "%20")));
    }
}

#[params]
struct Write {
    /// The note's name.
    #[param(positional, complete = names, pattern = NAME)]
    name: String,
    /// What it says.
    #[param(stdin)]
    text: String,
    /// Replace a note without asking.
    #[param(short = 'f', default)]
    force: bool,
}

/// Write a note.
#[register("note/write", title = "Write a note", destructive, scope = "notes:write")]
fn write(params: Write, context: &Context) -> Result<(), Error> {
    let notebook = context.state::<Notebook>()?;
    if notebook.has(&params.name) && !params.force && !context.confirm("Replace it?")? {
        return Err(Error::new(409, "the note was kept").with_exit_status(3));
    }
    save(&params.name, &params.text, context)
}

/// Show a note.
#[register("note/read", resource = "notes://{name}", mime = "text/markdown", read_only)]
fn read(params: Name, context: &Context) -> Result<String, Error> {
    context.state::<Notebook>()?.read(&params.name)
}

#[params]
struct Append {
    /// The note's name.
    #[param(positional, complete = names, pattern = NAME)]
    name: String,
    /// The words of the line.
    #[param(rest, min = 1, value_name = "WORD")]
    words: Vec<String>,
}

/// Add a line to a note.
#[register("note/append", scope = "notes:write")]
fn append(params: Append, context: &Context) -> Result<(), Error> {
    let notebook = context.state::<Notebook>()?;
    let text = notebook.read(&params.name)?;
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    save(&params.name, &format!("{text}{gap}{}\n", params.words.join(" ")), context)
}

#[params]
struct Outline {
    /// Title.
    #[param(min = 1)]
    title: String,
    /// Empty checkboxes.
    #[param(default = 0, max = 20)]
    tasks: usize,
}

/// Start a note from your answers.
#[register("note/new", scope = "notes:write")]
fn new(params: Name, context: &Context) -> Result<(), Error> {
    let notebook = context.state::<Notebook>()?;
    if notebook.has(&params.name) {
        return Err(Error::new(409, format!("'{}' is taken", params.name)).with_exit_status(3));
    }
    let Outline { title, tasks } = context.ask("How should it start?")?;
    save(&params.name, &format!("# {title}\n{}", "- [ ]\n".repeat(tasks)), context)
}

#[output]
struct Summary {
    name: String,
    words: usize,
    /// Its first line.
    title: String,
}

/// List the notes.
#[register("note/list", aliases = ["ls"], read_only)]
fn list(context: &Context) -> Result<Vec<Summary>, Error> {
    let notebook = context.state::<Notebook>()?;
    let summary = |name: String| {
        let text = notebook.read(&name)?;
        let title = text.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']).into();
        Ok(Summary { name, words: text.split_whitespace().count(), title })
    };
    notebook.names()?.into_iter().map(summary).collect()
}

#[params]
struct Delete {
    /// The notes' names.
    #[param(positional, complete = names, pattern = NAME, min = 1)]
    names: Vec<String>,
}

/// Delete notes.
#[register("note/delete", aliases = ["rm"], destructive, idempotent, scope = "notes:write")]
fn delete(params: Delete, context: &Context) -> Result<(), Error> {
    let notebook = context.state::<Notebook>()?;
    if let Some(name) = params.names.iter().find(|name| !notebook.has(name)) {
        return Err(notebook.missing(name));
    }
    if !context.confirm(format!("Delete {}?", params.names.join(", ")))? {
        return Err(Error::new(409, "nothing was deleted").with_exit_status(3));
    }
    let mut names = params.names.iter().filter(|name| notebook.has(name));
    Ok(names.try_for_each(|name| notebook.delete(name).map(|()| announce(name, context)))?)
}

#[params]
struct Sign {
    /// The note's name.
    #[param(positional, complete = names, pattern = NAME)]
    name: String,
    /// The key that you share with the reader.
    #[param(env = "NOTES_KEY", secret, min = 8)]
    key: String,
}

/// Give a note's HMAC-SHA256, which shows that you wrote it.
#[register("note/sign", read_only)]
fn sign(params: Sign, context: &Context) -> anyhow::Result<String> {
    let mut mac = Hmac::<Sha256>::new_from_slice(params.key.as_bytes())?;
    mac.update(context.state::<Notebook>()?.read(&params.name)?.as_bytes());
    Ok(mac.finalize().into_bytes().iter().map(|byte| format!("{byte:02x}")).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wsp_core::{Answer, Registry, TestCaller};

    use super::*;

    #[test]
    fn a_note_is_kept_unless_its_replacement_is_confirmed() -> Result<(), Error> {
        let folder = tempfile::tempdir()?;
        let registry = Registry::linked()?.with_state(Notebook::new(folder.path().into()));
        let caller = TestCaller::new(&registry).with_answers([Answer::confirm(false)]);

        caller.call::<()>("note/write", json!({ "name": "todo", "text": "old" }))?;
        let refused = caller.call::<()>("note/write", json!({ "name": "todo", "text": "new" }));

        assert_eq!(refused.unwrap_err().exit_status(), Some(3));
        assert_eq!(caller.questions()[0].message, "Replace it?");
        assert_eq!(caller.call::<String>("note/read", json!({ "name": "todo" }))?, "old");
        Ok(())
    }
}
