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
mod raw;
mod references;
mod remote;
mod screen;
mod serve;
mod terminal;
