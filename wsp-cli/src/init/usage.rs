//! One line of usage, such as `git remote add [-f] <name> <url>`: its operands and its flags.

use std::collections::HashMap;

use super::flag::Flag;
use super::words::{enclosed, split, without_ellipsis};

const DEEPEST_BRACKETS: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Form {
    pub(super) operands: Vec<Operand>,
    pub(super) flags: Vec<Flag>,
    /// How many operands come before a `--`, if the line has one.
    pub(super) separator: Option<usize>,
    /// It has a flag outside square brackets.
    pub(super) needs_flag: bool,
}

#[derive(Clone)]
pub(super) struct Operand {
    /// As written, without square brackets or an ellipsis.
    pub(super) placeholder: String,
    pub(super) is_optional: bool,
    pub(super) is_repeated: bool,
    pub(super) description: String,
}

/// How many words follow each flag of the help's own table.
pub(super) type Arities<'a> = HashMap<&'a str, usize>;

impl Form {
    /// `last_word` is the last of the words that lead to this command.
    pub(super) fn parse(line: &str, last_word: &str, arities: &Arities) -> Self {
        let line = regex!(r"\((-\w) \| (--[\w-]+)\)").replace_all(line, "$1, $2");
        let words = split(&line, ' ');
        let is_last = |word: &&str| word.rsplit('/').next() == last_word.rsplit('/').next();
        let start = match words.iter().position(is_last) {
            Some(at) => at + 1,
            None if words.get(1) == Some(&"-m") => 3,
            None => 1,
        };
        let mut form = Self::default();
        form.add(words.get(start..).unwrap_or_default(), false, 0, arities);
        form
    }

    /// The first operand, if it is a plain word that could be meant literally.
    pub(super) fn keyword(&self) -> Option<&str> {
        let first = &self.operands.first()?.placeholder;
        regex!(r"^[a-z][a-z0-9-]{0,39}$").is_match(first).then_some(first)
    }

    fn add(&mut self, words: &[&str], is_optional: bool, depth: usize, arities: &Arities) {
        let mut words = words.iter().copied().peekable();
        // Only the first of `A | B` is taken.
        while let Some(word) = words.next().filter(|word| *word != "|" && depth < DEEPEST_BRACKETS)
        {
            let (word, is_repeated) = without_ellipsis(word);
            let count = self.operands.len();
            let square = enclosed(word, '[');
            let alternatives = enclosed(word, '{').filter(|inner| inner.contains(" | "));
            if word == "--" {
                self.separator.get_or_insert(count);
            } else if word.starts_with('-') {
                self.needs_flag |= !is_optional;
                let name = word.split(['=', '[']).next().unwrap_or(word);
                let arity = if name == word { arities.get(name).copied().unwrap_or(0) } else { 0 };
                let values: Vec<_> = words.by_ref().take(arity).collect();
                // The rest of `--tag TAG [TAG ...]`.
                words.next_if(|next| values.iter().any(|one| *next == format!("[{one} ...]")));
                let flags = Flag::parse(word).unwrap_or_default().into_iter();
                self.flags.extend(flags.map(|flag| Flag { is_required: !is_optional, ..flag }));
            } else if let Some(inner) = square.or(enclosed(word, '(')).or(alternatives) {
                self.add_group(inner, is_optional || square.is_some(), depth + 1, arities);
            } else if !word.is_empty() && !is_options(word) {
                self.add_operand(word, is_optional);
            }
            let is_about_last = word.is_empty() || self.operands.len() > count;
            if let Some(last) = self.operands.last_mut().filter(|_| is_repeated && is_about_last) {
                last.is_repeated = true;
                // `FILE FILE ...`
                if matches!(&self.operands[..], [.., a, b] if a.placeholder == b.placeholder) {
                    self.operands.remove(self.operands.len() - 2);
                }
            }
        }
    }

    fn add_group(&mut self, inner: &str, is_optional: bool, depth: usize, arities: &Arities) {
        let is_flag = |choice: &&str| regex!(r"^\(?--?[^\s-]").is_match(choice);
        let (flags, operands): (Vec<_>, Vec<_>) = split(inner, '|').into_iter().partition(is_flag);
        let flags = match flags[..] {
            [short, long] if short.len() == 2 && long.starts_with("--") => vec![inner],
            _ => flags,
        };
        for head in &flags {
            if let Some(letters) = cluster(head).filter(|_| !arities.contains_key(head)) {
                let flag = |letter| Flag { names: vec![format!("-{letter}")], ..Flag::default() };
                self.flags.extend(letters.chars().map(flag));
            } else {
                let own = head.split(" [-").next().unwrap_or(head);
                self.flags.extend(Flag::parse(own).unwrap_or_default());
            }
        }
        let is_optional = is_optional || !flags.is_empty();
        if operands.len() > 1 && operands.iter().all(|one| regex!(r"^<[\w-]+>$").is_match(one)) {
            self.add_operand(&operands.join(" or "), is_optional);
        } else if let Some(first) = operands.first().filter(|first| !is_options(first)) {
            self.add(&split(first, ' '), is_optional, depth, arities);
        }
    }

    fn add_operand(&mut self, word: &str, is_optional: bool) {
        match self.operands.last_mut() {
            // `FILE [FILE ...]`
            Some(last) if last.placeholder == word && is_optional => last.is_repeated = true,
            _ => self.operands.push(Operand {
                placeholder: word.into(),
                is_optional,
                is_repeated: false,
                description: String::new(),
            }),
        }
    }
}

/// Whether a word stands for flags, and not for an operand.
fn is_options(word: &str) -> bool {
    regex!(r"(?i)^\+|^<?([a-z]+[ _-]){0,3}(options?|opts?|flags?|switches)>? ?(\.\.\.)?$")
        .is_match(word)
}

/// The letters of `-46AaC`, which is several flags. Those are in order, unlike `-name`'s.
fn cluster(head: &str) -> Option<&str> {
    let letters = &head[regex!(r"^-[A-Za-z0-9]{2,}$").find(head)?.start() + 1..];
    let is_sorted = letters.bytes().is_sorted() || letters.to_lowercase().bytes().is_sorted();
    is_sorted.then_some(letters)
}
