//! One filter of a config file.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::pool::Pool;
use super::worker::{self, Request, failed};
use super::{Diagnostic, engine};
use crate::error::Error;
use crate::method::context::Context;
use crate::util::suggest::nearest;

pub(crate) struct Filter {
    code: String,
    outline: OnceLock<Box<engine::Outline>>,
    /// The variables that it reads and that do not exist, by their position in the outline.
    undefined: Vec<usize>,
    /// The workers that will run it, or its mistakes.
    checked: OnceLock<Result<Arc<Pool>, Vec<Diagnostic>>>,
}

impl Filter {
    pub(crate) fn new(code: String) -> Self {
        Self { code, outline: OnceLock::new(), undefined: Vec::new(), checked: OnceLock::new() }
    }

    fn outline(&self) -> &engine::Outline {
        self.outline.get_or_init(|| Box::new(engine::outline(&self.code)))
    }

    /// Loading a config does not parse the filters that cannot have a variable.
    fn outline_of_variables(&self) -> impl Iterator<Item = &engine::Outline> {
        self.code.contains('$').then(|| self.outline()).into_iter()
    }

    /// The outer variables that it reads, each without its `$`.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        self.outline_of_variables().flat_map(|outline| &outline.variables).map(|(name, _)| &**name)
    }

    /// The keys of `$params` that it reads, and where in the code each is.
    pub(crate) fn params(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        let params = self.outline_of_variables().flat_map(|outline| &outline.params);
        params.map(|(name, range)| (&**name, range.clone()))
    }

    /// Says which variables exist.
    pub(crate) fn bind(&mut self, exists: impl Fn(&str) -> bool) {
        let undefined = self.variables().enumerate().filter(|(_, name)| !exists(name));
        self.undefined = undefined.map(|(position, _)| position).collect();
    }

    /// Finds its mistakes. If it has none, a worker starts now, to be ready when the input is.
    pub(in crate::config) fn diagnostics(&self) -> &[Diagnostic] {
        self.checked().as_ref().err().map_or(&[], Vec::as_slice)
    }

    fn checked(&self) -> &Result<Arc<Pool>, Vec<Diagnostic>> {
        self.checked.get_or_init(|| {
            let outline = self.outline();
            let variables =
                self.undefined.iter().map(|&position| undefined(&outline.variables[position]));
            let regexes = outline.regexes.iter().filter_map(|(regex, range)| {
                Some(Diagnostic {
                    message: engine::regex_fault(regex)?,
                    range: range.clone(),
                    help: None,
                })
            });
            let mistakes: Vec<_> =
                outline.mistakes.iter().cloned().chain(variables).chain(regexes).collect();
            if mistakes.is_empty() { Ok(Pool::shared()) } else { Err(mistakes) }
        })
    }

    /// Takes and gives JSON text. `variable` gives a variable, named without its `$`.
    pub(crate) fn apply<'a>(
        &self,
        input: &str,
        variable: impl Fn(&str) -> Cow<'a, str>,
        time: Option<Duration>,
        context: &Context,
    ) -> Result<String, Error> {
        let pool = self
            .checked()
            .as_ref()
            .map_err(|mistakes| failed(format!("does not compile: {}", mistakes[0].message)))?;
        let variables: Vec<_> = self.variables().map(variable).collect();
        let request = Request { code: &self.code, input, variables: &variables };
        pool.with_worker(|process| worker::run(process, &request, time, context))
            .map_err(|error| failed(format!("could not start its worker process: {error}")))?
    }
}

fn undefined((name, range): &(String, Range<usize>)) -> Diagnostic {
    let help = match nearest(name, ["params"]) {
        Some(_) => "did you mean '$params'?",
        None => "a filter has $params, and $name for each earlier step with 'as'",
    };
    Diagnostic {
        range: range.clone(),
        message: format!("undefined variable '${name}' in a filter"),
        help: Some(help.into()),
    }
}
