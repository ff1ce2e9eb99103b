//! One call of an entry, from checked params to its result.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::command::{Invocation, check_forwarded, requested_timeout};
use super::data::{Data, to_json};
use super::entry::{Action, Body, Step, is_execute};
use super::fill::Filler;
use super::format::{Mode, Run, Timeout};
use super::link::Bound;
use super::scope::Scope;
use crate::error::Error;
use crate::error::Violation;
use crate::method::context::Context;
use crate::process::DEFAULT_TIMEOUT;
use crate::task::progress::Progress;
use crate::task::progress::Stream;

impl Bound<'_> {
    /// Gives the result as JSON.
    pub(super) fn call(
        self,
        params: Map<String, Value>,
        context: &Context,
    ) -> Result<String, Error> {
        let scope = self.scope(params)?;
        self.check_compiles()?;
        let result = match &self.entry.body {
            Body::Command(step) => self.step(step, true, &scope, context)?,
            Body::Import(_) => self.import(&scope, context)?,
            Body::Steps(steps) => self.workflow(steps, scope, context)?,
        };
        self.finish(result)
    }

    fn workflow(
        self,
        steps: &[Step],
        mut scope: Scope<'_>,
        context: &Context,
    ) -> Result<Data, Error> {
        self.rehearse(&scope, context, context.limits().nesting)?;
        let outer = &self.entry.outer;
        for (index, step) in steps.iter().enumerate() {
            // An inner workflow's count would be taken for the whole call's.
            if context.listener.is_some() && context.depth <= 1 {
                let (done, total) = (Some(index as f64), Some(steps.len() as f64));
                context.progress(Progress::Step { message: step.label(), done, total });
            }
            let result =
                self.step(step, index + 1 == steps.len() && !reshapes(outer), &scope, context);
            scope.results.push(result.map_err(|error| self.in_step(index, error))?);
        }
        if reshapes(outer) {
            return reshape(outer, scope.previous(), &scope, context);
        }
        Ok(scope.results.pop().expect("a workflow has a step"))
    }

    fn scope(&self, mut params: Map<String, Value>) -> Result<Scope<'_>, Error> {
        params.retain(|name, value| {
            !value.is_null() || !self.entry.params.by_name.contains_key(name)
        });
        let uses_cwd = self.entry.params.by_name.get("cwd").is_some_and(|slot| slot.used);
        if is_execute(&self.entry.name.value) && uses_cwd && !params.contains_key("cwd") {
            params.insert("cwd".into(), std::env::current_dir()?.to_string_lossy().into());
        }
        Ok(Scope::new(self.entry, &self.linked.file.folder, params.into()))
    }

    fn import(self, scope: &Scope<'_>, context: &Context) -> Result<Data, Error> {
        let params = to_json(scope.params());
        let result = match (&self.link.function, self.python_path()) {
            (Some(function), _) => Data::Json(
                function.invoke(&params, &withholding(reshapes(&self.entry.outer), context))?,
            ),
            (None, Some(path)) => {
                let timeout = requested_timeout(scope).or(self.entry.timeout(None));
                let time = timeout.map_or(Some(DEFAULT_TIMEOUT), |Timeout(time)| time);
                Data::Json(self.linked.python.call(&path.value, &params, time, context)?)
            }
            (None, None) => unreachable!("linking refuses any other import"),
        };
        reshape_own(&self.entry.outer, result, scope, context)
    }

    /// `is_result` says that the step's result is, unchanged, the entry's.
    fn step(
        self,
        step: &Step,
        is_result: bool,
        scope: &Scope<'_>,
        context: &Context,
    ) -> Result<Data, Error> {
        let is_result = is_result && !reshapes(&step.run);
        let mut filler = Filler::new(scope, context.limits().violations);
        let result = match &step.action {
            Action::Command(mode) => {
                let invocation = Invocation::new(step, &mut filler)?;
                filler.finish()?;
                let is_data = !is_result && !matches!(mode, Mode::None | Mode::Template);
                invocation.run(step, *mode, is_result, scope, &withholding(is_data, context))?
            }
            Action::Call(method, with) => {
                let params = to_json(&filler.with(with)?.0);
                filler.finish()?;
                Data::Json(withholding(!is_result, context).call_json(&method.value, &params)?)
            }
            Action::Transform => return reshape(&step.run, scope.previous(), scope, context),
        };
        reshape_own(&step.run, result, scope, context)
    }

    /// Goes through the steps without running them, and through those of the entries that they call,
    /// to refuse whatever can be refused before anything has happened.
    fn rehearse(
        self,
        scope: &Scope<'_>,
        context: &Context,
        levels_left: usize,
    ) -> Result<(), Error> {
        if context.is_cancelled() {
            return Err(Error::cancelled());
        }
        self.check(context)?;
        let mut filler = Filler::new(scope, context.limits().violations);
        let mut calls = Vec::new();
        for (index, step) in self.entry.steps().iter().enumerate() {
            match &step.action {
                Action::Command(_) => drop(Invocation::new(step, &mut filler)?),
                Action::Call(method, with) => {
                    calls.push((index, &method.value, filler.with(with)?))
                }
                Action::Transform => {}
            }
        }
        if let Some(template) = &self.entry.outer.template {
            filler.shape(template)?;
        }
        if let Body::Steps(_) = self.entry.body {
            check_forwarded(&mut filler);
        }
        filler.finish()?;
        calls.into_iter().try_for_each(|(index, method, (params, pending))| {
            let rehearsed = self.rehearse_call(method, params, &pending, context, levels_left);
            rehearsed.map_err(|error| self.in_step(index, error))
        })
    }

    fn rehearse_call(
        self,
        method: &str,
        mut params: Map<String, Value>,
        pending: &[&str],
        context: &Context,
        levels_left: usize,
    ) -> Result<(), Error> {
        if self.linked.entry(method).is_none() {
            context.check_method(method)?;
        }
        let json = to_json(&params);
        let mut violations =
            self.linked.checker(method).map_or(Vec::new(), |checker| checker.violations(&json));
        violations.retain(|violation| match violation.pointer().split('/').nth(1) {
            Some(param) => !pending.contains(&param),
            None => pending.is_empty(),
        });
        if !violations.is_empty() {
            return Err(Error::invalid_params(method, violations));
        }
        let Some((callee, levels_left)) = self.linked.entry(method).zip(levels_left.checked_sub(1))
        else {
            return Ok(());
        };
        for (name, slot) in &callee.entry.params.by_name {
            if let Some(default) = &slot.declared.default {
                params.entry(name).or_insert_with(|| default.clone());
            }
        }
        let mut scope = callee.scope(params)?;
        scope.pending = pending;
        callee.rehearse(&scope, context, levels_left)
    }

    fn in_step(self, index: usize, error: Error) -> Error {
        if error.code() == crate::error::code::CANCELLED {
            return error;
        }
        let step = &self.entry.steps()[index];
        let (number, name) = (index + 1, step.name.clone().unwrap_or_else(|| step.label()));
        let message =
            format!("{}: step {number} ({name}): {}", self.entry.name.value, error.message());
        error.with_message(message).with_field("step", number).with_field("step_name", name)
    }

    /// Holds the result of one of WSP's five methods to its shape.
    fn finish(self, result: Data) -> Result<String, Error> {
        let (json, name) = (result.into_json(), &self.entry.name.value);
        let is_right = is_execute(name) && self.entry.final_mode() == Some(Mode::Exec);
        let checker = (self.is_wsp() && !is_right).then(|| self.result_checker()).flatten();
        let violations = checker.map_or(Vec::new(), |checker| checker.violations(&json));
        if violations.is_empty() {
            return Ok(json);
        }
        let describe = |violation: &Violation| {
            violation.message().replacen("params", "it", 1).replacen("param", "field", 1)
        };
        let faults = violations.iter().take(5).map(describe).collect::<Vec<_>>().join("; ");
        let place = self.linked.file.source.location(self.entry.name.span);
        let message = format!("{name}: the result does not have WSP's shape: {faults}");
        if !self.is_verbatim() {
            return Err(Error::failed("invalid-result", format!("{message} (see {place})")));
        }
        log::warn!("{message}. To reshape it, give the entry at {place} a 'transform'.");
        Ok(json)
    }
}

fn reshapes(run: &Run) -> bool {
    run.template.is_some() || run.transform.is_some()
}

fn reshape_own(
    run: &Run,
    result: Data,
    scope: &Scope<'_>,
    context: &Context,
) -> Result<Data, Error> {
    if reshapes(run) { reshape(run, &result, scope, context) } else { Ok(result) }
}

/// Applies the template, the transform, or one after the other.
fn reshape(run: &Run, input: &Data, scope: &Scope<'_>, context: &Context) -> Result<Data, Error> {
    let mut filler = Filler::new(scope, context.limits().violations);
    let filled = run.template.as_ref().map(|template| filler.shape(template)).transpose()?;
    let filled = filled.map(|value| Data::Value(value.unwrap_or_default()));
    filler.finish()?;
    let Some(filter) = &run.transform else {
        return Ok(filled.unwrap_or(Data::Value(Value::Null)));
    };
    let input = filled.as_ref().unwrap_or(input).as_json();
    let timeout = run.timeout.or(scope.entry.timeout(None));
    let time = timeout.map_or(Some(DEFAULT_TIMEOUT), |Timeout(time)| time);
    filter.value.apply(&input, |name| scope.variable(name), time, context).map(Data::Json)
}

/// If `is_data`, keeps stdout out of the caller's progress: what a later step or a filter reads,
/// such as a token, is not the caller's to see.
fn withholding(is_data: bool, context: &Context) -> Cow<'_, Context> {
    let Some(listener) = context.listener.clone().filter(|_| is_data) else {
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
