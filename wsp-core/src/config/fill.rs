//! Fills placeholders with one call's values. A value is inserted once, and never read as a template.

use serde_json::{Map, Value};

use super::format::{Arg, Shape, Text, Type, Variables};
use super::read::Named;
use super::scope::{Found, Scope, as_text};
use super::template::{Part, Placeholder};
use super::uses::is_variable;
use crate::error::{Error, Violation};

/// Collects everything wrong with the caller's values, and stops at a bad value from a step.
pub(super) struct Filler<'a> {
    pub(super) scope: &'a Scope<'a>,
    violations: Vec<Violation>,
    most_violations: usize,
}

/// The list item that a placeholder stands for, in one repetition of a group.
type Item<'a> = Option<(&'a Placeholder, usize, &'a Value)>;

#[derive(Default)]
struct Argv {
    args: Vec<String>,
    /// A literal `--` has come.
    past_options: bool,
}

impl<'a> Filler<'a> {
    pub(super) fn new(scope: &'a Scope<'a>, most_violations: usize) -> Self {
        Self { scope, violations: Vec::new(), most_violations }
    }

    /// Fails if any of the caller's values was refused.
    pub(super) fn finish(self) -> Result<(), Error> {
        match self.violations.is_empty() {
            true => Ok(()),
            false => Err(Error::invalid_params(&self.scope.entry.name.value, self.violations)),
        }
    }

    /// Refuses the param at `path`, whose parts are joined by dots.
    pub(super) fn violation(&mut self, path: &str, rule: &'static str, message: String) {
        let violation = Violation::new(format!("/{}", path.replace('.', "/")), rule, message);
        if self.violations.len() < self.most_violations.max(1)
            && !self.violations.contains(&violation)
        {
            self.violations.push(violation);
        }
    }

    fn refuse(
        &mut self,
        at: &Placeholder,
        index: Option<usize>,
        rule: &'static str,
        why: &str,
    ) -> Result<(), Error> {
        if self.scope.entry.named.contains_key(at.name()) {
            let reason = if rule == "required" {
                "missing-template-key"
            } else {
                "unsupported-template-value"
            };
            return Err(Error::failed(reason, format!("{at} {why}")).with_field("key", at.path()));
        }
        let path = index.map_or_else(|| at.path().into(), |index| format!("{}.{index}", at.path()));
        let message = match rule {
            "required" => format!("missing required param '{path}'"),
            _ => format!("param '{path}' {why}"),
        };
        self.violation(&path, rule, message);
        Ok(())
    }

    fn missing(&mut self, placeholder: &Placeholder) -> Result<(), Error> {
        self.refuse(placeholder, None, "required", "has no value")
    }

    pub(super) fn argv(&mut self, args: &'a [Arg]) -> Result<Vec<String>, Error> {
        let mut argv = Argv::default();
        self.args(args, None, &mut argv)?;
        Ok(argv.args)
    }

    fn args(&mut self, args: &'a [Arg], item: Item<'a>, argv: &mut Argv) -> Result<(), Error> {
        for arg in args {
            match arg {
                Arg::Text(text) => self.arg(text, item, argv)?,
                Arg::Group(group) => self.group(&group.value, item, argv)?,
                Arg::If(flag, args) => {
                    let Some(flag) = flag.template.sole() else { continue };
                    match self.scope.find(flag)? {
                        Found::Value(Value::Bool(true)) => self.args(args, item, argv)?,
                        Found::Value(Value::Bool(false)) | Found::Absent => {}
                        Found::Value(_) => {
                            self.refuse(flag, None, "type", "must be true or false")?
                        }
                        Found::Pending => self.group(args, item, argv)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn group(&mut self, args: &'a [Arg], item: Item<'a>, argv: &mut Argv) -> Result<(), Error> {
        let mut list = None;
        let texts = args.iter().filter_map(Arg::text);
        for placeholder in texts.flat_map(|text| text.template.placeholders()) {
            match self.find(placeholder, item)?.0 {
                Found::Absent => return Ok(()),
                Found::Value(Value::Array(items)) => list = list.or(Some((placeholder, items))),
                _ => {}
            }
        }
        let Some((placeholder, items)) = list else { return self.args(args, item, argv) };
        let mut items = items.iter().enumerate();
        items
            .try_for_each(|(index, value)| self.args(args, Some((placeholder, index, value)), argv))
    }

    fn arg(&mut self, text: &'a Text, item: Item<'a>, argv: &mut Argv) -> Result<(), Error> {
        if let Some(placeholder) = text.template.sole() {
            match self.find(placeholder, item)? {
                (Found::Value(Value::Array(items)), None) => {
                    for (index, value) in items.iter().enumerate() {
                        // After its first item, a command line's options are its own program's.
                        let guard =
                            !argv.past_options && (index == 0 || placeholder.path() != "argv");
                        let item = Some((placeholder, index, value));
                        argv.args.push(self.join(text, item, guard, true)?);
                    }
                    return Ok(());
                }
                (Found::Absent, _) if self.is_optional_list(placeholder) => return Ok(()),
                _ => {}
            }
        }
        let is_later_argv = item.is_some_and(|(list, index, _)| index > 0 && list.path() == "argv");
        argv.args.push(self.join(text, item, !argv.past_options && !is_later_argv, true)?);
        argv.past_options |= text.template.literal() == Some("--");
        Ok(())
    }

    fn is_optional_list(&self, placeholder: &Placeholder) -> bool {
        let slot = self.scope.entry.params.by_name.get(placeholder.path());
        slot.is_some_and(|slot| slot.declared.required == Some(false))
    }

    fn find(
        &self,
        placeholder: &Placeholder,
        item: Item<'a>,
    ) -> Result<(Found<'a>, Option<usize>), Error> {
        Ok(match item {
            Some((list, index, value)) if list.path() == placeholder.path() => {
                (Found::Value(value), Some(index))
            }
            _ => (self.scope.find(placeholder)?, None),
        })
    }

    /// `guard` refuses a leading dash, and `for_system` a NUL.
    fn join(
        &mut self,
        text: &Text,
        item: Item<'a>,
        guard: bool,
        for_system: bool,
    ) -> Result<String, Error> {
        let mut joined = String::new();
        for part in text.template.parts() {
            let placeholder = match part {
                Part::Placeholder(placeholder) => placeholder,
                Part::Literal(literal) => {
                    joined += literal;
                    continue;
                }
            };
            let (found, index) = self.find(placeholder, item)?;
            let value = match found {
                Found::Value(value) => value,
                Found::Absent => return self.missing(placeholder).map(|()| joined),
                Found::Pending => &Value::from(0),
            };
            if self.may_be_rounded(placeholder, value) {
                let why = "is too large to be inserted exactly; make it a string";
                self.refuse(placeholder, index, "range", why)?;
            }
            let Some(value) = as_text(value) else {
                self.refuse(placeholder, index, "type", "must be a string or a number")?;
                continue;
            };
            if for_system && value.contains('\0') {
                self.refuse(placeholder, index, "format", "cannot hold a NUL character")?;
            } else if guard
                && joined.is_empty()
                && value.starts_with('-')
                && !self.scope.allows_dash(placeholder)
            {
                let why = "cannot begin with '-', as the program would take it for an option (see allow_dash)";
                self.refuse(placeholder, index, "format", why)?;
            }
            joined += &value;
        }
        Ok(joined)
    }

    /// Whether `value` may be an integer beyond 64 bits, whose last digits were lost in reading it.
    fn may_be_rounded(&self, placeholder: &Placeholder, value: &Value) -> bool {
        let slot = || self.scope.entry.params.by_name.get(placeholder.path());
        value.is_f64()
            && value.as_f64().is_some_and(|float| float.abs() >= i64::MAX as f64)
            && slot().is_none_or(|slot| slot.kind() != Type::Float)
    }

    /// `None` if a param in it is absent.
    pub(super) fn optional(
        &mut self,
        text: &Text,
        for_system: bool,
    ) -> Result<Option<String>, Error> {
        for placeholder in text.template.placeholders() {
            let is_param = !self.scope.entry.named.contains_key(placeholder.name());
            if is_param && matches!(self.scope.find(placeholder)?, Found::Absent) {
                return Ok(None);
            }
        }
        self.join(text, None, false, for_system).map(Some)
    }

    pub(super) fn variables(
        &mut self,
        variables: &Variables,
        env: &mut Vec<(String, String)>,
    ) -> Result<(), Error> {
        match variables {
            Variables::Table(table) => {
                for (name, text) in &table.0 {
                    let mut found = text.template.placeholders().map(|p| self.scope.find(p));
                    if !found.any(|found| matches!(found, Ok(Found::Absent))) {
                        env.push((name.value.clone(), self.join(text, None, false, true)?));
                    }
                }
            }
            Variables::Dict(text) => {
                if let Some(placeholder) = text.template.sole()
                    && let Found::Value(dict) = self.scope.find(placeholder)?
                {
                    match as_variables(dict) {
                        Some(variables) => env.extend(variables),
                        None => self.refuse(placeholder, None, "format", NOT_VARIABLES)?,
                    }
                }
            }
        }
        Ok(())
    }

    /// `None` for an absent param that is the whole of `shape`.
    pub(super) fn shape(&mut self, shape: &Shape) -> Result<Option<Value>, Error> {
        Ok(Some(match shape {
            Shape::Plain(value) => value.clone(),
            Shape::Text(text) => match text.template.sole() {
                None => self.join(text, None, false, false)?.into(),
                Some(placeholder) => match self.scope.find(placeholder)? {
                    Found::Value(value) => value.clone(),
                    Found::Absent if self.scope.lacks(placeholder)? => {
                        return self.missing(placeholder).map(|()| None);
                    }
                    Found::Absent | Found::Pending => return Ok(None),
                },
            },
            Shape::List(items) => {
                let items = items.iter().map(|item| Ok(self.shape(item)?.unwrap_or_default()));
                items.collect::<Result<_, Error>>()?
            }
            Shape::Table(table) => {
                let members = table.0.iter();
                let members = members
                    .map(|(key, item)| Ok((&key.value, self.shape(item)?.unwrap_or_default())));
                members.collect::<Result<_, Error>>()?
            }
        }))
    }

    /// A call's params, without those that are absent or pending, and the names of the pending.
    pub(super) fn with(
        &mut self,
        with: &'a Named<Shape>,
    ) -> Result<(Map<String, Value>, Vec<&'a str>), Error> {
        let (mut params, mut pending) = (Map::new(), Vec::new());
        for (key, shape) in &with.0 {
            let mut waits = false;
            shape.each_text(&mut |text| {
                waits |= text.template.placeholders().any(|p| self.scope.is_pending(p));
            });
            if waits {
                pending.push(key.value.as_str());
            } else if let Some(value) = self.shape(shape)? {
                params.insert(key.value.clone(), value);
            }
        }
        Ok((params, pending))
    }
}

pub(super) const NOT_VARIABLES: &str =
    "must map names without '=' to strings, with no NUL character";

pub(super) fn as_variables(dict: &Value) -> Option<Vec<(String, String)>> {
    let variables = dict.as_object()?.iter().map(|(name, value)| {
        let value = as_text(value).filter(|value| is_variable(name) && !value.contains('\0'))?;
        Some((name.clone(), value.into_owned()))
    });
    variables.collect()
}
