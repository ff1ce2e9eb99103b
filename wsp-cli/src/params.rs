//! Builds a call's params, as JSON text, from the method's flags and `--params-json`.

use std::collections::BTreeMap;
use std::fmt;

use lexopt::{Arg, Parser, ValueExt};
use wsp_core::{Error, JsonType, Subject, Violation};

use crate::failure::{Failure, Result};
use crate::flags::{Flag, Form};
use crate::grammar::Program;
use crate::value::{self, quote};
use crate::{advice, params_json};

/// The flags that follow every method, unless it has params of these names.
const OWN_FLAGS: [&str; 2] = ["help", "params-json"];

/// What the words after METHOD say.
pub(crate) struct Params<'a> {
    program: &'a Program,
    method: &'a str,
    flags: &'a [Flag<'a>],
    given: BTreeMap<&'a str, Given>,
    params_json: Option<String>,
    pub(crate) wants_help: bool,
}

/// A param's value so far, as JSON text.
enum Given {
    Single(String),
    List(Vec<String>),
    Map(BTreeMap<String, String>),
}

impl<'a> Params<'a> {
    pub(crate) fn read(
        program: &'a Program,
        method: &'a str,
        flags: &'a [Flag<'a>],
        params_json: Option<String>,
        parser: &mut Parser,
    ) -> Result<Self> {
        let given = BTreeMap::new();
        let mut params = Self { program, method, flags, given, params_json, wants_help: false };
        let mut last = None;
        while !params.wants_help {
            if let Some(rest) = flags.iter().find(|flag| matches!(flag.form, Form::Rest(_)))
                && parser.raw_args()?.next_if(|word| word == "--").is_some()
            {
                params.read_flag(rest, parser)?;
            }
            match parser.next()? {
                None => break,
                Some(Arg::Long(name)) => {
                    let name = String::from(name);
                    last = params.flag(&name);
                    params.read_long(&name, parser)?;
                }
                Some(Arg::Short('h')) => params.wants_help = true,
                Some(Arg::Short(letter)) => return Err(params.unknown(&format!("-{letter}"))),
                Some(Arg::Value(word)) => {
                    let advice = advice::stray_word(flags, last, params.first_missing());
                    return Err(Failure::unexpected(word.display(), &advice));
                }
            }
        }
        Ok(params)
    }

    /// The params as a JSON object. `max_bytes` limits what is read from stdin.
    pub(crate) fn into_json(self, max_bytes: usize) -> Result<String> {
        let text = self.params_json.map(|value| params_json::read(value, max_bytes)).transpose()?;
        let mut base = text.as_deref().map_or(Ok(Vec::new()), params_json::members)?;
        base.retain(|(name, _)| !self.given.contains_key(name.as_str()));
        let given: Vec<_> = self.given.into_iter().map(|(name, v)| (name, v.into_json())).collect();
        let base = base.iter().map(|(name, json)| (name.as_str(), json.as_str()));
        Ok(object(base.chain(given.iter().map(|(name, json)| (*name, json.as_str())))))
    }

    fn read_long(&mut self, name: &str, parser: &mut Parser) -> Result<()> {
        if let Some(flag) = self.flag(name) {
            return self.read_flag(flag, parser);
        }
        if let Some(flag) = self.negated(name) {
            return self.set(flag, "false".into());
        }
        match name {
            "help" => self.wants_help = true,
            "params-json" if self.params_json.is_some() => return Err(Failure::repeated(name)),
            "params-json" => self.params_json = Some(self.word(name, parser)?),
            _ => return Err(self.unknown(&format!("--{name}"))),
        }
        Ok(())
    }

    fn read_flag(&mut self, flag: &'a Flag, parser: &mut Parser) -> Result<()> {
        match &flag.form {
            Form::Switch => {
                let word = parser.optional_value().unwrap_or_else(|| "true".into()).string()?;
                self.set(flag, self.convert(flag, &word)?)
            }
            Form::Single => self.set(flag, self.convert(flag, &self.word(&flag.name, parser)?)?),
            Form::Rest(item) => {
                let is_text = item.allows(JsonType::String);
                let words = parser.optional_value().into_iter().chain(parser.raw_args()?);
                let items = words.map(|word| match word.string()? {
                    word if is_text => Ok(quote(&word)),
                    word => self.convert(flag, &word),
                });
                self.given.insert(flag.param.name, Given::List(items.collect::<Result<_>>()?));
                Ok(())
            }
            Form::List(item) => {
                let word = self.word(&flag.name, parser)?;
                // Where no item could start with a bracket, the word is the whole list.
                let is_ambiguous = item.allows(JsonType::String) || item.allows(JsonType::Array);
                if word.starts_with('[') && !is_ambiguous {
                    return self.set_whole(flag, &word);
                }
                let json = self.convert(flag, &word)?;
                match self.given.entry(flag.param.name).or_insert(Given::List(Vec::new())) {
                    Given::List(items) => items.push(json),
                    _ => return Err(self.twice(flag)),
                }
                Ok(())
            }
            Form::Map(_) => self.add_entry(flag, &self.word(&flag.name, parser)?),
        }
    }

    fn add_entry(&mut self, flag: &'a Flag, word: &str) -> Result<()> {
        if word.starts_with('{') {
            return self.set_whole(flag, word);
        }
        let Some((key, value)) = word.split_once('=') else {
            return Err(self.invalid(
                flag,
                "format",
                format_args!("needs KEY=VALUE, not '{word}'"),
            ));
        };
        let json = self.convert(flag, value)?;
        match self.given.entry(flag.param.name).or_insert(Given::Map(BTreeMap::new())) {
            Given::Map(entries) if !entries.contains_key(key) => entries.insert(key.into(), json),
            Given::Map(_) => {
                return Err(self.invalid(flag, "duplicate", format_args!("sets '{key}' twice")));
            }
            _ => return Err(self.twice(flag)),
        };
        Ok(())
    }

    fn set(&mut self, flag: &'a Flag, json: String) -> Result<()> {
        match self.given.insert(flag.param.name, Given::Single(json)) {
            None => Ok(()),
            Some(_) => Err(self.twice(flag)),
        }
    }

    fn set_whole(&mut self, flag: &'a Flag, word: &str) -> Result<()> {
        let json = value::from_word(word, &flag.param.schema);
        self.set(flag, json.map_err(|error| self.not_json(flag, error))?)
    }

    fn convert(&self, flag: &Flag, word: &str) -> Result<String> {
        value::from_word(word, flag.word_schema()).map_err(|error| self.not_json(flag, error))
    }

    /// The value of the flag just read. It may start with a dash, but is not silently another flag.
    fn word(&self, name: &str, parser: &mut Parser) -> Result<String> {
        if let Some(attached) = parser.optional_value() {
            return Ok(attached.string()?);
        }
        let word = parser.value()?.string()?;
        let next = word.strip_prefix("--").and_then(|flag| flag.split('=').next());
        let is_flag = |name| {
            OWN_FLAGS.contains(&name) || self.flag(name).or_else(|| self.negated(name)).is_some()
        };
        if next.is_some_and(is_flag) {
            return Err(Failure::usage(format_args!(
                "--{name} needs a value; if that is '{word}', write --{name}={word}"
            )));
        }
        Ok(word)
    }

    fn flag(&self, name: &str) -> Option<&'a Flag<'a>> {
        self.flags.iter().find(|flag| flag.name == name)
    }

    fn negated(&self, name: &str) -> Option<&'a Flag<'a>> {
        self.flag(name.strip_prefix("no-")?).filter(|flag| matches!(flag.form, Form::Switch))
    }

    fn first_missing(&self) -> Option<&'a Flag<'a>> {
        let mut named = self.flags.iter().filter(|flag| !matches!(flag.form, Form::Rest(_)));
        named.find(|flag| flag.param.is_required && !self.given.contains_key(flag.param.name))
    }

    fn unknown(&self, flag: &str) -> Failure {
        if flag != "--version" && self.program.has_global_flag(flag) {
            return Failure::unexpected(flag, "; put it before the method's name");
        }
        if let Some(advice) = advice::nested_flag(self.flags, flag) {
            return Failure::unexpected(flag, &advice);
        }
        Failure::unknown_flag(flag, self.flags.iter().map(|f| f.name.as_str()).chain(OWN_FLAGS))
    }

    fn twice(&self, flag: &Flag) -> Failure {
        self.invalid(flag, "duplicate", format_args!("is given twice"))
    }

    fn not_json(&self, flag: &Flag, error: serde_json::Error) -> Failure {
        let example = advice::object_example(flag).map(|example| format!("; write {example}"));
        let example = example.unwrap_or_default();
        self.invalid(flag, "format", format_args!("needs JSON text: {error}{example}"))
    }

    fn invalid(&self, flag: &Flag, rule: &'static str, problem: fmt::Arguments) -> Failure {
        let violation = Violation::at([flag.param.name], rule, problem.to_string());
        let sentence = violation.describe(Subject::Named(&format!("--{}", flag.name)));
        let violation = Violation::new(violation.pointer(), rule, sentence);
        Error::invalid_params(self.method, vec![violation]).into()
    }
}

impl Given {
    fn into_json(self) -> String {
        match self {
            Self::Single(json) => json,
            Self::List(items) => format!("[{}]", items.join(",")),
            Self::Map(entries) => object(entries.iter().map(|(k, v)| (k.as_str(), v.as_str()))),
        }
    }
}

fn object<'a>(members: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut json = String::from("{");
    for (index, (name, value)) in members.enumerate() {
        json.extend([if index == 0 { "" } else { "," }, &quote(name), ":", value]);
    }
    json + "}"
}
