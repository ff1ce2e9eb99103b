//! The checks that cost time, made for an entry only when it is about to be used.

use std::sync::atomic::Ordering;

use serde_json::Value;

use super::link::LinkedEntry;
use super::method::with_metadata;
use crate::config::parse::read::Spanned;
use crate::config::parse::source::{Report, Source, Span};
use crate::config::python::{ImportError, is_dotted_path};
use crate::config::resolve::entry::Entry;
use crate::config::resolve::step::{MethodCall, StepKind};
use crate::error::Error;
use crate::method::Method;
use crate::method::context::Context;
use crate::schema::view::{Field, SchemaView};

impl<'a> LinkedEntry<'a> {
    /// Adds the entry's mistakes, then what it needs and is not installed, and gives the number of
    /// the first kind. It runs no configured command.
    pub(crate) fn check_into(self, context: &Context, report: &mut Report) -> usize {
        let before = report.len();
        self.compile(report);
        self.entry.params.check(report);
        if report.len() == before {
            self.check_metadata(report);
        }
        for call in self.entry.calls() {
            if let Some(schema) = self.file.input_schema(&call.method.value) {
                check_with(call, &schema, report);
            }
        }
        self.check_function_params(report);
        self.warn_of_unused_params();
        let mut mistakes = report.len();
        for (program, span) in self.missing_programs() {
            let help = if program.contains(' ') {
                "no shell splits it, so give each argument as an item of its own"
            } else {
                "install it, put its folder on PATH, or give its path ({config_dir} is this file's folder)"
            };
            report.add(span, format!("cannot find the program '{program}'")).help(help);
        }
        if let Some(Spanned { value: path, span }) = self.entry.import()
            && self.state.function.is_none()
            && is_dotted_path(path)
            && let Err(ImportError { reason, known }) = self.file.python.check(path, context)
        {
            // The module is there, and has no such name.
            mistakes += usize::from(!known.is_empty());
            report
                .add(*span, format!("cannot import '{path}' in Python: {reason}"))
                .help("modules are found beside this file, in python3 (or $WSP_PYTHON), then in the working directory")
                .suggest(path, known.iter().map(String::as_str));
        }
        mistakes
    }

    /// Fails with the reason `spawn-failed` if all that is wrong is something not installed.
    pub(crate) fn check(
        self,
        context: &Context,
        describe: fn(&Source, &Report) -> String,
    ) -> Result<(), Error> {
        if self.state.has_passed_check.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut report = Report::default();
        let reason = if self.check_into(context, &mut report) > 0 {
            "invalid-config"
        } else {
            "spawn-failed"
        };
        if context.is_cancelled() {
            return Err(Error::cancelled());
        }
        self.state.has_passed_check.store(report.is_empty(), Ordering::Relaxed);
        if report.is_empty() {
            return Ok(());
        }
        self.state.has_failed_check.store(true, Ordering::Relaxed);
        let error = Error::failed(reason, describe(&self.file.resolved.source, &report));
        Err(self
            .missing_programs()
            .take(1)
            .fold(error, |error, (program, _)| error.with_field("program", program)))
    }

    /// The whole check if there is reason to doubt it. Otherwise only the part whose mistakes would
    /// show after a command has run.
    pub(crate) fn check_before_call(self, context: &Context) -> Result<(), Error> {
        let mut report = Report::default();
        self.compile(&mut report);
        match report.is_empty() && !self.state.has_failed_check.load(Ordering::Relaxed) {
            true => Ok(()),
            false => self.check(context, Source::summarize),
        }
    }

    /// Holds its metadata to the rules that a Rust function's has.
    fn check_metadata(self, report: &mut Report) {
        let Some(keys) = &self.entry.metadata else { return };
        let (Spanned { value: name, span }, schema) = (&self.entry.name, self.input_schema());
        let method = with_metadata(Method::new(name, |_, _| Ok(())), keys)
            .with_read_only(self.entry.read_only == Some(true))
            .with_input_schema(move || schema.clone())
            .with_location(self.location());
        if let Err(error) = method.check_metadata().and_then(|()| method.check_params()) {
            report.add(*span, error.message());
        }
    }

    /// A param that the entry declares, and that nothing takes, would be dropped without a word.
    fn check_function_params(self, report: &mut Report) {
        let Some(function) = self.state.function.as_ref().filter(|_| self.entry.is_verbatim())
        else {
            return;
        };
        let declared =
            self.entry.params.by_name.iter().filter(|_| self.entry.preset.input_schema().is_none());
        let names = declared.map(|(name, param)| (name.as_str(), param.declared.keys.span));
        check_names(function.name(), function.input_schema(), names, report);
    }

    /// Not a mistake, since files written for wspkit may have them.
    fn warn_of_unused_params(self) {
        let Entry { name, params, preset, steps, reshape, .. } = self.entry;
        let mut filters =
            steps.iter().map(|step| &step.reshape).chain([reshape]).flat_map(|it| &it.transform);
        let may_take_all = filters
            .any(|filter| filter.value.variables().any(|name| name == "params"))
            || steps
                .first()
                .is_some_and(|step| matches!(step.kind, StepKind::Import(_) | StepKind::Transform));
        if may_take_all || preset.is_standard() || preset.is_internal {
            return;
        }
        for (unused, param) in
            params.by_name.iter().filter(|(_, it)| !it.is_used && it.variable().is_none())
        {
            let place = self.file.resolved.source.location(param.declared.keys.span);
            log::warn!("{place}: nothing in '{}' uses the param '{unused}'", name.value);
        }
    }

    fn compile(self, report: &mut Report) {
        let reshapes =
            self.entry.steps.iter().map(|step| &step.reshape).chain([&self.entry.reshape]);
        reshapes.flat_map(|reshape| &reshape.transform).for_each(|filter| filter.check(report));
        if let (Some(schema), Some(Err(why))) = (&self.entry.output_schema, self.output_checker()) {
            report.add(schema.span, why);
        }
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

fn check_with(MethodCall { method, with }: &MethodCall, schema: &Value, report: &mut Report) {
    let (Spanned { value: method, span }, before) = (method, report.len());
    let names = || with.iter().map(|(key, _)| (key.value.as_str(), key.span));
    check_names(method, schema, names(), report);
    let fields = if report.len() == before { SchemaView::new(schema).fields() } else { Vec::new() };
    for Field { name, .. } in
        fields.iter().filter(|field| field.is_required && field.options.env.is_none())
    {
        if !names().any(|(given, _)| given == *name) {
            report
                .add(*span, format!("'{method}' needs the param '{name}'"))
                .help("give it in 'with'");
        }
    }
}

/// Reports each name that `method` would ignore, or take for another key than the one meant.
fn check_names<'a>(
    method: &str,
    schema: &Value,
    names: impl Iterator<Item = (&'a str, Span)>,
    report: &mut Report,
) {
    let schema = SchemaView::new(schema);
    let known: Vec<_> = schema.fields().iter().map(|field| field.name).collect();
    let fold = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    for (name, span) in names.filter(|(name, _)| !known.contains(name)) {
        let message = format!("'{method}' has no param '{name}'");
        match known.iter().find(|known| fold(known) == fold(name)) {
            Some(meant) => _ = report.add(span, message).help(format!("did you mean '{meant}'?")),
            None if schema.other_keys().is_none() => {
                report.add(span, message).suggest(name, known.iter().copied())
            }
            None => {}
        }
    }
}
