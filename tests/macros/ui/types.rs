use wsp_core::{params, register};

struct Plain;

#[params]
struct Greet {
    #[param(default = "once")]
    times: u32,
}

#[register]
fn params_without_derive(_: Plain) {}

#[register]
fn params_by_reference(_: &Greet) {}

#[register]
fn result_without_derive() -> Plain {
    Plain
}

#[register]
fn not_an_error() -> Result<u8, u8> {
    Err(1)
}

fn main() {}
