//! The stock `wsp` command: Python environments over the built-in store, an adapter or a config.

mod adapters;
mod cache;
mod discovery;
mod environments;
mod managers;
mod python;
mod store;
mod system;

use std::process::ExitCode;

fn main() -> ExitCode {
    // SAFETY: no other thread is running yet.
    unsafe { environments::restore_tool_settings() };
    wsp_cli::Cli::new("wsp", env!("CARGO_PKG_VERSION"))
        .sources(&adapters::names(), adapters::registry)
        .command(wsp_cli::init_command())
        .run()
}
