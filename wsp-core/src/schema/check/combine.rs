//! References, unions and the other assertions that need more than one look at a value.

use std::borrow::Cow;
use std::collections::HashSet;

use super::error::Fault;
use super::node::{ANY, ARRAY, Compound, Label, Node, OBJECT, STRING, Union, types_of, unalias};
use super::walker::{Rule, Step, Walker};
use crate::json::{self, Number, Reader, Syntax};

impl<'de, 's> Walker<'de, 's> {
    /// The node to read the next value by, once everything compound about `node` is settled.
    #[inline(always)]
    pub(super) fn enter(&mut self, node: &'s Node) -> Step<&'s Node> {
        if node.compound.is_none() { Ok(node) } else { self.enter_compound(node) }
    }

    fn enter_compound(&mut self, node: &'s Node) -> Step<&'s Node> {
        self.resolve(node, &mut Vec::new())
    }

    /// As [`Self::enter`], adding to `guides` the other nodes that the value has matched.
    pub(super) fn resolve(
        &mut self,
        mut node: &'s Node,
        guides: &mut Vec<&'s Node>,
    ) -> Step<&'s Node> {
        while let Some(compound) = node.compound.as_deref() {
            let types = types_of(self.reader.peek());
            if node.types & types == 0 {
                return self.admit(node, types);
            }
            // A node that allows only integers must see for itself that a number is one.
            let settled = node.types & types == types;
            if !(compound.delegates && settled) {
                self.check_compound(compound, guides)?;
                break;
            }
            node = match compound.reference {
                Some(target) => &self.roots[target],
                None => self.choose(&compound.unions[0])?,
            };
        }
        Ok(node)
    }

    /// The branch to read the value by. Most unions show it at a glance, which keeps them one pass.
    fn choose(&mut self, union: &'s Union) -> Step<&'s Node> {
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
        guides: &mut Vec<&'s Node>,
    ) -> Step<Option<&'s Node>> {
        let label = self.label(union);
        let (mut tried, mut matched) = (Vec::new(), Vec::new());
        for branch in self.candidates(union, label.as_deref()) {
            match self.try_in_place(branch) {
                Some(nodes) => {
                    guides.extend(nodes);
                    if union.takes_first {
                        return Ok(Some(branch));
                    }
                    matched.push(branch);
                }
                None => tried.push(branch),
            }
        }
        let at = self.reader.position();
        if matched.is_empty() && tried.len() > 1 && self.findings.len() + 1 < self.stop_at {
            self.narrow(&mut tried);
        }
        match (&*matched, &*tried) {
            ([first, rest @ ..], _) if rest.is_empty() || !union.exclusive => {
                return Ok(Some(first));
            }
            // The findings of the only branch that could fit say more than "none fits".
            ([], [only]) => return self.fail_in_place(only, guides).map(|()| None),
            ([], []) => self.report_label(union)?,
            _ => self.report(at, Rule::Shape(&union.forms))?,
        }
        guides.push(&ANY);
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
    fn report_label(&mut self, union: &'s Union) -> Step {
        let at = self.reader.position();
        let first = self.reader.peek();
        let branches = union.admitting(types_of(first));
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

    fn check_compound(&mut self, compound: &'s Compound, guides: &mut Vec<&'s Node>) -> Step {
        let roots = self.roots;
        for node in compound.reference.map(|target| &roots[target]).into_iter().chain(&compound.all)
        {
            match self.try_in_place(node) {
                Some(nodes) => guides.extend(nodes),
                None => self.fail_in_place(node, guides)?,
            }
        }
        for union in &compound.unions {
            self.check_union(union, guides)?;
        }
        let (at, types) = (self.reader.position(), types_of(self.reader.peek()));
        if compound.not.as_ref().is_some_and(|node| self.try_in_place(node).is_some()) {
            self.report(at, Rule::Shape(""))?;
        }
        for allowed in &compound.allowed {
            let given = identity(&mut { self.reader })?;
            let same =
                |text: String| identity(&mut Reader::new(&text, usize::MAX)) == Ok(given.clone());
            if !allowed.iter().map(ToString::to_string).any(same) {
                self.report(at, Rule::Allowed(allowed))?;
            }
        }
        if (compound.unique_items && types == ARRAY) || (compound.unique_keys && types == OBJECT) {
            self.check_unique()?;
        }
        Ok(())
    }

    /// Reports how the value fails a node that it is known to fail.
    fn fail_in_place(&mut self, node: &'s Node, guides: &mut Vec<&'s Node>) -> Step {
        if self.findings.len() + 1 < self.stop_at {
            return self.check_in_place(node, guides);
        }
        // The walk is about to stop, and a second look at each level would be exponential.
        let at = self.reader.position();
        self.report(at, Rule::Shape(""))
    }

    fn check_unique(&mut self) -> Step {
        let (mut reader, mut seen, mut repeat) = (self.reader, HashSet::new(), None);
        let mut note = |identity, at| {
            if !seen.insert(identity) {
                repeat.get_or_insert(at);
            }
        };
        let rule = if reader.peek() == b'[' {
            reader.items(|reader| {
                let at = reader.position();
                identity(reader).map(|identity| note(identity, at))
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
    pub(super) fn check_in_place(&mut self, node: &'s Node, guides: &mut Vec<&'s Node>) -> Step {
        let (start, was_in_place) = (self.reader, std::mem::replace(&mut self.in_place, true));
        let mut own = Vec::new();
        let checked = self.resolve(node, &mut own).and_then(|node| {
            self.check_resolved(node, &own)?;
            guides.push(node);
            guides.append(&mut own);
            Ok::<_, Fault>(())
        });
        (self.reader, self.in_place) = (start, was_in_place);
        checked
    }

    /// The nodes that the next value matches by way of `node`, if it matches. Reports nothing.
    pub(super) fn try_in_place(&mut self, node: &'s Node) -> Option<Vec<&'s Node>> {
        let key = (std::ptr::from_ref(node), self.reader.position());
        if let Some(known) = self.trials.as_ref().and_then(|trials| trials.get(&key)) {
            return known.clone();
        }
        let (found, stop_at) = (self.findings.len(), std::mem::take(&mut self.stop_at));
        let (mut guides, absent) = (Vec::new(), self.absent.as_ref().map_or(0, Vec::len));
        let outcome = self.check_in_place(node, &mut guides).ok().map(|()| guides);
        self.findings.truncate(found);
        self.stop_at = stop_at;
        if let (None, Some(offsets)) = (&outcome, &mut self.absent) {
            offsets.truncate(absent);
        }
        if node.refers && types_of(self.reader.peek()) & (ARRAY | OBJECT) != 0 {
            self.trials.get_or_insert_default().insert(key, outcome.clone());
        }
        outcome
    }
}

/// Reads a value as text that is the same exactly when JSON Schema holds two values equal.
fn identity<'de>(reader: &mut Reader<'de>) -> Result<Cow<'de, str>, Syntax> {
    let start = reader.position();
    let quoted = |text: &str| json::to_string(text).expect("strings are JSON");
    let mut parts = Vec::new();
    Ok(match reader.peek() {
        b'"' => match reader.string()? {
            Cow::Borrowed(_) => reader.since(start).into(),
            Cow::Owned(text) => quoted(&text).into(),
        },
        b'[' => {
            reader.items(|reader| identity(reader).map(|item| parts.push(item)))?;
            format!("[{}]", parts.join(",")).into()
        }
        b'{' => {
            reader.members(|reader, key| {
                parts.push(format!("{}:{}", quoted(&key), identity(reader)?).into());
                Ok(())
            })?;
            parts.sort_unstable();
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
