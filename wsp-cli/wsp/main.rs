//! The stock `wsp` command: Python environments over the built-in store, an adapter or a config.

mod backend;
mod environments;
mod helpers;
mod lock;
mod name;
mod parallel;
mod python;
mod sources;
mod state;
mod store;

use std::process::ExitCode;

fn main() -> ExitCode {
    wsp_cli::Cli::new("wsp", env!("CARGO_PKG_VERSION"))
        .sources(&sources::adapter_names(), sources::registry)
        .run()
}
