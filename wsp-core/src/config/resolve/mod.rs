//! From tables to entries that can run, with every check that needs nothing outside the file.

mod args;
mod body;
mod chunks;
pub(crate) mod entry;
pub(crate) mod listing;
mod param_schema;
pub(crate) mod params;
mod resolver;
mod result;
mod roots;
pub(crate) mod step;
pub(crate) mod template;

use self::entry::Entry;
use self::listing::Listing;
use super::parse::document;
use super::parse::format::{DefaultsTable, FileTable, ResultMode, ServerTable};
use super::parse::read::FromNode;
use super::parse::source::{Report, Source};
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
    pub(crate) defaults: DefaultsTable,
    pub(crate) listings: Vec<Listing>,
    names: Names,
}

/// What a file, or the first part of one, holds.
struct Contents {
    server: ServerTable,
    defaults: DefaultsTable,
    listings: Vec<Listing>,
}

impl Contents {
    fn new(file: FileTable, folder: &str, report: &mut Report) -> Self {
        let defaults = file.defaults.unwrap_or_default();
        if defaults.result == Some(ResultMode::Template) {
            let why = "needs a 'template', so it belongs on an entry";
            defaults.keys.forbid(&["result"], why, report);
        }
        let entries = Entry::all(file.handlers, &defaults, folder, report);
        let listings = entries.map(|entry| Listing::new(entry, None)).collect();
        Self { server: file.server.unwrap_or_default(), defaults, listings }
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
        Self::new(file.unwrap_or_default(), folder, report)
    }

    fn with_names(self) -> (Self, Names) {
        let names = Names::new(self.listings.iter().map(|listing| listing.name.value.as_str()));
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
        let (Contents { server, defaults, listings }, names) =
            (chunked.flatten().map(Contents::with_names).filter(is_distinct)).unwrap_or_else(
                || Contents::of_whole(&source.text, syntax, &folder, report).with_names(),
            );
        let file = Self { source, folder, server, defaults, listings, names };
        file.find_cycles(report);
        file
    }

    pub(crate) fn entry(&self, position: usize) -> &Entry {
        let listing = &self.listings[position];
        if listing.kept().is_none() {
            // It had no mistake when it was first read.
            let report = &mut Report::default();
            let file = chunks::read(&self.source.text, listing.chunk.clone(), report);
            let handlers = file.and_then(|file| file.handlers);
            for entry in Entry::all(handlers, &self.defaults, &self.folder, report) {
                if let Some(position) = self.position(&entry.name.value) {
                    self.listings[position].entry.get_or_init(|| entry.into());
                }
            }
        }
        listing.kept().expect("its chunk holds it")
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.names.find(name)
    }

    /// Whether the file has `entry` confirmed, or holds its result to a size or a schema.
    pub(crate) fn adds_checks(&self, entry: &Entry) -> bool {
        entry.confirm.is_some()
            || entry.max_output.or(self.defaults.max_output).is_some()
            || entry.output_schema.is_some()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.listings.iter().map(|listing| listing.name.value.as_str())
    }

    /// A depth-first search with a stack of its own, since a chain of calls may be as long as the file.
    fn find_cycles(&self, report: &mut Report) {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states = vec![State::New; self.listings.len()];
        let calls = |at: usize| self.listings[at].kept().into_iter().flat_map(Entry::calls);
        let mut path = Vec::new();
        for root in 0..self.listings.len() {
            if states[root] == State::New {
                states[root] = State::Open;
                path.push((root, calls(root)));
            }
            while let Some((caller, unvisited)) = path.last_mut() {
                let Some(name) = unvisited.next().map(|call| &call.method) else {
                    states[*caller] = State::Done;
                    path.pop();
                    continue;
                };
                match self.position(&name.value).map(|callee| (callee, states[callee])) {
                    Some((callee, State::New)) => {
                        states[callee] = State::Open;
                        path.push((callee, calls(callee)));
                    }
                    Some((_, State::Open)) => {
                        let (caller, callee) = (&self.listings[*caller].name.value, &name.value);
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
