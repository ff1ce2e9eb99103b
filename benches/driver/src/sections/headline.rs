//! The time for one call, at three sizes, against every peer.

use std::rc::Rc;

use crate::call::Call;
use crate::call::Protocol::{Mcp, Wsp};
use crate::routes::{Route, contender};
use crate::row::Target::{self, Beats, Within};
use crate::row::{Row, Section};
use crate::samples;

pub fn section() -> Section {
    let sizes: [(_, fn() -> Call); 3] =
        [("small", samples::small), ("medium", samples::medium), ("large", samples::large)];
    let routes = [
        (Route::Bytes, [Beats(4.0), Beats(3.5), Beats(3.0)].as_slice()),
        (Route::Pipelined(Wsp), &[Beats(4.0), Beats(3.0), Beats(3.5)]),
        // Across two cores, a small or medium call mostly times the waking of an idle one.
        (Route::RoundTrip(Wsp), &[Target::None, Target::None, Beats(2.5)]),
        (Route::OneCore(Wsp), &[Within(1.1), Beats(1.5)]),
        (Route::Pipelined(Mcp), &[Beats(20.0), Beats(6.0), Beats(12.0)]),
        (Route::RoundTrip(Mcp), &[Target::None, Target::None, Beats(6.0)]),
        (Route::OneCore(Mcp), &[Beats(2.8), Beats(3.0)]),
    ];
    let mut rows = Vec::new();
    for (route, targets) in routes {
        for ((size, sample), &target) in sizes.into_iter().zip(targets) {
            let entry = |&system| contender(system, route, Rc::new(move || Ok(sample())));
            let contenders = route.systems().iter().map(entry).collect();
            rows.push(Row::new(format!("{}/{size}", route.name()), target, contenders));
        }
    }
    Section { shows_all: true, ..Section::new("core", "Time for one call", rows) }
}
