//! References, unions and the other assertions that need more than one look at a value.

use std::borrow::Cow;
use std::collections::HashSet;

use super::error::ReadError;
use super::node::{ANY, ARRAY, Combinators, Label, Node, OBJECT, STRING, Union, types_of, unalias};
use super::walker::{ReadResult, Rule, Walker};
use crate::json::{self, Number, Reader, Syntax};
use crate::util::sort::sort_by;

impl<'de, 's> Walker<'de, 's> {
    /// The node to read the next value by, once the references and unions of `node` are settled.
    #[inline(always)]
    pub(super) fn enter(&mut self, node: &'s Node) -> ReadResult<&'s Node> {
        if node.combinators.is_none() { Ok(node) } else { self.enter_combinators(node) }
    }

    fn enter_combinators(&mut self, node: &'s Node) -> ReadResult<&'s Node> {
        self.resolve(node, &mut Vec::new())
    }

    /// As [`Self::enter`], adding to `also_matched` the other nodes that the value has matched.
    pub(super) fn resolve(
        &mut self,
        mut node: &'s Node,
        also_matched: &mut Vec<&'s Node>,
    ) -> ReadResult<&'s Node> {
        while let Some(combinators) = node.combinators.as_deref() {
            let types = types_of(self.reader.peek());
            if node.types & types == 0 {
                return self.check_type(node, types);
            }
            // A node that allows only integers must see for itself that a number is one.
            let settled = node.types & types == types;
            if !(combinators.delegates && settled) {
                self.check_combinators(combinators, also_matched)?;
                break;
            }
            node = match combinators.reference {
                Some(target) => &self.roots[target],
                None => self.choose(&combinators.unions[0])?,
            };
        }
        Ok(node)
    }

    /// The branch to read the value by. Most unions show it at a glance, which keeps them one pass.
    fn choose(&mut self, union: &'s Union) -> ReadResult<&'s Node> {
        let label = self.label(union);
        let mut candidates = self.candidates(union, label.as_deref());
        if let (Some(only), None) = (candidates.next(), candidates.next()) {
            return Ok(only);
        }
        Ok(self.check_union(union, &mut Vec::new())?.unwrap_or(&ANY))
    }

    /// The string that the next value is, or the label that it bears.
    fn label(&self, union: &Union) -> Option<Cow<'de, str>> {
        let mut reader = self.reader;
        match (reader.peek(), &union.label) {
            (b'"', _) => reader.string().ok(),
            (b'{', Some(Label::Tag(tag))) => reader.member(tag)?.string_or_skip().ok()?,
            (b'{', Some(Label::Key)) => reader.open().and_then(|()| reader.next_key(true)).ok()?,
            _ => None,
        }
    }

    /// The branches that the next value could match, going by its first byte and its label.
    #[inline]
    fn candidates<'l>(
        &mut self,
        union: &'s Union,
        label: Option<&'l str>,
    ) -> impl Iterator<Item = &'s Node> + use<'de, 's, 'l>
    where
        's: 'l,
    {
        let types = types_of(self.reader.peek());
        let label = label.map(|text| unalias(&union.label_aliases, text).unwrap_or(text));
        let is_some = union.optional && types == OBJECT && self.gives_key_of(union);
        let branches = &union.branches[..union.branches.len() - usize::from(is_some)];
        branches.iter().filter(move |branch| {
            branch.types & types != 0
                && match (types, &union.label, label) {
                    (STRING, _, Some(text)) => {
                        branch.choices.as_ref().is_none_or(|choices| choices.find(text).is_some())
                    }
                    (OBJECT, Some(place), _) => branch.label(place) == label,
                    _ => true,
                }
        })
    }

    /// Whether the next object has a key of a variant, so that it cannot stand for `None`.
    fn gives_key_of(&self, union: &Union) -> bool {
        let mut gives = false;
        let _ = { self.reader }.members(|reader, key| {
            let is_null = reader.peek() == b'n';
            gives |=
                union.keys.iter().any(|known| known.name == key && (known.is_unit || !is_null));
            reader.skip()
        });
        gives
    }

    /// Gives the first branch that the value matches, or reports why the union fails.
    fn check_union(
        &mut self,
        union: &'s Union,
        also_matched: &mut Vec<&'s Node>,
    ) -> ReadResult<Option<&'s Node>> {
        let label = self.label(union);
        let (mut tried, mut matched) = (Vec::new(), Vec::new());
        for branch in self.candidates(union, label.as_deref()) {
            match self.try_in_place(branch) {
                Some(nodes) => {
                    also_matched.extend(nodes);
                    if union.takes_first {
                        return Ok(Some(branch));
                    }
                    matched.push(branch);
                }
                None => tried.push(branch),
            }
        }
        let at = self.reader.position();
        if matched.is_empty() && tried.len() > 1 && self.broken_rules.len() + 1 < self.stop_at {
            self.narrow(&mut tried);
        }
        match (&*matched, &*tried) {
            ([first, rest @ ..], _) if rest.is_empty() || !union.exclusive => {
                return Ok(Some(first));
            }
            // The broken rules of the only branch that could fit say more than "none fits".
            ([], [only]) => return self.fail_in_place(only, also_matched).map(|()| None),
            ([], []) => self.report_label(union)?,
            _ => self.report(at, Rule::Shape(&union.forms))?,
        }
        also_matched.push(&ANY);
        Ok(None)
    }

    /// Keeps only the branch that the next object was meant for, if its keys show which that is.
    #[cold]
    fn narrow(&self, branches: &mut Vec<&'s Node>) {
        let mut meant = branches.iter().filter(|branch| {
            let required = &branch.properties[..branch.required];
            !required.is_empty() && required.iter().all(|p| self.reader.member(&p.name).is_some())
        });
        if let (Some(&only), None) = (meant.next(), meant.next()) {
            *branches = vec![only];
        }
    }

    #[cold]
    fn report_label(&mut self, union: &'s Union) -> ReadResult {
        let at = self.reader.position();
        let first = self.reader.peek();
        let branches = union.branches_of_type(types_of(first));
        match &union.label {
            Some(label) if first == b'{' => {
                let choices = branches.filter_map(|branch| branch.label(label)).collect();
                let Label::Tag(tag) = label else { return self.report(at, Rule::Choice(choices)) };
                match self.reader.member(tag) {
                    Some(mut value) => self.report(value.position(), Rule::Choice(choices)),
                    None => self.report(at, Rule::RequiredTag(tag, choices)),
                }
            }
            _ => {
                let choices = branches.flat_map(|branch| &branch.choices).flat_map(|c| c.iter());
                self.report(at, Rule::Choice(choices.collect()))
            }
        }
    }

    fn check_combinators(
        &mut self,
        combinators: &'s Combinators,
        also_matched: &mut Vec<&'s Node>,
    ) -> ReadResult {
        let roots = self.roots;
        let consequence = combinators.conditional.as_ref().map(|[condition, then, otherwise]| {
            self.try_in_place(condition).map_or(otherwise, |nodes| {
                also_matched.extend(nodes);
                then
            })
        });
        let target = combinators.reference.map(|target| &roots[target]);
        for node in target.into_iter().chain(&combinators.all).chain(consequence) {
            match self.try_in_place(node) {
                Some(nodes) => also_matched.extend(nodes),
                None => self.fail_in_place(node, also_matched)?,
            }
        }
        for union in &combinators.unions {
            self.check_union(union, also_matched)?;
        }
        let (at, types) = (self.reader.position(), types_of(self.reader.peek()));
        if combinators.not.as_ref().is_some_and(|node| self.try_in_place(node).is_some()) {
            self.report(at, Rule::Shape(""))?;
        }
        for allowed in &combinators.allowed {
            let given = canonical_json(&mut { self.reader })?;
            let same = |text: String| {
                canonical_json(&mut Reader::new(&text, usize::MAX)) == Ok(given.clone())
            };
            if !allowed.iter().map(ToString::to_string).any(same) {
                self.report(at, Rule::Allowed(allowed))?;
            }
        }
        if (combinators.unique_items && types == ARRAY)
            || (combinators.unique_keys && types == OBJECT)
        {
            self.check_unique()?;
        }
        Ok(())
    }

    /// Reports how the value fails a node that it is known to fail.
    fn fail_in_place(&mut self, node: &'s Node, also_matched: &mut Vec<&'s Node>) -> ReadResult {
        if self.broken_rules.len() + 1 < self.stop_at {
            return self.check_in_place(node, also_matched);
        }
        // The walk is about to stop, and a second look at each level would be exponential.
        let at = self.reader.position();
        self.report(at, Rule::Shape(""))
    }

    fn check_unique(&mut self) -> ReadResult {
        let (mut reader, mut seen, mut repeat) = (self.reader, HashSet::new(), None);
        let mut note = |canonical_json, at| {
            if !seen.insert(canonical_json) {
                repeat.get_or_insert(at);
            }
        };
        let rule = if reader.peek() == b'[' {
            reader.items(|reader| {
                let at = reader.position();
                canonical_json(reader).map(|canonical_json| note(canonical_json, at))
            })?;
            Rule::RepeatedItem
        } else {
            reader.members(|reader, key| {
                note(key, reader.position());
                reader.skip()
            })?;
            Rule::Twice
        };
        repeat.map_or(Ok(()), |at| self.report(at, rule))
    }

    /// Checks the next value against `node`, and leaves it unread.
    pub(super) fn check_in_place(
        &mut self,
        node: &'s Node,
        also_matched: &mut Vec<&'s Node>,
    ) -> ReadResult {
        let (start, was_in_place) = (self.reader, std::mem::replace(&mut self.in_place, true));
        let mut own = Vec::new();
        let checked = self.resolve(node, &mut own).and_then(|node| {
            self.check_resolved(node, &own)?;
            also_matched.push(node);
            also_matched.append(&mut own);
            Ok::<_, ReadError>(())
        });
        (self.reader, self.in_place) = (start, was_in_place);
        checked
    }

    /// The nodes that the next value matches by way of `node`, if it matches. Reports nothing.
    pub(super) fn try_in_place(&mut self, node: &'s Node) -> Option<Vec<&'s Node>> {
        let key = (std::ptr::from_ref(node), self.reader.position());
        if let Some(known) = self.match_cache.as_ref().and_then(|match_cache| match_cache.get(&key))
        {
            return known.clone();
        }
        let (found, stop_at) = (self.broken_rules.len(), std::mem::take(&mut self.stop_at));
        let (mut also_matched, absent) = (Vec::new(), self.absent.as_ref().map_or(0, Vec::len));
        let outcome = self.check_in_place(node, &mut also_matched).ok().map(|()| also_matched);
        self.broken_rules.truncate(found);
        self.stop_at = stop_at;
        if let (None, Some(offsets)) = (&outcome, &mut self.absent) {
            offsets.truncate(absent);
        }
        if node.refers && types_of(self.reader.peek()) & (ARRAY | OBJECT) != 0 {
            self.match_cache.get_or_insert_default().insert(key, outcome.clone());
        }
        outcome
    }
}

/// Reads a value as text that is the same exactly when JSON Schema holds two values equal.
fn canonical_json<'de>(reader: &mut Reader<'de>) -> Result<Cow<'de, str>, Syntax> {
    let start = reader.position();
    let quoted = |text: &str| json::to_string(text).expect("strings are JSON");
    let mut parts = Vec::new();
    Ok(match reader.peek() {
        b'"' => match reader.string()? {
            Cow::Borrowed(_) => reader.since(start).into(),
            Cow::Owned(text) => quoted(&text).into(),
        },
        b'[' => {
            reader.items(|reader| canonical_json(reader).map(|item| parts.push(item)))?;
            format!("[{}]", parts.join(",")).into()
        }
        b'{' => {
            reader.members(|reader, key| {
                parts.push(format!("{}:{}", quoted(&key), canonical_json(reader)?).into());
                Ok(())
            })?;
            sort_by(&mut parts, Ord::cmp);
            format!("{{{}}}", parts.join(",")).into()
        }
        b't' | b'f' | b'n' => reader.raw()?.into(),
        _ => match (reader.number()?, reader.since(start)) {
            (Number::Integer(_), text) => text.into(),
            (_, text) => {
                match Number::whole(text).filter(|whole| whole.unsigned_abs() < 1 << 126) {
                    Some(whole) => whole.to_string().into(),
                    None => format!("{:e}", Number::float(text)).into(),
                }
            }
        },
    })
}
