//! The stock `wsp` program.

use std::process::ExitCode;

use wsp_cli::{Cli, Source};
use wsp_core::Registry;

fn main() -> ExitCode {
    let registry = |source| match source {
        Source::Config(config) => Ok(Registry::new().with_config(config)?),
        Source::Default | Source::Adapter(_) => Ok(Registry::linked()?),
    };
    Cli::new("wsp", env!("CARGO_PKG_VERSION")).sources(&[], registry).run()
}
