use wsp_core::{params, register};

#[register(descripton = "Misspelt.")]
fn misspelt() {}

#[register(kind = "query")]
fn bad_kind() {}

#[register("one", name = "two")]
fn named_twice() {}

#[register]
struct NoFunction;

#[params]
fn no_struct() {}

#[params]
struct Fields {
    #[param(maximum = 3)]
    count: u8,
}

fn main() {
    misspelt();
    bad_kind();
    no_struct();
}
