//! An entry whose keys have been checked against each other: what a call needs in order to run.

use std::collections::HashMap;

use super::params::ParamSet;
use super::resolver::{Accepts, IfAbsent, Resolver};
use super::step::{CommandTemplate, EntryStep, MethodCall, Reshape, StepKind};
use super::template::{JsonTemplate, Template};
use crate::config::parse::format::{DefaultsTable, EntryTable, MetadataKeys, ResultMode};
use crate::config::parse::read::{GivenKeys, Members, Spanned};
use crate::config::parse::source::Report;
use crate::config::parse::values::{JsonSchema, Size};
use crate::environment::presets::{self, Preset};
use crate::protocol::wsp::is_reserved;

pub(crate) struct Entry {
    pub(crate) name: Spanned<String>,
    pub(crate) preset: &'static Preset,
    pub(crate) description: Option<String>,
    pub(crate) read_only: Option<bool>,
    pub(crate) is_internal: bool,
    pub(crate) metadata: Option<Box<MetadataKeys>>,
    pub(crate) confirm: Option<Template>,
    pub(crate) max_output: Option<Size>,
    pub(crate) output_schema: Option<Box<Spanned<JsonSchema>>>,
    /// Where paths start.
    pub(crate) cwd: Option<Template>,
    /// Where the paths that `cwd` names start.
    pub(crate) default_cwd: Option<String>,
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
    pub(super) fn all(
        handlers: Option<Members<EntryTable>>,
        defaults: &DefaultsTable,
        config_dir: &str,
        report: &mut Report,
    ) -> impl Iterator<Item = Self> {
        let tables = handlers.map_or(Vec::new(), |table| table.0).into_iter();
        tables.map(move |(name, table)| Self::new(name, table, defaults, config_dir, report))
    }

    fn new(
        name: Spanned<String>,
        mut table: EntryTable,
        defaults: &DefaultsTable,
        config_dir: &str,
        report: &mut Report,
    ) -> Self {
        let before = report.len();
        check_name(&name, report);
        check_kind(&table.keys, report);
        let preset = Preset::of(&name.value);
        let step_names = table.steps.iter().flatten().filter_map(|step| step.name.as_ref());
        let mut resolver = Resolver {
            params: ParamSet::new(&name.value, preset, table.params.take(), report),
            defaults,
            shares_params: !preset.is_standard() && !table.keys.has("import"),
            config_dir,
            each: None,
            earlier_steps: HashMap::new(),
            all_steps: step_names.map(|name| name.value.clone()).collect(),
            reference_ids: HashMap::new(),
            report,
        };
        let (steps, reshape, cwd) = resolver.body(&mut table, preset);
        let EntryTable {
            description, read_only, internal, max_output, output_schema, keys, ..
        } = table;
        let confirm =
            table.confirm.map(|raw| resolver.text(&raw, IfAbsent::LeftOut, Accepts::Anything));
        let is_destructive = table.metadata.as_ref().is_some_and(|it| it.destructive == Some(true));
        let takes_default = !preset.is_standard() && !is_destructive;
        let read_only = read_only.or(defaults.read_only.filter(|_| takes_default));
        let default_cwd = resolver.roots(cwd.as_ref());
        if preset.is_standard() {
            keys.forbid(&["output_schema"], "is fixed by WSP", resolver.report);
        }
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
            metadata: table.metadata,
            confirm,
            max_output,
            output_schema,
            cwd,
            default_cwd,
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
        entry.inherit_metadata(defaults);
        entry.check_mime(report);
        if preset.is_standard() && report.len() == before {
            entry.complete_result(report);
        }
        entry
    }

    fn inherit_metadata(&mut self, defaults: &DefaultsTable) {
        let DefaultsTable { destructive, idempotent, scope, mime, .. } = defaults;
        if destructive.or(*idempotent).is_none() && scope.is_none() && mime.is_none() {
            return;
        }
        let gives_content = self.commands().any(|command| command.mode == ResultMode::Content);
        let own = self.metadata.get_or_insert_default();
        own.destructive = own.destructive.or(destructive.filter(|_| self.read_only != Some(true)));
        own.idempotent = own.idempotent.or(*idempotent);
        own.scope = own.scope.take().or_else(|| scope.clone());
        if gives_content || own.resource.is_some() {
            own.mime = own.mime.take().or_else(|| mime.clone());
        }
    }

    fn check_mime(&self, report: &mut Report) {
        let content = self.commands().find(|command| command.mode == ResultMode::Content);
        match (self.mime(), content) {
            (Some(mime), _)
                if !mime.split_once('/').is_some_and(|(a, b)| !a.is_empty() && !b.is_empty()) =>
            {
                report.add(
                    self.keys.span_of("mime"),
                    format!("'{mime}' is not a media type, such as image/png"),
                );
            }
            (None, Some(command)) if !self.keys.has("mime") && !self.keys.has_unknown => {
                report
                    .add(
                        self.keys.get("result").unwrap_or(command.program_span),
                        "result = \"content\" needs a 'mime'",
                    )
                    .help("give the entry the output's media type, as in mime = \"image/png\"");
            }
            _ => {}
        }
    }

    pub(crate) fn mime(&self) -> Option<&str> {
        self.metadata.as_ref()?.mime.as_deref()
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
