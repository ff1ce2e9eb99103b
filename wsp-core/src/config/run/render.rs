//! Fills templates with one call's values. A value is inserted once, and never read as a template.

use std::borrow::Cow;
use std::collections::HashSet;

use super::scope::{Lookup, Scope, as_text, items, members, to_json};
use crate::config::parse::format::ParamType;
use crate::config::resolve::step::{MethodCall, Reshape};
use crate::config::resolve::template::{
    Arg, EnvChange, JsonTemplate, MemberPart, Part, Reference, Template, is_env_name,
};
use crate::error::{Error, Violation};

/// Goes on past a value that is refused, so that [`Self::finish`] can report them all.
pub(crate) struct Renderer<'a> {
    pub(crate) scope: &'a Scope<'a>,
    violations: Vec<Violation>,
    seen: HashSet<Violation>,
    /// The first fault in a step's result, which is not the caller's.
    step_error: Option<Error>,
    has_seen_pending: bool,
    /// The key and the value, as JSON, that the innermost `each` has come to.
    member: (&'a str, &'a str),
}

/// Where text is going.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    Data,
    /// To the operating system, which takes no NUL.
    System,
    /// Likewise, as an argument that the program would take for an option if it began with `-`.
    Operand,
}

/// The item that a list's reference stands for, in one repetition.
#[derive(Clone, Copy)]
struct ListItem<'a> {
    reference_id: usize,
    index: usize,
    json: &'a str,
}

type Repeat<'a> = Option<ListItem<'a>>;

/// A variable's name, and its value unless it is to be removed.
pub(crate) type EnvVar = (String, Option<String>);

#[derive(Default)]
struct Argv {
    args: Vec<String>,
    /// A literal `--` has come.
    is_past_options: bool,
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(scope: &'a Scope<'a>) -> Self {
        let (violations, seen, member) = Default::default();
        Self { scope, violations, seen, step_error: None, has_seen_pending: false, member }
    }

    /// Fails if any value was refused.
    pub(crate) fn finish(self) -> Result<(), Error> {
        match self.step_error {
            Some(error) => Err(error),
            None if self.violations.is_empty() => Ok(()),
            None => Err(Error::invalid_params(&self.scope.entry.name.value, self.violations)),
        }
    }

    pub(crate) fn add_violation(&mut self, violation: Violation) {
        let max = self.scope.context.limits().violations.max(1);
        if self.violations.len() < max && self.seen.insert(violation.clone()) {
            self.violations.push(violation);
        }
    }

    fn refuse(&mut self, at: &Reference, index: Option<usize>, rule: &'static str, why: &str) {
        let Reference { path, step, .. } = at;
        let is_missing = rule == "required";
        if step.is_some() {
            let reason =
                if is_missing { "missing-template-key" } else { "unsupported-template-value" };
            let error =
                || Error::failed(reason, format!("{{{path}}} {why}")).with_field("key", &**path);
            self.step_error.get_or_insert_with(error);
            return;
        }
        let key = at.member.and_then(|_| as_text(self.member.0)).map(Cow::into_owned);
        let keys = path
            .split('.')
            .map(String::from)
            .chain(key)
            .chain(index.map(|index| index.to_string()));
        let violation =
            if is_missing { Violation::missing(keys) } else { Violation::at(keys, rule, why) };
        self.add_violation(violation);
    }

    /// The value, and its index if it is `item`.
    fn find(&mut self, reference: &Reference, item: Repeat<'a>) -> (Lookup<'a>, Option<usize>) {
        if let Some(item) = item.filter(|item| item.reference_id == reference.id) {
            return (Lookup::Found(item.json), Some(item.index));
        }
        let found = match reference.member {
            None => self.scope.find(reference),
            Some(MemberPart::Key) => Lookup::Found(self.member.0),
            Some(MemberPart::Value) if self.member.1 == "null" => Lookup::Null,
            Some(MemberPart::Value) => Lookup::Found(self.member.1),
        };
        self.has_seen_pending |= found == Lookup::Pending;
        (found, None)
    }

    /// The items of the list that `reference` stands for, unless it stands for `item` already.
    fn list(&mut self, reference: &Reference, item: Repeat<'a>) -> Option<Vec<ListItem<'a>>> {
        let (Lookup::Found(json), None) = self.find(reference, item) else { return None };
        let item = |(index, json)| ListItem { reference_id: reference.id, index, json };
        Some(items(json)?.into_iter().enumerate().map(item).collect())
    }

    /// What goes between the items, if `reference` is a list with `join`.
    fn separator(&self, reference: &Reference) -> Option<&'a str> {
        self.scope.entry.params.by_name.get(&reference.path)?.declared.join.as_deref()
    }

    /// As [`Self::list`], for one whose items become arguments of their own.
    fn spread(&mut self, reference: &Reference, item: Repeat<'a>) -> Option<Vec<ListItem<'a>>> {
        let list = self.list(reference, item)?;
        (list.is_empty() || self.separator(reference).is_none()).then_some(list)
    }

    pub(crate) fn argv(&mut self, args: &[Arg]) -> Vec<String> {
        let mut argv = Argv::default();
        self.args(args, None, &mut argv);
        argv.args
    }

    fn args(&mut self, args: &[Arg], item: Repeat<'a>, argv: &mut Argv) {
        for arg in args {
            match arg {
                Arg::Text(text) => {
                    let target =
                        if argv.is_past_options { Target::System } else { Target::Operand };
                    match text.as_reference().and_then(|reference| self.spread(reference, item)) {
                        Some(list) => argv.args.extend(
                            list.into_iter().map(|item| self.text(text, Some(item), target)),
                        ),
                        None => argv.args.push(self.text(text, item, target)),
                    }
                    argv.is_past_options |= text.as_literal() == Some("--");
                }
                Arg::Group(args) => self.group(args, item, argv),
                Arg::If(flag, wanted, args) => match self.find(flag, None).0 {
                    Lookup::Pending => self.group(args, item, argv),
                    Lookup::Found(json) if !["true", "false"].contains(&json) => {
                        self.refuse(flag, None, "type", "must be true or false");
                    }
                    found if (found == Lookup::Found("true")) == *wanted => {
                        self.args(args, item, argv);
                    }
                    _ => {}
                },
                Arg::Each(dict, args) => self.each(dict, args, item, argv),
            }
        }
    }

    fn each(&mut self, dict: &Reference, args: &[Arg], item: Repeat<'a>, argv: &mut Argv) {
        let Lookup::Found(json) = self.find(dict, item).0 else { return };
        let Some(members) = members(json) else {
            return self.refuse(dict, None, "type", "must be an object");
        };
        let outer = self.member;
        for member in members {
            self.member = member;
            self.args(args, item, argv);
        }
        self.member = outer;
    }

    fn group(&mut self, args: &[Arg], item: Repeat<'a>, argv: &mut Argv) {
        let references = || args.iter().filter_map(Arg::as_text).flat_map(Template::references);
        if references().any(|reference| self.find(reference, item).0.is_absent()) {
            return;
        }
        let lists = references().filter_map(|reference| self.spread(reference, item));
        match lists.reduce(|first, next| if next.is_empty() { next } else { first }) {
            Some(list) => list.into_iter().for_each(|item| self.args(args, Some(item), argv)),
            None => self.args(args, item, argv),
        }
    }

    fn text(&mut self, template: &Template, item: Repeat<'a>, target: Target) -> String {
        let mut text = String::new();
        for (at, part) in template.0.iter().enumerate() {
            let reference = match part {
                Part::Reference(reference) => reference,
                Part::Literal(literal) => {
                    text += literal;
                    continue;
                }
            };
            if let Some(separator) = self.separator(reference)
                && let Some(list) = self.list(reference, item)
            {
                for item in list {
                    text += if item.index > 0 { separator } else { "" };
                    self.insert(reference, Some(item), separator, target, &mut text);
                }
                continue;
            }
            // What parts a key from its value, as in "{key}={value}".
            let separator = match (reference.member, &template.0[at + 1..]) {
                (Some(MemberPart::Key), [Part::Literal(between), Part::Reference(_), ..]) => {
                    between
                }
                _ => "",
            };
            self.insert(reference, item, separator, target, &mut text);
        }
        text
    }

    /// Appends a value, which must not hold `separator`, since the program would split it there.
    fn insert(
        &mut self,
        reference: &Reference,
        item: Repeat<'a>,
        separator: &str,
        target: Target,
        text: &mut String,
    ) {
        let (json, index) = match self.find(reference, item) {
            (Lookup::Found(json), index) => (json, index),
            (Lookup::Pending, _) => ("0", None),
            (Lookup::Null | Lookup::Missing, _) => {
                // So that what follows is not taken for the start of the argument.
                text.push('?');
                return self.refuse(reference, None, "required", "has no value");
            }
        };
        let Some(value) = as_text(json) else {
            return self.refuse(reference, index, "type", "must be a string or a number");
        };
        let separator = Some(separator.trim()).filter(|it| !it.is_empty()).unwrap_or(separator);
        let fault: Option<(_, Cow<'_, str>)> = if self.may_be_rounded(reference, json) {
            Some(("range", "is too large to be inserted exactly; make it a string".into()))
        } else if target != Target::Data && value.contains('\0') {
            Some(("format", "cannot hold a NUL character".into()))
        } else if !separator.is_empty() && value.contains(separator) {
            let why = format!("cannot hold {separator:?}, as the program would split it there");
            Some(("format", why.into()))
        } else if reference.member == Some(MemberPart::Key) && value.is_empty() {
            Some(("format", "cannot have an empty name".into()))
        } else if target == Target::Operand
            && text.is_empty()
            && value.starts_with('-')
            && !self.allows_dash(reference, index)
        {
            let why = "cannot begin with '-', as the program would take it for an option \
                       (see allow_dash, or for a number a negative min)";
            Some(("format", why.into()))
        } else {
            None
        };
        if let Some((rule, why)) = fault {
            self.refuse(reference, index, rule, &why);
        }
        *text += &value;
    }

    fn allows_dash(&self, reference: &Reference, index: Option<usize>) -> bool {
        let (Scope { entry, params, .. }, name) = (self.scope, reference.name());
        let is_in_rest = index.is_some_and(|index| index > 0) && reference.path == name;
        match reference.step {
            Some(step) => entry.steps[step].allow_dash,
            None => entry.params.by_name.get(name).is_some_and(|param| {
                (param.is_rest && is_in_rest) || param.allows_dash(params.get(name))
            }),
        }
    }

    /// Whether a param may be an integer beyond 64 bits, whose last digits were lost in reading it.
    fn may_be_rounded(&self, reference: &Reference, json: &str) -> bool {
        let param = || self.scope.entry.params.by_name.get(&reference.path);
        reference.step.is_none()
            && json.parse::<i128>().is_err()
            && json.parse::<f64>().is_ok_and(|float| float.abs() >= i64::MAX as f64)
            && param()
                .is_none_or(|param| param.item_kind().unwrap_or(param.kind()) != ParamType::Float)
    }

    /// `None` if there is no template, or a param in it is absent.
    pub(crate) fn optional(
        &mut self,
        template: Option<&Template>,
        target: Target,
    ) -> Option<String> {
        let Scope { params, pending_params, .. } = self.scope;
        let is_given = |name| params.get(name).is_some() || pending_params.contains(&name);
        let is_complete = template?.references().all(|at| at.step.is_some() || is_given(at.name()));
        Some(self.text(template.filter(|_| is_complete)?, None, target))
    }

    pub(crate) fn env(&mut self, changes: &[EnvChange]) -> Vec<EnvVar> {
        let mut env = Vec::new();
        for change in changes {
            match change {
                EnvChange::Remove(name) => env.push((name.clone(), None)),
                EnvChange::Set(name, value) => {
                    if !value.references().any(|reference| self.scope.find(reference).is_absent()) {
                        env.push((name.clone(), Some(self.text(value, None, Target::System))));
                    }
                }
                EnvChange::SetAll(dict) => {
                    if let Lookup::Found(json) = self.scope.find(dict) {
                        match env_vars(json) {
                            Some(vars) => env.extend(vars),
                            None => self.refuse(dict, None, "format", NOT_ENV_VARS),
                        }
                    }
                }
            }
        }
        env
    }

    /// Refuses the caller's values in a template now, before a command has had its effect.
    pub(crate) fn validate(&mut self, reshape: &Reshape) {
        reshape.template.iter().for_each(|template| drop(self.json(template)));
    }

    pub(crate) fn json(&mut self, template: &JsonTemplate) -> String {
        match template {
            JsonTemplate::Constant(value) => to_json(value),
            JsonTemplate::Text(text) => to_json(&self.text(text, None, Target::Data)),
            JsonTemplate::LenientText(text) => to_json(&self.scope.render_leniently(text)),
            JsonTemplate::Value(reference) => {
                let found = self.find(reference, None).0;
                if found == Lookup::Missing && reference.step.is_some() {
                    self.refuse(reference, None, "required", "has no value");
                }
                if let Lookup::Found(json) = found { json } else { "null" }.into()
            }
            JsonTemplate::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| self.json(item)).collect();
                format!("[{}]", items.join(","))
            }
            JsonTemplate::Object(members) => {
                object(members.iter().map(|(key, value)| (key.as_str(), self.json(value))))
            }
        }
    }

    /// A call's params, without those that are absent or pending, and the names of the pending.
    pub(crate) fn call_params<'c>(&mut self, call: &'c MethodCall) -> (String, Vec<&'c str>) {
        let mut pending = Vec::new();
        let given = call.with.iter().filter_map(|(key, value)| {
            self.has_seen_pending = false;
            let json = self.json(value);
            let is_absent = json == "null" && matches!(value, JsonTemplate::Value(_));
            pending.extend(self.has_seen_pending.then_some(key.value.as_str()));
            (!is_absent && !self.has_seen_pending).then_some((key.value.as_str(), json))
        });
        (object(given), pending)
    }
}

fn object<'a>(members: impl Iterator<Item = (&'a str, String)>) -> String {
    let members: Vec<_> = members.map(|(key, json)| to_json(key) + ":" + &json).collect();
    format!("{{{}}}", members.join(","))
}

pub(crate) const NOT_ENV_VARS: &str =
    "must map names without '=' to strings, with no NUL character";

pub(crate) fn env_vars(json: &str) -> Option<Vec<EnvVar>> {
    let var = |(name, value)| {
        let (name, value) = (as_text(name)?, as_text(value)?);
        (is_env_name(&name) && !value.contains('\0')).then(|| (name.into(), Some(value.into())))
    };
    members(json)?.into_iter().map(var).collect()
}
