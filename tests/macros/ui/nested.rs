use wsp_core::params;

struct Owner;

#[params]
struct Pet {
    owner: Owner,
}

fn main() {}
