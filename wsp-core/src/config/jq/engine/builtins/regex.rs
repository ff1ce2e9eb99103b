//! Regular expressions, by the engine and with the syntax that jq has.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use onig::{MatchParam, Regex, RegexOptions, Region, SearchOptions, Syntax};

use super::super::{Result, Stop, Value, error, type_error};
use super::Table;

/// How many compiled regexes are kept.
const CACHED: usize = 64;

pub(super) const TABLE: Table = &[
    ("test", 2, |input, args| Ok(Search::new(&input, args)?.find(0)?.is_some().into())),
    ("_matches", 2, |input, args| matches(Search::new(&input, args)?)),
    ("_cut", 2, |input, args| cut(Search::new(&input, args)?)),
];

/// Whether the first argument of this built-in function is a regex.
pub(crate) fn takes_regex(name: &str, arity: usize) -> bool {
    matches!(
        (name, arity),
        ("test" | "match" | "capture" | "scan" | "splits" | "sub" | "gsub", 1..) | ("split", 2)
    )
}

/// What is wrong with a regex, unless the flag `x` would make it valid.
pub(crate) fn literal_fault(regex: &str) -> Option<String> {
    let compile = |options| {
        Regex::with_options(
            regex,
            options | RegexOptions::REGEX_OPTION_CAPTURE_GROUP,
            Syntax::perl_ng(),
        )
    };
    let fault = compile(RegexOptions::REGEX_OPTION_NONE).err()?;
    compile(RegexOptions::REGEX_OPTION_EXTEND)
        .is_err()
        .then(|| format!("invalid regex: {}", fault.description()))
}

struct Compiled {
    regex: Regex,
    /// The name of each group from the first, or null.
    names: Vec<Value>,
}

fn compile(regex: &str, options: RegexOptions) -> Result<Rc<Compiled>> {
    thread_local!(static CACHE: RefCell<HashMap<(ecow::EcoString, u32), Rc<Compiled>>> = RefCell::default());
    let key = (regex.into(), options.bits());
    if let Some(compiled) = CACHE.with_borrow(|cache| cache.get(&key).cloned()) {
        return Ok(compiled);
    }
    let regex = Regex::with_options(regex, options, Syntax::perl_ng());
    let regex = regex.map_err(|fault| error(format!("Regex failure: {}", fault.description())))?;
    let mut names = vec![Value::Null; regex.captures_len()];
    regex.foreach_name(|name, groups| {
        groups.iter().for_each(|&group| names[group as usize - 1] = name.into());
        true
    });
    let compiled = Rc::new(Compiled { regex, names });
    CACHE.with_borrow_mut(|cache| {
        if cache.len() == CACHED {
            cache.clear();
        }
        cache.insert(key, compiled.clone());
    });
    Ok(compiled)
}

struct Search<'a> {
    text: &'a str,
    compiled: Rc<Compiled>,
    is_global: bool,
    /// The groups of the last match.
    region: Region,
}

impl<'a> Search<'a> {
    /// `args` are the regex and its flags.
    fn new(input: &'a Value, args: &[Value]) -> Result<Self> {
        let text = input
            .as_str()
            .ok_or_else(|| type_error(input, "cannot be matched, as it is not a string"))?;
        let [regex, flags] = [&args[0], &args[1]]
            .map(|arg| arg.as_str().ok_or_else(|| type_error(arg, "is not a string")));
        let (regex, flags) = (regex?, if let Value::Null = args[1] { "" } else { flags? });
        let mut options = RegexOptions::REGEX_OPTION_CAPTURE_GROUP;
        for flag in flags.chars().filter(|&flag| flag != 'g') {
            options |= match flag {
                'i' => RegexOptions::REGEX_OPTION_IGNORECASE,
                'x' => RegexOptions::REGEX_OPTION_EXTEND,
                'm' => RegexOptions::REGEX_OPTION_MULTILINE,
                's' => RegexOptions::REGEX_OPTION_SINGLELINE,
                'p' => RegexOptions::REGEX_OPTION_MULTILINE | RegexOptions::REGEX_OPTION_SINGLELINE,
                'l' => RegexOptions::REGEX_OPTION_FIND_LONGEST,
                'n' => RegexOptions::REGEX_OPTION_FIND_NOT_EMPTY,
                _ => return Err(error(format!("{flags} is not a valid modifier string"))),
            };
        }
        Ok(Self {
            text,
            compiled: compile(regex, options)?,
            is_global: flags.contains('g'),
            region: Region::new(),
        })
    }

    /// The bytes of the first match at or after `start`.
    fn find(&mut self, start: usize) -> Result<Option<Range<usize>>> {
        let (text, options) = (self.text, SearchOptions::SEARCH_OPTION_NONE);
        let found = self.compiled.regex.search_with_param(
            text,
            start,
            text.len(),
            options,
            Some(&mut self.region),
            MatchParam::default(),
        );
        let found = found.map_err(|fault| {
            Stop::Unsupported(format!("a regex that gives up ({})", fault.description()))
        })?;
        Ok(found.and(self.region.pos(0)).map(|(start, end)| start..end))
    }

    fn each_match(&mut self, mut visit: impl FnMut(&Self, Range<usize>)) -> Result<()> {
        let mut start = 0;
        while start <= self.text.len()
            && let Some(found) = self.find(start)?
        {
            // After an empty match jq goes on by one byte, and so may find it again inside a character.
            start = found.end + usize::from(found.is_empty());
            if self
                .region
                .iter()
                .any(|(start, end)| start != end && self.text.get(start..end).is_none())
            {
                return Err(Stop::Unsupported("a match that begins inside a character".into()));
            }
            visit(
                self,
                self.text.ceil_char_boundary(found.start)..self.text.ceil_char_boundary(found.end),
            );
            if !self.is_global {
                break;
            }
        }
        Ok(())
    }

    /// Each group's name, and its start and text if it took part in the last match.
    fn groups(&self) -> impl Iterator<Item = (&Value, Option<(usize, &'a str)>)> {
        let part = |(start, end)| {
            (self.text.ceil_char_boundary(start), self.text.get(start..end).unwrap_or_default())
        };
        self.compiled
            .names
            .iter()
            .zip(1..)
            .map(move |(name, group)| (name, self.region.pos(group).map(part)))
    }
}

/// The array of what `match` gives.
fn matches(mut search: Search<'_>) -> Result {
    let (text, mut matches) = (search.text, Vec::new());
    // Counts code points from the last place asked for, which is near, and not from the start.
    let (mut at, mut offset) = (0, 0);
    let mut offset_of = |byte: usize| {
        let between = text[at.min(byte)..at.max(byte)].chars().count();
        (at, offset) = (byte, if byte < at { offset - between } else { offset + between });
        Value::from(offset)
    };
    let fields = |offset, part: &str| {
        [("offset", offset), ("length", part.chars().count().into()), ("string", part.into())]
    };
    search.each_match(|search, found| {
        let whole = fields(offset_of(found.start), &text[found.clone()]);
        let captures = search.groups().map(|(name, group)| {
            let [offset, length, string] = match group {
                None => [("offset", (-1.0).into()), ("length", 0.into()), ("string", Value::Null)],
                Some(_) if found.is_empty() => fields(whole[0].1.clone(), ""),
                Some((start, part)) => fields(offset_of(start), part),
            };
            let name = ("name", name.clone());
            Value::object(if length.1 == 0.into() {
                [offset, string, length, name]
            } else {
                [offset, length, string, name]
            })
        });
        let captures = ("captures", captures.collect());
        matches.push(Value::object(whole.into_iter().chain([captures])));
    })?;
    Ok(matches.into())
}

/// Two arrays: the text before, between and after the matches, and the named groups of each match.
fn cut(mut search: Search<'_>) -> Result {
    let (text, mut start, mut gaps, mut captures) = (search.text, 0, Vec::new(), Vec::new());
    let nothing = Value::Object(Rc::default());
    search.each_match(|search, found| {
        gaps.push(text[start..found.start.max(start)].into());
        start = found.end;
        let named = search.groups().filter_map(|(name, group)| {
            Some((
                name.as_str()?,
                group.map_or(Value::Null, |(_, part)| {
                    if found.is_empty() { "" } else { part }.into()
                }),
            ))
        });
        captures.push(if search.compiled.regex.capture_names_len() == 0 {
            nothing.clone()
        } else {
            Value::object(named)
        });
    })?;
    gaps.push(text[start..].into());
    Ok([gaps, captures].into_iter().collect())
}
