//! Runs one command, and makes a result or an error of what it did.

use std::fs::canonicalize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use regex::bytes::Regex;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::output::is_text;
use super::render::{EnvVar, NOT_ENV_VARS, Renderer, Target, env_vars};
use super::scope::{Scope, as_text, to_json};
use crate::config::parse::format::ResultMode;
use crate::config::resolve::step::{CommandTemplate, ErrorRule};
use crate::environment::presets::with_error_data;
use crate::error::secrets::Secrets;
use crate::error::{Error, Violation};
use crate::method::content::Content;
use crate::method::context::Context;
use crate::process::{Inspector, Output, Shaping};

/// A command with one call's values in it.
pub(crate) struct RenderedCommand<'a> {
    template: &'a CommandTemplate,
    argv: Vec<String>,
    env: Vec<EnvVar>,
    cwd: Option<String>,
    stdin: Option<String>,
    timeout: Option<Duration>,
}

impl<'a> RenderedCommand<'a> {
    pub(crate) fn new(template: &'a CommandTemplate, renderer: &mut Renderer<'_>) -> Self {
        let mut command = Self {
            template,
            argv: renderer.argv(&template.args),
            env: renderer.scope.variables().chain(renderer.env(&template.settings.env)).collect(),
            cwd: renderer.optional(template.settings.cwd.as_ref(), Target::System),
            stdin: renderer.optional(template.stdin.as_ref(), Target::Data),
            timeout: renderer.scope.duration(&template.settings.timeout),
        };
        let requested = renderer.scope.entry.requested_command();
        if requested.is_some_and(|requested| std::ptr::eq(requested, template)) {
            command.apply_request(renderer);
        }
        command
    }

    /// Applies the request's `timeout`, and the `env` and `cwd` that the entry leaves alone.
    fn apply_request(&mut self, renderer: &mut Renderer<'_>) {
        let scope = renderer.scope;
        self.timeout = scope.timeout_or(self.timeout);
        match scope.unused_param("env").map(|env| env_vars(&to_json(env))) {
            Some(None) => renderer.add_violation(Violation::at(["env"], "format", NOT_ENV_VARS)),
            vars => self.env.extend(vars.flatten().unwrap_or_default()),
        }
        if let Some(Value::String(cwd)) = scope.unused_param("cwd") {
            let real = |folder: &str| canonicalize(scope.context.locate(folder.as_ref()));
            let own = real(self.cwd.as_deref().unwrap_or("."));
            if !real(cwd).is_ok_and(|cwd| own.is_ok_and(|own| own == cwd)) {
                let why = "must be the tool's own folder, since the tool may choose its project by \
                           folder and this entry does not use {cwd}";
                renderer.add_violation(Violation::at(["cwd"], "unsupported", why));
            }
        }
    }

    /// Gives JSON. `is_result` says that the output is, unchanged, the method's result.
    pub(crate) fn run(
        self,
        is_result: bool,
        scope: &Scope<'_>,
        context: &Context,
    ) -> Result<String, Error> {
        let Some(program) = self.argv.first().cloned() else {
            return Err(Error::failed("spawn-failed", "the command is empty"));
        };
        let mut command = context.command(self.argv).timeout(self.timeout);
        for (name, value) in self.env {
            command = match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(cwd) = self.cwd {
            command = command.cwd(context.locate(cwd.as_ref()));
        }
        if let Some(stdin) = self.stdin {
            command = command.stdin(stdin);
        }
        let CommandTemplate { mode, ok_exit, errors, settings, .. } = self.template;
        let cap = scope.text_cap().filter(|_| is_result && mode.is_output());
        let search = cap.and_then(|_| Search::new(errors));
        let inspector = search.clone().map(Search::into_inspector);
        let (strip_ansi, secrets) = (settings.strip_ansi, context.secrets());
        let command =
            command.shaping(Shaping { strip_ansi, cap, inspector, secrets: secrets.clone() });
        let reads_output = strip_ansi || errors.iter().any(|rule| rule.pattern.is_some());
        let command = if reads_output { command.passthrough(None) } else { command };
        let is_exec = *mode == ResultMode::Exec;
        let mime = scope.entry.mime().filter(|_| *mode == ResultMode::Content);
        let (output, bytes) = match mime {
            Some(mime) if !is_text(mime) => command.binary_output()?,
            _ if is_result && is_exec => (command.exec()?, Vec::new()),
            _ => (command.output()?, Vec::new()),
        };
        let found = |index: usize| Some(search.as_ref()?.0[index].1.load(Ordering::Relaxed));
        if let Some((_, rule)) =
            errors.iter().enumerate().find(|(at, rule)| rule.matches(&output, found(*at)))
        {
            return Err(rule.error(&output.masked(&secrets), &program, scope));
        }
        let status = output.exit_code;
        if !ok_exit.as_ref().map_or(status == 0 || is_exec, |ok| ok.contains(&status)) {
            return Err(output.masked(&secrets).bad_exit(&program));
        }
        if let Some(mime) = mime.filter(|mime| !is_text(mime)) {
            if bytes.is_empty() {
                let message = format!("'{program}' printed nothing, where {mime} was expected");
                return Err(output.masked(&secrets).failure(&program, "empty-output", message));
            }
            return scope.media(bytes, mime, is_result);
        }
        result(output, &program, *mode, context.limits().nesting, &secrets)
    }
}

impl Scope<'_> {
    /// A param with `env` that no placeholder names reaches the program by that variable, however
    /// it was given.
    fn variables(&self) -> impl Iterator<Item = EnvVar> {
        self.entry.params.by_name.iter().filter_map(|(name, param)| {
            let (variable, json) = (param.variable()?, to_json(self.unused_param(name)?));
            Some((variable.into(), Some(as_text(&json)?.into())))
        })
    }

    /// A param that was given, and that the entry makes no use of.
    fn unused_param(&self, name: &str) -> Option<&Value> {
        self.params.get(name).filter(|_| !self.entry.params.is_used(name))
    }

    /// The request's own `timeout`, if it has one. More than a `Duration` holds is no limit.
    pub(crate) fn timeout_or(&self, default: Option<Duration>) -> Option<Duration> {
        let seconds = self.params["timeout"].as_f64().filter(|_| self.entry.preset.runs_request);
        seconds.map_or(default, |seconds| Duration::try_from_secs_f64(seconds).ok())
    }
}

/// Refuses the parts of a request that a workflow with no command of its own would drop.
pub(crate) fn refuse_unused_request(renderer: &mut Renderer<'_>) {
    let scope @ Scope { entry, .. } = renderer.scope;
    if entry.is_workflow && entry.preset.runs_request && entry.requested_command().is_none() {
        let is_empty = |value: &Value| value.as_object().is_some_and(Map::is_empty);
        for name in ["cwd", "env", "timeout"] {
            if scope.unused_param(name).is_some_and(|value| !is_empty(value)) {
                let why = format!("is not supported, since no step uses {{{name}}}");
                renderer.add_violation(Violation::at([name], "unsupported", why));
            }
        }
    }
}

impl ResultMode {
    /// Whether the result is the output itself, which is capped as it is read.
    pub(super) fn is_output(self) -> bool {
        matches!(self, Self::Text | Self::Lines | Self::Exec | Self::Content)
    }
}

/// Each rule's regex, and whether it has been found, for output that is not all kept.
#[derive(Clone)]
struct Search(Arc<[(Option<Regex>, AtomicBool)]>);

impl Search {
    fn new(rules: &[ErrorRule]) -> Option<Self> {
        let unfound =
            |rule: &ErrorRule| (rule.regex().and_then(|it| it.clone().ok()), false.into());
        (!rules.is_empty()).then(|| Self(rules.iter().map(unfound).collect()))
    }

    fn into_inspector(self) -> Inspector {
        Arc::new(move |lines| {
            for (regex, is_found) in self.0.iter() {
                if regex.as_ref().is_some_and(|regex| regex.is_match(lines)) {
                    is_found.store(true, Ordering::Relaxed);
                }
            }
        })
    }
}

impl ErrorRule {
    /// `found` is the outcome of a search that was made while the output was read.
    fn matches(&self, output: &Output, found: Option<bool>) -> bool {
        let is_found = |regex: &Regex| {
            let texts = [&output.stderr, &output.stdout];
            found.unwrap_or_else(|| texts.iter().any(|text| regex.is_match(text.as_bytes())))
        };
        self.exit_codes.as_ref().is_none_or(|statuses| statuses.contains(&output.exit_code))
            && self.regex().is_none_or(|regex| regex.as_ref().is_ok_and(is_found))
    }

    fn error(&self, output: &Output, program: &str, scope: &Scope<'_>) -> Error {
        let failure = output.bad_exit(program);
        let message = self.message.as_ref().map(|message| scope.render_leniently(message));
        let mut error = Error::new(self.code, message.unwrap_or_else(|| failure.message().into()))
            .with_data(failure.data().cloned());
        if output.exit_code == 0 {
            error = error.with_field("reason", "matched-output");
        }
        with_error_data(error, &scope.params)
    }
}

struct Lines<'a>(&'a str);

impl Serialize for Lines<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.lines())
    }
}

fn result(
    mut output: Output,
    program: &str,
    mode: ResultMode,
    nesting: usize,
    secrets: &Secrets,
) -> Result<String, Error> {
    let stdout = &output.stdout;
    Ok(match mode {
        ResultMode::Json => crate::json::one_line(std::mem::take(&mut output.stdout), nesting)
            .map_err(|why| {
                let message = format!(
                    "'{program}' did not print JSON ({why}); for other output, set 'result'"
                );
                output.masked(secrets).failure(program, "invalid-json-output", message)
            })?,
        ResultMode::Lines => to_json(&Lines(stdout)),
        ResultMode::Text => {
            to_json(stdout.strip_suffix("\r\n").or(stdout.strip_suffix('\n')).unwrap_or(stdout))
        }
        ResultMode::Content => to_json(&Content::text(output.stdout)),
        ResultMode::Exec => to_json(&output),
        ResultMode::Template | ResultMode::None => "null".into(),
    })
}
