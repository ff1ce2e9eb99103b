//! Checks arrays and objects as the walker goes through them.

use std::borrow::Cow;

use super::node::{ANY, ARRAY, Node, OBJECT};
use super::walker::{Rule, Step, Walker, within};

/// An array being read.
pub(super) struct Items<'s> {
    node: &'s Node,
    start: usize,
    pub(super) count: usize,
    pub(super) closed: bool,
}

impl<'s> Items<'s> {
    #[inline(always)]
    pub(super) fn open(walker: &mut Walker<'_, 's>, node: &'s Node) -> Step<Self> {
        let node = walker.admit(node, ARRAY)?;
        let start = walker.reader.position();
        walker.reader.open()?;
        Ok(Self { node, start, count: 0, closed: false })
    }

    /// The node of the next item.
    #[inline(always)]
    pub(super) fn next(&mut self, walker: &mut Walker<'_, 's>) -> Step<Option<&'s Node>> {
        if self.closed {
            return Ok(None);
        }
        let more = walker.reader.next_item(self.count == 0)?;
        let allowed = &self.node.item_count;
        // Too many is reported at once, so that a list far too long is never built.
        if if more { self.count == *allowed.end() } else { self.count < *allowed.start() } {
            walker.report(self.start, Rule::Length(allowed, "item"))?;
        }
        self.closed = !more;
        self.count += usize::from(more);
        Ok(more.then(|| self.node.item(self.count - 1)))
    }
}

/// An object being read.
pub(super) struct Members<'s, 'g> {
    node: &'s Node,
    /// Other nodes that this object is known to match, which may declare more keys.
    guides: &'g [&'s Node],
    /// The keys that the Rust type answers to, where it has said.
    fields: &'static [&'static str],
    start: usize,
    count: usize,
    /// One bit for each property met. A wider object's further properties go in `seen_wide`.
    seen: u64,
    seen_wide: Vec<bool>,
    seen_required: usize,
    pub(super) closed: bool,
}

/// The value after a key.
#[derive(Clone, Copy)]
pub(super) struct Member<'s> {
    pub(super) node: &'s Node,
    /// Its offset, if it belongs to a map that is flattened into a struct and not to a field.
    pub(super) extra_at: Option<usize>,
}

impl<'s> Member<'s> {
    #[inline(always)]
    pub(super) fn of(node: &'s Node) -> Self {
        Self { node, extra_at: None }
    }
}

impl<'s, 'g> Members<'s, 'g> {
    #[inline(always)]
    pub(super) fn open(
        walker: &mut Walker<'_, 's>,
        node: &'s Node,
        guides: &'g [&'s Node],
        fields: &'static [&'static str],
    ) -> Step<Self> {
        let node = walker.admit(node, OBJECT)?;
        let start = walker.reader.position();
        walker.reader.open()?;
        let (count, seen, seen_wide, seen_required) = (0, 0, Vec::new(), 0);
        Ok(Self {
            node,
            guides,
            fields,
            start,
            count,
            seen,
            seen_wide,
            seen_required,
            closed: false,
        })
    }

    /// The next key that the Rust type should be shown.
    #[inline(always)]
    pub(super) fn next<'de>(
        &mut self,
        walker: &mut Walker<'de, 's>,
    ) -> Step<Option<(Cow<'de, str>, Member<'s>)>> {
        while !self.closed {
            let Some(key) = walker.reader.next_key(self.count == 0)? else {
                self.closed = true;
                if self.seen_required < self.node.required
                    || !within(&self.node.member_count, self.count)
                {
                    self.incomplete(walker)?;
                }
                break;
            };
            self.count += 1;
            let member = match self.node.names.find(&key) {
                Some(index) => self.declared(walker, index)?,
                None => match self.undeclared(walker, &key)? {
                    Some(member) => member,
                    None => continue,
                },
            };
            return Ok(Some((key, member)));
        }
        Ok(None)
    }

    #[inline(always)]
    fn declared(&mut self, walker: &mut Walker<'_, 's>, index: usize) -> Step<Member<'s>> {
        if self.mark(index) {
            let at = walker.reader.position();
            walker.report(at, Rule::Twice)?;
        } else {
            self.seen_required += usize::from(index < self.node.required);
        }
        Ok(Member::of(&self.node.properties[index].node))
    }

    /// Notes that a property has been met, and says whether it had been before.
    #[inline(always)]
    fn mark(&mut self, index: usize) -> bool {
        if index >= 64 {
            self.seen_wide.resize(self.node.properties.len(), false);
            return std::mem::replace(&mut self.seen_wide[index], true);
        }
        let before = self.seen;
        self.seen |= 1 << index;
        self.seen == before
    }

    /// Finds the node for a key that is no property, or else reads past its value.
    fn undeclared(&mut self, walker: &mut Walker<'_, 's>, key: &str) -> Step<Option<Member<'s>>> {
        let (node, at) = (self.node, walker.reader.position());
        let mut matching = node.matching(key);
        let own = matching.next().or(node.additional.as_deref());
        for other in matching {
            walker.check_in_place(other, &mut Vec::new())?;
        }
        let guides = || self.guides.iter();
        let declared = own.is_none().then(|| guides().find_map(|g| g.property(key))).flatten();
        let found = declared.or(own).or_else(|| {
            let rest = guides().find_map(|guide| {
                guide.matching(key).next().or(guide.additional.as_deref()).or(guide.unevaluated())
            });
            rest.or(node.unevaluated())
        });
        let is_struct = node.is_struct || guides().any(|guide| guide.is_struct);
        match found {
            Some(found) if found.types == 0 => walker.report(at, Rule::Unknown(node))?,
            Some(node) => {
                return Ok(Some(Member {
                    node,
                    extra_at: (is_struct && declared.is_none()).then_some(at),
                }));
            }
            // With no schema to go by, as in a result, a struct's fields are its own affair.
            None if std::ptr::eq(node, &ANY) && self.guides.is_empty() => {
                return Ok(Some(Member::of(&ANY)));
            }
            // A lone tag may stand beside the members of a `Value`, which declares none.
            None if !is_struct && self.fields.is_empty() => return Ok(Some(Member::of(&ANY))),
            // Hiding the key keeps a `serde(alias)`, which no schema lists, from dodging a check.
            None if is_struct && self.fields.contains(&key) => walker.report(at, Rule::Alias)?,
            None => {}
        }
        walker.reader.skip()?;
        Ok(None)
    }

    #[cold]
    fn incomplete(&mut self, walker: &mut Walker<'_, 's>) -> Step {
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
