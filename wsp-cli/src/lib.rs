//! A complete command line for the methods that you register with [`wsp_core`].
//!
//! ```
//! use wsp_core::{params, register};
//!
//! #[params]
//! struct Greet {
//!     /// Who to greet.
//!     name: String,
//!     /// How often.
//!     #[param(default = 1, min = 1, max = 10)]
//!     times: u32,
//! }
//!
//! /// Greet someone.
//! #[register]
//! fn greet(params: Greet) -> String {
//!     format!("Hello, {}! ", params.name).repeat(params.times as usize)
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     wsp_cli::run!()
//! }
//! ```
//!
//! Built as `tool`, that program prints:
//!
//! ```text
//! $ tool greet --name Ada --times 2
//! Hello, Ada! Hello, Ada!
//! ```
//!
//! It has these commands:
//!
//! | Command | What it does |
//! | --- | --- |
//! | `tool greet --name Ada --times 2` | Checks the params, calls the method and prints its result: as text on a terminal, else as JSON |
//! | `tool help [METHOD]` | Describes the methods, as text, JSON, Markdown, OpenRPC or a man page |
//! | `tool serve` | Serves them on stdio over the Workflow Server Protocol, or with `--mcp` over MCP |
//! | `tool serve --http 3000` | Serves MCP and a plain API over HTTP |
//! | `tool completions SHELL` | Prints a completion script for bash, zsh, fish or PowerShell |
//! | `tool --config FILE …` | Adds the methods of a config file to any of these |
//!
//! Flags and help come from each method's schema. Stdout carries only the result. Whatever a
//! handler prints goes to stderr, as do errors, progress and the [`log`] records that `WSP_LOG`
//! selects. The exit code is 0 for success, 2 for an unknown flag or method, and 1 for any other
//! error.
//!
//! To add options of your own, state, middleware or a built-in config, use [`Cli`] in place of [`run!`].
//!
//! # Cargo features
//!
//! | Feature | Default | Adds |
//! | --- | --- | --- |
//! | `client` | yes | `--tool`, through `Cli::sources` |
//! | `completions` | yes | the `completions` command |
//! | `config` | yes | `--config` and `Cli::config` |
//! | `filters` | yes | jq filters in config files |
//! | `http` | yes | `serve --http` |
//! | `install` | yes | `serve --install` |
//! | `man` | yes | `help --format man` |
//! | `markdown` | yes | `help --format markdown` |
//! | `oauth` | yes | `serve --issuer` |
//! | `questions` | yes | a handler's questions on the terminal, and `--yes` |
//! | `search` | yes | `serve --search` |
//! | `program` | yes | the `wsp` program and its dependencies, which a tool of your own does not need |

// Some parts serve only a feature.
#![cfg_attr(not(feature = "markdown"), allow(dead_code))]

mod advice;
mod builtin;
mod call;
mod cli;
#[cfg(feature = "completions")]
mod completions;
mod dispatch;
mod failure;
mod flags;
mod help;
#[cfg(feature = "program")]
mod init;
mod limits;
mod line;
mod logger;
mod names;
mod output;
mod params;
mod params_json;
mod program;
mod progress;
#[cfg(feature = "questions")]
mod questions;
mod raw;
#[cfg(feature = "config")]
mod reload;
#[cfg(feature = "client")]
mod remote;
mod serve;
mod setup;
mod sources;
mod stdin;
mod sys;
mod target;
mod terminal;
mod text;
mod value;

pub use cli::Cli;
#[cfg(feature = "program")]
#[doc(hidden)]
pub use init::init_command;
pub use sources::Source;

/// Runs the command line over the methods linked into this program, and returns its
/// [`ExitCode`](std::process::ExitCode).
///
/// The tool takes the calling crate's name (its binary's, where that differs), version and
/// description. The [front page](crate) has an example.
#[macro_export]
macro_rules! run {
    () => {
        $crate::Cli::new(
            ::core::option_env!("CARGO_BIN_NAME").unwrap_or(::core::env!("CARGO_PKG_NAME")),
            ::core::env!("CARGO_PKG_VERSION"),
        )
        .description(::core::env!("CARGO_PKG_DESCRIPTION"))
        .run()
    };
}
