//! What an entry does: its command, its import or its steps.

use super::resolver::Resolver;
use super::step::{EntryStep, MethodCall, Reshape, Settings, StepKind, Timeout};
use super::template::Template;
use crate::config::parse::format::{EntryTable, ResultMode, RunKeys, StepTable};
use crate::config::parse::read::{GivenKeys, Spanned};
use crate::config::parse::source::Report;
use crate::config::parse::values::{RawArg, RawTimeout};
use crate::environment::presets::{DefaultResult, Preset};
use crate::process::DEFAULT_TIMEOUT;

/// The keys that only a command uses, and that a workflow passes on to its commands.
const PROCESS_KEYS: &[&str] = &["env", "env_remove", "cwd", "strip_ansi"];
/// The keys that only a command has.
const COMMAND_KEYS: &[&str] = &["stdin", "ok_exit", "errors"];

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
    /// The entry's steps, what it does to the last one's result, and its working folder.
    pub(super) fn body(
        &mut self,
        table: &mut EntryTable,
        preset: &Preset,
    ) -> (Vec<EntryStep>, Reshape, Option<Template>) {
        let (keys, run, steps) = (&table.keys, std::mem::take(&mut table.run), table.steps.take());
        let has_commands =
            keys.has("command") || steps.iter().flatten().any(|step| step.keys.has("command"));
        let timeout =
            Timeout { fixed: preset.has_default_timeout.then_some(DEFAULT_TIMEOUT), param: None };
        let fallback = Settings { timeout, ..Settings::default() };
        let inherited = self.default_settings(keys, has_commands, fallback);
        // What a method of WSP or of a back end prints is not the file's to choose.
        let usual = self.defaults.result.filter(|_| !preset.is_standard() && !preset.is_internal);
        let usual = usual.unwrap_or(ResultMode::Json);
        let mode = match preset.result {
            DefaultResult::Template if keys.has("command") => Some(ResultMode::Template),
            _ if keys.has("template") && !keys.has("command") => None,
            DefaultResult::Exec => Some(ResultMode::Exec),
            DefaultResult::Nothing if !keys.has("transform") => None,
            _ => Some(usual),
        };
        if keys.has("command") {
            let step = self.command(run, keys, mode.unwrap_or(ResultMode::None), &inherited);
            let cwd = step.command().and_then(|command| command.settings.cwd.clone());
            return (vec![step], Reshape::default(), cwd);
        }
        // Without a command, paths still start where those of the other entries do.
        let cwd = if has_commands { None } else { self.fixed_default_cwd() };
        if let Some(path) = table.import.take() {
            return (vec![self.import(path, run, keys, &inherited)], Reshape::default(), cwd);
        }
        if keys.has("steps") {
            check_workflow(keys, &run, steps.as_deref(), self.report);
        }
        let settings = self.settings(&run, &inherited);
        let steps = self.workflow(steps.unwrap_or_default(), usual, mode, &settings);
        (steps, self.reshape(run, settings.timeout), settings.cwd.or(cwd))
    }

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
        if self.params.is_inferred && matches!(run.timeout, Some(RawTimeout::Param(_))) {
            keys.forbid(&["timeout"], "can name a param only if 'params' declares it", self.report);
        }
        let timeout = self.timeout(run.timeout.as_ref(), &defaults.timeout);
        let mut transform = run.transform;
        match &mut transform {
            // The function's own params are not known until it is found.
            Some(filter) if self.params.is_inferred => filter.value.bind(|name| name == "params"),
            Some(filter) => self.filter(filter),
            None => {}
        }
        EntryStep::new(StepKind::Import(path), Reshape { template: None, transform, timeout })
    }

    /// `usual` is the default of a step whose result another reads, and `last_mode` that of the
    /// last, if anything reads its result.
    fn workflow(
        &mut self,
        tables: Vec<StepTable>,
        usual: ResultMode,
        last_mode: Option<ResultMode>,
        settings: &Settings,
    ) -> Vec<EntryStep> {
        let (mut tables, mut steps) = (tables.into_iter().peekable(), Vec::new());
        while let Some(StepTable { call, with, name, allow_dash, run, keys }) = tables.next() {
            check_step(&keys, self.report);
            let (label, step) = if keys.has("command") {
                let if_read = (keys.has("as") || keys.has("transform")).then_some(usual);
                let mode = match tables.peek() {
                    None => last_mode.or(if_read),
                    Some(next) if next.keys.has("command") || next.keys.has("call") => if_read,
                    Some(_) => Some(usual),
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
                (label, EntryStep::new(kind, self.reshape(run, settings.timeout.clone())))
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
