use wsp_core::register;

struct Tool;

impl Tool {
    #[register]
    fn version() -> u8 {
        1
    }
}

fn main() {}
