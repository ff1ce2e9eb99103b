//! Runs one command, and makes a result or an error of what it did.

use std::fs::canonicalize;

use serde_json::{Map, Value};

use super::data::{Data, to_json};
use super::entry::{Action, Entry, Step, is_execute};
use super::fill::{Filler, NOT_VARIABLES, as_variables};
use super::format::{Mode, Timeout};
use super::scope::Scope;
use crate::error::Error;
use crate::error::code;
use crate::method::context::Context;
use crate::process::Output;

/// A command with its placeholders filled.
pub(super) struct Invocation {
    argv: Vec<String>,
    env: Vec<(String, String)>,
    cwd: Option<String>,
    stdin: Option<String>,
    timeout: Option<Timeout>,
}

impl Invocation {
    pub(super) fn new<'a>(step: &'a Step, filler: &mut Filler<'a>) -> Result<Self, Error> {
        let entry = filler.scope.entry;
        let argv = filler.argv(step.args())?;
        let mut env = Vec::new();
        for variables in
            [&entry.outer, &step.run].into_iter().flat_map(|run| &run.env).flat_map(|env| &env.0)
        {
            filler.variables(variables, &mut env)?;
        }
        let cwd = step.run.cwd.as_ref().or(entry.outer.cwd.as_ref());
        let cwd = cwd.map(|cwd| filler.optional(cwd, true)).transpose()?.flatten();
        let stdin = step.run.stdin.as_ref();
        let stdin = stdin.map(|stdin| filler.optional(stdin, false)).transpose()?.flatten();
        // Filled only to refuse the caller's values now, before the command has had its effect.
        if let Some(template) = &step.run.template {
            filler.shape(template)?;
        }
        let mut invocation = Self { argv, env, cwd, stdin, timeout: entry.timeout(Some(step)) };
        if requested_command(entry).is_some_and(|requested| std::ptr::eq(requested, step)) {
            invocation.honour_request(filler);
        }
        Ok(invocation)
    }

    /// Applies an execute request's `timeout`, and the `env` and `cwd` that the entry leaves alone.
    fn honour_request(&mut self, filler: &mut Filler<'_>) {
        let scope = filler.scope;
        self.timeout = requested_timeout(scope).or(self.timeout);
        if let Some(env) = unused(scope, "env") {
            match as_variables(env) {
                Some(variables) => self.env.extend(variables),
                None => filler.violation("env", "format", format!("param 'env' {NOT_VARIABLES}")),
            }
        }
        if let Some(Value::String(cwd)) = unused(scope, "cwd") {
            let own = canonicalize(self.cwd.as_deref().unwrap_or("."));
            if !canonicalize(cwd).is_ok_and(|cwd| own.is_ok_and(|own| own == cwd)) {
                let why = "param 'cwd' must be the tool's own folder, since the tool may choose its \
                           project by folder and this entry does not use {cwd}";
                filler.violation("cwd", "unsupported", why.into());
            }
        }
    }

    /// `is_result` says that the output is, unchanged, the method's result.
    pub(super) fn run(
        self,
        step: &Step,
        mode: Mode,
        is_result: bool,
        scope: &Scope<'_>,
        context: &Context,
    ) -> Result<Data, Error> {
        let Some(program) = self.argv.first().cloned() else {
            return Err(Error::failed("spawn-failed", "the command is empty"));
        };
        let mut command = context.command(self.argv);
        for name in
            [&scope.entry.outer, &step.run].into_iter().flat_map(|run| &run.env_remove).flatten()
        {
            command = command.env_remove(name);
        }
        for (name, value) in self.env {
            command = command.env(name, value);
        }
        if let Some(cwd) = self.cwd {
            command = command.cwd(cwd);
        }
        if let Some(stdin) = self.stdin {
            command = command.stdin(stdin);
        }
        if let Some(Timeout(timeout)) = self.timeout {
            command = command.timeout(timeout);
        }
        let output =
            if is_result && mode == Mode::Exec { command.exec() } else { command.output() }?;
        judge(&output, &program, step, mode, scope)?;
        result(output, &program, mode, context.limits().nesting)
    }
}

/// The step that runs an execute request's `argv`: the last `exec` command, or else the last one.
fn requested_command(entry: &Entry) -> Option<&Step> {
    let steps = if is_execute(&entry.name.value) { entry.steps() } else { &[] };
    let exec = steps.iter().rfind(|step| matches!(step.action, Action::Command(Mode::Exec)));
    exec.or_else(|| steps.iter().rfind(|step| matches!(step.action, Action::Command(_))))
}

/// A param that was given, and that the entry makes no use of.
fn unused<'a>(scope: &'a Scope<'_>, name: &str) -> Option<&'a Value> {
    scope
        .param(name)
        .filter(|_| scope.entry.params.by_name.get(name).is_some_and(|slot| !slot.used))
}

pub(super) fn requested_timeout(scope: &Scope<'_>) -> Option<Timeout> {
    let seconds = scope.param("timeout").filter(|_| is_execute(&scope.entry.name.value));
    seconds.and_then(Value::as_f64).map(Timeout::seconds)
}

/// Refuses what an execute workflow with no command of its own would silently drop.
pub(super) fn check_forwarded(filler: &mut Filler<'_>) {
    let scope = filler.scope;
    if is_execute(&scope.entry.name.value) && requested_command(scope.entry).is_none() {
        let is_empty = |value: &Value| value.as_object().is_some_and(Map::is_empty);
        for name in ["cwd", "env", "timeout"] {
            if unused(scope, name).is_some_and(|value| !is_empty(value)) {
                let why = format!("param '{name}' is not supported, since no step uses {{{name}}}");
                filler.violation(name, "unsupported", why);
            }
        }
    }
}

fn judge(
    output: &Output,
    program: &str,
    step: &Step,
    mode: Mode,
    scope: &Scope<'_>,
) -> Result<(), Error> {
    let status = output.exit_code;
    for (rule, regex) in step.rules() {
        if rule.exit_code.as_ref().is_some_and(|statuses| !statuses.0.contains(&status)) {
            continue;
        }
        let is_found = |regex: &regex::bytes::Regex| {
            [&output.stderr, &output.stdout].iter().any(|text| regex.is_match(text.as_bytes()))
        };
        if regex.is_some_and(|regex| !regex.as_ref().is_ok_and(is_found)) {
            continue;
        }
        let failure = output.bad_exit(program);
        let message = rule
            .message
            .as_ref()
            .map_or_else(|| failure.message().into(), |text| scope.message(text));
        let mut error = Error::new(rule.code.unwrap_or(code::EXECUTION_FAILED), message)
            .with_data(failure.data().cloned());
        if status == 0 {
            error = error.with_field("reason", "matched-output");
        }
        if let (code::ENVIRONMENT_NOT_FOUND, Some(id)) = (error.code(), scope.param("id")) {
            error = error.with_field("id", id.clone());
        }
        return Err(error);
    }
    match &step.run.ok_exit {
        Some(statuses) if statuses.0.contains(&status) => Ok(()),
        None if status == 0 || mode == Mode::Exec => Ok(()),
        _ => Err(output.bad_exit(program)),
    }
}

fn result(mut output: Output, program: &str, mode: Mode, nesting: usize) -> Result<Data, Error> {
    let mut stdout = std::mem::take(&mut output.stdout);
    Ok(match mode {
        Mode::Json => crate::json::one_line(stdout, nesting).map(Data::Json).map_err(|why| {
            let message =
                format!("'{program}' did not print JSON ({why}); for other output, set 'result'");
            output.failure(program, "invalid-json-output", message)
        })?,
        Mode::Lines => Data::lines(&stdout),
        Mode::Text => {
            let line_end = ["\r\n", "\n"].into_iter().find(|end| stdout.ends_with(end));
            stdout.truncate(stdout.len() - line_end.map_or(0, str::len));
            Data::Value(stdout.into())
        }
        Mode::Exec => Data::Json(to_json(&Output { stdout, ..output })),
        Mode::Template | Mode::None => Data::Value(Value::Null),
    })
}
