//! Builds a call's params, as JSON text, from its flags, plain words, `--params-json` and stdin.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::fmt;

use clap::ArgMatches;
use wsp_core::{Error, JsonType, Subject, Violation};

use crate::failure::{Failure, Result};
use crate::flags::{self, Flag, Form};
use crate::line::Owner;
use crate::program::Program;
use crate::stdin::Stdin;
use crate::value::{self, quote};
use crate::{advice, params_json};

/// The values that the line gives to some flags.
#[derive(Clone)]
pub(crate) struct Params<'a> {
    method: &'a str,
    owner: Owner,
    last_flag_wins: bool,
    pub(crate) flags: &'a [Flag<'a>],
    given: HashMap<&'a str, Given>,
    /// Whether a word that is out of place could be a secret.
    pub(crate) hides_words: bool,
}

/// A param's value so far, as JSON text.
#[derive(Clone)]
enum Given {
    Single(String),
    Count(u64),
    List(Vec<String>),
    Map(BTreeMap<String, String>),
    Stdin,
}

impl<'a> Params<'a> {
    pub(crate) fn new(
        program: &Program,
        method: &'a str,
        owner: Owner,
        flags: &'a [Flag<'a>],
    ) -> Self {
        let hides_words = flags.iter().any(|flag| flag.options.secret);
        Self {
            method,
            owner,
            last_flag_wins: program.last_flag_wins,
            flags,
            given: HashMap::new(),
            hides_words,
        }
    }

    pub(crate) fn read_flags(&mut self, matches: &ArgMatches) -> Result<()> {
        for flag in self.flags {
            let id = self.owner.id(flag);
            let occurrences = matches.try_get_raw_occurrences(&id);
            for words in occurrences.ok().flatten().into_iter().flatten() {
                self.take(flag, &words.collect::<Vec<_>>())?;
            }
            if matches!(flag.form, Form::Switch) {
                self.read_opposite(flag, &id, matches)?;
            }
        }
        Ok(())
    }

    /// Reads `--no-flag`, after `--flag`, whose id is `id`.
    fn read_opposite(&mut self, flag: &'a Flag, id: &str, matches: &ArgMatches) -> Result<()> {
        let opposite = self.owner.opposite_id(flag);
        let Ok(Some(&times @ 1..)) = matches.try_get_one::<u8>(&opposite) else { return Ok(()) };
        let last =
            |id| matches.try_contains_id(id).ok().and_then(|_| matches.indices_of(id)?.max());
        if self.last_flag_wins && last(id) > last(&opposite) {
            return Ok(());
        }
        (0..times).try_for_each(|_| self.set(flag, Given::Single("false".into())))
    }

    /// Shares out the `words` of `line` that follow no flag, among the params that have no value.
    pub(crate) fn read_words(&mut self, words: &[&OsStr], line: &[OsString]) -> Result<()> {
        let rest = flags::rest(self.flags);
        let escaped = rest.map_or(0, |_| count_escaped(words, line));
        let (mut words, escaped) = words.split_at(words.len() - escaped);
        let mut open = flags::positionals(self.flags);
        open.retain(|flag| flag.is_repeated() || !self.given.contains_key(flag.param.name));
        for (at, flag) in open.iter().enumerate() {
            let size = if let Form::Words { parts, .. } = &flag.form { parts.len() } else { 1 };
            let later = open[at + 1..].iter().filter(|flag| flag.is_needed()).count();
            let count = if flag.is_repeated() { words.len().saturating_sub(later) } else { size };
            let (own, others) = words.split_at(count.min(words.len()));
            own.chunks(size.max(1)).try_for_each(|value| self.take(flag, value))?;
            words = others;
        }
        match (words.first(), rest) {
            (None, _) if escaped.is_empty() => Ok(()),
            (_, Some(rest)) if words.is_empty() || rest.options.rest => {
                self.take(rest, &[words, escaped].concat())
            }
            (stray, _) => Err(self.stray(stray.copied().unwrap_or_default(), line)),
        }
    }

    /// The params as a JSON object. Flags replace the members of `params_json`.
    pub(crate) fn to_json(&self, params_json: Option<&str>, stdin: &mut Stdin) -> Result<String> {
        let text = params_json.map(|value| params_json::read(value, stdin)).transpose()?;
        let members = text.as_deref().map(|text| params_json::members(text, self.hides_words));
        let mut base = members.transpose()?.unwrap_or_default();
        base.retain(|(name, _)| !self.given.contains_key(name.as_str()));
        let mut given = BTreeMap::new();
        for flag in self.flags {
            let json = match self.given.get(flag.param.name) {
                Some(Given::Stdin) => stdin.value_of(flag, true)?,
                Some(value) => Some(value.to_json()),
                None if base.iter().any(|(name, _)| name == flag.param.name) => continue,
                None if flag.options.stdin => stdin.value_of(flag, false)?,
                None => None,
            };
            let json = json.or_else(|| flag.when_absent().map(Into::into));
            json.map(|json| given.insert(flag.param.name.to_owned(), json));
        }
        let base = base.iter().map(|(name, json)| (name, json.as_str()));
        Ok(object(&mut base.chain(given.iter().map(|(name, json)| (name, json.as_str())))))
    }

    /// Takes the words of one use of `flag`.
    fn take(&mut self, flag: &'a Flag, words: &[&OsStr]) -> Result<()> {
        let words: Option<Vec<_>> = words.iter().map(|word| word.to_str()).collect();
        let words = words.ok_or_else(|| Failure::not_unicode(&flag.label()))?;
        match (&flag.form, &words[..]) {
            (_, ["-"]) if flag.options.stdin => self.set(flag, Given::Stdin),
            (Form::Rest(item), _) => {
                let is_text = item.allows(JsonType::String);
                let item = |word: &&str| match is_text {
                    true => Ok(quote(word)),
                    false => self.convert(flag, word),
                };
                let items = words.iter().map(item).collect::<Result<_>>()?;
                self.append(flag, items)
            }
            (Form::Words { parts, is_list }, _) => {
                let parts =
                    words.iter().zip(parts).map(|(word, part)| value::from_word(word, part));
                let parts = parts.collect::<Result<_, _>>();
                let tuple = Given::List(parts.map_err(|error| self.not_json(flag, error))?);
                if *is_list {
                    self.append(flag, vec![tuple.to_json()])
                } else {
                    self.set(flag, tuple)
                }
            }
            _ => words.iter().try_for_each(|word| self.take_word(flag, word)),
        }
    }

    fn take_word(&mut self, flag: &'a Flag, word: &str) -> Result<()> {
        let mut pieces = word.split(|c| Some(c) == flag.options.delimiter);
        match (&flag.form, self.given.get_mut(flag.param.name)) {
            (Form::Count, given) if let Ok(more) = word.parse::<u64>() => match given {
                Some(Given::Count(count)) => {
                    *count = count.saturating_add(more);
                    Ok(())
                }
                _ => self.set(flag, Given::Count(more)),
            },
            // Where no item could start with a bracket, the word is the whole list.
            (Form::List(item), _)
                if word.starts_with('[')
                    && !(item.allows(JsonType::String) || item.allows(JsonType::Array)) =>
            {
                self.set_whole(flag, word)
            }
            (Form::List(_), _) => {
                let items = pieces.map(|item| self.convert(flag, item)).collect::<Result<_>>()?;
                self.append(flag, items)
            }
            (Form::Map(_), _) if !word.starts_with('{') => {
                pieces.try_for_each(|entry| self.add_entry(flag, entry))
            }
            _ => self.set_whole(flag, word),
        }
    }

    fn append(&mut self, flag: &'a Flag, more: Vec<String>) -> Result<()> {
        match self.given.entry(flag.param.name).or_insert(Given::List(Vec::new())) {
            Given::List(items) => items.extend(more),
            _ => return Err(self.twice(flag)),
        }
        Ok(())
    }

    fn add_entry(&mut self, flag: &'a Flag, word: &str) -> Result<()> {
        let Some((key, value)) = word.split_once('=') else {
            let word = if self.hides_words { "…" } else { word };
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

    fn set(&mut self, flag: &'a Flag, value: Given) -> Result<()> {
        match self.given.insert(flag.param.name, value) {
            Some(_) if !self.last_flag_wins => Err(self.twice(flag)),
            _ => Ok(()),
        }
    }

    fn set_whole(&mut self, flag: &'a Flag, word: &str) -> Result<()> {
        let json = value::from_word(word, &flag.param.schema);
        self.set(flag, Given::Single(json.map_err(|error| self.not_json(flag, error))?))
    }

    fn convert(&self, flag: &Flag, word: &str) -> Result<String> {
        value::from_word(word, flag.word_schema()).map_err(|error| self.not_json(flag, error))
    }

    fn stray(&self, word: &OsStr, line: &[OsString]) -> Failure {
        let before = &line[..line.iter().rposition(|other| other == word).unwrap_or(0)];
        let last = before.iter().rev().find_map(|word| word.to_str()?.strip_prefix("--"));
        let last = self.flags.iter().find(|flag| Some(flag.name.as_str()) == last);
        let missing = self.flags.iter().find(|flag| {
            let is_rest = matches!(flag.form, Form::Rest(_));
            flag.is_needed() && !is_rest && !self.given.contains_key(flag.param.name)
        });
        let word = if self.hides_words { "…".as_ref() } else { word };
        Failure::unexpected(word.display(), &advice::stray_word(self.flags, last, missing))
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
        let sentence = violation.describe(Subject::Named(&flag.label()));
        let violation = Violation::new(violation.pointer(), rule, sentence);
        Failure::from(Error::invalid_params(self.method, vec![violation]))
            .of_flags(self.method, self.flags)
    }
}

/// How many of the plain `words` came after a `--` that ended the flags, which clap leaves out.
fn count_escaped(words: &[&OsStr], line: &[OsString]) -> usize {
    let ends_with = |tail: &[OsString]| {
        tail.len() <= words.len() && words[words.len() - tail.len()..].iter().eq(tail)
    };
    match line.iter().position(|word| word == "--") {
        Some(at) if ends_with(&line[at + 1..]) && !ends_with(&line[at..]) => line.len() - at - 1,
        _ => 0,
    }
}

impl Given {
    fn to_json(&self) -> String {
        match self {
            Self::Single(json) => json.clone(),
            Self::Count(count) => count.to_string(),
            Self::List(items) => format!("[{}]", items.join(",")),
            Self::Map(entries) => object(&mut entries.iter().map(|(key, json)| (key, &**json))),
            Self::Stdin => quote("-"),
        }
    }
}

/// An object of these names and JSON texts.
pub(crate) fn object(members: &mut dyn Iterator<Item = (&String, &str)>) -> String {
    let mut json = String::from("{");
    for (index, (name, value)) in members.enumerate() {
        json.extend([if index == 0 { "" } else { "," }, &quote(name), ":", value]);
    }
    json + "}"
}
