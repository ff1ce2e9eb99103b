//! The builder, and the choice of command.

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use lexopt::Parser;
use wsp_core::{Cancel, Registry, Signals};

use crate::args::{self, Action, Options};
use crate::failure::Result;
use crate::grammar::Program;
use crate::sources::Sources;
use crate::{call, completions, help, logger, output, serve};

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
}

impl Cli {
    /// A command line over the methods linked into this program. Help and completions call the
    /// program `name`.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        let (name, version): (String, _) = (name.into(), version.into());
        let (invocation, description) = (name.clone(), String::new());
        let program = Program { name, invocation, version, description, adapters: None };
        Self { program, sources: Sources::default() }
    }

    /// Sets the text at the top of the help.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.program.description = description.into();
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
        sources: impl FnOnce(crate::Source) -> anyhow::Result<Registry> + 'static,
    ) -> Self {
        self.program.adapters = Some(adapter_names.iter().map(|&name| name.into()).collect());
        self.sources.chooser = Some(Box::new(sources));
        self
    }

    /// Carries out the process's command line, and returns the status for `main` to return.
    ///
    /// Calling or serving a method takes over stdio for the rest of the process: from then on,
    /// prints go to stderr and stdin is empty.
    pub fn run(self) -> ExitCode {
        self.run_with(std::env::args_os().skip(1))
    }

    /// Like [`run`](Self::run), with these arguments. They do not include the program's name.
    pub fn run_with(self, args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        self.run_parser(Parser::from_args(args)).into()
    }

    fn run_parser(self, mut parser: Parser) -> u8 {
        logger::install();
        let parsed = args::parse(&self.program, &mut parser);
        // A server's stderr is read by a person, even through a pipe.
        let is_log = matches!(parsed, Ok((Action::Serve, _)));
        let outcome = parsed.and_then(|(action, options)| self.act(action, options, &mut parser));
        outcome.unwrap_or_else(|failure| {
            failure.report(is_log);
            failure.status
        })
    }

    fn act(self, action: Action, options: Options, parser: &mut Parser) -> Result<u8> {
        let Self { mut program, sources } = self;
        if let Some(origin) = &options.origin {
            program.invocation = format!("{} {}", program.name, origin.as_typed());
        }
        if let Action::Version = action {
            output::print(io::stdout(), &format!("{} {}\n", program.name, program.version))?;
            return Ok(0);
        }
        let cancel = Cancel::new();
        // Declared before the target, so that a signal ends the process only once its children have.
        let _signals = Signals::catch(cancel.clone());
        let target = sources.into_target(&options, &cancel, matches!(action, Action::Serve))?;
        match action {
            Action::Call(name) => call::run(&program, &*target, &name, options, parser, &cancel),
            Action::Help(topic) => {
                help::run(&program, &*target, topic.as_deref(), &options).map(|()| 0)
            }
            Action::Completions(shell) => completions::run(&program, &*target, shell).map(|()| 0),
            Action::Serve => serve::run(&program, target.registry()?, &options),
            Action::Version => Ok(0),
        }
    }
}
