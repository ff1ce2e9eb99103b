//! One thing that an entry does: a command, a call, an import or a transform.

use std::sync::OnceLock;
use std::time::Duration;

use regex::bytes::{Regex, RegexBuilder};

use super::resolver::{Accepts, IfAbsent, Resolver, sole_placeholder};
use super::template::{Arg, EnvChange, JsonTemplate, Reference, Template};
use crate::config::jq::Filter;
use crate::config::parse::format::{ErrorRuleTable, ResultMode, RunKeys};
use crate::config::parse::read::{GivenKeys, Spanned};
use crate::config::parse::source::Span;
use crate::config::parse::values::{RawArg, RawTimeout};
use crate::error::code;
use crate::schema::bad_pattern;

pub(crate) struct EntryStep {
    pub(crate) kind: StepKind,
    pub(crate) reshape: Reshape,
    /// What HELP calls a workflow's step.
    pub(crate) label: String,
    pub(crate) name: Option<String>,
    pub(crate) allow_dash: bool,
}

pub(crate) enum StepKind {
    Command(Box<CommandTemplate>),
    Call(MethodCall),
    Import(Spanned<String>),
    /// Passes the previous result to its transform.
    Transform,
}

pub(crate) struct MethodCall {
    pub(crate) method: Spanned<String>,
    pub(crate) with: Vec<(Spanned<String>, JsonTemplate)>,
}

/// What changes a result: a template, a transform, or one after the other.
#[derive(Default)]
pub(crate) struct Reshape {
    pub(crate) template: Option<JsonTemplate>,
    pub(crate) transform: Option<Spanned<Filter>>,
    pub(crate) timeout: Timeout,
}

#[derive(Clone, Default)]
pub(crate) struct Timeout {
    /// `None` is no limit.
    pub(crate) fixed: Option<Duration>,
    /// The seconds that replace it, if they are given.
    pub(crate) param: Option<Box<Reference>>,
}

/// What a step inherits from its entry, unless it has its own.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) env: Vec<EnvChange>,
    pub(crate) cwd: Option<Template>,
    pub(crate) timeout: Timeout,
    pub(crate) strip_ansi: bool,
}

pub(crate) struct CommandTemplate {
    pub(crate) args: Vec<Arg>,
    pub(crate) program_span: Span,
    pub(crate) settings: Settings,
    pub(crate) stdin: Option<Template>,
    pub(crate) mode: ResultMode,
    pub(crate) ok_exit: Option<Vec<i32>>,
    pub(crate) errors: Vec<ErrorRule>,
}

pub(crate) struct ErrorRule {
    pub(crate) pattern: Option<Spanned<String>>,
    regex: OnceLock<Result<Regex, String>>,
    pub(crate) exit_codes: Option<Vec<i32>>,
    pub(crate) code: i32,
    pub(crate) message: Option<Template>,
}

impl EntryStep {
    pub(crate) fn new(kind: StepKind, reshape: Reshape) -> Self {
        Self { kind, reshape, label: String::new(), name: None, allow_dash: false }
    }

    pub(crate) fn command(&self) -> Option<&CommandTemplate> {
        if let StepKind::Command(command) = &self.kind { Some(command) } else { None }
    }
}

impl Reshape {
    pub(crate) fn is_empty(&self) -> bool {
        self.template.is_none() && self.transform.is_none()
    }
}

impl ErrorRule {
    /// Its `match`, compiled when first needed.
    pub(crate) fn regex(&self) -> Option<&Result<Regex, String>> {
        let source = &self.pattern.as_ref()?.value;
        Some(self.regex.get_or_init(|| {
            // Without Unicode, (?i) needs no tables.
            let regex =
                RegexBuilder::new(source).multi_line(true).crlf(true).unicode(false).build();
            regex.map_err(|error| bad_pattern(source, &error))
        }))
    }
}

impl Resolver<'_> {
    pub(crate) fn settings(&mut self, run: &RunKeys, inherited: &Settings) -> Settings {
        let cwd = run.cwd.as_ref().map(|raw| self.folder(raw));
        Settings {
            env: inherited.env.iter().cloned().chain(self.env(run)).collect(),
            cwd: cwd.or_else(|| inherited.cwd.clone()),
            timeout: self.timeout(run.timeout.as_ref(), &inherited.timeout),
            strip_ansi: run.strip_ansi.unwrap_or(inherited.strip_ansi),
        }
    }

    /// What an entry with the keys `own` inherits from `[defaults]`, and failing that from `fallback`.
    pub(crate) fn default_settings(
        &mut self,
        own: &GivenKeys,
        has_commands: bool,
        fallback: Settings,
    ) -> Settings {
        let defaults = self.defaults;
        // A placeholder in a setting that the entry has no use for must not give it a param.
        let is_needed = |key| has_commands && !own.has(key);
        let mut run = RunKeys { strip_ansi: defaults.strip_ansi, ..RunKeys::default() };
        run.cwd = defaults.cwd.as_ref().filter(|_| is_needed("cwd")).cloned();
        let is_fixed = |timeout: &&RawTimeout| matches!(timeout, RawTimeout::Fixed(_));
        run.timeout =
            defaults.timeout.as_ref().filter(|it| is_fixed(it) || is_needed("timeout")).cloned();
        if has_commands {
            (run.env, run.env_remove) = (defaults.env.clone(), defaults.env_remove.clone());
        }
        self.settings(&run, &fallback)
    }

    pub(crate) fn timeout(&mut self, raw: Option<&RawTimeout>, inherited: &Timeout) -> Timeout {
        match raw {
            None => inherited.clone(),
            Some(RawTimeout::Fixed(fixed)) => Timeout { fixed: *fixed, param: None },
            Some(RawTimeout::Param(Spanned { value, span })) => {
                let is_param = |path: &&str| !path.contains('.') && !self.all_steps.contains(*path);
                let Some(name) = sole_placeholder(value).filter(is_param) else {
                    self.report.add(*span, "'timeout' takes one whole param, as in \"{seconds}\"");
                    return inherited.clone();
                };
                let param = self.reference(name, *span, IfAbsent::LeftOut, Accepts::Seconds);
                Timeout { fixed: inherited.fixed, param: Some(param.into()) }
            }
        }
    }

    pub(crate) fn reshape(&mut self, run: RunKeys, timeout: Timeout) -> Reshape {
        let template = run.template.map(|template| self.json(&template));
        let mut transform = run.transform;
        transform.iter_mut().for_each(|filter| self.filter(filter));
        Reshape { template, transform, timeout }
    }

    pub(crate) fn command(
        &mut self,
        mut run: RunKeys,
        keys: &GivenKeys,
        default_mode: ResultMode,
        inherited: &Settings,
    ) -> EntryStep {
        let mode = run.result.unwrap_or(default_mode);
        let mut program_span = keys.span;
        match run.command.as_deref() {
            Some([RawArg::Text(program), ..]) if !program.value.is_empty() => {
                program_span = program.span
            }
            Some(_) => keys.forbid(&["command"], "must begin with a program's name", self.report),
            None => {}
        }
        if run.result.is_some() || !keys.has("result") {
            if mode != ResultMode::Template {
                keys.forbid(&["template"], "goes only with result = \"template\"", self.report);
            } else if !keys.has("template") && !keys.has_unknown {
                self.report
                    .add(
                        keys.span_of("result"),
                        "'template' is missing, and result is \"template\" here",
                    )
                    .help("add a 'template', or choose another 'result'");
            }
        }
        let defaults = self.defaults;
        // With `exec`, a status is part of the answer.
        let default_statuses = || defaults.ok_exit.clone().filter(|_| mode != ResultMode::Exec);
        let ok_exit = run.ok_exit.take().or_else(default_statuses).map(|statuses| statuses.0);
        if ok_exit.as_ref().is_some_and(Vec::is_empty) {
            let keys = if keys.has("ok_exit") { keys } else { &defaults.keys };
            keys.forbid(&["ok_exit"], "needs at least one status", self.report);
        }
        let command = CommandTemplate {
            args: self.args(run.command.as_deref().unwrap_or_default(), IfAbsent::Fails),
            settings: self.settings(&run, inherited),
            stdin: run.stdin.as_ref().map(|raw| self.text(raw, IfAbsent::Tolerated, Accepts::Text)),
            errors: run
                .errors
                .take()
                .into_iter()
                .flatten()
                .chain(defaults.errors.iter().flatten().cloned())
                .map(|rule| self.error_rule(rule))
                .collect(),
            program_span,
            mode,
            ok_exit,
        };
        let reshape = self.reshape(run, command.settings.timeout.clone());
        EntryStep::new(StepKind::Command(Box::new(command)), reshape)
    }

    fn error_rule(&mut self, rule: ErrorRuleTable) -> ErrorRule {
        if !rule.keys.has("match") && !rule.keys.has("exit_code") {
            rule.keys.report_missing("a rule needs 'match', 'exit_code' or both", self.report);
        }
        if rule.exit_code.as_ref().is_some_and(|statuses| statuses.0.is_empty()) {
            rule.keys.forbid(&["exit_code"], "needs at least one status", self.report);
        }
        ErrorRule {
            pattern: rule.pattern,
            regex: OnceLock::new(),
            exit_codes: rule.exit_code.map(|statuses| statuses.0),
            code: rule.code.unwrap_or(code::EXECUTION_FAILED),
            message: rule.message.map(|raw| self.text(&raw, IfAbsent::LeftOut, Accepts::Anything)),
        }
    }
}
