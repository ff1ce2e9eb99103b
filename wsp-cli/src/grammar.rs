//! The built-in commands and flags, as help, completions and suggestions describe them.

/// The program that the command line belongs to.
pub(crate) struct Program {
    pub(crate) name: String,
    /// The name and any source flag: what a command line needs to reach the same methods again.
    pub(crate) invocation: String,
    pub(crate) version: String,
    pub(crate) description: String,
    /// The values of `--adapter`. `None` where the program has neither that flag nor `--tool`.
    pub(crate) adapters: Option<Vec<String>>,
}

/// A flag that does not come from a schema.
pub(crate) struct BuiltinFlag {
    pub(crate) name: &'static str,
    /// What help calls its value. Empty if it takes none.
    pub(crate) value: &'static str,
    pub(crate) about: &'static str,
}

/// A command that is not a method.
pub(crate) struct BuiltinCommand {
    pub(crate) name: &'static str,
    pub(crate) operand: &'static str,
    pub(crate) about: &'static str,
    pub(crate) flags: &'static [BuiltinFlag],
}

pub(crate) const KINDS: [&str; 3] = ["command", "composite", "workflow"];
pub(crate) const FORMATS: [&str; 4] = ["text", "json", "markdown", "openrpc"];
pub(crate) const SHELLS: [&str; 3] = ["bash", "zsh", "fish"];

const fn flag(name: &'static str, value: &'static str, about: &'static str) -> BuiltinFlag {
    BuiltinFlag { name, value, about }
}

static GLOBAL_FLAGS: [BuiltinFlag; 8] = [
    flag("config", "FILE", "Load methods from a TOML or JSON file."),
    flag("adapter", "NAME", "Manage environments with another tool."),
    flag("tool", "COMMAND", "Start another WSP server and use its methods."),
    flag("params-json", "JSON", "Params as a JSON object, or - to read one from stdin."),
    flag("raw", "", "Pass on a command's own output and exit status."),
    flag("limit", "NAME=VALUE", "Change a limit. May be repeated."),
    flag("help", "", "Show help."),
    flag("version", "", "Show the version."),
];

pub(crate) static COMMANDS: [BuiltinCommand; 3] = [
    BuiltinCommand {
        name: "help",
        operand: "[METHOD]",
        about: "List the methods, or describe one.",
        flags: &[
            flag("kind", "KIND", "List only methods of this kind."),
            flag("format", "FORMAT", "How to write it; text by default."),
        ],
    },
    BuiltinCommand {
        name: "serve",
        operand: "",
        about: "Serve the methods on stdio, over WSP or MCP.",
        flags: &[
            flag("lines", "", "Speak WSP with one message per line and no handshake."),
            flag("mcp", "", "Speak the Model Context Protocol."),
            flag("only", "GLOB", "Serve only the methods that match. May be repeated."),
            flag("jobs", "N", "Run at most this many requests at once."),
            flag("check", "", "Check everything that serving would need, and exit."),
        ],
    },
    BuiltinCommand {
        name: "completions",
        operand: "SHELL",
        about: "Print a completion script for bash, zsh or fish.",
        flags: &[],
    },
];

pub(crate) fn command(name: &str) -> Option<&'static BuiltinCommand> {
    COMMANDS.iter().find(|command| command.name == name)
}

/// Whether the command line has a use of its own for a word, so that no method may be called it.
pub(crate) fn is_reserved(name: &str) -> bool {
    name.starts_with('-') || command(name).is_some()
}

/// The name of the built-in command that has `flag`, which is written with its dashes.
pub(crate) fn command_with(flag: &str) -> Option<&'static str> {
    let name = flag.strip_prefix("--")?;
    let owner = COMMANDS.iter().find(|command| command.flags.iter().any(|own| own.name == name));
    owner.map(|command| command.name)
}

impl Program {
    /// The flags that may come before a method or command.
    pub(crate) fn global_flags(&self) -> impl Iterator<Item = &'static BuiltinFlag> {
        let has_sources = self.adapters.is_some();
        let flags = GLOBAL_FLAGS.iter();
        flags.filter(move |flag| match flag.name {
            "adapter" | "tool" => has_sources,
            "config" => cfg!(feature = "config"),
            _ => true,
        })
    }

    /// Whether `flag`, written with its dashes, is one of those.
    pub(crate) fn has_global_flag(&self, flag: &str) -> bool {
        self.global_flags().any(|own| flag.strip_prefix("--") == Some(own.name))
    }

    /// The flags that may follow `command`, or that may come first if there is none yet.
    pub(crate) fn flags(&self, command: Option<&BuiltinCommand>) -> Vec<&'static BuiltinFlag> {
        let Some(command) = command else { return self.global_flags().collect() };
        let shared = self.global_flags().filter(|flag| !matches!(flag.name, "raw" | "params-json"));
        command.flags.iter().chain(shared).collect()
    }

    /// The values that a flag accepts, if they are few.
    pub(crate) fn choices(&self, flag: &str) -> Vec<&str> {
        match flag {
            "kind" => KINDS.into(),
            "format" => FORMATS.into(),
            "adapter" => self.adapters.iter().flatten().map(String::as_str).collect(),
            _ => Vec::new(),
        }
    }
}
