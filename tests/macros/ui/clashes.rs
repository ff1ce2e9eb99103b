use wsp_core::{params, register};

#[params]
struct Flags {
    #[param(short, stdin)]
    file: String,
    #[param(short = 'f', conflicts_with = "quite", stdin)]
    force: bool,
    #[param(short = "q", env, complete = "names")]
    quiet: bool,
    #[param(secret, header = "Key")]
    key: String,
}

#[params]
struct Positions {
    #[param(positional)]
    from: Option<String>,
    #[param(positional)]
    to: String,
    #[param(rest)]
    args: Vec<String>,
    #[param(rest)]
    more: Vec<String>,
}

#[register(read_only, destructive, resource = "a://b", prompt, title = 3)]
fn contradictory() {}

fn show(count: &u32) -> String {
    count.to_string()
}

#[register(text = show)]
fn shown_as_another_type() -> bool {
    true
}

fn main() {}
