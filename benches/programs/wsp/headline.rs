//! The methods of the headline rows.

use bench_wsp::register_echoes;
use common::model::{Add, Sum};
use wsp_core::register;

/// Adds two numbers.
#[register]
fn add(params: Add) -> Sum {
    params.sum()
}

common::core_echoes!(register_echoes);
