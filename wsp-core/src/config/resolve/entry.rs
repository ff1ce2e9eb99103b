//! An entry whose keys have been checked against each other: what a call needs in order to run.

use std::collections::HashMap;

use super::params::ParamSet;
use super::resolver::Resolver;
use super::step::{CommandTemplate, EntryStep, MethodCall, Reshape, Settings, StepKind};
use super::template::JsonTemplate;
use crate::config::parse::format::{EntryTable, RawArg, ResultMode, RunKeys, StepTable};
use crate::config::parse::read::{GivenKeys, Spanned};
use crate::config::parse::source::Report;
use crate::environment::presets::{self, DefaultResult, Preset};
use crate::process::DEFAULT_TIMEOUT;
use crate::protocol::wsp::is_reserved;

/// The keys that only a command uses, and that a workflow passes on to its commands.
const PROCESS_KEYS: &[&str] = &["env", "env_remove", "cwd"];
/// The keys that only a command has.
const COMMAND_KEYS: &[&str] = &["stdin", "ok_exit", "errors"];

pub(crate) struct Entry {
    pub(crate) name: Spanned<String>,
    pub(crate) preset: &'static Preset,
    pub(crate) description: Option<String>,
    pub(crate) read_only: Option<bool>,
    pub(crate) is_internal: bool,
    pub(crate) params: ParamSet,
    /// A lone command or import is one step.
    pub(crate) steps: Vec<EntryStep>,
    pub(crate) is_workflow: bool,
    /// What a workflow does to its last step's result.
    pub(crate) reshape: Reshape,
    /// What stands for a null result, where the preset allows none.
    pub(crate) null_result: Option<JsonTemplate>,
    /// The index of each step that has a name.
    pub(crate) step_indexes: HashMap<String, usize>,
    pub(crate) reference_count: usize,
    pub(crate) keys: GivenKeys,
}

impl Entry {
    pub(crate) fn new(
        name: Spanned<String>,
        table: EntryTable,
        config_dir: &str,
        report: &mut Report,
    ) -> Self {
        let EntryTable { description, read_only, internal, params, import, steps, run, keys } =
            table;
        let before = report.len();
        check_name(&name, report);
        check_kind(&keys, report);
        let preset = Preset::of(&name.value);
        let step_names = steps.iter().flatten().filter_map(|step| step.name.as_ref());
        let mut resolver = Resolver {
            params: ParamSet::new(&name.value, preset, params, report),
            config_dir,
            earlier_steps: HashMap::new(),
            all_steps: step_names.map(|name| name.value.clone()).collect(),
            reference_ids: HashMap::new(),
            report,
        };
        let timeout = preset.has_default_timeout.then_some(DEFAULT_TIMEOUT);
        let defaults = Settings { timeout, ..Settings::default() };
        let mode = match preset.result {
            DefaultResult::Template if keys.has("command") => Some(ResultMode::Template),
            _ if keys.has("template") && !keys.has("command") => None,
            DefaultResult::Exec => Some(ResultMode::Exec),
            DefaultResult::Nothing if !keys.has("transform") => None,
            _ => Some(ResultMode::Json),
        };
        let (steps, reshape) = if keys.has("command") {
            let mode = mode.unwrap_or(ResultMode::None);
            (vec![resolver.command(run, &keys, mode, &defaults)], Reshape::default())
        } else if let Some(path) = import {
            (vec![resolver.import(path, run, &keys, &defaults)], Reshape::default())
        } else {
            if keys.has("steps") {
                check_workflow(&keys, &run, steps.as_deref(), resolver.report);
            }
            let settings = resolver.settings(&run, &defaults);
            let steps = resolver.workflow(steps.unwrap_or_default(), mode, &settings);
            (steps, resolver.reshape(run, settings.timeout))
        };
        let Resolver { mut params, earlier_steps, reference_ids, .. } = resolver;
        if let Some(cwd) = params.by_name.get_mut("cwd").filter(|_| preset.runs_request) {
            // When absent it is the server's own folder.
            cwd.is_required = cwd.declared.required == Some(true);
        }
        let mut entry = Self {
            name,
            preset,
            description,
            read_only,
            is_internal: internal.unwrap_or(preset.is_internal),
            params,
            steps,
            is_workflow: keys.has("steps"),
            reshape,
            null_result: None,
            step_indexes: earlier_steps,
            reference_count: reference_ids.len(),
            keys,
        };
        if preset.is_standard() && report.len() == before {
            entry.complete_result(report);
        }
        entry
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &MethodCall> {
        self.steps.iter().filter_map(|step| match &step.kind {
            StepKind::Call(call) => Some(call),
            _ => None,
        })
    }

    pub(crate) fn commands(&self) -> impl DoubleEndedIterator<Item = &CommandTemplate> {
        self.steps.iter().filter_map(EntryStep::command)
    }

    pub(crate) fn import(&self) -> Option<&Spanned<String>> {
        if let StepKind::Import(path) = &self.steps.first()?.kind { Some(path) } else { None }
    }

    /// The mode of the command whose result is, unchanged, the entry's.
    pub(crate) fn final_mode(&self) -> Option<ResultMode> {
        let step = self.steps.last().filter(|_| self.reshape.is_empty())?;
        Some(step.command().filter(|_| step.reshape.transform.is_none())?.mode)
    }

    /// Whether the result is another program's own, which passes whatever its shape.
    pub(crate) fn is_verbatim(&self) -> bool {
        match self.import() {
            Some(_) => self.steps[0].reshape.is_empty(),
            None => !self.is_workflow && self.final_mode() == Some(ResultMode::Json),
        }
    }

    /// The command that runs a request's own: the last with `result = "exec"`, or else the last.
    pub(crate) fn requested_command(&self) -> Option<&CommandTemplate> {
        let mut commands = self.preset.runs_request.then(|| self.commands())?;
        commands
            .rfind(|command| command.mode == ResultMode::Exec)
            .or_else(|| self.commands().next_back())
    }
}

fn check_name(Spanned { value: name, span }: &Spanned<String>, report: &mut Report) {
    if is_reserved(name) {
        report.add(*span, format!("the name '{name}' is reserved")).help("choose another");
    } else if let Some((message, help)) = presets::misspelling(name) {
        report.add(*span, message).help(help);
    } else if name.contains(char::is_control) {
        report.add(*span, "a method's name cannot hold a control character");
    }
}

fn check_kind(keys: &GivenKeys, report: &mut Report) {
    let mut given = ["command", "import", "steps"].into_iter().filter(|key| keys.has(key));
    match given.next() {
        None => keys.report_missing("an entry needs 'command', 'import' or 'steps'", report),
        Some(first) => given
            .for_each(|key| keys.forbid(&[key], &format!("does not go with '{first}'"), report)),
    }
}

fn check_workflow(
    keys: &GivenKeys,
    run: &RunKeys,
    steps: Option<&[StepTable]>,
    report: &mut Report,
) {
    keys.forbid(COMMAND_KEYS, "belongs on a step with a 'command'", report);
    if run.result.is_some_and(|mode| mode != ResultMode::Template || !keys.has("template")) {
        keys.forbid(&["result"], "belongs on a step with a 'command'", report);
    }
    let Some(steps) = steps else { return };
    let may_have = |key| steps.iter().any(|step| step.keys.has(key) || step.keys.has_unknown);
    if steps.is_empty() {
        keys.forbid(&["steps"], "needs at least one step", report);
    } else if !may_have("command") {
        let why = "applies to the steps with a 'command', and there is none";
        keys.forbid(PROCESS_KEYS, why, report);
        if !keys.has("transform") && !may_have("transform") {
            keys.forbid(&["timeout"], why, report);
        }
    }
}

impl Resolver<'_> {
    fn import(
        &mut self,
        path: Spanned<String>,
        run: RunKeys,
        keys: &GivenKeys,
        defaults: &Settings,
    ) -> EntryStep {
        for forbidden in [PROCESS_KEYS, COMMAND_KEYS, &["result", "template"]] {
            keys.forbid(forbidden, "does not go with 'import'", self.report);
        }
        let timeout = run.timeout.map_or(defaults.timeout, |timeout| timeout.0);
        let mut transform = run.transform;
        match &mut transform {
            // The function's own params are not known until it is found.
            Some(filter) if self.params.is_inferred => filter.value.bind(|name| name == "params"),
            Some(filter) => self.filter(filter),
            None => {}
        }
        EntryStep::new(StepKind::Import(path), Reshape { template: None, transform, timeout })
    }

    /// `last_mode` is the default of the last step, if anything reads its result.
    fn workflow(
        &mut self,
        tables: Vec<StepTable>,
        last_mode: Option<ResultMode>,
        settings: &Settings,
    ) -> Vec<EntryStep> {
        let (mut tables, mut steps) = (tables.into_iter().peekable(), Vec::new());
        while let Some(StepTable { call, with, name, allow_dash, run, keys }) = tables.next() {
            check_step(&keys, self.report);
            let (label, step) = if keys.has("command") {
                let if_read = (keys.has("as") || keys.has("transform")).then_some(ResultMode::Json);
                let mode = match tables.peek() {
                    None => last_mode.or(if_read),
                    Some(next) if next.keys.has("command") || next.keys.has("call") => if_read,
                    Some(_) => Some(ResultMode::Json),
                };
                (label(&run), self.command(run, &keys, mode.unwrap_or(ResultMode::None), settings))
            } else {
                let with = with.into_iter().flat_map(|with| with.0);
                let with = with.map(|(key, raw)| (key, self.json(&raw))).collect();
                let (label, kind) = match call {
                    Some(method) => {
                        (method.value.clone(), StepKind::Call(MethodCall { method, with }))
                    }
                    None => ("transform".into(), StepKind::Transform),
                };
                (label, EntryStep::new(kind, self.reshape(run, settings.timeout)))
            };
            name.iter().for_each(|name| self.name_step(name, steps.len()));
            let (name, allow_dash) = (name.map(|name| name.value), allow_dash.unwrap_or(false));
            steps.push(EntryStep { label, name, allow_dash, ..step });
        }
        steps
    }
}

fn check_step(keys: &GivenKeys, report: &mut Report) {
    if keys.has("command") {
        keys.forbid(&["call"], "does not go with 'command'", report);
    } else if !keys.has_unknown {
        if !keys.has("call") && !keys.has("transform") {
            keys.report_missing("a step needs 'command', 'call' or 'transform'", report);
        }
        for forbidden in [PROCESS_KEYS, COMMAND_KEYS, &["timeout", "result", "template"]] {
            keys.forbid(forbidden, "goes only with 'command'", report);
        }
    }
    if !keys.has("call") && !keys.has_unknown {
        keys.forbid(&["with"], "goes only with 'call'", report);
    }
}

/// A command's first words. Its options are left out, as they may hold secrets.
fn label(run: &RunKeys) -> String {
    let words = run.command.iter().flatten().map_while(|arg| match arg {
        RawArg::Text(word) if !word.value.starts_with('-') && !word.value.contains('{') => {
            Some(&*word.value)
        }
        _ => None,
    });
    let words: Vec<_> = words.take(2).collect();
    if words.is_empty() { "command".into() } else { words.join(" ") }
}
