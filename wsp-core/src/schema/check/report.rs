//! From broken rules to violations: where each is, and a sentence for it.

use std::iter::Peekable;
use std::ops::RangeInclusive;

use super::node::{ARRAY, BOOLEAN, INTEGER, NULL, NUMBER, OBJECT, STRING, Types};
use super::walker::{BrokenRule, CheckedPrefix, Rule};
use crate::error::{Segment, Violation};
use crate::json::{Reader, Syntax};
use crate::schema::generate::formats::{format_pattern, text_form};
use crate::util::sort::sort_by_key;
use crate::util::suggest;

/// Describes `broken rules`, which were made in the value that `reader` is about to read.
pub(super) fn violations<'s>(
    mut reader: Reader<'_>,
    mut broken_rules: Vec<BrokenRule<'s>>,
    checked_prefixes: &'s [CheckedPrefix<'s>],
) -> Vec<Violation> {
    sort_by_key(&mut broken_rules, |broken_rule| broken_rule.at);
    let mut report = Report {
        broken_rules: broken_rules.into_iter().peekable(),
        checked_prefixes,
        path: vec![],
        made: vec![],
    };
    // The search ends with an error as soon as no broken rule is left.
    let _ = report.search(&mut reader);
    report.made
}

struct Report<'de, 's> {
    broken_rules: Peekable<std::vec::IntoIter<BrokenRule<'s>>>,
    checked_prefixes: &'s [CheckedPrefix<'s>],
    path: Vec<Segment<'de>>,
    made: Vec<Violation>,
}

impl<'de> Report<'de, '_> {
    fn search(&mut self, reader: &mut Reader<'de>) -> Result<(), Syntax> {
        let here = reader.position();
        let first_here = self.made.len();
        while let Some(broken_rule) =
            self.broken_rules.next_if(|broken_rule| broken_rule.at <= here)
        {
            let violation = self.describe(broken_rule.rule, *reader).worded();
            // Two subschemas may make one type_error.
            if !self.made[first_here..].contains(&violation) {
                self.made.push(violation);
            }
        }
        let next = self.broken_rules.peek().ok_or(Syntax::Trailing)?.at;
        match reader.peek() {
            b'{' => reader.members(|reader, key| self.search_in(Segment::Key(key), reader)),
            b'[' => {
                reader.open()?;
                let known = self
                    .checked_prefixes
                    .iter()
                    .find(|known| known.start == here && known.end <= next);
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

    /// `value` is about to read the value that broke the rule.
    fn describe(&self, rule: Rule<'_>, mut value: Reader<'_>) -> Violation {
        let here = |rule| Violation::bare(&self.path, rule);
        let must = |rule, what: &str| here(rule).with_predicate(["must ", what].concat());
        let missing = |key: &str| {
            Violation::bare(self.path.iter().chain([&Segment::Key(key.into())]), "required")
        };
        match rule {
            Rule::Required(key) => missing(key),
            Rule::RequiredTag(key, choices) => {
                missing(key).with_note(format!("one of '{}'", choices.join("', '")))
            }
            Rule::RequiredBy(key, given) => missing(key).with_note(format!("'{given}' needs it")),
            Rule::Type(0) => must("type", "be left out"),
            Rule::Type(types) => must("type", &["be ", &type_names(types)].concat()),
            Rule::Range("") => must("range", "fit a 64-bit float"),
            Rule::Range(range) => must("range", &bounds(range, value.raw().unwrap_or_default())),
            Rule::WideInteger => {
                here("range").with_predicate("is an integer beyond 64 bits, and would lose digits")
            }
            Rule::Length(range, unit) => must("length", &length(range, unit)),
            Rule::Pattern(node) => {
                let source = node.pattern.as_ref().map_or("", |pattern| &pattern.source);
                match text_form(&node.format) {
                    Some(form) if format_pattern(&node.format) == Some(source) => {
                        must("format", &["be ", form].concat())
                    }
                    _ => must("format", &["match ", source].concat()),
                }
            }
            Rule::Choice(choices) => {
                let given = value.string_or_skip().ok().flatten();
                let near =
                    given.and_then(|given| suggest::nearest(&given, choices.iter().copied()));
                must("choice", &format!("be one of '{}'", choices.join("', '")))
                    .with_suggestion(near)
            }
            Rule::Allowed(values) => {
                let values: Vec<_> = values.iter().map(ToString::to_string).collect();
                must("choice", &format!("be one of {}", values.join(", ")))
            }
            Rule::Unknown(object) => {
                let key = match self.path.last() {
                    Some(Segment::Key(key)) => key,
                    _ => "",
                };
                let near = suggest::nearest(key, object.properties.iter().map(|p| p.name.as_str()));
                here("unknown").with_suggestion(near)
            }
            Rule::Misspelt(name) => here("unknown").with_suggestion(Some(name)),
            Rule::OtherVariant(forms) => here("conflict")
                .with_predicate(["does not go with the others given; choose ", forms].concat()),
            Rule::Undeclared(_) => {
                must("alias", "go by the name that the method's schema gives it")
            }
            Rule::Twice => here("duplicate").with_predicate("is given twice"),
            Rule::RepeatedItem => here("unique").with_predicate("repeats an earlier item"),
            Rule::Shape("") => {
                must("shape", "have one of the forms that the method's schema lists")
            }
            Rule::Shape(forms) => {
                must("shape", &["have exactly one of the forms ", forms].concat())
            }
            Rule::Other(node, reason) => match text_form(&node.format) {
                Some(form) => must("format", &["be ", form].concat()).with_note(reason),
                None => here("format").with_reason(reason),
            },
        }
    }
}

pub(super) fn type_names(mut types: Types) -> String {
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

/// What `number` must be. The ends of a 64-bit type are left out, unless it is anywhere near them.
fn bounds(range: &str, number: &str) -> String {
    let is_small = number.parse().is_ok_and(|number: f64| number.abs() < 9e18);
    let ends = [
        "at least -9223372036854775808 and ",
        " and at most 9223372036854775807",
        " and at most 18446744073709551615",
    ];
    let without =
        |range, end| str::strip_prefix(range, end).or(range.strip_suffix(end)).unwrap_or(range);
    ["be ", ends.into_iter().filter(|_| is_small).fold(range, without)].concat()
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
