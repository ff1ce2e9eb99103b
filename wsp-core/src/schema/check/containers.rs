//! Checks arrays and objects as the walker goes through them.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;

use super::node::{ANY, ARRAY, Guess, Node, OBJECT, ObjectKind};
use super::walker::{CheckedPrefix, ReadResult, Rule, STOP_AT_FIRST, Walker, within};
use crate::util::suggest::same_but_for_style;

/// No nesting that is allowed by default needs more.
const MAX_CHECKED_PREFIXES: usize = 128;

/// An array being read.
pub(super) struct Items<'s> {
    /// As it was before the current item.
    prefix: CheckedPrefix<'s>,
    count: usize,
    pub(super) closed: bool,
}

impl<'s> Items<'s> {
    #[inline]
    pub(super) fn open(walker: &mut Walker<'_, 's>, node: &'s Node) -> ReadResult<Self> {
        let node = walker.check_type(node, ARRAY)?;
        let (start, mut count) = (walker.reader.offset(), 0);
        walker.reader.open()?;
        let fits =
            |known: &&CheckedPrefix<'_>| known.start == start && std::ptr::eq(known.node, node);
        if let Some(known) =
            walker.checked_prefixes.iter().find(fits).filter(|_| walker.stop_at != STOP_AT_FIRST)
        {
            (count, walker.reader) = (known.count, walker.reader.at(known.end));
        }
        let prefix = CheckedPrefix { node, start, count, end: walker.reader.offset() };
        Ok(Self { prefix, count, closed: false })
    }

    /// The node of the next item.
    #[inline(always)]
    pub(super) fn next(&mut self, walker: &mut Walker<'_, 's>) -> ReadResult<Option<&'s Node>> {
        if self.closed {
            return Ok(None);
        }
        let (node, index) = (self.prefix.node, self.count);
        (self.prefix.count, self.prefix.end) = (index, walker.reader.offset());
        if !walker.reader.next_item(index == 0)? {
            self.closed = true;
            let is_short = index < *node.item_count.start();
            return if is_short { self.bad_length(walker).map(|()| None) } else { Ok(None) };
        }
        // Reported at once, so that a list far too long is never built.
        if index == *node.item_count.end() {
            self.bad_length(walker)?;
        }
        self.count += 1;
        Ok(Some(node.item(index)))
    }

    /// Notes how far the array was good, when the walk stops inside it.
    #[cold]
    pub(super) fn record_prefix(&self, walker: &mut Walker<'_, 's>) {
        if walker.stop_at == STOP_AT_FIRST && walker.checked_prefixes.len() < MAX_CHECKED_PREFIXES {
            walker.checked_prefixes.push(self.prefix);
        }
    }

    #[cold]
    fn bad_length(&self, walker: &mut Walker<'_, 's>) -> ReadResult {
        walker.report(self.prefix.start, Rule::Length(&self.prefix.node.item_count, "item"))
    }
}

/// An object being read.
pub(super) struct Members<'s, 'g> {
    pub(super) node: &'s Node,
    /// Other nodes that this object is known to match, which may declare more keys.
    also_matched: &'g [&'s Node],
    /// The keys that the Rust type answers to, where it has said.
    fields: &'static [&'static str],
    start: usize,
    count: usize,
    /// Which property is likely to come next.
    guess: &'s Guess,
    /// One bit for each property met. A wider object's further properties go in `seen_wide`.
    seen: u64,
    seen_wide: Vec<bool>,
    pub(super) closed: bool,
    /// The node of the value after the last key.
    pub(super) value: &'s Node,
    /// The offset of the last value that belongs to a map flattened into a struct, and to no field.
    pub(super) extra_at: Option<usize>,
}

impl<'s, 'g> Members<'s, 'g> {
    #[inline]
    pub(super) fn open(
        walker: &mut Walker<'_, 's>,
        node: &'s Node,
        also_matched: &'g [&'s Node],
        fields: &'static [&'static str],
    ) -> ReadResult<Self> {
        let node = walker.check_type(node, OBJECT)?;
        let start = walker.reader.offset();
        walker.reader.open()?;
        let (count, seen, seen_wide, closed, extra_at) = (0, 0, Vec::new(), false, None);
        Ok(Self {
            node,
            also_matched,
            fields,
            start,
            count,
            guess: &node.first,
            seen,
            seen_wide,
            closed,
            value: &ANY,
            extra_at,
        })
    }

    /// The next key that the Rust type should be shown.
    pub(super) fn next<'de>(
        &mut self,
        walker: &mut Walker<'de, 's>,
    ) -> ReadResult<Option<Cow<'de, str>>> {
        if self.closed {
            return Ok(None);
        }
        if !walker.reader.next_member(self.count == 0)? {
            return self.close(walker).map(|()| None);
        }
        self.count += 1;
        let guess = self.guess.load(Relaxed);
        let expected = self.node.properties.get(guess);
        let (key, index) = match expected.and_then(|next| walker.reader.expected_key(&next.key)) {
            Some(key) => (key.into(), Some(guess)),
            None => {
                let key = walker.reader.key()?;
                let index = self.node.names.find(&key);
                index
                    .filter(|&index| index != guess)
                    .inspect(|&index| self.guess.store(index, Relaxed));
                (key, index)
            }
        };
        match index {
            Some(index) if index < 64 && self.seen & 1 << index == 0 => {
                let property = &self.node.properties[index];
                self.seen |= 1 << index;
                (self.value, self.guess) = (&property.node, &property.next);
            }
            _ => match self.node.uniform_member().filter(|_| self.also_matched.is_empty()) {
                Some(member) => self.value = member,
                None => return self.next_unusual(walker, key),
            },
        }
        Ok(Some(key))
    }

    /// Goes on from a key that may be repeated or undeclared, to the first that is to be shown.
    #[inline(never)]
    fn next_unusual<'de>(
        &mut self,
        walker: &mut Walker<'de, 's>,
        mut key: Cow<'de, str>,
    ) -> ReadResult<Option<Cow<'de, str>>> {
        loop {
            let at = walker.reader.position();
            let learned = (walker.learned.iter())
                .find(|known| std::ptr::eq(known.object, self.node) && known.key == key)
                .map(|known| known.property);
            let value = match self.node.index_of(&key).or(learned.flatten()) {
                Some(index) => {
                    if self.mark(index) {
                        walker.report(at, Rule::Twice)?;
                    }
                    Some(&self.node.properties[index].node)
                }
                None => self.undeclared(walker, &key, at, learned.is_some())?,
            };
            if let Some(value) = value {
                self.value = value;
                return Ok(Some(key));
            }
            walker.reader.skip()?;
            match walker.reader.next_key(false)? {
                Some(next) => (key, self.count) = (next, self.count + 1),
                None => return self.close(walker).map(|()| None),
            }
        }
    }

    /// Notes that a property has been met, and says whether it had been before.
    fn mark(&mut self, index: usize) -> bool {
        if index >= 64 {
            self.seen_wide.resize(self.node.properties.len(), false);
            return std::mem::replace(&mut self.seen_wide[index], true);
        }
        let before = self.seen;
        self.seen |= 1 << index;
        self.seen == before
    }

    /// The node for a key that is no property, unless the key is to be hidden.
    fn undeclared(
        &mut self,
        walker: &mut Walker<'_, 's>,
        key: &str,
        at: usize,
        is_skipped: bool,
    ) -> ReadResult<Option<&'s Node>> {
        let (node, also_matched) = (self.node, || self.also_matched.iter());
        let mut matching = node.matching(key);
        let own = matching.next().or(node.additional.as_deref());
        for other in matching {
            walker.check_in_place(other, &mut Vec::new())?;
        }
        let declared =
            own.is_none().then(|| also_matched().find_map(|other| other.property(key))).flatten();
        let found = declared.or(own).or_else(|| {
            let rest = also_matched().find_map(|other| {
                other.matching(key).next().or(other.additional.as_deref()).or(other.unevaluated())
            });
            rest.or(node.unevaluated())
        });
        let form = also_matched().map(|other| other.form).fold(node.form, ObjectKind::max);
        let is_closed = found.is_some_and(|found| found.types == 0);
        // A map's keys are data, and a node that is checked in place may not know all the names.
        let is_struct = form != ObjectKind::Map && !walker.in_place;
        if is_struct && declared.is_none() {
            let skips = |node: &&Node| node.skipped.iter().any(|s| same_but_for_style(s, key));
            let variant_keys = || node.variant_keys.iter().flat_map(|keys| keys.iter());
            let of_variant = variant_keys().find(|known| known.name == key);
            let rule = match of_variant {
                Some(_) if found.is_some() && !is_closed => None,
                // A union that has failed leaves this node, and has been reported.
                Some(_) if also_matched().any(|other| std::ptr::eq(*other, &ANY)) => {
                    return Ok(None);
                }
                Some(known) if !is_closed && !known.is_unit && walker.reader.peek() == b'n' => {
                    return Ok(None);
                }
                Some(known) => Some(Rule::OtherVariant(&known.forms)),
                None if is_skipped || [node].iter().chain(also_matched()).any(skips) => {
                    match is_closed {
                        true => None,
                        false => return Ok(None),
                    }
                }
                // Hiding the key keeps an alias that no schema lists from dodging a check.
                None if self.fields.contains(&key) => Some(Rule::Undeclared(node)),
                None => (self.near_name(key))
                    .or_else(|| {
                        variant_keys()
                            .map(|known| &*known.name)
                            .find(|name| same_but_for_style(name, key))
                    })
                    .map(Rule::Misspelt),
            };
            if let Some(rule) = rule {
                return walker.report(at, rule).map(|()| None);
            }
        }
        match (found, form) {
            _ if is_closed => walker.report(at, Rule::Unknown(node)).map(|()| None),
            (Some(found), _) => {
                self.extra_at = (form == ObjectKind::Struct && declared.is_none()).then_some(at);
                Ok(Some(found))
            }
            (None, ObjectKind::Map) => Ok(Some(&ANY)),
            (None, ObjectKind::Tag) if self.fields.is_empty() => Ok(Some(&ANY)),
            (None, _) => Ok(None),
        }
    }

    /// The property whose name or alias differs from `key` only in style.
    fn near_name(&self, key: &str) -> Option<&'s str> {
        std::iter::once(self.node).chain(self.also_matched.iter().copied()).find_map(|node| {
            let mut names = node.properties.iter().map(|property| &*property.name);
            names.find(|name| same_but_for_style(name, key)).or_else(|| {
                let near =
                    node.key_aliases.iter().find(|known| same_but_for_style(&known.alias, key));
                near.map(|known| &*known.name)
            })
        })
    }

    #[inline]
    fn close(&mut self, walker: &mut Walker<'_, 's>) -> ReadResult {
        self.closed = true;
        let is_whole = self.seen.trailing_ones() as usize >= self.node.required;
        if is_whole && within(&self.node.member_count, self.count) {
            Ok(())
        } else {
            self.check_whole(walker)
        }
    }

    #[cold]
    fn check_whole(&mut self, walker: &mut Walker<'_, 's>) -> ReadResult {
        let node = self.node;
        for (index, property) in node.properties[..node.required].iter().enumerate() {
            if !self.mark(index) {
                walker.report(self.start, Rule::Required(&property.name))?;
            }
        }
        if !within(&node.member_count, self.count) {
            walker.report(self.start, Rule::Length(&node.member_count, "key"))?;
        }
        Ok(())
    }
}
