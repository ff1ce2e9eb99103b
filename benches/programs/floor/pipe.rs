//! The bare pipe: sends each message back unread.

use common::frames::{self, Framing};

fn main() -> anyhow::Result<()> {
    let lines = std::env::args().any(|arg| arg == "--lines");
    let framing = if lines { Framing::Lines } else { Framing::Headers };
    frames::serve(framing, |message, out| {
        framing.write(message, out);
        Ok(())
    })
}
