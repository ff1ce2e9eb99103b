use wsp_core::{Context, params, register};

#[params]
struct Greet {
    name: String,
}

struct Tool;

impl Tool {
    #[register]
    fn method(&self) {}
}

#[register]
fn generic<T>(_: T) {}

#[register]
fn opaque(_: impl Into<String>) {}

#[register]
fn two_params(_first: Greet, _second: Greet) {}

#[register]
fn context_first(_context: &Context, _params: Greet) {}

#[register]
unsafe fn dangerous() {}

fn main() {}
