//! From tables to entries that can run, with every check that needs nothing outside the file.

mod args;
mod body;
mod chunks;
pub(crate) mod entry;
mod param_schema;
pub(crate) mod params;
mod resolver;
mod result;
mod roots;
pub(crate) mod step;
pub(crate) mod template;

use self::entry::Entry;
use super::parse::document;
use super::parse::format::{DefaultsTable, FileTable, ResultMode, ServerTable};
use super::parse::read::FromNode;
use super::parse::source::{Report, Source};
use super::parse::values::Size;
use crate::util::names::Names;

#[derive(Clone, Copy)]
pub(crate) enum Syntax {
    Toml,
    Json,
}

pub(crate) struct ResolvedFile {
    pub(crate) source: Source,
    /// What `{config_dir}` stands for.
    pub(crate) folder: String,
    pub(crate) server: ServerTable,
    /// That of `[defaults]`.
    pub(crate) max_output: Option<Size>,
    #[expect(clippy::vec_box, reason = "a long file's entries are not copied to a second place")]
    pub(crate) entries: Vec<Box<Entry>>,
    names: Names,
}

/// What a file, or the first part of one, holds.
struct Contents {
    server: ServerTable,
    max_output: Option<Size>,
    #[expect(clippy::vec_box, reason = "as in the file")]
    entries: Vec<Box<Entry>>,
}

impl Contents {
    fn new(file: FileTable, folder: &str, report: &mut Report) -> (Self, DefaultsTable) {
        let defaults = file.defaults.unwrap_or_default();
        if defaults.result == Some(ResultMode::Template) {
            let why = "needs a 'template', so it belongs on an entry";
            defaults.keys.forbid(&["result"], why, report);
        }
        let entries = Entry::all(file.handlers, &defaults, folder, report);
        let server = file.server.unwrap_or_default();
        (Self { server, max_output: defaults.max_output, entries }, defaults)
    }

    fn of_whole(text: &str, syntax: Syntax, folder: &str, report: &mut Report) -> Self {
        let node = match syntax {
            Syntax::Toml => document::toml(text, report),
            Syntax::Json => document::json(text, report),
        };
        let file = node.and_then(|node| FileTable::read(node, report));
        if let Some(file) = file.as_ref().filter(|file| !file.keys.has("handlers")) {
            file.keys
                .report_missing("there is no 'handlers' table; begin with [handlers.NAME]", report);
        }
        Self::new(file.unwrap_or_default(), folder, report).0
    }

    fn with_names(self) -> (Self, Names) {
        let names = Names::new(self.entries.iter().map(|entry| entry.name.value.as_str()));
        (self, names)
    }
}

impl ResolvedFile {
    /// Keeps whatever could be read, so that later checks can still look at it.
    pub(crate) fn new(source: Source, syntax: Syntax, folder: String, report: &mut Report) -> Self {
        let is_distinct = |(_, names): &(_, Names)| {
            names.iter().enumerate().all(|(position, name)| names.find(name) == Some(position))
        };
        let chunked = matches!(syntax, Syntax::Toml).then(|| chunks::load(&source.text, &folder));
        let (Contents { server, max_output, entries }, names) =
            (chunked.flatten().map(Contents::with_names).filter(is_distinct)).unwrap_or_else(
                || Contents::of_whole(&source.text, syntax, &folder, report).with_names(),
            );
        let file = Self { source, folder, server, max_output, entries, names };
        file.find_cycles(report);
        file
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.names.find(name)
    }

    /// Whether the file has `entry` confirmed, or holds its result to a size or a schema.
    pub(crate) fn adds_checks(&self, entry: &Entry) -> bool {
        entry.confirm.is_some()
            || entry.max_output.or(self.max_output).is_some()
            || entry.output_schema.is_some()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.value.as_str())
    }

    /// A depth-first search with a stack of its own, since a chain of calls may be as long as the file.
    fn find_cycles(&self, report: &mut Report) {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states = vec![State::New; self.entries.len()];
        let mut path = Vec::new();
        for root in 0..self.entries.len() {
            if states[root] == State::New {
                states[root] = State::Open;
                path.push((root, self.entries[root].calls()));
            }
            while let Some((caller, calls)) = path.last_mut() {
                let Some(name) = calls.next().map(|call| &call.method) else {
                    states[*caller] = State::Done;
                    path.pop();
                    continue;
                };
                match self.position(&name.value).map(|callee| (callee, states[callee])) {
                    Some((callee, State::New)) => {
                        states[callee] = State::Open;
                        path.push((callee, self.entries[callee].calls()));
                    }
                    Some((_, State::Open)) => {
                        let (caller, callee) = (&self.entries[*caller].name.value, &name.value);
                        let message =
                            format!("a cycle: '{callee}' leads to '{caller}', which calls it here");
                        report
                            .add(name.span, message)
                            .help("a workflow cannot loop; a composite, in code, can");
                    }
                    _ => {}
                }
            }
        }
    }
}
