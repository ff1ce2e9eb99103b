//! The checks that cost time, made for an entry only when it is about to be used.

use std::sync::atomic::Ordering;

use serde_json::Value;

use super::entry::Step;
use super::format::{Shape, Text};
use super::link::Bound;
use super::params::CONFIG_DIR;
use super::python::ImportError;
use super::read::{At, Named};
use super::scope::Scope;
use super::source::{Mistakes, Span};
use crate::error::Error;
use crate::method::context::Context;

impl Bound<'_> {
    /// Everything that serving the entry needs. It runs no configured command.
    pub(super) fn find_mistakes(self, context: &Context, mistakes: &mut Mistakes) {
        self.compile(mistakes);
        self.entry.params.check(mistakes);
        for (program, span) in self.missing_programs() {
            let help = if program.contains(' ') {
                "no shell splits it, so give each argument as an item of its own"
            } else {
                "install it, put its folder on PATH, or give its path ({config_dir} is this file's folder)"
            };
            mistakes.add(span, format!("cannot find the program '{program}'")).help(help);
        }
        for (callee, with) in self.entry.calls() {
            if let Some(schema) = self.linked.input_schema(&callee.value) {
                check_with(callee, with, &schema, mistakes);
            }
        }
        if let Some(At { value: path, span }) = self.python_path()
            && let Err(ImportError { reason, known }) = self.linked.python.check(path, context)
        {
            mistakes
                .add(*span, format!("cannot import '{path}' in Python: {reason}"))
                .help("modules are found beside this file, in python3 (or $WSP_PYTHON), then in the working directory")
                .suggest(path, known.iter().map(String::as_str));
        }
    }

    pub(super) fn check(self, context: &Context) -> Result<(), Error> {
        if self.link.has_passed_check.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut mistakes = Mistakes::default();
        self.find_mistakes(context, &mut mistakes);
        if context.is_cancelled() {
            return Err(Error::cancelled());
        }
        self.link.has_passed_check.store(mistakes.is_empty(), Ordering::Relaxed);
        self.refuse(&mistakes).map_err(|error| match self.missing_programs().next() {
            Some((program, _)) => {
                error.with_field("reason", "spawn-failed").with_field("program", program)
            }
            None => error,
        })
    }

    /// The part of the check whose mistakes would otherwise show only after a command has run.
    pub(super) fn check_compiles(self) -> Result<(), Error> {
        let mut mistakes = Mistakes::default();
        self.compile(&mut mistakes);
        self.refuse(&mistakes)
    }

    fn refuse(self, mistakes: &Mistakes) -> Result<(), Error> {
        match mistakes.is_empty() {
            true => Ok(()),
            // The line end leaves a blank line where the registry joins several entries' reports.
            false => Err(Error::failed(
                "invalid-config",
                self.linked.file.source.report(mistakes) + "\n",
            )),
        }
    }

    fn compile(self, mistakes: &mut Mistakes) {
        self.entry.filters().for_each(|filter| filter.check(mistakes));
        for (rule, regex) in self.entry.steps().iter().flat_map(Step::rules) {
            if let (Some(source), Some(Err(why))) = (&rule.pattern, regex) {
                mistakes.add(source.span, why);
            }
        }
    }

    fn missing_programs(self) -> impl Iterator<Item = (String, Span)> {
        let scope = Scope::new(self.entry, &self.linked.file.folder, Value::Null);
        self.entry.steps().iter().enumerate().filter_map(move |(index, step)| {
            let text: &Text = step.args().first()?.text()?;
            let is_known =
                text.template.placeholders().all(|placeholder| placeholder.name() == CONFIG_DIR);
            let program = is_known.then(|| scope.message(text))?;
            // An earlier step may build it.
            let may_appear = index > 0 && program.contains(std::path::is_separator);
            (!program.is_empty() && !may_appear && which::which(&program).is_err())
                .then_some((program, text.span))
        })
    }
}

/// An undeclared param would be dropped without a word.
fn check_with(callee: &At<String>, with: &Named<Shape>, schema: &Value, mistakes: &mut Mistakes) {
    let At { value: method, span } = callee;
    let known =
        || schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    let open_keywords = ["additionalProperties", "patternProperties", "oneOf", "anyOf", "allOf"];
    let is_open =
        open_keywords.iter().any(|keyword| schema.get(keyword).is_some_and(|value| value != false));
    let before = mistakes.0.len();
    for (At { value: name, span }, _) in &with.0 {
        if !is_open && schema["properties"].get(name).is_none() {
            mistakes.add(*span, format!("'{method}' has no param '{name}'")).suggest(name, known());
        }
    }
    let required = schema["required"].as_array().filter(|_| mistakes.0.len() == before);
    for name in required.into_iter().flatten().filter_map(Value::as_str) {
        if !with.0.iter().any(|(key, _)| key.value == name) {
            mistakes
                .add(*span, format!("'{method}' needs the param '{name}'"))
                .help("give it in 'with'");
        }
    }
}
