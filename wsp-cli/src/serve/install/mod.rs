//! `serve --mcp --install CLIENT`.

mod entry;
mod file;

use std::io;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgMatches};

pub(crate) use self::entry::Entry;
use crate::failure::{Failure, Result};
use crate::line::valued;
use crate::sys::settings_folder;
use crate::{output, text};

/// A program that starts MCP servers, and where it keeps those of its user.
struct Client {
    name: &'static str,
    title: &'static str,
    file: fn() -> Option<PathBuf>,
    /// The key of the object that holds the servers.
    servers: &'static str,
    /// Whether an entry names its transport.
    has_type: bool,
}

static CLIENTS: [Client; 4] = [
    Client {
        name: "claude-code",
        title: "Claude Code",
        file: || {
            let chosen = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty());
            Some(chosen.map(PathBuf::from).or_else(std::env::home_dir)?.join(".claude.json"))
        },
        servers: "mcpServers",
        has_type: true,
    },
    Client {
        name: "claude-desktop",
        title: "Claude Desktop",
        file: || Some(settings_folder()?.join("Claude").join("claude_desktop_config.json")),
        servers: "mcpServers",
        has_type: false,
    },
    Client {
        name: "cursor",
        title: "Cursor",
        file: || Some(std::env::home_dir()?.join(".cursor").join("mcp.json")),
        servers: "mcpServers",
        has_type: true,
    },
    Client {
        name: "vscode",
        title: "VS Code",
        file: || Some(settings_folder()?.join("Code").join("User").join("mcp.json")),
        servers: "servers",
        has_type: true,
    },
];

pub(super) fn flag() -> Arg {
    let flag = valued("install", "CLIENT", "Add this server to a client's config, and exit.")
        .value_parser(PossibleValuesParser::new(CLIENTS.iter().map(|client| client.name)))
        .requires("mcp")
        .conflicts_with_all(["check", "lines"]);
    if cfg!(feature = "http") { flag.conflicts_with("http") } else { flag }
}

/// Puts `entry` in the config of the client that `flags` name.
pub(crate) fn run(entry: &Entry, flags: &ArgMatches) -> Result<u8> {
    let name = flags.get_one::<String>("install").map_or("", String::as_str);
    let Some(client) = CLIENTS.iter().find(|client| client.name == name) else {
        return Err(Failure::not_among("--install", name, CLIENTS.iter().map(|one| one.name)));
    };
    let no_home = || Failure::io("find the home folder", io::ErrorKind::NotFound.into());
    let path = (client.file)().ok_or_else(no_home)?;
    let verb = if file::edit(&path, client, entry)? { "Updated" } else { "Added" };
    let command = crate::sys::join_words(entry.words.iter().map(String::as_str));
    let mut lines =
        vec![format!("{verb} '{}' in {}:", entry.name, path.display()), format!("  {command}")];
    lines.extend(entry.secrets.iter().map(|(flag, variable)| match variable {
        Some(variable) => {
            format!("--{flag} is secret and was left out; have the client set {variable}.")
        }
        None => format!("--{flag} is secret and was left out."),
    }));
    lines.push(format!("Restart {} to use it.", client.title));
    let report = String::from_iter(lines.iter().map(|line| text::literal(line) + "\n"));
    output::print(io::stdout(), report).map(|()| 0)
}
