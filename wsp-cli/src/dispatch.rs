//! From the words of the command line to the command that they ask for.

use std::ffi::OsString;
use std::io;

use wsp_core::{Cancel, Error, Limits, Registry, Signals, code};

use crate::builtin::{self, Builtin};
use crate::failure::{Failure, Result};
use crate::line::{Line, Origin, Part, SOURCE_FLAGS};
use crate::names::{self, Found};
use crate::output::{self, Format};
use crate::program::Program;
use crate::setup::{self, Setup};
use crate::sources::Sources;
use crate::stdin::Stdin;
use crate::target::Target;
use crate::{advice, call, flags, help, serve};

/// One run of the program.
pub(crate) struct Run<'a> {
    pub(crate) line: Line<'a>,
    pub(crate) setup: Option<Setup>,
    pub(crate) cancel: Cancel,
    sources: &'a Sources,
}

/// Returns the exit status.
pub(crate) fn run(
    program: &Program,
    sources: &Sources,
    setup: Option<Setup>,
    words: Vec<OsString>,
) -> u8 {
    let reader = setup.as_ref().map(|setup| setup.reader.clone());
    let own = reader.as_ref().map(|reader| flags::of(reader.input_schema())).unwrap_or_default();
    let mut run = Run { line: Line::new(program, &own), setup, cancel: Cancel::new(), sources };
    let outcome = match flags::clash(&own) {
        Some(clash) => Err(call::clash_error("Cli::setup", &clash)),
        None => {
            // It outlives the target, so that a signal ends the process only once its children have.
            let _signals = Signals::catch(run.cancel.clone());
            run.start(words)
        }
    };
    outcome.unwrap_or_else(|failure| {
        let status = failure.status;
        failure.report(run.line.options.format);
        status
    })
}

impl Run<'_> {
    fn start(&mut self, mut words: Vec<OsString>) -> Result<u8> {
        let program = self.line.program;
        #[cfg(feature = "client")]
        if program.adapters.is_some() {
            crate::line::quote_tool_command(&mut words);
        }
        if let Some(method) = &program.default_method
            && !self.names_a_command(&words)
        {
            words.insert(0, method.into());
        }
        self.line
            .read_options(&mut words)
            .map_err(|failure| failure.see_help(&program.name, ""))?;
        let first = words.first().map(|word| word.to_string_lossy());
        match first.as_deref().map(builtin::find) {
            _ if self.line.options.version => self.version(),
            None => help::overview(&self.line, &*self.open(false)?),
            Some(Some(command)) => self.builtin(command, &words[1..]),
            Some(None) => self.method(words),
        }
    }

    /// Whether the first word after the options is a command other than the default method.
    pub(crate) fn names_a_command(&self, words: &[OsString]) -> bool {
        let (mut line, mut rest) = (self.line.clone(), words.to_vec());
        if line.read_options(&mut rest).is_err()
            || words[..words.len() - rest.len()].iter().any(|word| word == "--")
        {
            return false;
        }
        let Some(first) = rest.first().map(|word| word.to_string_lossy()) else { return false };
        let is_other_method = || {
            let origin = line.options.origin.as_ref().filter(|o| !matches!(o, Origin::Tool(_)));
            let target = self.sources.open(origin, &line.options, &self.cancel, false);
            target.is_ok_and(|target| {
                let mut entries = target.entries();
                entries.retain(|entry| Some(entry.name) != line.program.default_method.as_deref());
                names::method(&entries, &first).is_some() || names::is_group(&entries, &first)
            })
        };
        builtin::find(&first).is_some() || self.own_command(&first).is_some() || is_other_method()
    }

    pub(crate) fn version(&self) -> Result<u8> {
        let Program { name, version, .. } = self.line.program;
        output::print(io::stdout(), format!("{name} {version}\n")).map(|()| 0)
    }

    /// The methods of the source that the line has named.
    pub(crate) fn open(&self, is_serving: bool) -> Result<Box<dyn Target>> {
        let options = &self.line.options;
        self.sources.open(options.origin.as_ref(), options, &self.cancel, is_serving)
    }

    /// As [`Self::open`], or else the command of [`Cli::command`](crate::Cli::command) called `name`.
    pub(crate) fn open_for(&self, name: &str) -> Result<Box<dyn Target>> {
        match self.own_command(name) {
            Some(method) => Ok(Box::new(Registry::new().with_methods([method.clone()])?)),
            None => self.open(false),
        }
    }

    pub(crate) fn own_command(&self, name: &str) -> Option<&wsp_core::Method> {
        let found = self.line.program.commands.iter().find(|method| method.name() == name);
        found.filter(|_| self.line.options.origin.is_none())
    }

    fn builtin(&mut self, command: &Builtin, words: &[OsString]) -> Result<u8> {
        let name = &self.line.program.name;
        let see_help = |failure: Failure| failure.see_help(name, command.name);
        if self.line.options.raw || self.line.options.params_json.is_some() {
            return Err(see_help(Failure::usage(format_args!(
                "--raw and --params-json are for calling a method, not '{}'",
                command.name
            ))));
        }
        let (flags, operands) = self.line.read_builtin(command, words).map_err(see_help)?;
        if let Some(word) = operands.first().filter(|_| command.operand.is_empty()) {
            return Err(see_help(self.line.unexpected(word)));
        }
        match command.name {
            _ if self.line.options.version => self.version(),
            "help" if !(self.line.options.help && operands.is_empty()) => {
                let target = self.open_for(operands.first().map_or("", String::as_str))?;
                help::run(&self.line, &*target, &operands.join("/"), &flags)
            }
            _ if self.line.options.help => help::builtin(&self.line, command),
            #[cfg(feature = "completions")]
            "completions" => crate::completions::run(self, &operands).map_err(see_help),
            _ => self.serve(&flags),
        }
    }

    fn serve(&mut self, flags: &clap::ArgMatches) -> Result<u8> {
        // A server's stderr is read by a person, even through a pipe.
        self.line.options.format = Some(Format::Text);
        let (mut target, program) = (self.open(true)?, self.line.program);
        #[cfg(feature = "config")]
        let program = &self.sources.describe(program);
        // What `setup` makes of the methods cannot be made again.
        #[cfg(feature = "config")]
        let reloader = self.setup.is_none().then(|| crate::reload::Reloader::new(self.sources));
        // Stdin is the client's, so no option may read it.
        let options = self.line.own.to_json(None, &mut Stdin::taken_by("serve"))?;
        #[cfg(feature = "install")]
        let entry = flags.contains_id("install").then(|| {
            serve::install::Entry::new(program, &self.line, self.setup.as_ref(), &options, flags)
        });
        if let Some(registry) = target.local_mut() {
            setup::prepare(self.setup.take(), &self.line, &options, registry)?;
        }
        let registry = target.local_mut().map(std::mem::take);
        let registry = registry.map_or_else(|| target.registry(), Ok)?;
        let status = serve::run(
            program,
            registry,
            flags,
            #[cfg(feature = "config")]
            reloader.flatten(),
        );
        #[cfg(feature = "install")]
        if let Some(entry) = entry {
            // The server has only been checked.
            return status.and_then(|_| serve::install::run(&entry?, flags));
        }
        status
    }

    fn method(&mut self, mut words: Vec<OsString>) -> Result<u8> {
        let (target, origin) = self.open_for_call(&words)?;
        let see_help = |failure: Failure, line: &Line| failure.see_help(&line.invocation(), "");
        let found = names::find(&mut self.line, &*target, &mut words);
        match found.map_err(|failure| see_help(failure, &self.line))? {
            Found::Method(name) => call::run(self, target, origin, &name, words),
            _ if self.line.options.version => self.version(),
            Found::Group(name) if self.line.options.help => {
                help::group(&self.line, &*target, &name)
            }
            Found::Group(name) => {
                let entries = target.entries();
                let members = entries.iter().filter_map(|entry| names::within(&name, entry.name));
                let members = members.collect::<Vec<_>>().join(", ");
                let message = format!("'{name}' is a group; follow it with one of {members}");
                let failure = Failure::unknown(Error::new(code::METHOD_NOT_FOUND, message));
                Err(failure.see_help(&self.line.invocation(), &name))
            }
            Found::Nothing(name) => {
                let options = self.line.syntax(Part::Options).into_command();
                self.line.options.read_format(&options, &words);
                let next = words.first().and_then(|word| word.to_str());
                Err(see_help(unknown_method(&*target, &name, next), &self.line))
            }
        }
    }

    /// The methods that `words` may name, and their source. A source flag may follow the name,
    /// unless the method that has that name without it has such a param.
    fn open_for_call(&self, words: &[OsString]) -> Result<(Box<dyn Target>, Option<Origin>)> {
        let origin = self.line.options.origin.clone();
        let target = self.open_for(&words[0].to_string_lossy())?;
        let Some((flag, value)) = self.late_source(words).filter(|_| origin.is_none()) else {
            return Ok((target, origin));
        };
        if let Ok(Found::Method(name)) =
            names::find(&mut self.line.clone(), &*target, &mut words.to_vec())
        {
            let flags = flags::of(target.input_schema(&name)?);
            let syntax = self.line.syntax(Part::Method(&flags));
            let is_param = syntax.find(flag).is_none_or(|arg| arg.get_id() != flag);
            if is_param || flags.iter().any(|flag| flag.options.rest) {
                return Ok((target, None));
            }
        }
        let origin = Some(Origin::new(flag, value)?);
        Ok((self.sources.open(origin.as_ref(), &self.line.options, &self.cancel, false)?, origin))
    }

    /// The first source flag among `words`, and its value.
    fn late_source(&self, words: &[OsString]) -> Option<(&'static str, OsString)> {
        let mut words = words.iter().take_while(|&word| word != "--" && word != "--argv");
        while let Some(word) = words.next() {
            let Some(long) = word.to_str().and_then(|word| word.strip_prefix("--")) else {
                continue;
            };
            let (name, value) = long.split_once('=').map_or((long, None), |(n, v)| (n, Some(v)));
            if let Some(flag) = SOURCE_FLAGS.into_iter().find(|&flag| flag == name)
                && self.line.syntax(Part::Options).find(flag).is_some_and(|a| a.get_id() == flag)
            {
                return Some((flag, value.map(Into::into).or_else(|| words.next().cloned())?));
            }
        }
        None
    }

    /// The limits that a call of one of `target`'s methods keeps to.
    pub(crate) fn limits(&self, target: &dyn Target) -> Limits {
        self.line.options.limits.applied_to(target.limits().clone())
    }
}

/// `next` is the word after `name`, which may show what was meant.
pub(crate) fn unknown_method(target: &dyn Target, name: &str, next: Option<&str>) -> Failure {
    let entries = target.entries();
    let groups = entries.iter().filter_map(|entry| Some(entry.name.rsplit_once('/')?.0));
    let builtins = builtin::ALL.iter().map(|command| command.name);
    let known = entries.iter().map(|entry| entry.name).chain(groups).chain(builtins);
    Failure::unknown(Error::unknown_method(name, known))
        .suggest(advice::method(&entries, name, next))
}
