//! Methods from a TOML or JSON file.
//!
//! Loading reads the file's tables (`parse`) and checks them into entries (`resolve`), and compiles
//! nothing. `run` joins the entries to a registry and calls them.

mod jq;
mod parse;
mod python;
mod resolve;
mod run;

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, io};

use serde_json::Value;

use self::parse::format;
use self::parse::source::{Report, Source};
use self::resolve::{ResolvedFile, Syntax};
use self::run::link::LinkedFile;
use crate::runtime::registry::Registry;

/// Methods described in TOML or JSON: commands, workflows and imports. Cloning is cheap.
///
/// ```
/// use serde_json::json;
/// use wsp_core::{Config, Registry};
///
/// let config = Config::from_toml("sort.toml", r#"
///     [handlers.sort]
///     command = ["sort"]
///     stdin = "{text}"
///     result = "lines"
/// "#)?;
/// let registry = Registry::new().with_config(config)?;
/// assert_eq!(registry.dispatch("sort", json!({ "text": "b\na" }))?, json!(["a", "b"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Config {
    file: Arc<ResolvedFile>,
    path: Option<Arc<Path>>,
}

impl Config {
    /// Reads a `.toml` or `.json` file and checks its structure. It compiles and runs nothing.
    /// A leading `~/` is the home folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = &match (path.as_ref().strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.as_ref().into(),
        };
        let label = path.display().to_string();
        let unreadable =
            |why: &dyn fmt::Display| ConfigError::plain(format!("cannot read {label}: {why}"));
        let text = fs::read_to_string(path).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => {
                unreadable(&"it is not UTF-8; save it with that encoding")
            }
            _ => unreadable(&error),
        })?;
        let syntax = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("toml") => Syntax::Toml,
            Some("json") => Syntax::Json,
            _ => return Err(unreadable(&"a config's name must end in .toml or .json")),
        };
        let path = std::path::absolute(path).map_err(|error| unreadable(&error))?;
        let config = Self::new(&label, text, syntax, path.parent().unwrap_or(&path))?;
        Ok(Self { path: Some(path.into()), ..config })
    }

    /// As [`load`](Self::load), for TOML text. `label` names it in errors, and `{config_dir}` is the
    /// working directory.
    pub fn from_toml(label: &str, text: &str) -> Result<Self, ConfigError> {
        Self::new(label, text.into(), Syntax::Toml, Path::new("."))
    }

    /// As [`from_toml`](Self::from_toml), for JSON text.
    pub fn from_json(label: &str, text: &str) -> Result<Self, ConfigError> {
        Self::new(label, text.into(), Syntax::Json, Path::new("."))
    }

    fn new(label: &str, text: String, syntax: Syntax, folder: &Path) -> Result<Self, ConfigError> {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
        let mut report = Report::default();
        let file = Arc::new(ResolvedFile::new(
            Source::new(label, text),
            syntax,
            folder.to_string_lossy().into(),
            &mut report,
        ));
        if report.is_empty() {
            Ok(Self { file, path: None })
        } else {
            Err(ConfigError { file: Some(file), report })
        }
    }

    /// The names of its methods, internal ones too.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.file.names()
    }

    /// The absolute path of its file, if it came from [`load`](Self::load).
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The `name` in its `[server]` table.
    pub fn server_name(&self) -> Option<&str> {
        self.file.server.name.as_deref()
    }

    /// The `version` in its `[server]` table.
    pub fn server_version(&self) -> Option<&str> {
        self.file.server.version.as_deref()
    }

    /// The `instructions` in its `[server]` table.
    pub fn server_instructions(&self) -> Option<&str> {
        self.file.server.instructions.as_deref().map(str::trim)
    }

    /// The JSON Schema of the format, for editors.
    pub fn json_schema() -> Value {
        format::json_schema()
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Config").field(&self.file.source.label).finish()
    }
}

impl Registry {
    /// Adds a config's methods. Its steps may call those already here.
    ///
    /// Fails if a name is taken, or a called method or an imported Rust function does not exist.
    /// Filters, programs and Python imports are left for [`check`](Self::check).
    pub fn with_config(self, Config { file, .. }: Config) -> Result<Self, ConfigError> {
        let mut report = Report::default();
        let linked = Arc::new(LinkedFile::new(file.clone(), &self, &mut report));
        if !report.is_empty() {
            return Err(ConfigError { file: Some(file), report });
        }
        // The names that are still shared belong to functions which their entries import.
        self.retain(|method| file.position(method.name()).is_none())
            .with_methods(linked.methods())
            .map_err(|error| ConfigError::plain(error.message().into()))
    }
}

/// The mistakes in a config. It displays as a compiler would report them, each with its line.
#[derive(Clone)]
pub struct ConfigError {
    file: Option<Arc<ResolvedFile>>,
    report: Report,
}

impl ConfigError {
    fn plain(message: String) -> Self {
        let mut report = Report::default();
        report.add(None, message);
        Self { file: None, report }
    }

    /// Adds the mistakes that [`Registry::with_config`] and [`Registry::check`] would have gone on to
    /// find, so that one report has them all. Like those, it imports the config's Python modules.
    #[must_use]
    pub fn complete(mut self, registry: &Registry) -> Self {
        if let Some(file) = &self.file {
            // A program may mean to withdraw its own method where the file binds that name.
            let others = registry.clone().retain(|method| file.position(method.name()).is_none());
            let linked = LinkedFile::new(file.clone(), &others, &mut self.report);
            for position in 0..file.listings.len() {
                linked.at(position).check_into(&registry.check_context(), &mut self.report);
            }
        }
        self
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nowhere = Source::new("", String::new());
        f.write_str(&self.file.as_ref().map_or(&nowhere, |file| &file.source).render(&self.report))
    }
}

impl fmt::Debug for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ConfigError {}
