use wsp_core::params;

#[params]
struct Literals {
    #[param(min = 10, max = 1)]
    crossed: u8,
    #[param(default = -1, min = 0)]
    below: i8,
    #[param(default = "long", max = 2)]
    above: String,
    #[param(pattern = "(a")]
    unclosed: String,
    #[param(pattern = "^(?!-)")]
    look_ahead: String,
    #[param(pattern = "*.rs")]
    glob: String,
    #[param(minimum = 1, max, min = "1", pattern("a"))]
    all_at_once: u8,
    #[param]
    empty: u8,
    #[param(default)]
    #[serde(default)]
    doubled: u8,
    #[param(max = 1)]
    #[serde(flatten)]
    flattened: Inner,
}

#[params(deny_unknown_fields)]
struct Inner {}

#[params]
enum Size {
    #[param(default)]
    Small,
}

struct Forgotten {
    #[param(min = 1)]
    count: u8,
}

fn main() {}
