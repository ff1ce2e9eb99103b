//! The one walk over an entry's templates. It resolves each placeholder, and notes what its place
//! implies for its param.

use std::collections::{HashMap, HashSet};

use super::params::{CONFIG_DIR, Param, ParamSet};
use super::template::{
    EnvChange, JsonTemplate, MemberPart, Part, Reference, Template, Token, is_env_name, tokens,
};
use crate::config::jq::Filter;
use crate::config::parse::format::{DefaultsTable, ParamTable, ParamType, RunKeys};
use crate::config::parse::read::{Members, Spanned};
use crate::config::parse::source::{Report, Span};
use crate::config::parse::values::{RawEnv, RawJson};

pub(crate) struct Resolver<'a> {
    pub(crate) params: ParamSet,
    pub(crate) defaults: &'a DefaultsTable,
    /// Whether the entry may take params from `defaults`.
    pub(crate) shares_params: bool,
    pub(crate) config_dir: &'a str,
    /// The dict of the innermost `each` around this point.
    pub(crate) each: Option<Reference>,
    /// The index of each named step that has run by this point.
    pub(crate) earlier_steps: HashMap<String, usize>,
    pub(crate) all_steps: HashSet<String>,
    pub(crate) reference_ids: HashMap<String, usize>,
    pub(crate) report: &'a mut Report,
}

/// What becomes of a place whose param is absent.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfAbsent {
    /// It cannot be filled, so the param is required.
    Fails,
    /// The param is required, unless it says `required = false`.
    Tolerated,
    LeftOut,
}

/// What a place can hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Accepts {
    Text,
    TextOrList,
    Bool,
    Seconds,
    Dict,
    EnvDict,
    Anything,
}

impl Resolver<'_> {
    pub(crate) fn text(
        &mut self,
        raw: &Spanned<String>,
        absent: IfAbsent,
        accepts: Accepts,
    ) -> Template {
        let Spanned { value: text, span } = raw;
        if text.contains('\0') {
            self.report.add(*span, "a string cannot hold a NUL character");
        }
        let mut template = Template::default();
        for (token, range) in tokens(text) {
            let is_after_dollar = text[..range.start].ends_with('$');
            let (written, span) = (&text[range.clone()], span.part(range));
            match token {
                Token::Placeholder(path) if is_after_dollar && !self.is_declared(path) => {
                    self.shell_variable(written, span)
                }
                Token::Invalid if is_after_dollar && written.ends_with('}') && written != "}" => {
                    self.shell_variable(written, span)
                }
                Token::Literal(literal) => template.push_literal(literal),
                Token::Placeholder(CONFIG_DIR) => template.push_literal(self.config_dir),
                Token::Placeholder(path) => {
                    template.push(Part::Reference(self.reference(path, span, absent, accepts)));
                }
                Token::Invalid => {
                    let help =
                        "a placeholder is {name} or {name.field}; for a brace, write {{ or }}";
                    self.report.add(span, format!("'{written}' is not a placeholder")).help(help);
                }
            }
        }
        template
    }

    /// As [`Self::text`], where a leading `~/` is the home folder, and `~~/` is `~/`.
    pub(crate) fn path(
        &mut self,
        raw: &Spanned<String>,
        absent: IfAbsent,
        accepts: Accepts,
    ) -> Template {
        let mut template = self.text(raw, absent, accepts);
        match template.0.first_mut() {
            Some(Part::Literal(text)) if text.starts_with("~~/") => text.replace_range(..1, ""),
            Some(Part::Literal(text)) if raw.value.starts_with("~/") => {
                match std::env::home_dir() {
                    Some(home) => text.replace_range(..1, &home.to_string_lossy()),
                    None => {
                        _ = self.report.add(raw.span, "there is no home folder for '~' to mean")
                    }
                }
            }
            _ => {}
        }
        template
    }

    fn is_declared(&self, path: &str) -> bool {
        let name = path.split('.').next().unwrap_or(path);
        self.all_steps.contains(name)
            || self.member_part(path).is_some()
            || self.shared_param(name).is_some()
            || (!self.params.is_inferred && self.params.by_name.contains_key(name))
    }

    fn member_part(&self, path: &str) -> Option<MemberPart> {
        match self.each.as_ref().map(|_| path)? {
            "key" => Some(MemberPart::Key),
            "value" => Some(MemberPart::Value),
            _ => None,
        }
    }

    fn shared_param(&self, name: &str) -> Option<&ParamTable> {
        let shared = self.defaults.params.as_ref().filter(|_| self.shares_params)?;
        shared.0.iter().find(|(key, _)| key.value == name).map(|(_, table)| &**table)
    }

    /// Gives the entry the param of this name in `[defaults]`, unless it has its own.
    fn take_shared_param(&mut self, name: &str) {
        if let Some(table) = self.shared_param(name)
            && !self.params.by_name.contains_key(name)
        {
            let mut param = Box::new(Param::new(name, None));
            param.declare(table.clone(), self.report);
            self.params.by_name.insert(name.into(), param);
        }
    }

    fn shell_variable(&mut self, braces: &str, span: Span) {
        let help = format!(
            "for a shell to expand it, write ${{{braces}}} in its script; for the home folder, begin with ~/\n\
             for a param, leave out the '$'; for a '$' and then a param, declare it under 'params'"
        );
        self.report
            .add(span, format!("wsp does not expand variables such as '${braces}'"))
            .help(help);
    }

    pub(crate) fn env(&mut self, run: &RunKeys) -> Vec<EnvChange> {
        let mut changes: Vec<_> =
            run.env_remove.iter().flatten().cloned().map(EnvChange::Remove).collect();
        for env in run.env.iter().flat_map(|env| &env.0) {
            match env {
                RawEnv::Table(table) => {
                    for (Spanned { value: name, span }, raw) in &table.0 {
                        if !is_env_name(name) {
                            self.report.add(*span, format!("'{name}' cannot name a variable"));
                        }
                        let value = self.path(raw, IfAbsent::LeftOut, Accepts::Text);
                        changes.push(EnvChange::Set(name.clone(), value));
                    }
                }
                RawEnv::Dict(Spanned { value, span }) => {
                    let Some(path) = sole_placeholder(value) else {
                        let message = "expected a table, or a placeholder for a dict";
                        self.report.add(*span, message).help("write env = { NAME = \"value\" }");
                        continue;
                    };
                    let dict = self.reference(path, *span, IfAbsent::LeftOut, Accepts::EnvDict);
                    changes.push(EnvChange::SetAll(dict));
                }
            }
        }
        changes
    }

    pub(crate) fn json(&mut self, raw: &RawJson) -> JsonTemplate {
        match raw {
            RawJson::Constant(value) => JsonTemplate::Constant(value.clone()),
            RawJson::Text(raw) => match sole_placeholder(&raw.value) {
                Some(path) => {
                    let span = raw.span.part(0..raw.value.len());
                    JsonTemplate::Value(self.reference(
                        path,
                        span,
                        IfAbsent::Tolerated,
                        Accepts::Anything,
                    ))
                }
                None => JsonTemplate::Text(self.text(raw, IfAbsent::Fails, Accepts::Text)),
            },
            RawJson::Array(items) => {
                JsonTemplate::Array(items.iter().map(|item| self.json(item)).collect())
            }
            RawJson::Table(Members(members)) => JsonTemplate::Object(
                members.iter().map(|(key, raw)| (key.value.clone(), self.json(raw))).collect(),
            ),
        }
    }

    pub(crate) fn filter(&mut self, filter: &mut Spanned<Filter>) {
        filter.value.bind(|name| name == "params" || self.earlier_steps.contains_key(name));
        for (name, range) in filter.value.params() {
            self.take_shared_param(name);
            if self.params.is_inferred {
                self.params.by_name.entry(name.into()).or_default();
            }
            if let Some(param) = self.params.by_name.get_mut(name) {
                param.is_used = true;
            } else {
                let message = format!("no param is called '{name}'");
                self.report
                    .add(filter.span.part(range), message)
                    .suggest(name, self.params.names());
            }
        }
        // The filter may bind that name itself, which only compiling can tell.
        let is_later =
            |name| self.all_steps.contains(name) && !self.earlier_steps.contains_key(name);
        if filter.value.variables().any(is_later) {
            filter.check(self.report);
        }
    }

    /// Makes the result of the step at `index` known to what follows.
    pub(crate) fn name_step(
        &mut self,
        Spanned { value: name, span }: &Spanned<String>,
        index: usize,
    ) {
        let is_variable = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_taken = self.earlier_steps.insert(name.clone(), index).is_some()
            || self.params.by_name.contains_key(name)
            || ["params", CONFIG_DIR].contains(&name.as_str());
        if !is_variable {
            let help = "use letters, digits and '_', as for a jq variable";
            self.report.add(*span, format!("'{name}' cannot name a step")).help(help);
        } else if is_taken {
            let help = "a step's name must differ from the params and the other steps";
            self.report.add(*span, format!("the name '{name}' is taken")).help(help);
        }
    }

    pub(crate) fn reference(
        &mut self,
        path: &str,
        span: Span,
        absent: IfAbsent,
        accepts: Accepts,
    ) -> Reference {
        let next_id = self.reference_ids.len();
        if let Some((dict, part)) = self.each.as_ref().zip(self.member_part(path)) {
            let id = *self.reference_ids.entry(format!("{} {path}", dict.path)).or_insert(next_id);
            return Reference { id, member: Some(part), ..dict.clone() };
        }
        let id = *self.reference_ids.entry(path.into()).or_insert(next_id);
        let mut reference = Reference { path: path.into(), id, step: None, member: None };
        reference.step = self.earlier_steps.get(reference.name()).copied();
        if reference.step.is_none() {
            self.use_param(&reference, span, absent, accepts);
        }
        reference
    }

    fn use_param(&mut self, reference: &Reference, span: Span, absent: IfAbsent, accepts: Accepts) {
        let (name, has_fields) = (reference.name(), reference.fields().next().is_some());
        if self.all_steps.contains(name) {
            let help = "a step can use only the results of the steps before it";
            self.report.add(span, format!("the step '{name}' has not run yet")).help(help);
            return;
        }
        self.take_shared_param(name);
        if self.params.is_inferred && !has_fields && name != CONFIG_DIR {
            let inferred = || Box::new(Param::inferred(name, accepts));
            self.params.by_name.entry(name.into()).or_insert_with(inferred);
        }
        let Some(param) = self.params.by_name.get_mut(name) else {
            let known = self.params.names().chain(self.earlier_steps.keys().map(String::as_str));
            self.report
                .add(span, format!("{{{}}} names no param or earlier step", reference.path))
                .help("declare it under 'params'; for a brace, write {{ or }}")
                .suggest(name, known.chain([CONFIG_DIR]));
            return;
        };
        let kind = param.kind();
        if let Some(help) =
            mismatch(param, accepts, has_fields).filter(|_| !param.has_unknown_type())
        {
            let message = format!("the param '{name}' is of type {kind}, which cannot go here");
            self.report.add(span, message).help(help);
        }
        // An error's message only mentions a value.
        param.is_used |= (absent, accepts) != (IfAbsent::LeftOut, Accepts::Anything);
        param.is_env_dict |= accepts == Accepts::EnvDict && !has_fields;
        param.is_seconds |= accepts == Accepts::Seconds;
        let may_vanish = kind == ParamType::List && accepts != Accepts::Text;
        if absent != IfAbsent::LeftOut && param.declared.default.is_none() {
            if param.declared.required != Some(false) {
                param.is_required = true;
            } else if absent == IfAbsent::Fails && !may_vanish {
                let help =
                    "give it a default, or put it in an optional group: [\"--flag\", \"{name}\"]";
                let message = format!("the param '{name}' is optional, but is always needed here");
                self.report.add(span, message).help(help);
            }
        }
    }
}

/// The path, if `text` is one placeholder for a param or a result and nothing else.
pub(crate) fn sole_placeholder(text: &str) -> Option<&str> {
    match tokens(text).next()? {
        (Token::Placeholder(path), range) if range.end == text.len() && path != CONFIG_DIR => {
            Some(path)
        }
        _ => None,
    }
}

/// Advice, if a param of this type does not fit its place.
fn mismatch(param: &Param, accepts: Accepts, has_fields: bool) -> Option<&'static str> {
    use ParamType::{Bool, Dict, Float, Int, List, Path, Str};
    match (param.kind(), accepts) {
        (List | Dict, _) if has_fields => None,
        _ if has_fields => Some("only a list or a dict has fields"),
        (_, Accepts::Anything)
        | (Bool, Accepts::Bool)
        | (Int | Float, Accepts::Seconds)
        | (Dict, Accepts::Dict | Accepts::EnvDict)
        | (List, Accepts::TextOrList) => None,
        (_, Accepts::Bool) => {
            Some("'if' and 'unless' take a bool; for any other param, use a nested array")
        }
        (_, Accepts::Seconds) => Some("'timeout' takes an int or a float"),
        (_, Accepts::Dict) => Some("'each' takes a dict; for a list, use a nested array"),
        (_, Accepts::EnvDict) => Some("a placeholder in place of the table must be a dict"),
        (Str | Path | Int | Float | Bool, _) => None,
        (List, _) if !param.is_spread() => None,
        (List, _) => Some("a list must be a whole argument, be in a nested array, or have 'join'"),
        (Dict, _) => Some("name one of its fields, as in {name.field}, or use 'each'"),
    }
}
