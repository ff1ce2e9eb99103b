//! Resolves each placeholder at load time, and notes what its place implies for its param.

use std::collections::{HashMap, HashSet};

use super::format::{Arg, Run, Shape, Text, Type, Variables};
use super::jq::Filter;
use super::params::{CONFIG_DIR, Params, Slot};
use super::read::{At, Named};
use super::source::Mistakes;
use super::template::Placeholder;

pub(super) struct Uses<'a> {
    pub(super) params: &'a mut Params,
    /// The names of the steps that have run by this point.
    pub(super) earlier: HashSet<String>,
    /// The names of all the steps.
    pub(super) steps: HashSet<String>,
    /// Numbers each path into a result, such as `head.subject`.
    pub(super) result_paths: HashMap<String, usize>,
    pub(super) mistakes: &'a mut Mistakes,
}

/// What becomes of a place whose param is absent.
#[derive(Clone, Copy, PartialEq)]
enum Absent {
    /// It cannot be filled, so the param is required.
    Fails,
    /// The param is required, unless it says `required = false`.
    Tolerated,
    LeftOut,
}

/// What a place can hold.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Text,
    TextOrList,
    Flag,
    Variables,
    Anything,
}

impl Uses<'_> {
    /// The keys of `run` that shape a command.
    pub(super) fn command(&mut self, run: &Run) {
        self.args(run.command.as_deref().unwrap_or_default(), Absent::Fails);
        for variables in run.env.iter().flat_map(|env| &env.0) {
            match variables {
                Variables::Dict(text) => self.text(text, Absent::LeftOut, Holds::Variables),
                Variables::Table(table) => {
                    for (At { value: name, span }, text) in &table.0 {
                        if !is_variable(name) {
                            self.mistakes.add(*span, format!("'{name}' cannot name a variable"));
                        }
                        self.text(text, Absent::LeftOut, Holds::Text);
                    }
                }
            }
        }
        for text in run.cwd.iter().chain(&run.stdin) {
            self.text(text, Absent::Tolerated, Holds::Text);
        }
        for text in run.errors.iter().flatten().filter_map(|rule| rule.message.as_ref()) {
            for placeholder in text.template.placeholders() {
                self.resolve(text, placeholder, Absent::LeftOut, Holds::Anything);
            }
        }
    }

    fn args(&mut self, args: &[Arg], absent: Absent) {
        for arg in args {
            match arg {
                Arg::Text(text) => self.arg(text, absent),
                Arg::Group(group) => self.group(group),
                Arg::If(flag, args) => {
                    self.text(flag, Absent::LeftOut, Holds::Flag);
                    // These are needed only when the flag is true, which is checked at the call.
                    self.args(args, Absent::LeftOut);
                }
            }
        }
    }

    fn group(&mut self, group: &At<Vec<Arg>>) {
        let (mut lists, mut has_placeholder) = (HashSet::new(), false);
        for arg in &group.value {
            let Arg::Text(text) = arg else {
                self.args(std::slice::from_ref(arg), Absent::LeftOut);
                continue;
            };
            for placeholder in text.template.placeholders() {
                has_placeholder = true;
                if let Some(slot) =
                    self.resolve(text, placeholder, Absent::LeftOut, Holds::TextOrList)
                {
                    slot.in_command = true;
                    lists.extend((slot.kind() == Type::List).then(|| placeholder.name()));
                }
            }
        }
        if !has_placeholder {
            let help =
                "put the arguments straight in 'command', or in { if = \"flag\", args = [...] }";
            self.mistakes.add(group.span, "an optional group needs a placeholder").help(help);
        }
        if lists.len() > 1 {
            self.mistakes.add(group.span, "a group can be repeated for only one list");
        }
    }

    fn arg(&mut self, text: &Text, absent: Absent) {
        let holds = if text.template.sole().is_some() { Holds::TextOrList } else { Holds::Text };
        for placeholder in text.template.placeholders() {
            if let Some(slot) = self.resolve(text, placeholder, absent, holds) {
                slot.in_command = true;
            }
        }
    }

    fn text(&mut self, text: &Text, absent: Absent, holds: Holds) {
        for placeholder in text.template.placeholders() {
            self.resolve(text, placeholder, absent, holds);
        }
    }

    pub(super) fn with(&mut self, with: &Named<Shape>) {
        with.0.iter().for_each(|(_, shape)| self.shape(shape));
    }

    pub(super) fn shape(&mut self, shape: &Shape) {
        shape.each_text(&mut |text| match text.template.sole() {
            Some(_) => self.text(text, Absent::Tolerated, Holds::Anything),
            None => self.text(text, Absent::Fails, Holds::Text),
        });
    }

    pub(super) fn filter(&mut self, filter: &mut At<Filter>) {
        filter.value.bind(|name| name == "params" || self.earlier.contains(name));
        for (name, range) in filter.value.params() {
            if self.params.open {
                self.params.by_name.entry(name.into()).or_default();
            }
            if let Some(slot) = self.params.by_name.get_mut(name) {
                slot.used = true;
            } else {
                let mistake = self
                    .mistakes
                    .add(filter.span.part(range), format!("no param is called '{name}'"));
                mistake.suggest(name, self.params.names());
            }
        }
        // The filter may bind that name itself, which only compiling can tell.
        let is_later = |name| self.steps.contains(name) && !self.earlier.contains(name);
        if filter.value.variables().any(is_later) {
            filter.check(self.mistakes);
        }
    }

    /// Gives the param that `placeholder` stands for, if it is a whole one.
    fn resolve(
        &mut self,
        text: &Text,
        placeholder: &Placeholder,
        absent: Absent,
        holds: Holds,
    ) -> Option<&mut Slot> {
        let (name, span) = (placeholder.name(), text.place(placeholder));
        let has_fields = placeholder.fields().next().is_some();
        if self.earlier.contains(name) {
            let next = self.result_paths.len();
            self.result_paths.entry(placeholder.path().into()).or_insert(next);
            return None;
        }
        if name == CONFIG_DIR && !has_fields {
            return None;
        }
        if self.steps.contains(name) {
            let help = "a step can use only the results of the steps before it";
            self.mistakes.add(span, format!("the step '{name}' has not run yet")).help(help);
            return None;
        }
        if !self.params.by_name.contains_key(name) {
            if !self.params.open || has_fields {
                let known = self.params.names().chain(self.earlier.iter().map(String::as_str));
                self.mistakes
                    .add(span, format!("{placeholder} names no param or earlier step"))
                    .help("declare it under 'params'; for a brace, write {{ or }}")
                    .suggest(name, known.chain([CONFIG_DIR]));
                return None;
            }
            let kind = match holds {
                Holds::Flag => Type::Bool,
                Holds::Variables => Type::Dict,
                Holds::TextOrList if name == "argv" => Type::List,
                _ => Type::Str,
            };
            self.params.by_name.insert(name.into(), Slot::of(kind).into());
        }
        let slot = self.params.by_name.get_mut(name)?;
        slot.used = true;
        let kind = slot.kind();
        if let Some(help) = misfit(kind, holds, has_fields).filter(|_| !slot.is_doubtful()) {
            let message = format!("the param '{name}' is of type {kind}, which cannot go here");
            self.mistakes.add(span, message).help(help);
        }
        slot.as_variables |= holds == Holds::Variables && !has_fields;
        if absent != Absent::LeftOut && slot.declared.default.is_none() {
            if slot.declared.required != Some(false) {
                slot.required = true;
            } else if absent == Absent::Fails && kind != Type::List {
                let help =
                    "give it a default, or put it in an optional group: [\"--flag\", \"{name}\"]";
                let message = format!("the param '{name}' is optional, but is always needed here");
                self.mistakes.add(span, message).help(help);
            }
        }
        (!has_fields).then_some(&mut **slot)
    }
}

/// Advice, if a param of this type does not fit its place.
fn misfit(kind: Type, holds: Holds, has_fields: bool) -> Option<&'static str> {
    match (kind, holds) {
        (Type::List | Type::Dict, _) if has_fields => None,
        _ if has_fields => Some("only a list or a dict has fields"),
        (_, Holds::Anything)
        | (Type::Bool, Holds::Flag)
        | (Type::Dict, Holds::Variables)
        | (Type::List, Holds::TextOrList) => None,
        (_, Holds::Flag) => Some("'if' takes a bool; for any other param, use a nested array"),
        (_, Holds::Variables) => Some("a placeholder in place of the table must be a dict"),
        (Type::Str | Type::Int | Type::Float, _) => None,
        (Type::Bool, _) => Some("in 'command', write { if = \"name\", args = [...] }"),
        (Type::List, _) => Some("a list must be a whole argument, or be in a nested array"),
        (Type::Dict, _) => Some("name one of its fields, as in {name.field}"),
    }
}

pub(super) fn is_variable(name: &str) -> bool {
    !name.is_empty() && !name.contains(['=', '\0'])
}
