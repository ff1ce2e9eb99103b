//! One call of an entry, from checked params to its result. Every result here is JSON text.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::command::{RenderedCommand, refuse_unused_request};
use super::render::Renderer;
use super::scope::Scope;
use crate::config::parse::format::ResultMode;
use crate::config::parse::read::Spanned;
use crate::config::parse::source::{Source, Span};
use crate::config::resolve::entry::Entry;
use crate::config::resolve::step::{EntryStep, MethodCall, Reshape, StepKind};
use crate::environment::presets::describe_result;
use crate::error::{Error, code};
use crate::json;
use crate::method::context::Context;
use crate::task::progress::{Progress, Stream};

/// How many different sets of params one `call` step is validated for in advance. Workflows that
/// each call the next twice can make exponentially many. The rest are validated as they start.
const MAX_VALIDATIONS_PER_STEP: usize = 64;

/// The params that each `call` step has been validated for, by the step's place in the file.
type Validated = HashMap<Span, HashSet<String>>;

impl Scope<'_> {
    pub(crate) fn run(mut self) -> Result<String, Error> {
        self.linked.check_before_call(self.context)?;
        if self.entry.is_workflow || self.entry.confirm.is_some() {
            self.validate_steps(self.context.limits().nesting, &mut Validated::new())?;
        }
        if let Some(question) = &self.entry.confirm
            && !self.context.confirm(self.render_leniently(question))?
        {
            let message = format!("{} was not confirmed, so nothing ran", self.entry.name.value);
            return Err(Error::failed("declined", message));
        }
        let result = match self.entry.is_workflow {
            true => self.run_workflow()?,
            false => self.run_step(&self.entry.steps[0], true)?,
        };
        let result = match self.entry.null_result.as_ref().filter(|_| result == "null") {
            Some(template) => Renderer::new(&self).json(template),
            None => self.check_result(result)?,
        };
        self.check_output_schema(&result)?;
        let is_capped = self.entry.final_mode().is_some_and(ResultMode::is_output);
        match is_capped || self.linked.source_mode() == Some(ResultMode::Content) {
            true => Ok(result),
            false => self.cap(result),
        }
    }

    fn run_workflow(&mut self) -> Result<String, Error> {
        let (context, Entry { steps, reshape, .. }) = (self.context, self.entry);
        for (index, step) in steps.iter().enumerate() {
            // An inner workflow's count would be taken for the whole call's.
            if context.listener.is_some() && context.depth <= 1 {
                let (done, total) = (Some(index as f64), Some(steps.len() as f64));
                context.progress(Progress::Step { message: step.label.clone(), done, total });
            }
            let result = self.run_step(step, index + 1 == steps.len() && reshape.is_empty());
            self.results.push(result.map_err(|error| self.in_step(index, error))?);
        }
        match reshape.is_empty() {
            true => Ok(self.results.pop().expect("a workflow has a step")),
            false => self.reshape(reshape, self.previous()),
        }
    }

    /// `is_result` says that the step's result is, unchanged, the entry's.
    fn run_step(&self, step: &EntryStep, is_result: bool) -> Result<String, Error> {
        let is_result = is_result && step.reshape.is_empty();
        let is_unread = |mode| matches!(mode, ResultMode::None | ResultMode::Template);
        let is_shown = match step.command().map(|command| command.mode) {
            Some(ResultMode::Content) => false,
            mode => is_result || mode.is_some_and(is_unread),
        };
        let (context, mut renderer) = (&*hide_stdout(!is_shown, self.context), Renderer::new(self));
        renderer.validate(&step.reshape);
        let result = match &step.kind {
            StepKind::Command(template) => {
                let command = RenderedCommand::new(template, &mut renderer);
                renderer.finish()?;
                command.run(is_result, self, context)?
            }
            StepKind::Call(call) => {
                let (params, _) = renderer.call_params(call);
                renderer.finish()?;
                context.call_json(&call.method.value, &params)?
            }
            StepKind::Import(path) => match &self.linked.state.function {
                Some(function) => function.invoke(&self.json(None), context)?,
                None => {
                    let timeout = self.timeout_or(self.duration(&step.reshape.timeout));
                    self.linked.file.python.call(&path.value, &self.json(None), timeout, context)?
                }
            },
            StepKind::Transform => return self.reshape(&step.reshape, self.previous()),
        };
        self.reshape(&step.reshape, result.into())
    }

    fn reshape(&self, reshape: &Reshape, mut json: Cow<'_, str>) -> Result<String, Error> {
        if let Some(template) = &reshape.template {
            let mut renderer = Renderer::new(self);
            json = renderer.json(template).into();
            renderer.finish()?;
        }
        let Some(filter) = &reshape.transform else { return Ok(json.into_owned()) };
        let variable = |name: &str| self.json(self.entry.step_indexes.get(name).copied());
        filter.value.apply(&json, variable, self.duration(&reshape.timeout), self.context)
    }

    /// Goes through the steps without running them, and through those of the entries that they call,
    /// to refuse whatever can be refused before anything has happened.
    fn validate_steps(&self, levels_left: usize, validated: &mut Validated) -> Result<(), Error> {
        if self.context.is_cancelled() {
            return Err(Error::cancelled());
        }
        self.linked.check(self.context, Source::summarize)?;
        let (mut renderer, mut calls) = (Renderer::new(self), Vec::new());
        for (index, EntryStep { kind, reshape, .. }) in self.entry.steps.iter().enumerate() {
            match kind {
                StepKind::Command(template) => drop(RenderedCommand::new(template, &mut renderer)),
                StepKind::Call(call) => calls.push((index, call, renderer.call_params(call))),
                StepKind::Import(_) | StepKind::Transform => {}
            }
            renderer.validate(reshape);
        }
        renderer.validate(&self.entry.reshape);
        refuse_unused_request(&mut renderer);
        renderer.finish()?;
        for (index, call, (params, mut pending)) in calls {
            // Their values are read only when the call is made.
            let from_variables = self.linked.file.variable_params(&call.method.value).into_iter();
            let given = json::Reader::new(&params, usize::MAX);
            pending.extend(from_variables.filter(|name| given.member(name).is_none()));
            let seen = validated.entry(call.method.span).or_default();
            if seen.len() == MAX_VALIDATIONS_PER_STEP
                || !seen.insert(params.clone() + &pending.join(","))
            {
                continue;
            }
            let in_step = |error| self.in_step(index, error);
            let callee = self.validate_call(call, &params, &pending).map_err(in_step)?;
            if let Some((callee, levels_left)) = callee.zip(levels_left.checked_sub(1)) {
                let callee = Scope { pending_params: &pending, ..callee };
                callee.validate_steps(levels_left, validated).map_err(in_step)?;
            }
        }
        Ok(())
    }

    /// Gives the scope that the call would have, if the method is an entry of this file.
    fn validate_call(
        &self,
        call: &MethodCall,
        params: &str,
        pending: &[&str],
    ) -> Result<Option<Scope<'_>>, Error> {
        let (method, limits) = (&call.method.value, self.context.limits());
        let callee = self.linked.file.entry(method);
        if callee.is_none() {
            self.context.check_method(method)?;
        }
        let Some(checker) = self.linked.file.params_checker(method) else { return Ok(None) };
        let mut violations = checker.violations_within(params, limits);
        violations.retain(|violation| match violation.pointer().split('/').nth(1) {
            Some(param) => !pending.contains(&param),
            None => pending.is_empty(),
        });
        if !violations.is_empty() {
            return Err(Error::invalid_params(method, violations));
        }
        let params = || crate::schema::from_json_lenient(params).unwrap_or_default();
        callee.map(|callee| Scope::new(callee, params(), self.context)).transpose()
    }

    fn in_step(&self, index: usize, error: Error) -> Error {
        if error.code() == code::CANCELLED {
            return error;
        }
        let (entry, step) = (&self.entry.name.value, &self.entry.steps[index]);
        let (number, name) = (index + 1, step.name.as_deref().unwrap_or(&step.label));
        let message = format!("{entry}: step {number} ({name}): {}", error.message());
        error.with_message(message).with_field("step", number).with_field("step_name", name)
    }

    /// Holds the result to the shape that its preset gives it, if any.
    fn check_result(&self, json: String) -> Result<String, Error> {
        let entry @ Entry { name: Spanned { value: name, .. }, preset, .. } = self.entry;
        if preset.runs_request && entry.final_mode() == Some(ResultMode::Exec) {
            return Ok(json);
        }
        let violations = preset.result_violations(&json, self.context.limits());
        let Some(why) = describe_result(&violations) else { return Ok(json) };
        let place = self.linked.location();
        if !entry.is_verbatim() {
            return Err(Error::failed("invalid-result", format!("{name}: {why} (see {place})")));
        }
        log::warn!("{name}: {why}. To reshape it, give the entry at {place} a 'transform'.");
        Ok(json)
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
