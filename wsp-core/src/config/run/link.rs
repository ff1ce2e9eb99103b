//! A file joined to a registry: the functions that it imports and the methods that it calls.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use crate::config::parse::format::ResultMode;
use crate::config::parse::read::Spanned;
use crate::config::parse::source::Report;
use crate::config::python::{Python, is_dotted_path};
use crate::config::resolve::ResolvedFile;
use crate::config::resolve::entry::Entry;
use crate::config::resolve::step::StepKind;
use crate::method::Method;
use crate::runtime::registry::Registry;
use crate::schema::Checker;
use crate::schema::view::SchemaView;

pub(crate) struct LinkedFile {
    pub(crate) resolved: Arc<ResolvedFile>,
    /// One for each entry.
    states: Vec<EntryState>,
    /// The methods from elsewhere that steps call.
    external: HashMap<String, Method>,
    pub(crate) python: Python,
}

#[derive(Default)]
pub(crate) struct EntryState {
    /// The Rust function that the entry imports.
    pub(crate) function: Option<Box<Method>>,
    /// Success is final, but what is missing may yet be installed.
    pub(crate) has_passed_check: AtomicBool,
    pub(crate) has_failed_check: AtomicBool,
    params_checker: OnceLock<Option<Box<Checker>>>,
    pub(crate) output_checker: OnceLock<Box<Result<Checker, String>>>,
}

/// One entry of a linked file.
#[derive(Clone, Copy)]
pub(crate) struct LinkedEntry<'a> {
    pub(crate) file: &'a LinkedFile,
    pub(crate) entry: &'a Entry,
    pub(crate) state: &'a EntryState,
}

impl LinkedFile {
    pub(crate) fn new(file: Arc<ResolvedFile>, registry: &Registry, report: &mut Report) -> Self {
        let program = LazyCell::new(|| Registry::linked().unwrap_or_default());
        let functions = LazyCell::new(|| functions(&program, registry));
        let (mut states, mut external) = (Vec::with_capacity(file.listings.len()), HashMap::new());
        for listing in &file.listings {
            let entry = listing.kept();
            let function =
                entry.and_then(|entry| import(entry, entry.import()?, &functions, report));
            let Spanned { value: name, span } = &listing.name;
            let is_imported =
                |taken: &&Method| function.iter().any(|own| own.rust_path() == taken.rust_path());
            if let Some(place) =
                registry.method(name).filter(|taken| !is_imported(taken)).map(Method::location)
            {
                let message = format!("the method '{name}' is already defined, at {place}");
                report.add(*span, message).help("rename one of them");
            }
            let calls = entry.into_iter().flat_map(Entry::calls);
            for Spanned { value: callee, span } in calls.map(|call| &call.method) {
                if file.position(callee).is_some() {
                    continue;
                }
                if let Some(method) = registry.method(callee) {
                    external.insert(callee.clone(), method.clone());
                } else {
                    let known = file.names().chain(registry.methods().iter().map(Method::name));
                    report
                        .add(*span, format!("no method is called '{callee}'"))
                        .suggest(callee, known);
                }
            }
            states.push(EntryState { function: function.map(Box::new), ..EntryState::default() });
        }
        let python = Python::new(&file.folder);
        Self { resolved: file, states, external, python }
    }

    pub(crate) fn at(&self, position: usize) -> LinkedEntry<'_> {
        let (entry, state) = (self.resolved.entry(position), &self.states[position]);
        LinkedEntry { file: self, entry, state }
    }

    pub(crate) fn entry(&self, name: &str) -> Option<LinkedEntry<'_>> {
        self.resolved.position(name).map(|position| self.at(position))
    }

    pub(crate) fn input_schema(&self, method: &str) -> Option<Value> {
        let external = || Some(self.external.get(method)?.input_schema().clone());
        self.entry(method).map(LinkedEntry::input_schema).or_else(external)
    }

    /// The params of `method` that a variable gives when a call does not.
    pub(crate) fn variable_params(&self, method: &str) -> Vec<&str> {
        if let Some(own) = self.entry(method) {
            let params = own.entry.params.by_name.iter();
            return params
                .filter_map(|(name, param)| param.variable().and(Some(&**name)))
                .collect();
        }
        let schema = self.external.get(method).map(|it| SchemaView::new(it.input_schema()));
        let fields = schema.into_iter().flat_map(|schema| schema.fields());
        fields.filter_map(|field| field.options.env.and(Some(field.name))).collect()
    }

    pub(crate) fn params_checker(&self, method: &str) -> Option<&Checker> {
        let Some(own) = self.entry(method) else {
            return self.external.get(method)?.checker().ok();
        };
        own.state
            .params_checker
            .get_or_init(|| Checker::new(&own.input_schema()).ok().map(Box::new))
            .as_deref()
    }
}

/// The `#[register]`ed functions, by Rust path, dotted path and method name.
fn functions<'a>(program: &'a Registry, registry: &'a Registry) -> HashMap<String, &'a Method> {
    let mut functions = HashMap::new();
    for method in program.methods().iter().chain(registry.methods()) {
        if let Some(path) = method.rust_path() {
            let names = [path.into(), path.replace("::", "."), method.name().into()];
            functions.extend(names.map(|name| (name, method)));
        }
    }
    functions
}

fn import(
    entry: &Entry,
    path: &Spanned<String>,
    functions: &HashMap<String, &Method>,
    report: &mut Report,
) -> Option<Method> {
    let function = functions.get(&path.value).map(|&function| function.clone());
    if function.is_some() {
        let why = "cannot stop a Rust function; set it on the function's commands";
        entry.keys.forbid(&["timeout"], why, report);
    } else if !is_dotted_path(&path.value) {
        let help = "a crate's functions are linked only if the program names it, as with `use that_crate as _;`";
        report
            .add(path.span, format!("no #[register]ed function is called '{}'", path.value))
            .help(help)
            .suggest(&path.value, functions.keys().map(String::as_str));
    }
    function
}

impl LinkedEntry<'_> {
    /// `file:line`.
    pub(crate) fn location(self) -> String {
        self.file.resolved.source.location(self.entry.name.span)
    }

    /// The mode of the command whose result is, unchanged, the entry's, even by way of a `call`.
    pub(crate) fn source_mode(self) -> Option<ResultMode> {
        let last_call = |this: &Self| {
            let step = this.entry.steps.last().filter(|_| this.entry.reshape.is_empty())?;
            let StepKind::Call(call) = &step.kind else { return None };
            self.file.entry(&call.method.value).filter(|_| step.reshape.is_empty())
        };
        // Each entry of a long chain would otherwise walk all of it.
        std::iter::successors(Some(self), last_call).take(16).last()?.entry.final_mode()
    }

    pub(crate) fn input_schema(self) -> Value {
        let is_undeclared = self.entry.params.is_inferred && self.entry.import().is_some();
        match &self.state.function {
            _ if !is_undeclared => self.entry.params.schema(),
            Some(function) => function.input_schema().clone(),
            None => json!({ "type": "object", "properties": {}, "additionalProperties": true }),
        }
    }
}
