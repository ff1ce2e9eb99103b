use wsp_core::register;

struct Plain;

#[register]
fn generic<T, const N: usize>(_: T) {}

#[register]
fn opaque(_: impl Into<String>) {}

#[register(kind = "query", readonly, steps = "one", internal = "yes")]
unsafe fn everything_at_once(_a: u8, _b: u8, _c: u8) -> Plain {
    Plain
}

#[register]
fn iterator() -> impl Iterator<Item = u8> {
    [1].into_iter()
}

fn main() {}
