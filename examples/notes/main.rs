//! A notebook of Markdown files. The samples in `docs/cli.md` run it.
//!
//! ```text
//! cargo run --example notes -- help
//! echo 'Buy milk' | cargo run --example notes -- note write todo
//! cargo run --example notes -- serve --mcp
//! ```

mod client;
mod note;
mod notebook;
mod reports;

use std::path::PathBuf;
use std::process::ExitCode;

use wsp_core::{Registry, params};

use crate::notebook::Notebook;

#[params]
struct Options {
    /// Where the notes are kept.
    #[param(env = "NOTES_DIR", default = "notes", value_name = "DIR")]
    dir: PathBuf,
    /// Say what is being done; twice for more.
    #[param(short = 'v', count)]
    verbose: u8,
}

fn setup(options: Options, registry: Registry) -> anyhow::Result<Registry> {
    match options.verbose {
        0 => {}
        1 => log::set_max_level(log::LevelFilter::Info),
        _ => log::set_max_level(log::LevelFilter::Debug),
    }
    Ok(registry.with_state(Notebook::new(options.dir)))
}

fn main() -> ExitCode {
    wsp_cli::Cli::new("notes", "1.0.0")
        .description("Keep notes in a folder.")
        .instructions("Notes are Markdown.")
        .setup(setup)
        .run()
}
