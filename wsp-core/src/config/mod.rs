//! Methods from a TOML or JSON file.
//!
//! Loading goes from text (`source`, `document`) through the format's types (`read`, `format`) to
//! checked entries (`params`, `uses`, `entry`, `file`), and compiles nothing. `link` joins those to
//! a registry, `check` compiles and finds what one entry needs, and `call` runs it.

mod call;
mod check;
mod command;
mod data;
mod document;
mod entry;
mod file;
mod fill;
mod format;
mod jq;
mod link;
mod method;
mod params;
mod python;
mod read;
mod scope;
mod source;
mod template;
mod uses;

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs, io};

use serde_json::Value;

use self::file::{File, Parser};
use self::link::Linked;
use self::source::{Mistakes, Source};
use crate::runtime::registry::Registry;

/// Methods described in TOML or JSON: commands, workflows and imports. Cloning is cheap.
///
/// ```
/// use serde_json::json;
/// use wsp_core::{Config, Registry};
///
/// let config = Config::from_toml("shout.toml", r#"
///     [handlers.shout]
///     command = ["tr", "a-z", "A-Z"]
///     stdin = "{text}"
///     result = "text"
/// "#)?;
/// let registry = Registry::new().with_config(config)?;
/// assert_eq!(registry.dispatch("shout", json!({ "text": "hello" }))?, "HELLO");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Config(Arc<File>);

impl Config {
    /// Reads a `.toml` or `.json` file and checks its structure. It compiles and runs nothing.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let label = path.display().to_string();
        let unreadable =
            |why: &dyn fmt::Display| ConfigError::plain(format!("cannot read {label}: {why}"));
        let text = fs::read_to_string(path).map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => {
                unreadable(&"it is not UTF-8; save it with that encoding")
            }
            _ => unreadable(&error),
        })?;
        let parse = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("toml") => document::toml,
            Some("json") => document::json,
            _ => return Err(unreadable(&"a config's name must end in .toml or .json")),
        };
        let path = std::path::absolute(path).map_err(|error| unreadable(&error))?;
        Self::new(&label, &text, parse, path.parent().unwrap_or(&path))
    }

    /// As [`load`](Self::load), for TOML text. `label` names it in errors, and `{config_dir}` is the
    /// working directory.
    pub fn from_toml(label: &str, text: &str) -> Result<Self, ConfigError> {
        Self::new(label, text, document::toml, Path::new("."))
    }

    /// As [`from_toml`](Self::from_toml), for JSON text.
    pub fn from_json(label: &str, text: &str) -> Result<Self, ConfigError> {
        Self::new(label, text, document::json, Path::new("."))
    }

    fn new(label: &str, text: &str, parse: Parser, folder: &Path) -> Result<Self, ConfigError> {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.into());
        let mut mistakes = Mistakes::default();
        let file = Arc::new(File::new(Source::new(label, text), parse, &folder, &mut mistakes));
        if mistakes.is_empty() {
            Ok(Self(file))
        } else {
            Err(ConfigError { file: Some(file), mistakes })
        }
    }

    /// The names of its methods, internal ones too.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.names()
    }

    /// The JSON Schema of the format, for editors.
    pub fn json_schema() -> Value {
        format::json_schema()
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Config").field(&self.0.source.label).finish()
    }
}

impl Registry {
    /// Adds a config's methods. Its steps may call those already here.
    ///
    /// Fails if a name is taken, or a called method or an imported Rust function does not exist.
    /// Filters, programs and Python imports are left for [`check`](Self::check).
    pub fn with_config(self, Config(file): Config) -> Result<Self, ConfigError> {
        let mut mistakes = Mistakes::default();
        let linked = Arc::new(Linked::new(file.clone(), &self, &mut mistakes));
        if !mistakes.is_empty() {
            return Err(ConfigError { file: Some(file), mistakes });
        }
        // The names that are still shared belong to functions which their entries import.
        self.retain(|method| file.position(method.name()).is_none())
            .with_methods((0..file.entries.len()).map(|position| method::method(&linked, position)))
            .map_err(|error| ConfigError::plain(error.message().into()))
    }
}

/// The mistakes in a config. It displays as a compiler would report them, each with its line.
#[derive(Clone)]
pub struct ConfigError {
    file: Option<Arc<File>>,
    mistakes: Mistakes,
}

impl ConfigError {
    fn plain(message: String) -> Self {
        let mut mistakes = Mistakes::default();
        mistakes.add(None, message);
        Self { file: None, mistakes }
    }

    /// Adds the mistakes that [`Registry::with_config`] and [`Registry::check`] would have gone on to
    /// find, so that one report has them all. Like those, it imports the config's Python modules.
    #[must_use]
    pub fn complete(mut self, registry: &Registry) -> Self {
        if let Some(file) = &self.file {
            // A program may mean to withdraw its own method where the file binds that name.
            let others = registry.clone().retain(|method| file.position(method.name()).is_none());
            let linked = Linked::new(file.clone(), &others, &mut self.mistakes);
            for position in 0..file.entries.len() {
                linked.at(position).find_mistakes(&registry.check_context(), &mut self.mistakes);
            }
        }
        self
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nowhere = Source::new("", "");
        f.write_str(
            &self.file.as_ref().map_or(&nowhere, |file| &file.source).report(&self.mistakes),
        )
    }
}

impl fmt::Debug for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ConfigError {}
