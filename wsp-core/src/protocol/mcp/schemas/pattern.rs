//! Patterns that JavaScript, Python and RE2 read as the checker does.

use std::fmt::Write;

/// What JavaScript's Unicode mode allows after a backslash, to stand for itself.
const SYNTAX: &str = r"^$\.*+?()[]{}|";

const POSIX_CLASSES: [(&str, &str); 8] = [
    ("[:alnum:]", "0-9A-Za-z"),
    ("[:alpha:]", "A-Za-z"),
    ("[:blank:]", r"\t "),
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:upper:]", "A-Z"),
    ("[:word:]", r"\w"),
    ("[:xdigit:]", "0-9A-Fa-f"),
];

/// `source`, a pattern in the regex crate's syntax, rewritten. `None` if it uses flags, Unicode
/// classes, set operations or anything else that those engines do not share.
pub(super) fn portable(source: &str) -> Option<String> {
    let mut rewriter = Rewriter { rest: source, out: String::new() };
    let (mut can_repeat, mut depth) = (false, 0_usize);
    while let Some(next) = rewriter.next() {
        match next {
            '(' => depth += 1,
            ')' => depth = depth.checked_sub(1)?,
            '*' | '+' | '?' | '{' if !can_repeat => return None,
            _ => {}
        }
        can_repeat = rewriter.term(next)?;
    }
    (depth == 0).then_some(rewriter.out)
}

struct Rewriter<'a> {
    rest: &'a str,
    out: String,
}

enum Item {
    Character(char),
    /// The letter of `\d`, `\w`, `\s` or one of their opposites.
    Class(char),
}

impl<'a> Rewriter<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Option<&'a str> {
        let before;
        (before, self.rest) = self.rest.split_once(end)?;
        Some(before)
    }

    /// Rewrites what begins with `first`, and says whether a quantifier may follow it.
    fn term(&mut self, first: char) -> Option<bool> {
        match first {
            '\\' if self.rest.starts_with(['A', 'z', 'b', 'B']) => {
                let at = "AzbB".find(self.next()?)?;
                self.out += ["^", "$", r"\b", r"\B"][at];
            }
            '^' | '$' | '|' => self.out.push(first),
            '(' if self.eat("?:") => self.out += "(?:",
            '(' => {
                if self.eat("?P<") || self.eat("?<") {
                    self.until('>').filter(|name| !name.starts_with(['=', '!']))?;
                }
                self.out.push('(');
            }
            '*' | '+' | '?' | '{' => self.quantifier(first)?,
            _ => return self.atom(first).map(|()| true),
        }
        Some(false)
    }

    fn quantifier(&mut self, first: char) -> Option<()> {
        self.out.push(first);
        if first == '{' {
            let counts = self.until('}')?.replace(' ', "");
            let (min, max) = counts.split_once(',').unwrap_or((&counts, ""));
            let is_digits = |count: &str| count.bytes().all(|byte| byte.is_ascii_digit());
            (!min.is_empty() && is_digits(min) && is_digits(max)).then_some(())?;
            self.out.extend([&counts, "}"]);
        }
        if self.eat("?") {
            self.out.push('?');
        }
        Some(())
    }

    fn atom(&mut self, first: char) -> Option<()> {
        match first {
            ')' => self.out.push(')'),
            // JavaScript's dot also stops at a carriage return and at Unicode's line separators.
            '.' => self.out += r"[^\n]",
            '[' => self.class()?,
            _ => {
                let item = self.item(first)?;
                self.write(&item, SYNTAX);
            }
        }
        Some(())
    }

    fn class(&mut self) -> Option<()> {
        const SPECIAL: &str = r"\[]^-";
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out += opening;
        let start = self.out.len();
        loop {
            let is_first = self.out.len() == start;
            if let Some((_, members)) = POSIX_CLASSES.iter().find(|(name, _)| self.eat(name)) {
                self.out += members;
                continue;
            }
            if ["[", "&&", "--", "~~"].iter().any(|operator| self.rest.starts_with(operator)) {
                return None;
            }
            let next = self.next()?;
            if next == ']' && !is_first {
                self.out.push(']');
                return Some(());
            }
            let item = self.item(next)?;
            let is_edge = is_first || self.rest.starts_with(']');
            let is_range = matches!(item, Item::Character(_))
                && !["-]", "--"].iter().any(|dash| self.rest.starts_with(dash))
                && self.eat("-");
            self.write(&item, if next == '-' && is_edge && !is_range { "" } else { SPECIAL });
            if is_range {
                let next = self.next().filter(|&next| next != '[')?;
                let end = self.item(next).filter(|end| matches!(end, Item::Character(_)))?;
                self.out.push('-');
                self.write(&end, SPECIAL);
            }
        }
    }

    fn item(&mut self, first: char) -> Option<Item> {
        if first != '\\' {
            return Some(Item::Character(first));
        }
        Some(Item::Character(match self.next()? {
            letter @ ('d' | 'D' | 'w' | 'W' | 's' | 'S') => return Some(Item::Class(letter)),
            'a' => '\x07',
            'f' => '\x0c',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'v' => '\x0b',
            'x' => self.code_point(2)?,
            'u' => self.code_point(4)?,
            'U' => self.code_point(8)?,
            // These two are the edges of a word.
            '<' | '>' => return None,
            other => Some(other).filter(|other| other.is_ascii_punctuation() || *other == ' ')?,
        }))
    }

    fn code_point(&mut self, length: usize) -> Option<char> {
        let digits;
        if self.eat("{") {
            digits = self.until('}')?;
        } else {
            (digits, self.rest) = self.rest.split_at_checked(length)?;
        }
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }

    fn write(&mut self, item: &Item, special: &str) {
        let _ = match *item {
            Item::Class(letter) => write!(self.out, r"\{letter}"),
            Item::Character(c @ ('\n' | '\r' | '\t')) => write!(self.out, "{}", c.escape_default()),
            Item::Character(c) if c.is_control() => write!(self.out, r"\x{:02X}", u32::from(c)),
            Item::Character(c) if special.contains(c) => write!(self.out, r"\{c}"),
            Item::Character(c) => write!(self.out, "{c}"),
        };
    }
}
