//! The flags of one part of the line, as clap knows them.

use std::ffi::OsString;

use clap::builder::ValueParser;
use clap::{Arg, ArgAction, Command};

use crate::flags::{self, Flag, Form};

/// The id of the words that follow no flag.
pub(crate) const WORDS: &str = "#";

/// Whose params some flags are. Their ids begin with its number.
#[derive(Clone, Copy)]
pub(crate) enum Owner {
    Method,
    /// The options of [`Cli::setup`](crate::Cli::setup).
    Tool,
}

impl Owner {
    pub(crate) fn id(self, flag: &Flag) -> String {
        [["0:", "1:"][self as usize], flag.param.name].concat()
    }

    pub(crate) fn opposite_id(self, flag: &Flag) -> String {
        [["0!", "1!"][self as usize], flag.param.name].concat()
    }
}

/// A flag that takes no value.
pub(crate) fn switch(name: &'static str, about: &'static str) -> Arg {
    Arg::new(name).long(name).help(about).action(ArgAction::SetTrue)
}

/// A flag that takes one value, as a `String`.
pub(crate) fn valued(name: &'static str, value: &'static str, about: &'static str) -> Arg {
    Arg::new(name).long(name).help(about).value_name(value).allow_negative_numbers(true)
}

/// Flags in order of precedence: each keeps the spellings that no earlier one has.
#[derive(Default)]
pub(crate) struct Syntax {
    pub(crate) args: Vec<Arg>,
}

impl Syntax {
    pub(crate) fn extend(&mut self, args: Vec<Arg>) {
        args.into_iter().for_each(|arg| self.add(arg));
    }

    fn add(&mut self, mut arg: Arg) {
        let is_taken = |long: &str| long.starts_with('-') || self.find(long).is_some();
        if arg.get_long().is_none_or(is_taken) {
            return;
        }
        if arg.get_short().is_some_and(|short| short == '-' || self.has_short(short)) {
            arg = arg.short(None);
        }
        self.args.push(arg);
    }

    pub(crate) fn add_params(&mut self, owner: Owner, flags: &[Flag]) {
        for flag in flags {
            let is_free = |alias: &&String| {
                **alias != flag.name && !alias.starts_with('-') && self.find(alias).is_none()
            };
            let aliases: Vec<_> = flag.options.aliases.iter().filter(is_free).collect();
            // A name of one letter reads as a short flag.
            let letter = flag.name.parse().ok().filter(|&letter: &char| {
                letter.is_alphabetic() && flags.iter().all(|f| f.options.short != Some(letter))
            });
            let short = flag.options.short.or(letter.filter(|&letter| letter != 'h'));
            self.add(param(owner, flag).visible_aliases(aliases).short(short));
        }
        for flag in flags.iter().filter(|flag| matches!(flag.form, Form::Switch)) {
            let off = Arg::new(owner.opposite_id(flag)).action(ArgAction::Count).hide(true);
            let (opposite, plain) = (flag.opposite(), format!("no-{}", flag.name));
            let has_both = opposite != plain && self.find(&plain).is_none();
            self.add(match self.find(&opposite) {
                None => off.long(opposite).aliases(has_both.then_some(plain)),
                Some(_) => off.long(plain),
            });
        }
    }

    /// Takes plain words. With `before_rest`, that many are followed by the rest of the line.
    pub(crate) fn add_words(&mut self, before_rest: Option<usize>, may_be_negative: bool) {
        let has_digit_flag = ('0'..='9').any(|digit| may_be_negative && self.has_short(digit));
        let word = |id: String| {
            let word = Arg::new(id).value_parser(ValueParser::os_string());
            word.allow_negative_numbers(may_be_negative && !has_digit_flag)
        };
        self.args.extend((0..before_rest.unwrap_or(0)).map(|at| word(format!("{WORDS}{at}"))));
        let all = word(WORDS.into()).num_args(1..).action(ArgAction::Append);
        self.args.push(all.trailing_var_arg(before_rest.is_some()));
    }

    /// As [`Self::add_words`], for a method with these flags, whose part of the line is `words`.
    /// `again` makes another of this syntax.
    pub(crate) fn add_positionals(
        &mut self,
        flags: &[Flag],
        words: &[OsString],
        again: &dyn Fn() -> Self,
    ) {
        let mut open = flags::positionals(flags);
        if !flags.iter().any(|flag| flag.options.rest) || open.iter().any(|f| f.is_repeated()) {
            return self.add_words(None, true);
        }
        // A positional that is given by its flag lets the rest begin one word sooner.
        let mut leading = again();
        leading.add_words(Some(0), true);
        if let Ok(matches) = leading.into_command().try_get_matches_from(words) {
            open.retain(|flag| {
                !matches!(matches.try_contains_id(&Owner::Method.id(flag)), Ok(true))
            });
        }
        self.add_words(Some(open.len()), true);
    }

    /// The flag that `--long` stands for.
    pub(crate) fn find(&self, long: &str) -> Option<&Arg> {
        self.args.iter().find(|arg| longs(arg).any(|own| own == long))
    }

    fn has_short(&self, short: char) -> bool {
        self.args.iter().any(|arg| arg.get_short() == Some(short))
    }

    pub(crate) fn into_command(self) -> Command {
        Command::new("").no_binary_name(true).disable_help_flag(true).args(self.args)
    }
}

/// A flag's name and aliases.
pub(super) fn longs(arg: &Arg) -> impl Iterator<Item = &str> {
    arg.get_long().into_iter().chain(arg.get_all_aliases().into_iter().flatten())
}

/// Clap only gathers the words. The method's own check judges them, as it does for every caller.
fn param(owner: Owner, flag: &Flag) -> Arg {
    let arg = Arg::new(owner.id(flag)).long(&flag.name).hide(flag.options.hidden);
    let arg = arg.action(ArgAction::Append).value_parser(ValueParser::os_string());
    let optional = |arg: Arg, value: &str| {
        arg.num_args(0..=1).require_equals(true).default_missing_value(value.to_owned())
    };
    match (&flag.form, &flag.options.default_missing_value) {
        (Form::Switch, _) => optional(arg, "true"),
        (Form::Count, _) => optional(arg, "1"),
        (Form::Rest(_), _) => arg.num_args(0..).allow_hyphen_values(true),
        (Form::Words { parts, .. }, _) => arg.num_args(parts.len()).allow_hyphen_values(true),
        _ if flag.takes_many_words() => {
            arg.num_args(1..).value_terminator(";").allow_hyphen_values(true)
        }
        (_, Some(value)) => optional(arg, value),
        _ => arg.allow_hyphen_values(true),
    }
}
