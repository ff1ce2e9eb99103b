//! A wsp tool with a method for every shape.

mod features;
mod headline;

use bench_wsp::{TypedCall, register_echoes, typed};
use common::model::{Add, List, Order, Sum, Text};
use wsp_core::{Context, Error, params, register};

common::wide_echoes!(register_echoes);

/// Returns its params.
#[register]
async fn later(params: List<Order>) -> List<Order> {
    params
}

#[params]
struct Count {
    #[param(min = 1)]
    calls: u32,
}

/// Counts up by calling `add`.
#[register(kind = "composite", steps = ["add"])]
fn count(params: Count, context: &Context) -> Result<Sum, Error> {
    (0..params.calls)
        .try_fold(Sum { sum: 0 }, |so_far, _| context.call("add", Add { a: so_far.sum, b: 1 }))
}

fn main() -> anyhow::Result<std::process::ExitCode> {
    let mut calls: Vec<(_, TypedCall)> =
        vec![("later", typed::<List<Order>>), ("texts", typed::<List<Text>>)];
    macro_rules! add_calls {
        ($($name:ident: $type:ty),*) => { $(calls.push((stringify!($name), typed::<$type>));)* };
    }
    common::wide_echoes!(add_calls);
    bench_wsp::run(&calls)
}
