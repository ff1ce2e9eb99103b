//! Builds each measured program, the first time that a row needs it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Program {
    Empty,
    Pipe,
    Jsonrpsee,
    AsyncLsp,
    LspServer,
    Rmcp,
    TowerMcp,
    HyperEcho,
    /// A wsp tool with the headline methods.
    Tool,
    /// The same, with every other shape.
    Wide,
    Hundred,
    Thousand,
    One,
    Table,
    Clap,
    ClapThousand,
    /// The `wsp` binary.
    Stock,
    HelloWsp,
    HelloLean,
    HelloRmcp,
}

impl Program {
    /// Its package and its target.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Empty => ("bench-floor", "empty"),
            Self::Pipe => ("bench-floor", "pipe"),
            Self::Jsonrpsee => ("bench-jsonrpsee", "peer-jsonrpsee"),
            Self::AsyncLsp => ("bench-async-lsp", "peer-async-lsp"),
            Self::LspServer => ("bench-lsp-server", "peer-lsp-server"),
            Self::Rmcp => ("bench-rmcp", "peer-rmcp"),
            Self::TowerMcp => ("bench-tower-mcp", "peer-tower-mcp"),
            Self::HyperEcho => ("bench-hyper", "hyper-echo"),
            Self::Tool => ("bench-wsp", "wsp-tool"),
            Self::Wide => ("bench-wsp", "wsp-wide"),
            Self::Hundred => ("bench-wsp", "wsp-hundred"),
            Self::Thousand => ("bench-wsp", "wsp-thousand"),
            Self::One => ("bench-wsp", "wsp-one"),
            Self::Table => ("bench-wsp", "wsp-table"),
            Self::Clap => ("bench-clap", "peer-clap"),
            Self::ClapThousand => ("bench-clap", "peer-clap-thousand"),
            Self::Stock => ("wsp-cli", "wsp"),
            Self::HelloWsp => ("bench-hello-wsp", "hello-wsp"),
            Self::HelloLean => ("bench-hello-lean", "hello-lean"),
            Self::HelloRmcp => ("bench-hello-rmcp", "hello-rmcp"),
        }
    }

    /// The executable, built from the current source.
    pub fn path(self) -> Result<PathBuf> {
        static BUILT: Mutex<BTreeMap<Program, Result<PathBuf, String>>> =
            Mutex::new(BTreeMap::new());
        let mut built = BUILT.lock().expect("a build does not panic");
        let build = || self.build(None).map_err(|error| format!("{error:#}"));
        built.entry(self).or_insert_with(build).clone().map_err(anyhow::Error::msg)
    }

    pub fn command(self) -> Result<Command> {
        Ok(Command::new(self.path()?))
    }

    /// Builds this package alone, so that Cargo turns on no other contender's features.
    /// With a `target_dir`, it has Cargo's default release profile, as a user's build would.
    pub fn build(self, target_dir: Option<&Path>) -> Result<PathBuf> {
        let (package, target) = self.names();
        let (workspace, kind) =
            if self == Self::Stock { ("../..", "--bin") } else { ("..", "--bench") };
        let mut cargo = cargo_in(workspace);
        cargo
            .args(["build", "--message-format=json-render-diagnostics"])
            .args(["--package", package, kind, target])
            .stderr(Stdio::inherit());
        if let Some(folder) = target_dir {
            cargo.arg("--target-dir").arg(folder).args(["--quiet", "--profile", "default-release"]);
        } else {
            cargo.arg("--release");
        }
        let output = cargo.output().context("could not start Cargo")?;
        ensure!(output.status.success(), "could not build {target}");
        serde_json::Deserializer::from_slice(&output.stdout)
            .into_iter::<Value>()
            .find_map(|message| Some(message.ok()?["executable"].as_str()?.into()))
            .with_context(|| format!("Cargo made no executable for {target}"))
    }
}

/// Downloads every contender's dependencies, so that a timed build has none to wait for.
pub fn fetch() -> Result<()> {
    let status = cargo_in("..").args(["fetch", "--target", "host-tuple"]).status()?;
    ensure!(status.success(), "could not download the dependencies");
    Ok(())
}

/// Cargo, in a folder given from the driver's own.
fn cargo_in(workspace: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(workspace));
    cargo
}
