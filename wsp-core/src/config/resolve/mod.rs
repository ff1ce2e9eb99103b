//! From tables to entries that can run, with every check that needs nothing outside the file.

mod args;
mod body;
pub(crate) mod entry;
mod param_schema;
pub(crate) mod params;
mod resolver;
mod result;
mod roots;
pub(crate) mod step;
pub(crate) mod template;

use std::collections::HashMap;

use self::entry::Entry;
use super::parse::document::Node;
use super::parse::format::{FileTable, ResultMode, ServerTable};
use super::parse::read::FromNode;
use super::parse::source::{Report, Source};
use super::parse::values::Size;

pub(crate) type Parser = for<'a> fn(&'a str, &mut Report) -> Option<Node<'a>>;

pub(crate) struct ResolvedFile {
    pub(crate) source: Source,
    /// What `{config_dir}` stands for.
    pub(crate) folder: String,
    pub(crate) server: ServerTable,
    /// That of `[defaults]`.
    pub(crate) max_output: Option<Size>,
    pub(crate) entries: Vec<Entry>,
    positions: HashMap<String, usize>,
}

impl ResolvedFile {
    /// Keeps whatever could be read, so that later checks can still look at it.
    pub(crate) fn new(source: Source, parse: Parser, folder: String, report: &mut Report) -> Self {
        let file = parse(&source.text, report).and_then(|node| FileTable::read(node, report));
        if let Some(file) = file.as_ref().filter(|file| !file.keys.has("handlers")) {
            file.keys
                .report_missing("there is no 'handlers' table; begin with [handlers.NAME]", report);
        }
        let FileTable { server, defaults, handlers, .. } = file.unwrap_or_default();
        let (server, defaults) = (server.unwrap_or_default(), defaults.unwrap_or_default());
        if defaults.result == Some(ResultMode::Template) {
            defaults.keys.forbid(
                &["result"],
                "needs a 'template', so it belongs on an entry",
                report,
            );
        }
        let handlers = handlers.into_iter().flat_map(|table| table.0);
        let entries: Vec<_> = handlers
            .map(|(name, table)| Entry::new(name, table, &defaults, &folder, report))
            .collect();
        let positions = entries.iter().map(|entry| entry.name.value.clone()).zip(0..).collect();
        let file =
            Self { source, folder, server, max_output: defaults.max_output, entries, positions };
        file.find_cycles(report);
        file
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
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
