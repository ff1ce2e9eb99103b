//! The command line and the client, as whole processes.

#[path = "../support/mod.rs"]
mod support;

mod advice;
mod calls;
mod client;
mod completions;
mod flags;
mod foreground;
mod harness;
mod help;
mod init;
mod install;
mod notes;
mod output;
mod params;
mod passthrough;
#[cfg(unix)]
mod questions;
mod raw;
mod references;
mod remote;
#[cfg(unix)]
mod screen;
mod serve;
#[cfg(unix)]
mod tab;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod terminal_output;
