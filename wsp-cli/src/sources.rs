//! Where the methods come from: the program, its configs, or another server.

#[cfg(feature = "config")]
use std::cell::RefCell;
use std::sync::Arc;

use wsp_core::{Cancel, Registry, Server};
#[cfg(feature = "config")]
use wsp_core::{Config, ConfigError};

use crate::builtin;
use crate::failure::Result;
use crate::line::{Options, Origin};
#[cfg(feature = "config")]
use crate::program::Program;
use crate::target::Target;

/// The source of methods that a command line chose, for [`Cli::sources`](crate::Cli::sources).
pub enum Source {
    /// No source flag was given.
    Default,
    /// `--config FILE`, loaded.
    #[cfg(feature = "config")]
    Config(Config),
    /// `--adapter NAME`.
    Adapter(String),
}

type Chooser = Arc<dyn Fn(Source) -> anyhow::Result<Registry> + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Sources {
    pub(crate) registry: Option<Registry>,
    #[cfg(feature = "config")]
    pub(crate) configs: Vec<Config>,
    /// Makes the registry, in place of `registry`.
    pub(crate) chooser: Option<Chooser>,
    /// What `--config` last loaded.
    #[cfg(feature = "config")]
    chosen: RefCell<Option<Config>>,
}

impl Sources {
    #[cfg_attr(not(feature = "client"), expect(unused_variables))]
    pub(crate) fn open(
        &self,
        origin: Option<&Origin>,
        options: &Options,
        cancel: &Cancel,
        is_serving: bool,
    ) -> Result<Box<dyn Target>> {
        #[cfg(feature = "client")]
        if let Some(Origin::Tool(words)) = origin {
            return Ok(Box::new(crate::remote::Remote::start(words, options, cancel, is_serving)?));
        }
        Ok(Box::new(self.local(origin, is_serving)?))
    }

    /// As [`Self::open`], for methods that run in this process.
    #[cfg_attr(not(feature = "config"), expect(unused_variables))]
    pub(crate) fn local(&self, origin: Option<&Origin>, is_serving: bool) -> Result<Registry> {
        let loaded = self.load(origin);
        #[cfg(feature = "config")]
        let loaded =
            loaded.map_err(|error| if is_serving { self.with_all_mistakes(error) } else { error });
        let registry = loaded?;
        registry.check_names(|name| Server::is_reserved(name) || builtin::is_reserved(name))?;
        Ok(registry)
    }

    #[cfg(feature = "config")]
    pub(crate) fn chosen_config(&self) -> Option<Config> {
        self.chosen.borrow().clone()
    }

    /// `program`, as the `[server]` tables of the loaded configs describe it.
    #[cfg(feature = "config")]
    pub(crate) fn describe(&self, program: &Program) -> Program {
        let mut program = program.clone();
        for config in self.configs.iter().chain(&self.chosen_config()) {
            for (field, text) in [
                (&mut program.name, config.server_name()),
                (&mut program.version, config.server_version()),
                (&mut program.instructions, config.server_instructions()),
            ] {
                text.into_iter().for_each(|text| *field = text.into());
            }
        }
        program
    }

    fn load(&self, origin: Option<&Origin>) -> anyhow::Result<Registry> {
        let source = match origin {
            #[cfg(feature = "config")]
            Some(Origin::Config(path)) => {
                Source::Config(self.chosen.borrow_mut().insert(Config::load(path)?).clone())
            }
            Some(Origin::Adapter(name)) => Source::Adapter(name.clone()),
            _ => Source::Default,
        };
        Ok(match (&self.chooser, source) {
            (Some(choose), source) => self.with_built_in(choose(source)?)?,
            #[cfg(feature = "config")]
            (None, Source::Config(config)) => self.own_registry()?.with_config(config)?,
            (None, _) => self.own_registry()?,
        })
    }

    fn own_registry(&self) -> anyhow::Result<Registry> {
        self.with_built_in(self.registry.clone().map_or_else(Registry::linked, Ok)?)
    }

    fn with_built_in(&self, registry: Registry) -> anyhow::Result<Registry> {
        #[cfg(feature = "config")]
        let registry = self.configs.iter().cloned().try_fold(registry, Registry::with_config)?;
        Ok(registry)
    }

    /// Whoever starts a server gets all of a config's mistakes at once, and not only the first kind.
    #[cfg(feature = "config")]
    fn with_all_mistakes(&self, error: anyhow::Error) -> anyhow::Error {
        let known = || {
            self.own_registry().ok().or(self.registry.clone()).or_else(|| Registry::linked().ok())
        };
        match error.downcast::<ConfigError>() {
            Ok(error) => error.complete(&known().unwrap_or_default()).into(),
            Err(other) => other,
        }
    }
}
