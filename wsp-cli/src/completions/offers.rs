//! What to offer for a word, whichever the shell.

use std::ffi::{OsStr, OsString};

use clap::Arg;
use clap_complete::engine::{self, ArgValueCompleter, CompletionCandidate};
use wsp_core::{JsonType, Registry};

use super::shell::{Shell, Typed};
use crate::dispatch::Run;
use crate::flags::{self, Flag, Form};
use crate::line::{self, Origin, Owner, Part, Syntax, WORDS};
use crate::names::{self, Found};
use crate::stdin::Stdin;
use crate::target::{Entry, Target};
use crate::{builtin, limits, setup, text};

#[derive(Default)]
pub(super) struct Offers {
    /// Each word, and what it means.
    pub(super) words: Vec<(String, String)>,
    /// Whether the shell should offer files.
    pub(super) has_files: bool,
}

/// What clap's engine makes of the line.
#[derive(Default)]
struct Position {
    flags: Vec<(String, String)>,
    /// Set if the word may be a value.
    value: Option<Value>,
    /// The earlier words that follow no flag.
    operands: Vec<String>,
}

struct Value {
    /// The id of the flag that it belongs to, or [`WORDS`].
    id: String,
    /// What the word holds before the value, such as `--name=`.
    prefix: String,
    typed: String,
}

/// Mistakes in the line so far only leave less to offer.
pub(super) fn find(run: &mut Run, typed: &Typed) -> Offers {
    let mut words: Vec<OsString> = typed.before.iter().map(Into::into).collect();
    let made_with = run.line.options.origin.take();
    if let Some(method) = &run.line.program.default_method
        && !run.names_a_command(&words)
    {
        words.insert(0, method.into());
    }
    let _ = run.line.read_options(&mut words);
    if let Some(Origin::Tool(_)) = run.line.options.origin {
        // Tab must not run a command that has only been typed.
        return Offers::default();
    }
    let first = words.first().map(|word| word.to_string_lossy().into_owned()).unwrap_or_default();
    let named = run.line.options.origin.as_ref().and_then(|_| run.open_for(&first).ok());
    let mut target = named.unwrap_or_else(|| {
        run.line.options.origin = made_with;
        run.open_for(&first).unwrap_or_else(|_| Box::new(Registry::new()))
    });
    let mut completion = Completion { run, current: &typed.current, offers: Offers::default() };
    match builtin::find(&first) {
        Some(command) => completion.builtin(&*target, command, &words[1..]),
        None if first.starts_with('-') => completion.name(&*target, "", &words),
        None => match names::find(&mut completion.run.line, &*target, &mut words) {
            Ok(Found::Method(name)) => completion.method(&mut *target, &name, &words),
            Ok(Found::Group(name)) => completion.name(&*target, &name, &[]),
            Ok(Found::Nothing(_)) => {}
            Err(_) => completion.name(&*target, "", &words),
        },
    }
    let mut offers = completion.offers;
    // A word with a control character can be neither shown nor typed.
    let fits =
        |word: &str| word.starts_with(&typed.current) && !word.contains(text::is_unprintable);
    offers.words.retain(|(word, _)| fits(word));
    offers
}

struct Completion<'r, 'a> {
    run: &'r mut Run<'a>,
    current: &'r str,
    offers: Offers,
}

impl Completion<'_, '_> {
    /// The word is an option, or the next part of a name in `group`.
    fn name(&mut self, target: &dyn Target, group: &str, words: &[OsString]) {
        let mut syntax = self.run.line.syntax(Part::Options);
        syntax.add_words(None, false);
        let position = self.locate(syntax, &[], words);
        if self.is_operand(position) {
            self.names(target, group);
        }
    }

    fn builtin(&mut self, target: &dyn Target, command: &builtin::Builtin, words: &[OsString]) {
        let mut syntax = self.run.line.syntax(Part::Builtin(command));
        syntax.add_words(None, false);
        let position = self.locate(syntax, &[], words);
        let group = position.operands.join("/");
        match command.name {
            _ if !self.is_operand(position) => {}
            "help" => self.names(target, &group),
            "completions" if group.is_empty() => self.offer("", Shell::NAMES),
            _ => {}
        }
    }

    fn method(&mut self, target: &mut dyn Target, name: &str, words: &[OsString]) {
        let Ok(schema) = target.input_schema(name).cloned() else { return };
        let flags = flags::of(&schema);
        let mut syntax = self.run.line.syntax(Part::Method(&flags));
        syntax.add_words(None, true);
        let position = self.locate(syntax, &flags, words);
        let flag = position.value.as_ref().and_then(|value| match value.id.as_str() {
            WORDS => next_positional(&flags, position.operands.len(), words),
            id => flags.iter().find(|flag| Owner::Method.id(flag) == id),
        });
        match (flag, &position.value) {
            (Some(flag), Some(value)) if flag.options.has_completer => {
                let values = self.live(target, name, flag, &value.typed).unwrap_or_default();
                self.offer(&value.prefix, values);
            }
            (Some(flag), Some(value)) => self.choices(flag, value),
            _ => {
                let flags = position.flags.clone();
                if self.is_operand(position) {
                    self.offers.words = flags;
                }
            }
        }
    }

    /// What the param's `complete` function gives, once the tool is set up.
    fn live(
        &mut self,
        target: &mut dyn Target,
        method: &str,
        flag: &Flag,
        typed: &str,
    ) -> Option<Vec<String>> {
        let (registry, line) = (target.local_mut()?, &self.run.line);
        let options = line.own.to_json(None, &mut Stdin::taken_by("completions")).ok()?;
        setup::prepare(self.run.setup.take(), line, &options, registry).ok()?;
        let context = registry.context().with_cancel(self.run.cancel.clone());
        Some(registry.method(method)?.complete(flag.param.name, typed, &context))
    }

    /// Whether the word follows no flag and is none. If not, makes the offers that need no method.
    fn is_operand(&mut self, position: Position) -> bool {
        let Some(value) = position.value else {
            self.offers.words = position.flags;
            return false;
        };
        let own = self.run.line.own.flags.iter().find(|flag| Owner::Tool.id(flag) == value.id);
        match (own, value.id.as_str()) {
            (_, WORDS) => return true,
            (Some(flag), _) if flag.options.has_completer => {
                let (reader, context) = (self.run.setup.as_ref(), Registry::new().context());
                let values =
                    reader.map(|s| s.reader.complete(flag.param.name, &value.typed, &context));
                self.offer(&value.prefix, values.unwrap_or_default());
            }
            (Some(flag), _) => self.choices(flag, &value),
            (_, "limit") => {
                self.offer(&value.prefix, limits::names().iter().map(|n| format!("{n}=")))
            }
            (_, id) => self.offers.has_files = matches!(id, "config" | "tool"),
        }
        false
    }

    fn choices(&mut self, flag: &Flag, value: &Value) {
        let (schema, choices) = (flag.word_schema(), flag.word_schema().choices());
        let is_text = schema.allows(JsonType::String) && !matches!(flag.form, Form::Map(_));
        self.offers.has_files = is_text && choices.is_empty() && !flag.options.secret;
        let offer = |choice: wsp_core::Choice| {
            (value.prefix.clone() + &text::plain(choice.value), text::summary(choice.description))
        };
        self.offers.words.extend(choices.into_iter().map(offer));
    }

    /// The next word of each name in `group`, or whole names once a slash is typed.
    fn names(&mut self, target: &dyn Target, group: &str) {
        let program = self.run.line.program;
        let mut entries = target.entries();
        entries.extend(program.commands.iter().map(Entry::of));
        let methods = entries.iter().map(|entry| (entry.name, entry.description));
        for (name, about) in methods.chain(builtin::ALL.iter().map(|c| (c.name, c.about))) {
            let rest = names::within(group, name).filter(|rest| rest.starts_with(self.current));
            let (word, about) = match rest.map(|rest| (rest, rest.split_once('/'))) {
                Some((_, Some((word, _)))) if !self.current.contains('/') => (word, ""),
                Some((word, _)) => (word, about),
                None => continue,
            };
            if self.offers.words.last().is_none_or(|(last, _)| last != word) {
                self.offers.words.push((word.into(), text::summary(about)));
            }
        }
    }

    fn offer(&mut self, prefix: &str, values: impl IntoIterator<Item: AsRef<str>>) {
        let values = values.into_iter().map(|value| [prefix, value.as_ref()].concat());
        self.offers.words.extend(values.map(|word| (word, String::new())));
    }

    /// `flags` are the method's, and `words` those of this part of the line.
    fn locate(&mut self, syntax: Syntax, flags: &[Flag], words: &[OsString]) -> Position {
        let (current, own) = (self.current, self.run.line.own.flags);
        let command = syntax.into_command().mut_args(|arg| {
            let describe = |owner: Owner, flags: &[Flag]| {
                let flag = flags.iter().find(|flag| *arg.get_id() == owner.id(flag))?;
                Some(text::summary(flag.param.schema.description()))
            };
            match describe(Owner::Method, flags).or_else(|| describe(Owner::Tool, own)) {
                Some(about) => marked(arg.help(about), current),
                None => marked(arg, current),
            }
        });
        let mut position = Position::default();
        if let Ok(matches) = self.run.line.parse(command.clone().ignore_errors(true), words, flags)
        {
            let operands = line::plain_words(&matches).into_iter();
            position.operands = operands.map(|word| word.to_string_lossy().into()).collect();
        }
        let line = [words, &[current.into()]].concat();
        let candidates = engine::complete(&mut { command }, line, words.len(), None);
        for candidate in candidates.unwrap_or_default() {
            let word = candidate.get_value().to_string_lossy();
            if let [prefix, id, typed] = word.split('\0').collect::<Vec<_>>()[..] {
                let (id, prefix, typed) = (id.into(), prefix.into(), typed.into());
                position.value = Some(Value { id, prefix, typed });
            } else {
                let about = candidate.get_help().map(ToString::to_string).unwrap_or_default();
                position.flags.push((word.into(), about));
            }
        }
        position
    }
}

/// Has the engine mark where a value of `arg` goes. It cannot find values itself, as it takes only
/// functions that own what they use, and the tool is set up only if it has to be.
fn marked(arg: Arg, current: &str) -> Arg {
    let is_unwanted = match arg.is_positional() {
        true => current.starts_with('-'),
        false => arg.is_require_equals_set() && !current.contains('='),
    };
    if is_unwanted || !arg.get_action().takes_values() || !arg.get_possible_values().is_empty() {
        return arg;
    }
    let id = arg.get_id().clone();
    let mark =
        move |typed: &OsStr| vec![CompletionCandidate::new(format!("\0{id}\0{}", typed.display()))];
    arg.add(ArgValueCompleter::new(mark))
}

/// The param that takes a plain word after `count` others.
fn next_positional<'f, 'a>(
    flags: &'f [Flag<'a>],
    count: usize,
    words: &[OsString],
) -> Option<&'f Flag<'a>> {
    let rest = flags::rest(flags);
    if rest.is_some() && words.iter().any(|word| word == "--") {
        return rest;
    }
    let is_given = |flag: &Flag| {
        let names = words.iter().filter_map(|word| word.to_str()?.strip_prefix("--"));
        !flag.is_repeated() && { names }.any(|name| name.split('=').next() == Some(&flag.name))
    };
    let mut open = flags::positionals(flags).into_iter().filter(|flag| !is_given(flag)).enumerate();
    let next = open.find(|(at, flag)| *at == count || flag.is_repeated());
    next.map(|(_, flag)| flag).or(rest.filter(|rest| rest.options.rest))
}
