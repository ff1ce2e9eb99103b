use wsp_core::{Context, params, register};

#[register]
fn bare(_name: String) {}

#[register]
fn borrowed(_name: &str) {}

#[register]
fn borrowed_with_context(_name: &str, _context: &Context) {}

#[register]
fn two(_a: i32, _b: i32) {}

#[register]
fn several(_name: &str, _times: u32, _loud: bool) {}

#[params]
struct Unit;

#[params]
struct Pair(u8, u8);

#[params]
struct Name(String);

#[params]
enum Colour {
    Red,
}

#[register]
fn unit(_: Unit) {}

#[register]
fn pair(_: Pair) {}

#[register]
fn newtype(_: Name) {}

#[register]
fn choice(_: Colour) {}

fn main() {}
