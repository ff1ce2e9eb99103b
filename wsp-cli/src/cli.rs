//! The builder.

use std::ffi::OsString;
use std::process::ExitCode;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use wsp_core::{Method, Registry};

use crate::program::Program;
use crate::setup::Setup;
use crate::sources::Sources;
use crate::{dispatch, logger};

/// A command line over a [`Registry`]. [`run!`](crate::run) is its short form.
///
/// ```
/// use wsp_core::{Context, Error, Registry, register};
///
/// struct Motto(&'static str);
///
/// /// Tell the motto.
/// #[register]
/// fn motto(context: &Context) -> Result<&'static str, Error> {
///     Ok(context.state::<Motto>()?.0)
/// }
///
/// let registry = Registry::linked()?.with_state(Motto("Festina lente"));
/// let status = wsp_cli::Cli::new("herald", "1.0.0").registry(registry).run_with(["motto"]);
/// assert_eq!(status, std::process::ExitCode::SUCCESS);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a command line does nothing until it is run"]
pub struct Cli {
    program: Program,
    sources: Sources,
    setup: Option<Setup>,
}

impl Cli {
    /// A command line over the methods linked into this program. Help and completions call the
    /// program `name`.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        let program = Program { name: name.into(), version: version.into(), ..Program::default() };
        Self { program, sources: Sources::default(), setup: None }
    }

    /// Sets the text at the top of the help.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.program.description = description.into();
        self
    }

    /// Says how to use the methods together. Help shows it, and `serve` tells MCP clients.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.program.instructions = instructions.into();
        self
    }

    /// Gives the tool options of its own, the fields of the `#[params]` struct `O`.
    ///
    /// `setup` runs once they are read: before a method is called, before `serve`, and before a
    /// `complete` function. It does not run for help or `--version`.
    ///
    /// ```
    /// use wsp_core::{Context, Error, Registry, params, register};
    ///
    /// #[params]
    /// struct Options {
    ///     /// Whose name to use.
    ///     #[param(env = "HERALD_USER", default = "stranger")]
    ///     user: String,
    /// }
    ///
    /// #[register]
    /// fn hail(context: &Context) -> Result<String, Error> {
    ///     Ok(format!("Hail, {}!", context.state::<Options>()?.user))
    /// }
    ///
    /// let status = wsp_cli::Cli::new("herald", "1.0.0")
    ///     .setup(|options: Options, registry: Registry| Ok(registry.with_state(options)))
    ///     .run_with(["hail", "--user", "Ada"]);
    /// assert_eq!(status, std::process::ExitCode::SUCCESS);
    /// ```
    pub fn setup<O: DeserializeOwned + JsonSchema + 'static>(
        mut self,
        setup: impl FnOnce(O, Registry) -> anyhow::Result<Registry> + 'static,
    ) -> Self {
        self.setup = Some(Setup::new(setup));
        self
    }

    /// As [`setup`](Self::setup), for an `async` function. It runs as an async handler does.
    pub fn setup_async<O, F>(self, setup: impl FnOnce(O, Registry) -> F + 'static) -> Self
    where
        O: DeserializeOwned + JsonSchema + 'static,
        F: Future<Output = anyhow::Result<Registry>>,
    {
        self.setup(|options, registry| {
            Registry::new().context().block_on(async { setup(options, registry).await })?
        })
    }

    /// Calls the method `name` when the line names no other, so that a tool can be one command:
    /// `tool PATTERN` and not `tool find PATTERN`.
    pub fn default_method(mut self, name: impl Into<String>) -> Self {
        self.program.default_method = Some(name.into());
        self
    }

    /// Lets a later flag replace an earlier one, as in `--hidden --no-hidden`, so that users can
    /// put flags in a shell alias. By default a param that is given twice is refused.
    pub fn last_flag_wins(mut self) -> Self {
        self.program.last_flag_wins = true;
        self
    }

    /// Adds a command that only the command line has, such as one that writes a first config file.
    ///
    /// It is never served, and is not offered together with `--config` or another source flag. An
    /// internal method may be given, such as one from `Registry::linked()?.method(name)`. Its result
    /// is printed as text, even to a pipe or a file, unless the line has `--json`.
    pub fn command(mut self, method: Method) -> Self {
        self.program.commands.push(method.with_internal(false));
        self
    }

    /// Uses this registry, with its state, middleware and limits, in place of the linked methods.
    pub fn registry(mut self, registry: Registry) -> Self {
        self.sources.registry = Some(registry);
        self
    }

    /// Adds the methods of a built-in config. A user's `--config` is added after it.
    #[cfg(feature = "config")]
    pub fn config(mut self, config: wsp_core::Config) -> Self {
        self.sources.configs.push(config);
        self
    }

    /// Lets the command line choose where the methods come from, as the `wsp` program does.
    ///
    /// This turns on `--adapter`, which takes one of `adapter_names`, and `--tool`. Unless `--tool`
    /// is given, `sources` makes the registry, in place of [`registry`](Self::registry).
    #[cfg(feature = "client")]
    pub fn sources(
        mut self,
        adapter_names: &[&str],
        sources: impl Fn(crate::Source) -> anyhow::Result<Registry> + Send + Sync + 'static,
    ) -> Self {
        self.program.adapters = Some(adapter_names.iter().map(|&name| name.into()).collect());
        self.sources.chooser = Some(std::sync::Arc::new(sources));
        self
    }

    /// Carries out the process's command line, and returns the status for `main` to return.
    ///
    /// Calling or serving a method takes over stdio for the rest of the process: from then on,
    /// prints go to stderr and stdin is empty.
    ///
    /// It takes `WSP_TOKEN` out of the environment, so call it before starting any thread of your own.
    pub fn run(self) -> ExitCode {
        #[cfg(feature = "http")]
        crate::serve::http::token();
        self.run_with(std::env::args_os().skip(1))
    }

    /// Like [`run`](Self::run), with these arguments. They do not include the program's name.
    pub fn run_with(self, args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        logger::install();
        let words = args.into_iter().map(Into::into).collect();
        dispatch::run(&self.program, &self.sources, self.setup, words).into()
    }
}
