//! Reads TOML as configs are usually written, straight into the tree.
//!
//! It is several times quicker than the `toml` crate, which reads whatever this gives up on (dates,
//! rare escapes, unusual numbers, a table that is reopened) and reports every syntax error.

use std::borrow::Cow;

use serde_json::Number;

use super::document::{Member, Node, NodeKind};
use super::source::Span;

const MAX_NESTING: usize = 16;
/// A key is found by looking at each one.
const MAX_MEMBERS: usize = 512;

type Members<'a> = Vec<Member<'a>>;
type Key<'a> = (Cow<'a, str>, Span);

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

/// The top table of `text[start..]`, which has no carriage return if it is to be read here.
pub(super) fn parse(text: &str, start: usize) -> Option<Members<'_>> {
    let (mut parser, mut top) = (Parser { text, at: start }, Vec::new());
    parser.section(&mut top)?;
    while parser.at < text.len() {
        let section = parser.header(&mut top)?;
        parser.section(section)?;
    }
    Some(top)
}

fn empty_table(span: Span) -> Node<'static> {
    Node { span, kind: NodeKind::Table(Vec::new()) }
}

/// Adds a member, unless the key is taken.
fn add<'t, 'a>(
    table: &'t mut Members<'a>,
    (key, span): Key<'a>,
    value: Node<'a>,
) -> Option<&'t mut Node<'a>> {
    let is_free = table.len() < MAX_MEMBERS && table.iter().all(|member| member.key != key);
    is_free.then(|| &mut table.push_mut(Member { key, span, value }).value)
}

fn members<'t, 'a>(node: &'t mut Node<'a>) -> Option<&'t mut Members<'a>> {
    if let NodeKind::Table(members) = &mut node.kind { Some(members) } else { None }
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline(always)]
    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token.as_bytes());
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &'a str {
        let (start, rest) = (self.at, self.rest());
        self.at += rest.iter().position(|&byte| !is_wanted(byte)).unwrap_or(rest.len());
        &self.text[start..self.at]
    }

    fn spaces(&mut self) {
        while let [b' ' | b'\t', ..] = self.rest() {
            self.at += 1;
        }
    }

    /// Passes spaces and a comment, and says whether the line then ends.
    fn line_end(&mut self) -> bool {
        self.spaces();
        if self.eat("#") {
            self.take_while(|byte| byte == b'\t' || !byte.is_ascii_control());
        }
        self.eat("\n")
    }

    fn blank_lines(&mut self) {
        while self.line_end() {}
    }

    /// Reads keys and values up to the next header.
    fn section(&mut self, table: &mut Members<'a>) -> Option<()> {
        loop {
            self.blank_lines();
            if let [] | [b'[', ..] = self.rest() {
                return Some(());
            }
            self.pair(table, 0)?;
            (self.line_end() || self.rest().is_empty()).then_some(())?;
        }
    }

    /// Reads `[a.b]` or `[[a.b]]`, and gives the new table.
    fn header<'t>(&mut self, top: &'t mut Members<'a>) -> Option<&'t mut Members<'a>> {
        let start = self.at;
        let is_array = self.eat("[[") || !self.eat("[");
        let (table, key) = self.dotted_key(top)?;
        self.eat(if is_array { "]]" } else { "]" }).then_some(())?;
        let new = empty_table(Span::new(start..self.at));
        (self.line_end() || self.rest().is_empty()).then_some(())?;
        if !is_array {
            return members(add(table, key, new)?);
        }
        let NodeKind::Array(tables) = &mut self.open(table, key, NodeKind::Array)?.kind else {
            return None;
        };
        members(tables.push_mut(new))
    }

    /// The table or the array of tables under `key`, which is made if need be.
    fn open<'t, T>(
        &self,
        table: &'t mut Members<'a>,
        key: Key<'a>,
        kind: fn(Vec<T>) -> NodeKind<'a>,
    ) -> Option<&'t mut Node<'a>> {
        let Some(index) = table.iter().rposition(|member| member.key == key.0) else {
            let new = Node { span: key.1, kind: kind(Vec::new()) };
            return add(table, key, new);
        };
        // What was written after a `=` is closed. All else begins at its key, or at its header.
        let Member { span, value, .. } = &mut table[index];
        (value.span.start() <= span.start()).then_some(value)
    }

    /// Reads `a.b.c`, and gives the table `a.b` and the key `c`.
    fn dotted_key<'t>(
        &mut self,
        mut table: &'t mut Members<'a>,
    ) -> Option<(&'t mut Members<'a>, Key<'a>)> {
        for _ in 0..MAX_NESTING {
            let key = self.key()?;
            if !self.eat(".") {
                return Some((table, key));
            }
            table = match &mut self.open(table, key, NodeKind::Table)?.kind {
                NodeKind::Array(tables) => members(tables.last_mut()?)?,
                NodeKind::Table(members) => members,
                _ => return None,
            };
        }
        None
    }

    fn key(&mut self) -> Option<Key<'a>> {
        self.spaces();
        let start = self.at;
        let key = match *self.rest().first()? {
            quote @ (b'"' | b'\'') => self.string(quote, false)?,
            _ => {
                Some(self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)))
                    .filter(|bare| !bare.is_empty())?
                    .into()
            }
        };
        let span = Span::new(start..self.at);
        self.spaces();
        Some((key, span))
    }

    fn pair(&mut self, table: &mut Members<'a>, depth: usize) -> Option<()> {
        let (table, key) = self.dotted_key(table)?;
        self.eat("=").then(|| self.spaces())?;
        add(table, key, self.value(depth)?).map(drop)
    }

    fn value(&mut self, depth: usize) -> Option<Node<'a>> {
        let start = self.at;
        let kind = match *self.rest().first().filter(|_| depth < MAX_NESTING)? {
            quote @ (b'"' | b'\'') => {
                let content = self.string(quote, self.rest().starts_with(&[quote; 3]))?;
                let span = Span::new(start..self.at).with_content(&content, self.text);
                return Some(Node { span, kind: NodeKind::String(content) });
            }
            b'[' => {
                let mut items = Vec::new();
                self.list("]", |this| this.value(depth + 1).map(|item| items.push(item)))?;
                NodeKind::Array(items)
            }
            b'{' => {
                let mut members = Vec::new();
                self.list("}", |this| this.pair(&mut members, depth + 1))?;
                NodeKind::Table(members)
            }
            _ => {
                match self.take_while(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
                {
                    "true" => NodeKind::Bool(true),
                    "false" => NodeKind::Bool(false),
                    digits => NodeKind::Number(number(digits)?),
                }
            }
        };
        Some(Node { span: Span::new(start..self.at), kind })
    }

    /// Reads the items between a bracket and `close`.
    fn list(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.at += 1;
        loop {
            self.blank_lines();
            if self.eat(close) {
                return Some(());
            }
            item(self)?;
            self.blank_lines();
            if !self.eat(",") {
                return self.eat(close).then_some(());
            }
        }
    }

    fn string(&mut self, quote: u8, is_multiline: bool) -> Option<Cow<'a, str>> {
        self.at += if is_multiline { 3 } else { 1 };
        _ = is_multiline && self.eat("\n");
        let escape = if quote == b'"' { b'\\' } else { quote };
        let (mut start, mut unescaped) = (self.at, String::new());
        loop {
            self.take_while(|byte| byte != quote && byte != escape && !byte.is_ascii_control());
            let (end, rest) = (self.at, self.rest());
            match *rest.first()? {
                b'\t' => self.at += 1,
                b'\n' if is_multiline => self.at += 1,
                b'\\' => {
                    let known = br#"nt"\"#.iter().position(|known| rest.get(1) == Some(known))?;
                    unescaped.extend([&self.text[start..end], ["\n", "\t", "\"", "\\"][known]]);
                    self.at += 2;
                    start = self.at;
                }
                byte if byte != quote => return None,
                _ if is_multiline && !rest.starts_with(&[quote; 3]) => self.at += 1,
                // A fourth quote would belong to the string. What reads on gives up at it.
                _ => {
                    self.at += if is_multiline { 3 } else { 1 };
                    let last = &self.text[start..end];
                    return Some(if unescaped.is_empty() {
                        last.into()
                    } else {
                        (unescaped + last).into()
                    });
                }
            }
        }
    }
}

/// A number such as `-12` or `0.5`.
fn number(text: &str) -> Option<Number> {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) =
        unsigned.split_once('.').map_or((unsigned, None), |(a, b)| (a, Some(b)));
    (is_digits(whole) && (whole == "0" || !whole.starts_with('0'))).then_some(())?;
    match fraction {
        None => text.parse::<i64>().ok().map(Number::from),
        Some(fraction) => Number::from_f64(text.parse().ok().filter(|_| is_digits(fraction))?),
    }
}

#[cfg(test)]
mod tests {
    use super::super::document::any_toml;
    use super::*;

    /// The values, with the places that a mistake can point at.
    fn describe(node: &Node<'_>) -> String {
        let member = |it: &Member<'_>| match it.value.kind {
            NodeKind::Table(_) | NodeKind::Array(_) => {
                format!("{:?}={}", it.key, describe(&it.value))
            }
            _ => format!("{:?}{:?}={}", it.key, it.span, describe(&it.value)),
        };
        match &node.kind {
            NodeKind::Array(items) => {
                format!("[{}]", items.iter().map(describe).collect::<String>())
            }
            NodeKind::Table(members) => {
                let mut members: Vec<_> = members.iter().map(member).collect();
                members.sort();
                format!("{{{}}}", members.concat())
            }
            NodeKind::String(text) => format!("{text:?}@{}", node.span.start()),
            other => format!("{}{:?}", other.describe(), node.span),
        }
    }

    #[test]
    fn whatever_is_read_here_is_read_alike_by_the_toml_crate() {
        let lines = [
            "[a]",
            "[a.b]",
            "[ a . 'b' . c ] # é",
            "[[a.b]]",
            "[[c]]",
            "[c.a]",
            "[\"\"]",
            "a = 1",
            "a.b = -0.5",
            "b.c.a = true",
            "c = []",
            "b = {}",
            "b = { a.b = 1, a.c = [ 'x', \"y\\n\\\\\", ], }",
            "c = [{ a = 0 }]",
            "a = '''\n'é''\t\\'''",
            "c = \"\"\"a\"\n\\\"\"\"\"",
            "b = [ # one\n 10,\n]",
            "\"a\" = ''",
            "# [a]",
            "",
        ];
        let noise: Vec<_> = "[]{}'\"\\.,=#-_0e \n\r\t\0\x7fé".chars().collect();
        let (mut random, mut read) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..40_000 {
            let picked = (0..random.usize(1..6)).map(|_| random.choice(lines).unwrap());
            let mut text: Vec<_> = picked.collect::<Vec<_>>().join("\n").chars().collect();
            for _ in 0..random.usize(..3) {
                let at = random.usize(..=text.len());
                let end = (at + random.usize(..2)).min(text.len());
                text.splice(at..end, random.choice(&noise).copied().filter(|_| random.u8(..4) > 0));
            }
            let text: String = text.into_iter().collect();
            if let Some(members) = parse(&text, 0) {
                let ours = Node { span: Span::default(), kind: NodeKind::Table(members) };
                assert_eq!(
                    Some(describe(&ours)),
                    any_toml(&text, 0).ok().as_ref().map(describe),
                    "{text:?}"
                );
                read += 1;
            }
        }
        assert!(read > 10_000, "{read}");
    }
}
