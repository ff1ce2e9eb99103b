//! The checks that cost time, made for an entry only when it is about to be used.

use std::sync::atomic::Ordering;

use serde_json::Value;

use super::link::LinkedEntry;
use crate::config::parse::read::Spanned;
use crate::config::parse::source::{Report, Span};
use crate::config::python::{ImportError, is_dotted_path};
use crate::config::resolve::step::MethodCall;
use crate::error::Error;
use crate::method::context::Context;
use crate::schema::view::SchemaView;

impl<'a> LinkedEntry<'a> {
    /// Everything that serving the entry needs. It runs no configured command.
    pub(crate) fn check_into(self, context: &Context, report: &mut Report) {
        self.compile(report);
        self.entry.params.check(report);
        for (program, span) in self.missing_programs() {
            let help = if program.contains(' ') {
                "no shell splits it, so give each argument as an item of its own"
            } else {
                "install it, put its folder on PATH, or give its path ({config_dir} is this file's folder)"
            };
            report.add(span, format!("cannot find the program '{program}'")).help(help);
        }
        for call in self.entry.calls() {
            if let Some(schema) = self.file.input_schema(&call.method.value) {
                check_with(call, &schema, report);
            }
        }
        if let Some(Spanned { value: path, span }) = self.entry.import()
            && self.state.function.is_none()
            && is_dotted_path(path)
            && let Err(ImportError { reason, known }) = self.file.python.check(path, context)
        {
            report
                .add(*span, format!("cannot import '{path}' in Python: {reason}"))
                .help("modules are found beside this file, in python3 (or $WSP_PYTHON), then in the working directory")
                .suggest(path, known.iter().map(String::as_str));
        }
    }

    pub(crate) fn check(self, context: &Context) -> Result<(), Error> {
        if self.state.has_passed_check.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut report = Report::default();
        self.check_into(context, &mut report);
        if context.is_cancelled() {
            return Err(Error::cancelled());
        }
        self.state.has_passed_check.store(report.is_empty(), Ordering::Relaxed);
        self.to_result(&report).map_err(|error| match self.missing_programs().next() {
            Some((program, _)) => {
                error.with_field("reason", "spawn-failed").with_field("program", program)
            }
            None => error,
        })
    }

    /// The part of the check whose mistakes would otherwise show only after a command has run.
    pub(crate) fn check_compiles(self) -> Result<(), Error> {
        let mut report = Report::default();
        self.compile(&mut report);
        self.to_result(&report)
    }

    fn to_result(self, report: &Report) -> Result<(), Error> {
        match report.is_empty() {
            true => Ok(()),
            // The line end leaves a blank line where the registry joins several entries' reports.
            false => Err(Error::failed(
                "invalid-config",
                self.file.resolved.source.render(report) + "\n",
            )),
        }
    }

    fn compile(self, report: &mut Report) {
        let reshapes =
            self.entry.steps.iter().map(|step| &step.reshape).chain([&self.entry.reshape]);
        reshapes.flat_map(|reshape| &reshape.transform).for_each(|filter| filter.check(report));
        for rule in self.entry.commands().flat_map(|command| &command.errors) {
            if let (Some(source), Some(Err(why))) = (&rule.pattern, rule.regex()) {
                report.add(source.span, why);
            }
        }
    }

    fn missing_programs(self) -> impl Iterator<Item = (&'a str, Span)> {
        self.entry.steps.iter().enumerate().filter_map(|(index, step)| {
            let command = step.command()?;
            let program = command.args.first()?.as_text()?.as_literal()?;
            // An earlier step may build it.
            let may_appear = index > 0 && program.contains(std::path::is_separator);
            (!may_appear && which::which(program).is_err())
                .then_some((program, command.program_span))
        })
    }
}

/// An undeclared param would be dropped without a word.
fn check_with(MethodCall { method, with }: &MethodCall, schema: &Value, report: &mut Report) {
    let Spanned { value: method, span } = method;
    let schema = SchemaView::new(schema);
    let (fields, before) = (schema.fields(), report.len());
    let known = || fields.iter().map(|field| field.name);
    for (Spanned { value: name, span }, _) in with {
        if !known().any(|known| known == name) && schema.other_keys().is_none() {
            report.add(*span, format!("'{method}' has no param '{name}'")).suggest(name, known());
        }
    }
    let is_given = |name| with.iter().any(|(key, _)| key.value == name);
    if report.len() == before {
        for field in fields.iter().filter(|field| field.is_required && !is_given(field.name)) {
            let message = format!("'{method}' needs the param '{}'", field.name);
            report.add(*span, message).help("give it in 'with'");
        }
    }
}
