use wsp_core::register;

struct Tool;

impl Tool {
    #[register]
    fn method(&self) {}

    #[register]
    fn new() -> Self {
        Self
    }
}

#[register]
impl Tool {}

trait Service {
    #[register]
    fn serve();
}

fn main() {}
