//! The options that every call obeys: `env`, `secret`, `conflicts_with` and `requires`.
//!
//! They take a pass of their own over the params, which a method without them never makes.

use std::collections::HashMap;
use std::env::VarError;

use serde_json::Value;

use crate::error::secrets::keep_secret;
use crate::error::{Segment, Violation};
use crate::schema::options::{ParamOptions, has_keyword};
use crate::schema::view::{Field, JsonType, SchemaView};
use crate::schema::{KEY_ALIASES, RawJson, from_json_lenient};

/// The shapes that a method's params are made of, the whole first. They refer to each other by
/// position, since a type may contain itself.
pub(super) struct Rules(Vec<Shape>);

#[derive(Default)]
struct Shape {
    is_secret: bool,
    params: Vec<Param>,
    /// Those of a list's items and of a map's values.
    elements: Vec<usize>,
    /// Whether there is a rule in it, at any depth.
    matters: bool,
}

struct Param {
    /// Its name, and then its aliases.
    names: Vec<String>,
    options: ParamOptions,
    shape: usize,
    is_required: bool,
    types: Vec<JsonType>,
    item_types: Vec<JsonType>,
    /// The texts in its default, if it is a secret.
    secret_default: Vec<String>,
}

/// What the rules make of one call's params.
#[derive(Default)]
pub(super) struct Findings {
    /// The params with those from the environment, if there are any.
    pub(super) filled: Option<String>,
    pub(super) secrets: Vec<String>,
    violations: Vec<Violation>,
    secret_pointers: Vec<String>,
    /// By a param's pointer: what to add to its violations about its variable.
    notes: Vec<(String, String)>,
}

impl Rules {
    /// `None` for a schema that has no such option.
    pub(super) fn new(schema: &Value) -> Option<Self> {
        let is_enforced = |keyword: &str, options: &Value| {
            let keys = ["env", "secret", "conflicts_with", "requires"];
            keyword == ParamOptions::KEYWORD && keys.iter().any(|key| options.get(key).is_some())
        };
        has_keyword(schema, &is_enforced).then(|| {
            let mut rules = Self(Vec::new());
            rules.add(SchemaView::new(schema), &mut HashMap::new());
            while let Some(outer) = rules.0.iter().position(|shape| {
                let inner = shape.params.iter().map(|param| &param.shape).chain(&shape.elements);
                !shape.matters && { inner }.any(|&inner| rules.0[inner].matters)
            }) {
                rules.0[outer].matters = true;
            }
            rules
        })
    }

    fn add<'a>(
        &mut self,
        view: SchemaView<'a>,
        known: &mut HashMap<SchemaView<'a>, usize>,
    ) -> usize {
        let position = *known.entry(view.clone()).or_insert(self.0.len());
        if position < self.0.len() {
            return position;
        }
        self.0.push(Shape::default());
        let param = |field: Field<'a>| Param::new(self.add(field.schema.clone(), known), field);
        let params: Vec<_> = view.fields().into_iter().map(param).collect();
        let elements = view.parts(&[]).into_iter().map(|part| self.add(part, known)).collect();
        let is_secret = view.options().secret;
        let relates =
            |p: &Param| !(p.options.conflicts_with.is_empty() && p.options.requires.is_empty());
        let matters = is_secret || params.iter().any(relates);
        self.0[position] = Shape { is_secret, params, elements, matters };
        position
    }

    /// `params` is valid JSON. At most about `most` violations are kept.
    pub(super) fn apply(&self, params: RawJson<'_>, most: usize) -> Findings {
        let mut found = Findings::default();
        let filled = self.0[0].fill(params, &mut found);
        let params = filled.as_deref().map_or(params, RawJson::trusted);
        self.visit(0, params, &mut Vec::new(), &mut found, most);
        Findings { filled, ..found }
    }

    fn visit(
        &self,
        shape: usize,
        value: RawJson<'_>,
        path: &mut Vec<Segment<'static>>,
        found: &mut Findings,
        most: usize,
    ) {
        let shape = &self.0[shape];
        if shape.is_secret {
            texts(&from_json_lenient(value.as_str()).unwrap_or_default(), &mut found.secrets);
            found.secret_pointers.push(Violation::bare(&*path, "").pointer().into());
        }
        if !shape.matters {
            return;
        }
        let members = value.members().unwrap_or_default();
        if found.violations.len() < most {
            shape.relate(&members, path, &mut found.violations);
        }
        found.secrets.extend(shape.params.iter().flat_map(|p| p.secret_default.iter().cloned()));
        let members = members.into_iter().map(|(key, member)| {
            let param = shape.params.iter().find(|param| param.names.contains(&key));
            let shapes = param.map_or(&shape.elements[..], |p| std::slice::from_ref(&p.shape));
            (Segment::Key(key.into()), member, shapes)
        });
        let items = value.items().into_iter().flatten().enumerate();
        let items = items.map(|(index, item)| (Segment::Index(index), item, &shape.elements[..]));
        for (segment, part, shapes) in members.chain(items) {
            path.push(segment);
            shapes.iter().for_each(|&shape| self.visit(shape, part, path, found, most));
            path.pop();
        }
    }
}

type Members<'a> = [(String, RawJson<'a>)];

impl Shape {
    /// The params with a value from the environment for each that the caller left out.
    fn fill(&self, params: RawJson<'_>, found: &mut Findings) -> Option<String> {
        self.params.iter().find(|param| param.options.env.is_some())?;
        let is_none = || params.as_str() == "null" || params.items().is_some_and(|i| i.is_empty());
        let mut members = params.members().or_else(|| is_none().then(Vec::new))?;
        let mut added = Vec::new();
        for param in &self.params {
            let Some(variable) = &param.options.env else { continue };
            let (name, text) = (&param.names[0], std::env::var(variable));
            if let Some(text) = text.as_ref().ok().filter(|_| param.options.secret) {
                keep_secret(text);
            }
            if param.value(&members).is_some_and(|value| value != "null") {
                continue;
            }
            // What the caller gives wins over a variable that would conflict with it.
            let is_overruled =
                self.params.iter().any(|other| other.is_given(&members) && param.excludes(other));
            let mut note =
                |note| found.notes.push((Violation::missing([name]).pointer().into(), note));
            let value = match text {
                Ok(text) if !text.is_empty() && !is_overruled => {
                    note(format!("from ${variable}"));
                    Some(param.parse(&text))
                }
                Err(VarError::NotUnicode(_)) if !is_overruled => {
                    let predicate = format!("cannot come from ${variable}, which is not UTF-8");
                    found.violations.push(Violation::at([name], "format", predicate));
                    None
                }
                _ => {
                    note(format!("or set ${variable}"));
                    param.empty_value().map(String::from)
                }
            };
            added.extend(value.map(|value| (param, value)));
        }
        if added.is_empty() {
            return None;
        }
        members.retain(|(key, _)| !added.iter().any(|(param, _)| param.names.contains(key)));
        let given = members.iter().map(|(key, value)| (key, value.as_str()));
        let all = given.chain(added.iter().map(|(param, value)| (&param.names[0], &**value)));
        let all: Vec<_> =
            all.map(|(key, value)| format!("{}:{value}", Value::from(&**key))).collect();
        Some(format!("{{{}}}", all.join(",")))
    }

    fn relate(&self, members: &Members<'_>, path: &[Segment<'_>], violations: &mut Vec<Violation>) {
        let given: Vec<_> = self.params.iter().filter(|param| param.is_given(members)).collect();
        for (index, param) in given.iter().enumerate() {
            let mut report = |rule, predicate: String| {
                let path = [path, &[Segment::Key(param.names[0].clone().into())]].concat();
                violations.push(Violation::bare(&path, rule).with_predicate(predicate).worded());
            };
            for other in given[..index].iter().filter(|other| param.excludes(other)) {
                report("conflict", format!("cannot be used with '{}'", other.names[0]));
            }
            for needed in &param.options.requires {
                if !given.iter().any(|other| other.names[0] == *needed) {
                    report("requires", format!("needs '{needed}' too"));
                }
            }
        }
    }
}

impl Param {
    fn new(shape: usize, Field { name, schema, is_required, options }: Field<'_>) -> Self {
        let aliases =
            schema.annotation(KEY_ALIASES).and_then(Value::as_array).into_iter().flatten();
        let names = [name].into_iter().chain(aliases.filter_map(Value::as_str));
        let mut secret_default = Vec::new();
        if let Some(default) = schema.keyword("default").filter(|_| options.secret) {
            texts(default, &mut secret_default);
        }
        let item_types = schema.items().map(|items| items.types()).unwrap_or_default();
        let (names, types) = (names.map(String::from).collect(), schema.types());
        Self { names, options, shape, is_required, types, item_types, secret_default }
    }

    fn value<'a>(&self, members: &Members<'a>) -> Option<&'a str> {
        members.iter().find(|(key, _)| self.names.contains(key)).map(|(_, value)| value.as_str())
    }

    /// `false`, a count of 0 and an empty list are what a command line sends for an absent flag.
    fn is_given(&self, members: &Members<'_>) -> bool {
        self.value(members).is_some_and(|value| match value {
            "null" | "false" => false,
            "0" => !self.options.count,
            _ => value.strip_prefix('[').is_none_or(|rest| rest.trim_start() != "]"),
        })
    }

    fn excludes(&self, other: &Self) -> bool {
        self.options.conflicts_with.contains(&other.names[0])
            || other.options.conflicts_with.contains(&self.names[0])
    }

    /// What a required flag is when neither the caller nor its variable gives it. The schema does
    /// not require it, so a command line sends nothing.
    fn empty_value(&self) -> Option<&'static str> {
        match self.types[..] {
            _ if !self.is_required => None,
            [JsonType::Boolean] => Some("false"),
            [JsonType::Array] => Some("[]"),
            _ => self.options.count.then_some("0"),
        }
    }

    /// The JSON that a variable's text stands for.
    fn parse(&self, text: &str) -> String {
        let is_list =
            self.types.contains(&JsonType::Array) && !self.types.contains(&JsonType::String);
        if !is_list || RawJson::parse(text).is_ok_and(|json| json.items().is_some()) {
            return parse_word(text, &self.types);
        }
        let words = text.split(|character| Some(character) == self.options.delimiter);
        let items: Vec<_> = words.map(|word| parse_word(word, &self.item_types)).collect();
        format!("[{}]", items.join(","))
    }
}

/// What fits no type stays a string, for the checker to refuse.
fn parse_word(word: &str, types: &[JsonType]) -> String {
    let is_bool = types.contains(&JsonType::Boolean) && !types.contains(&JsonType::Integer);
    match (&*word.trim().to_ascii_lowercase(), RawJson::parse(word)) {
        _ if types.contains(&JsonType::String) => Value::from(word).to_string(),
        ("1" | "true" | "yes" | "on", _) if is_bool => "true".into(),
        ("0" | "false" | "no" | "off", _) if is_bool => "false".into(),
        (_, Ok(json)) => json.as_str().into(),
        (_, Err(_)) => Value::from(word).to_string(),
    }
}

/// Collects the strings and numbers in a value.
fn texts(value: &Value, all: &mut Vec<String>) {
    match value {
        Value::String(text) => all.push(text.clone()),
        Value::Number(number) => all.push(number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| texts(item, all)),
        Value::Object(members) => members.values().for_each(|member| texts(member, all)),
        Value::Null | Value::Bool(_) => {}
    }
}

impl Findings {
    pub(super) fn has_violations(&self) -> bool {
        !self.violations.is_empty()
    }

    /// The checker's violations and then its own, with what it knows of their params.
    pub(super) fn amend(self, checked: Vec<Violation>) -> impl Iterator<Item = Violation> {
        let is_in = |violation: &Violation, pointer: &str| {
            let rest = violation.pointer().strip_prefix(pointer);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        checked.into_iter().chain(self.violations).map(move |mut violation| {
            if self.secret_pointers.iter().any(|pointer| is_in(&violation, pointer)) {
                violation = violation.without_value();
            }
            match self.notes.iter().find(|(pointer, _)| is_in(&violation, pointer)) {
                Some((_, note)) => violation.with_note(note.clone()).worded(),
                None => violation,
            }
        })
    }
}
