//! A whole file's entries, with every check that needs nothing outside it.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::document::Node;
use super::entry::Entry;
use super::format;
use super::read::Read;
use super::source::{Mistakes, Source};

pub(super) type Parser = for<'a> fn(&'a str, &mut Mistakes) -> Option<Node<'a>>;

pub(super) struct File {
    pub(super) source: Source,
    /// What `{config_dir}` stands for.
    pub(super) folder: Value,
    pub(super) entries: Vec<Entry>,
    positions: HashMap<String, usize>,
}

impl File {
    /// Keeps whatever could be read, so that later checks can still look at it.
    pub(super) fn new(
        source: Source,
        parse: Parser,
        folder: &Path,
        mistakes: &mut Mistakes,
    ) -> Self {
        let file =
            parse(&source.text, mistakes).and_then(|node| format::File::read(node, mistakes));
        if let Some(file) = file.as_ref().filter(|file| !file.keys.has("handlers")) {
            file.keys.lacks("there is no 'handlers' table; begin with [handlers.NAME]", mistakes);
        }
        let handlers = file.and_then(|file| file.handlers).into_iter().flat_map(|table| table.0);
        let entries: Vec<_> =
            handlers.map(|(name, handler)| Entry::new(name, handler, mistakes)).collect();
        let positions = entries.iter().map(|entry| entry.name.value.clone()).zip(0..).collect();
        let file = Self { source, folder: folder.to_string_lossy().into(), entries, positions };
        file.find_cycles(mistakes);
        file
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.value.as_str())
    }

    /// A depth-first search with a stack of its own, since a chain of calls may be as long as the file.
    fn find_cycles(&self, mistakes: &mut Mistakes) {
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
                let Some((name, _)) = calls.next() else {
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
                        mistakes
                            .add(name.span, message)
                            .help("a workflow cannot loop; a composite, in code, can");
                    }
                    _ => {}
                }
            }
        }
    }
}
