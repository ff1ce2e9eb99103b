use wsp_core::{Context, params, register};

#[params]
struct Greet {}

#[register]
fn owned_context(_params: Greet, _context: Context) {}

#[register]
fn only_an_owned_context(_context: Context) {}

#[register]
fn mutable_context(_params: Greet, _context: &mut Context) {}

#[register]
fn context_first(_context: &Context, _params: Greet) {}

fn main() {}
