//! Methods that read notes and make something of them.

use std::fmt::Write;

use wsp_core::{Content, Context, Error, Progress, output, params, register};

use crate::note::Name;
use crate::notebook::Notebook;

#[params]
struct Search {
    /// What to look for.
    #[param(positional, min = 1)]
    phrase: String,
    /// Take capital and small letters as the same.
    #[param(short = 'i', default)]
    ignore_case: bool,
    /// Give at most this many lines.
    #[param(short = 'n', aliases = ["max-count"], conflicts_with = ["first"])]
    #[param(min = 1, max = 1000)]
    limit: Option<usize>,
    /// Give only the first line that is found.
    #[param(default)]
    first: bool,
}

#[output]
struct Match {
    note: String,
    /// Counted from 1.
    line: usize,
    text: String,
}

/// Find the lines that contain a phrase.
#[register(read_only, text = like_grep)]
fn search(params: Search, context: &Context) -> Result<Vec<Match>, Error> {
    let notebook = context.state::<Notebook>()?;
    let fold = |text: &str| if params.ignore_case { text.to_lowercase() } else { text.into() };
    let (names, phrase, mut found) = (notebook.names()?, fold(&params.phrase), Vec::new());
    for (done, name) in names.iter().enumerate() {
        if context.is_cancelled() {
            return Err(Error::cancelled());
        }
        context.progress(Progress::step(name, done, names.len()));
        for (text, line) in notebook.read(name)?.lines().zip(1..) {
            if fold(text).contains(&phrase) {
                found.push(Match { note: name.clone(), line, text: text.into() });
            }
        }
    }
    found.truncate(if params.first { 1 } else { params.limit.unwrap_or(usize::MAX) });
    Ok(found)
}

fn like_grep(found: &[Match]) -> String {
    found.iter().map(|Match { note, line, text }| format!("{note}:{line}: {text}\n")).collect()
}

/// Draw the notes' lengths as a bar chart.
#[register(read_only)]
fn chart(context: &Context) -> anyhow::Result<Content> {
    let notebook = context.state::<Notebook>()?;
    let names = notebook.names()?;
    let height = 20 * names.len();
    let mut svg =
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="600" height="{height}">"#);
    for (name, top) in names.iter().zip((0..).step_by(20)) {
        let words = notebook.read(name)?.split_whitespace().count();
        let (label, baseline) = (name.replace('&', "&amp;").replace('<', "&lt;"), top + 14);
        write!(svg, r#"<text y="{baseline}">{label}</text>"#)?;
        write!(svg, r#"<rect x="200" y="{top}" width="{words}" height="16"/>"#)?;
    }
    Ok(Content::image(svg + "</svg>", "image/svg+xml"))
}

/// Ask a model to summarise a note.
#[register(prompt, read_only)]
fn summarise(params: Name, context: &Context) -> Result<String, Error> {
    let text = context.state::<Notebook>()?.read(&params.name)?;
    Ok(format!("Summarise this note in one sentence:\n\n{text}"))
}
