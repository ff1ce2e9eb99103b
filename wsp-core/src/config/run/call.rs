//! One call of an entry, from checked params to its result. Every result here is JSON text.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::command::{RenderedCommand, refuse_unused_request};
use super::link::LinkedEntry;
use super::render::Renderer;
use super::scope::Scope;
use crate::config::parse::format::ResultMode;
use crate::config::resolve::step::{EntryStep, Reshape, StepKind};
use crate::error::{Error, Subject, code};
use crate::method::context::Context;
use crate::task::progress::{Progress, Stream};

impl<'a> LinkedEntry<'a> {
    pub(crate) fn call(
        self,
        params: Map<String, Value>,
        context: &Context,
    ) -> Result<String, Error> {
        let scope = self.scope(params, &[])?;
        self.check_compiles()?;
        let result = match self.entry.is_workflow {
            true => self.run_workflow(scope, context)?,
            false => self.run_step(&self.entry.steps[0], true, &scope, context)?,
        };
        self.check_result(result, context)
    }

    fn scope(self, params: Map<String, Value>, pending: &'a [&'a str]) -> Result<Scope<'a>, Error> {
        let mut scope = Scope::new(self.entry, params, pending);
        if self.entry.preset.runs_request
            && self.entry.params.is_used("cwd")
            && scope.params["cwd"].is_null()
        {
            scope.params["cwd"] = std::env::current_dir()?.to_string_lossy().into();
        }
        Ok(scope)
    }

    fn run_workflow(self, mut scope: Scope<'_>, context: &Context) -> Result<String, Error> {
        self.validate_steps(&scope, context, context.limits().nesting)?;
        let (steps, reshape) = (&self.entry.steps, &self.entry.reshape);
        for (index, step) in steps.iter().enumerate() {
            // An inner workflow's count would be taken for the whole call's.
            if context.listener.is_some() && context.depth <= 1 {
                let (done, total) = (Some(index as f64), Some(steps.len() as f64));
                context.progress(Progress::Step { message: step.label.clone(), done, total });
            }
            let is_result = index + 1 == steps.len() && reshape.is_empty();
            let result = self.run_step(step, is_result, &scope, context);
            scope.results.push(result.map_err(|error| self.in_step(index, error))?);
        }
        if reshape.is_empty() {
            return Ok(scope.results.pop().expect("a workflow has a step"));
        }
        reshape.apply(scope.previous(), &scope, context)
    }

    /// `is_result` says that the step's result is, unchanged, the entry's.
    fn run_step(
        self,
        step: &EntryStep,
        is_result: bool,
        scope: &Scope<'_>,
        context: &Context,
    ) -> Result<String, Error> {
        let is_result = is_result && step.reshape.is_empty();
        let mut renderer = Renderer::new(scope, context);
        let result = match &step.kind {
            StepKind::Command(template) => {
                let command = RenderedCommand::new(template, &mut renderer);
                step.reshape.validate(&mut renderer);
                renderer.finish()?;
                let is_read = !matches!(template.mode, ResultMode::None | ResultMode::Template);
                command.run(is_result, scope, &hide_stdout(is_read && !is_result, context))?.into()
            }
            StepKind::Call(call) => {
                let (params, _) = renderer.call_params(call);
                renderer.finish()?;
                hide_stdout(!is_result, context).call_json(&call.method.value, &params)?.into()
            }
            StepKind::Import(path) => {
                let (params, timeout) = (scope.json(None), scope.timeout_or(step.reshape.timeout));
                Cow::Owned(match &self.state.function {
                    Some(function) => {
                        function.invoke(&params, &hide_stdout(!is_result, context))?
                    }
                    None => self.linked.python.call(&path.value, &params, timeout, context)?,
                })
            }
            StepKind::Transform => scope.previous(),
        };
        step.reshape.apply(result, scope, context)
    }

    /// Goes through the steps without running them, and through those of the entries that they call,
    /// to refuse whatever can be refused before anything has happened.
    fn validate_steps(
        self,
        scope: &Scope<'_>,
        context: &Context,
        levels_left: usize,
    ) -> Result<(), Error> {
        if context.is_cancelled() {
            return Err(Error::cancelled());
        }
        self.check(context)?;
        let (mut renderer, mut calls) = (Renderer::new(scope, context), Vec::new());
        for (index, step) in self.entry.steps.iter().enumerate() {
            match &step.kind {
                StepKind::Command(template) => drop(RenderedCommand::new(template, &mut renderer)),
                StepKind::Call(call) => {
                    calls.push((index, &call.method.value, renderer.call_params(call)))
                }
                StepKind::Import(_) | StepKind::Transform => {}
            }
            step.reshape.validate(&mut renderer);
        }
        self.entry.reshape.validate(&mut renderer);
        refuse_unused_request(&mut renderer);
        renderer.finish()?;
        calls.into_iter().try_for_each(|(index, method, (params, pending))| {
            self.validate_call(method, &params, &pending, context, levels_left)
                .map_err(|error| self.in_step(index, error))
        })
    }

    fn validate_call(
        self,
        method: &str,
        params: &str,
        pending: &[&str],
        context: &Context,
        levels_left: usize,
    ) -> Result<(), Error> {
        let callee = self.linked.entry(method);
        if callee.is_none() {
            context.check_method(method)?;
        }
        let checker = self.linked.params_checker(method);
        let mut violations = checker
            .map_or(Vec::new(), |checker| checker.violations_within(params, context.limits()));
        violations.retain(|violation| match violation.pointer().split('/').nth(1) {
            Some(param) => !pending.contains(&param),
            None => pending.is_empty(),
        });
        if !violations.is_empty() {
            return Err(Error::invalid_params(method, violations));
        }
        let Some((callee, levels_left)) = callee.zip(levels_left.checked_sub(1)) else {
            return Ok(());
        };
        let mut params: Map<_, _> = crate::schema::from_json(params).unwrap_or_default();
        for (name, param) in &callee.entry.params.by_name {
            if let Some(default) = &param.declared.default {
                params.entry(name).or_insert_with(|| default.clone());
            }
        }
        callee.validate_steps(&callee.scope(params, pending)?, context, levels_left)
    }

    fn in_step(self, index: usize, error: Error) -> Error {
        if error.code() == code::CANCELLED {
            return error;
        }
        let step = &self.entry.steps[index];
        let (number, name) = (index + 1, step.name.as_deref().unwrap_or(&step.label));
        let message =
            format!("{}: step {number} ({name}): {}", self.entry.name.value, error.message());
        error.with_message(message).with_field("step", number).with_field("step_name", name)
    }

    /// Holds the result of one of WSP's methods to its shape.
    fn check_result(self, json: String, context: &Context) -> Result<String, Error> {
        let entry = self.entry;
        let is_right = entry.preset.runs_request && entry.final_mode() == Some(ResultMode::Exec);
        let checker =
            (entry.preset.is_standard() && !is_right).then(|| self.result_checker()).flatten();
        let violations = checker
            .map_or(Vec::new(), |checker| checker.violations_within(&json, context.limits()));
        if violations.is_empty() {
            return Ok(json);
        }
        let faults: Vec<_> =
            violations.iter().take(5).map(|fault| fault.describe(Subject::Field)).collect();
        let (name, place) = (&entry.name.value, self.location());
        let message =
            format!("{name}: the result does not have WSP's shape: {}", faults.join("; "));
        if !entry.is_verbatim() {
            return Err(Error::failed("invalid-result", format!("{message} (see {place})")));
        }
        log::warn!("{message}. To reshape it, give the entry at {place} a 'transform'.");
        Ok(json)
    }
}

impl Reshape {
    /// Refuses the caller's values now, before a command has had its effect.
    fn validate(&self, renderer: &mut Renderer<'_>) {
        self.template.iter().for_each(|template| drop(renderer.json(template)));
    }

    fn apply(
        &self,
        mut json: Cow<'_, str>,
        scope: &Scope<'_>,
        context: &Context,
    ) -> Result<String, Error> {
        if let Some(template) = &self.template {
            let mut renderer = Renderer::new(scope, context);
            json = renderer.json(template).into();
            renderer.finish()?;
        }
        let Some(filter) = &self.transform else { return Ok(json.into_owned()) };
        let variable = |name: &str| scope.json(scope.entry.step_indexes.get(name).copied());
        filter.value.apply(&json, variable, self.timeout, context)
    }
}

/// If `is_hidden`, keeps stdout out of the caller's progress: what a later step or a filter reads,
/// such as a token, is not the caller's to see.
fn hide_stdout(is_hidden: bool, context: &Context) -> Cow<'_, Context> {
    let Some(listener) = context.listener.clone().filter(|_| is_hidden) else {
        return Cow::Borrowed(context);
    };
    Cow::Owned(context.with_progress(move |progress| match progress {
        Progress::Output { stream: Stream::Stdout, .. } => {}
        Progress::Output { stream, bytes, is_result: true } => {
            listener(&Progress::Output { stream: *stream, bytes: bytes.clone(), is_result: false });
        }
        _ => listener(progress),
    }))
}
