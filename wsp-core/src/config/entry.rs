//! An entry whose keys have been checked against each other: what a call needs in order to run.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use super::format::{self, Arg, Handler, Mode, Rule, Run, Shape, Timeout};
use super::jq::Filter;
use super::params::{BACKEND_VERBS, CONFIG_DIR, Params};
use super::read::{At, Keys, Named};
use super::source::Mistakes;
use super::uses::Uses;
use crate::environment;
use crate::runtime::registry::is_reserved;
use crate::schema::bad_pattern;
use crate::util::suggest::nearest;

const INHERITED: [&str; 4] = ["timeout", "env", "env_remove", "cwd"];
const ONLY_FOR_CHILDREN: [&str; 3] = ["env", "env_remove", "cwd"];
const ONLY_WITH_COMMAND: [&str; 3] = ["stdin", "ok_exit", "errors"];

pub(super) struct Entry {
    pub(super) name: At<String>,
    pub(super) description: Option<String>,
    pub(super) read_only: Option<bool>,
    pub(super) internal: bool,
    pub(super) params: Params,
    pub(super) body: Body,
    /// The index of each step that has a name.
    pub(super) named: HashMap<String, usize>,
    /// A number for each path into a step's result that a placeholder names.
    pub(super) result_paths: HashMap<String, usize>,
    /// A lone command's keys are its step's. These are the rest: what a workflow's commands
    /// inherit, and what makes the result of a workflow or an import.
    pub(super) outer: Run,
    pub(super) keys: Keys,
}

pub(super) enum Body {
    Command(Box<Step>),
    Import(At<String>),
    Steps(Vec<Step>),
}

pub(super) struct Step {
    pub(super) name: Option<String>,
    pub(super) allow_dash: bool,
    pub(super) action: Action,
    pub(super) run: Run,
    /// One for each of `run.errors`.
    regexes: OnceLock<Vec<Option<Result<Regex, String>>>>,
}

pub(super) enum Action {
    Command(Mode),
    Call(At<String>, Named<Shape>),
    /// Passes the previous result to its transform.
    Transform,
}

impl Entry {
    pub(super) fn new(name: At<String>, handler: Handler, mistakes: &mut Mistakes) -> Self {
        let Handler { description, read_only, internal, params, import, steps, run, keys } =
            handler;
        check_name(&name, mistakes);
        check_kind(&keys, mistakes);
        let mut params = Params::new(&name.value, params, mistakes);
        let names = steps.iter().flatten().filter_map(|step| step.name.as_ref());
        let names = names.map(|name| name.value.clone()).collect();
        let mut uses = Uses {
            params: &mut params,
            earlier: HashSet::new(),
            steps: names,
            result_paths: HashMap::new(),
            mistakes,
        };
        let mut outer = run;
        let body = if keys.has("command") {
            let mode = match name.value.as_str() {
                "environment/create" | "environment/delete" => Mode::Template,
                name if is_execute(name) => Mode::Exec,
                "backend/create" | "backend/delete" if !keys.has("transform") => Mode::None,
                _ => Mode::Json,
            };
            let mut run = std::mem::take(&mut outer);
            let action = command(&run, &keys, mode, &mut uses);
            result_keys(&mut run, &mut uses);
            Body::Command(Box::new(Step::new(action, run)))
        } else if let Some(import) = import {
            let keys_of_commands = ["result", "template", "env", "env_remove", "cwd"];
            for forbidden in [&keys_of_commands[..], &ONLY_WITH_COMMAND] {
                keys.forbid(forbidden, "does not go with 'import'", uses.mistakes);
            }
            if let Some(filter) = &mut outer.transform {
                // The function's own params are not known until it is found.
                filter.value.bind(|name| name == "params");
            }
            Body::Import(import)
        } else {
            if keys.has("steps") {
                check_workflow(&keys, &outer, steps.as_deref(), uses.mistakes);
            }
            uses.command(&outer);
            let last = match name.value.as_str() {
                _ if keys.has("template") => None,
                name if is_execute(name) => Some(Mode::Exec),
                "backend/create" | "backend/delete" if !keys.has("transform") => None,
                _ => Some(Mode::Json),
            };
            let steps = workflow(steps.unwrap_or_default(), last, &mut uses);
            result_keys(&mut outer, &mut uses);
            Body::Steps(steps)
        };
        let result_paths = uses.result_paths;
        if is_execute(&name.value)
            && let Some(cwd) = params.by_name.get_mut("cwd")
        {
            // When absent it is the server's own folder.
            cwd.required = cwd.declared.required == Some(true);
        }
        let internal = internal.unwrap_or(name.value.starts_with("backend/"));
        let named = HashMap::new();
        let mut entry = Self {
            name,
            description,
            read_only,
            internal,
            params,
            body,
            named,
            result_paths,
            outer,
            keys,
        };
        let names = entry.steps().iter().enumerate();
        entry.named = names.filter_map(|(index, step)| Some((step.name.clone()?, index))).collect();
        entry
    }

    pub(super) fn steps(&self) -> &[Step] {
        match &self.body {
            Body::Command(step) => std::slice::from_ref(step),
            Body::Import(_) => &[],
            Body::Steps(steps) => steps,
        }
    }

    /// The methods that its steps call.
    pub(super) fn calls(&self) -> impl Iterator<Item = (&At<String>, &Named<Shape>)> {
        self.steps().iter().filter_map(|step| match &step.action {
            Action::Call(method, with) => Some((method, with)),
            _ => None,
        })
    }

    pub(super) fn filters(&self) -> impl Iterator<Item = &At<Filter>> {
        let runs = self.steps().iter().map(|step| &step.run).chain([&self.outer]);
        runs.filter_map(|run| run.transform.as_ref())
    }

    /// The mode of the command whose result is, unchanged, the entry's.
    pub(super) fn final_mode(&self) -> Option<Mode> {
        let step = self.steps().last()?;
        let reshaped = self.outer.template.is_some() || self.outer.transform.is_some();
        match step.action {
            Action::Command(mode) if !reshaped && step.run.transform.is_none() => Some(mode),
            _ => None,
        }
    }

    /// The time limit, unless the default holds.
    pub(super) fn timeout(&self, step: Option<&Step>) -> Option<Timeout> {
        let unlimited = (self.name.value == "backend/execute").then_some(Timeout(None));
        step.and_then(|step| step.run.timeout).or(self.outer.timeout).or(unlimited)
    }
}

impl Step {
    fn new(action: Action, run: Run) -> Self {
        Self { name: None, allow_dash: false, action, run, regexes: OnceLock::new() }
    }

    pub(super) fn args(&self) -> &[Arg] {
        self.run.command.as_deref().unwrap_or_default()
    }

    /// The error rules, each with its compiled `match`.
    pub(super) fn rules(&self) -> impl Iterator<Item = (&Rule, Option<&Result<Regex, String>>)> {
        let rules = || self.run.errors.iter().flatten();
        let compile = |source: &At<String>| {
            // Without Unicode, (?i) needs no tables.
            let regex = RegexBuilder::new(&source.value).multi_line(true).unicode(false).build();
            regex.map_err(|error| bad_pattern(&source.value, &error))
        };
        let compile_all = || rules().map(|rule| rule.pattern.as_ref().map(compile)).collect();
        rules().zip(self.regexes.get_or_init(compile_all).iter().map(Option::as_ref))
    }

    /// What HELP and errors call it. A command's options are left out, as they may hold secrets.
    pub(super) fn label(&self) -> String {
        match &self.action {
            Action::Call(method, _) => method.value.clone(),
            Action::Transform => "transform".into(),
            Action::Command(_) => {
                let words = self.args().iter().map_while(|arg| arg.text()?.template.literal());
                let words: Vec<_> =
                    words.take_while(|word| !word.starts_with('-')).take(2).collect();
                if words.is_empty() { "command".into() } else { words.join(" ") }
            }
        }
    }
}

/// Whether the method takes a request's `cwd`, `env` and `timeout`.
pub(super) fn is_execute(name: &str) -> bool {
    matches!(name, "environment/execute" | "backend/execute")
}

fn check_name(At { value: name, span }: &At<String>, mistakes: &mut Mistakes) {
    if is_reserved(name) {
        mistakes.add(*span, format!("the name '{name}' is reserved")).help("choose another");
    } else if name.starts_with("environment/") && !environment::NAMES.contains(&name.as_str()) {
        mistakes
            .add(*span, format!("WSP has no method '{name}'"))
            .help(format!("its methods are {}", environment::NAMES.join(", ")))
            .suggest(name, environment::NAMES);
    } else if let Some(verb) = name.strip_prefix("backend/")
        && let Some(near) = nearest(verb, BACKEND_VERBS).filter(|near| *near != verb)
    {
        let help = format!("did you mean 'backend/{near}'? If not, choose a name less like it");
        mistakes.add(*span, format!("a back end has no method '{name}'")).help(help);
    } else if name.contains(char::is_control) {
        mistakes.add(*span, "a method's name cannot hold a control character");
    }
}

fn check_kind(keys: &Keys, mistakes: &mut Mistakes) {
    let given: Vec<_> =
        ["command", "import", "steps"].into_iter().filter(|key| keys.has(key)).collect();
    match given.split_first() {
        None => keys.lacks("an entry needs 'command', 'import' or 'steps'", mistakes),
        Some((first, others)) => {
            keys.forbid(others, &format!("does not go with '{first}'"), mistakes)
        }
    }
}

fn check_workflow(keys: &Keys, run: &Run, steps: Option<&[format::Step]>, mistakes: &mut Mistakes) {
    keys.forbid(&ONLY_WITH_COMMAND, "belongs on a step with a 'command'", mistakes);
    if run.result.is_some_and(|mode| mode != Mode::Template || !keys.has("template")) {
        keys.forbid(&["result"], "belongs on a step with a 'command'", mistakes);
    }
    match steps {
        Some([]) => keys.forbid(&["steps"], "needs at least one step", mistakes),
        Some(steps)
            if steps.iter().all(|step| !step.keys.has("command") && !step.keys.has_unknown) =>
        {
            let has_filter =
                keys.has("transform") || steps.iter().any(|step| step.keys.has("transform"));
            keys.forbid(
                if has_filter { &ONLY_FOR_CHILDREN } else { &INHERITED },
                "applies to the steps with a 'command', and there is none",
                mistakes,
            );
        }
        _ => {}
    }
}

/// `last` is the default mode of the last step, if anything reads its result.
fn workflow(steps: Vec<format::Step>, last: Option<Mode>, uses: &mut Uses<'_>) -> Vec<Step> {
    let mut steps = steps.into_iter().peekable();
    let mut built = Vec::new();
    while let Some(format::Step { call, with, name, allow_dash, mut run, keys }) = steps.next() {
        if keys.has("command") {
            keys.forbid(&["call"], "does not go with 'command'", uses.mistakes);
        } else if !keys.has("call") && !keys.has("transform") {
            keys.lacks("a step needs 'command', 'call' or 'transform'", uses.mistakes);
        }
        if !keys.has("call") && !keys.has_unknown {
            keys.forbid(&["with"], "goes only with 'call'", uses.mistakes);
        }
        let action = if keys.has("command") {
            let read = (keys.has("as") || keys.has("transform")).then_some(Mode::Json);
            let mode = match steps.peek() {
                None => last.or(read),
                Some(next) if next.keys.has("command") || next.keys.has("call") => read,
                Some(_) => Some(Mode::Json),
            };
            command(&run, &keys, mode.unwrap_or(Mode::None), uses)
        } else {
            for forbidden in [&INHERITED[..], &ONLY_WITH_COMMAND, &["result", "template"]] {
                if !keys.has_unknown {
                    keys.forbid(forbidden, "goes only with 'command'", uses.mistakes);
                }
            }
            let with = with.unwrap_or(Named(Vec::new()));
            uses.with(&with);
            call.map_or(Action::Transform, |method| Action::Call(method, with))
        };
        result_keys(&mut run, uses);
        if let Some(name) = &name {
            name_step(name, uses);
        }
        let (name, allow_dash) = (name.map(|name| name.value), allow_dash.unwrap_or(false));
        built.push(Step { name, allow_dash, ..Step::new(action, run) });
    }
    built
}

fn name_step(At { value: name, span }: &At<String>, uses: &mut Uses<'_>) {
    let is_variable = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_new = uses.earlier.insert(name.clone());
    if !is_variable {
        let help = "use letters, digits and '_', as for a jq variable";
        uses.mistakes.add(*span, format!("'{name}' cannot name a step")).help(help);
    } else if !is_new
        || uses.params.by_name.contains_key(name)
        || name == "params"
        || name == CONFIG_DIR
    {
        let help = "a step's name must differ from the params and the other steps";
        uses.mistakes.add(*span, format!("the name '{name}' is taken")).help(help);
    }
}

fn command(run: &Run, keys: &Keys, default: Mode, uses: &mut Uses<'_>) -> Action {
    let (mode, mistakes) = (run.result.unwrap_or(default), &mut *uses.mistakes);
    match run.command.as_deref() {
        Some([Arg::Text(program), ..]) if program.template.literal() != Some("") => {}
        Some(_) => keys.forbid(&["command"], "must begin with a program's name", mistakes),
        None => {}
    }
    if run.result.is_some() || !keys.has("result") {
        if mode != Mode::Template {
            keys.forbid(&["template"], "goes only with result = \"template\"", mistakes);
        } else if !keys.has("template") && !keys.has_unknown {
            mistakes
                .add(keys.place("result"), "'template' is missing, and result is \"template\" here")
                .help("add a 'template', or choose another 'result'");
        }
    }
    if run.ok_exit.as_ref().is_some_and(|statuses| statuses.0.is_empty()) {
        keys.forbid(&["ok_exit"], "needs at least one status", mistakes);
    }
    for Rule { keys, .. } in run.errors.iter().flatten() {
        if !keys.has("match") && !keys.has("exit_code") {
            keys.lacks("a rule needs 'match', 'exit_code' or both", mistakes);
        }
    }
    uses.command(run);
    Action::Command(mode)
}

fn result_keys(run: &mut Run, uses: &mut Uses<'_>) {
    if let Some(template) = &run.template {
        uses.shape(template);
    }
    if let Some(filter) = &mut run.transform {
        uses.filter(filter);
    }
}
