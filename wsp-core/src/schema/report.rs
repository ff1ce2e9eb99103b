//! From findings to violations: where each is, and a sentence for it.

use std::borrow::Cow;
use std::fmt::Write;
use std::iter::Peekable;
use std::ops::RangeInclusive;

use super::node::{ARRAY, BOOLEAN, INTEGER, NULL, NUMBER, OBJECT, STRING, Types};
use super::walker::{Finding, Rule, Shortcut};
use crate::error::{Violation, clip, push_to_pointer};
use crate::json::{Reader, Syntax};
use crate::util::suggest;

/// Describes `findings`, which were made in the value that `reader` is about to read.
pub(super) fn violations<'s>(
    mut reader: Reader<'_>,
    mut findings: Vec<Finding<'s>>,
    shortcuts: &'s [Shortcut<'s>],
) -> Vec<Violation> {
    findings.sort_by_key(|finding| finding.at);
    let mut report =
        Report { findings: findings.into_iter().peekable(), shortcuts, path: vec![], made: vec![] };
    // The search ends with an error as soon as no finding is left.
    let _ = report.search(&mut reader);
    report.made
}

struct Report<'de, 's> {
    findings: Peekable<std::vec::IntoIter<Finding<'s>>>,
    shortcuts: &'s [Shortcut<'s>],
    path: Vec<Segment<'de>>,
    made: Vec<Violation>,
}

enum Segment<'de> {
    Key(Cow<'de, str>),
    Index(usize),
}

impl<'de> Report<'de, '_> {
    fn search(&mut self, reader: &mut Reader<'de>) -> Result<(), Syntax> {
        let here = reader.position();
        let first_here = self.made.len();
        while let Some(finding) = self.findings.next_if(|finding| finding.at <= here) {
            let violation = self.describe(finding.rule);
            // Two subschemas may make one complaint.
            if !self.made[first_here..].contains(&violation) {
                self.made.push(violation);
            }
        }
        let next = self.findings.peek().ok_or(Syntax::Trailing)?.at;
        match reader.peek() {
            b'{' => reader.members(|reader, key| self.search_in(Segment::Key(key), reader)),
            b'[' => {
                reader.open()?;
                let known =
                    self.shortcuts.iter().find(|known| known.start == here && known.end <= next);
                let (mut index, end) =
                    known.map_or((0, reader.offset()), |known| (known.count, known.end));
                *reader = reader.at(end);
                while reader.next_item(index == 0)? {
                    self.search_in(Segment::Index(index), reader)?;
                    index += 1;
                }
                Ok(())
            }
            _ => reader.skip(),
        }
    }

    fn search_in(&mut self, segment: Segment<'de>, reader: &mut Reader<'de>) -> Result<(), Syntax> {
        self.path.push(segment);
        self.search(reader)?;
        self.path.pop();
        Ok(())
    }

    fn describe(&self, rule: Rule<'_>) -> Violation {
        let missing =
            if let Rule::Required(key) = rule { Some(Segment::Key(key.into())) } else { None };
        let (mut pointer, mut name) = (String::new(), String::new());
        for segment in self.path.iter().chain(&missing) {
            match segment {
                Segment::Index(index) => {
                    let _ = (write!(pointer, "/{index}"), write!(name, "[{index}]"));
                }
                Segment::Key(key) => {
                    push_to_pointer(&mut pointer, key);
                    name.extend([if name.is_empty() { "" } else { "." }, clip(key)]);
                }
            }
        }
        let subject =
            if pointer.is_empty() { "params".into() } else { ["param '", &name, "'"].concat() };
        let must = |what: &str| [&subject, " must ", what].concat();
        let (word, sentence) = match rule {
            Rule::Required(_) => ("required", ["missing required ", &subject].concat()),
            Rule::Type(0) => ("type", must("be left out")),
            Rule::Type(types) => ("type", must(&["be ", &type_names(types)].concat())),
            Rule::Range("") => ("range", must("fit a 64-bit float")),
            Rule::Range(range) => ("range", must(&["be ", range].concat())),
            Rule::Length(range, unit) => ("length", must(&length(range, unit))),
            Rule::Pattern(pattern) => ("format", must(&["match ", &pattern.source].concat())),
            Rule::Choice(choices) => {
                ("choice", must(&format!("be one of '{}'", choices.join("', '"))))
            }
            Rule::Allowed(values) => {
                let values: Vec<_> = values.iter().map(ToString::to_string).collect();
                ("choice", must(&format!("be one of {}", values.join(", "))))
            }
            Rule::Unknown(object) => {
                let key = match self.path.last() {
                    Some(Segment::Key(key)) => key,
                    _ => "",
                };
                let near = suggest::nearest(key, object.properties.iter().map(|p| p.name.as_str()));
                let hint =
                    near.map(|near| format!(" (did you mean '{near}'?)")).unwrap_or_default();
                ("unknown", format!("unknown {subject}{hint}"))
            }
            Rule::Alias => ("alias", must("go by the name that the method's schema gives it")),
            Rule::Twice => ("duplicate", format!("{subject} is given twice")),
            Rule::RepeatedItem => ("unique", format!("{subject} repeats an earlier item")),
            Rule::Shape => ("shape", must("have one of the forms that the method's schema lists")),
            Rule::Other(complaint) => ("format", format!("invalid {subject}: {complaint}")),
        };
        Violation::new(pointer, word, sentence)
    }
}

fn type_names(mut types: Types) -> String {
    let mut names = Vec::new();
    for (these, name) in [
        (STRING, "a string"),
        (NUMBER, "a number"),
        (INTEGER, "an integer"),
        (BOOLEAN, "a boolean"),
        (ARRAY, "a list"),
        (OBJECT, "an object"),
        (NULL, "null"),
    ] {
        if types & these == these {
            types &= !these;
            names.push(name);
        }
    }
    names.join(" or ")
}

fn length(range: &RangeInclusive<usize>, unit: &str) -> String {
    let (words, count) = match (*range.start(), *range.end()) {
        (1, usize::MAX) => return "not be empty".into(),
        (min, usize::MAX) => ("at least".into(), min),
        (min, max) if min == max => ("exactly".into(), max),
        (0, max) => ("at most".into(), max),
        (min, max) => (format!("{min} to"), max),
    };
    format!("have {words} {count} {unit}{}", if count == 1 { "" } else { "s" })
}
