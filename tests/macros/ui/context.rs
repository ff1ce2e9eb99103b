use wsp_core::{Context, params, register};

#[params]
struct Greet {}

#[register]
fn owned_context(_params: Greet, _context: Context) {}

fn main() {}
