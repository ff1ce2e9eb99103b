//! Every shape and feature, through each route that reaches it, at two sizes.

mod features;
mod shapes;

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;

use crate::call::Call;
use crate::call::Protocol::{Mcp, Wsp};
use crate::routes::{Route, System, contender};
use crate::row::{Row, Section};

/// The routes on which the layout of the JSON text matters.
const TEXT: &[Route] = &[Route::Bytes, Route::Pipelined(Wsp), Route::Pipelined(Mcp), Route::Cli];
const UNTYPED: &[Route] = &[TEXT[0], Route::Dispatch, TEXT[1], TEXT[2], TEXT[3]];
const ALL: &[Route] = &[TEXT[0], Route::Dispatch, Route::Typed, TEXT[1], TEXT[2], TEXT[3]];

/// One shape or feature, which gives a row for each route.
struct Case {
    name: &'static str,
    routes: &'static [Route],
    /// Whether a peer has the feature.
    is_peer: fn(System) -> bool,
    usual_size: usize,
    call: fn(usize) -> Result<Call>,
}

impl Case {
    /// A list, which every peer can take on every route.
    fn new(name: &'static str, call: fn(usize) -> Result<Call>) -> Self {
        Self { name, routes: ALL, is_peer: |_| true, usual_size: 300, call }
    }

    fn rows(self) -> impl Iterator<Item = Row> {
        let Self { name, routes, is_peer, usual_size, call } = self;
        routes.iter().map(move |&route| {
            Row::scaled(format!("{name}/{}", route.name()), usual_size, |size| {
                let entry = |&system| contender(system, route, Rc::new(move || call(size)));
                let systems = route.systems();
                let takes_part = |&&system: &&System| match system {
                    System::Wsp => true,
                    System::Pipe => false,
                    // Only the faster form of each peer, to save time.
                    System::Jsonrpsee if systems.contains(&System::JsonrpseeDirect) => false,
                    System::LspServer if systems.contains(&System::LspServerDirect) => false,
                    _ => is_peer(system),
                };
                systems.iter().filter(takes_part).map(entry).collect()
            })
        })
    }
}

pub fn section() -> Section {
    let rows = shapes::cases().into_iter().flat_map(Case::rows).chain(features::rows());
    let rows = rows.map(|row| Row { rounds: row.rounds.min(5), ..row }).collect();
    let sample_time = Duration::from_millis(10);
    Section { sample_time, ..Section::new("wide", "Other shapes and features", rows) }
}
