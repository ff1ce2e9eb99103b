//! What can be learned about a union before any value is seen.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::node::{
    ANY, ARRAY, FRACTION, INTEGER, Label, NULL, Node, OBJECT, ObjectKind, Property, STRING, Union,
    VariantKey,
};
use super::report::type_names;
use crate::schema::generate::formats::{integer_range, text_form};

impl Union {
    /// `optional` says that the last branch is the `None` of a flattened `Option`.
    pub(super) fn new(mut branches: Vec<Node>, exclusive: bool, optional: bool) -> Self {
        let given = &branches[..branches.len() - usize::from(optional)];
        let forms: Arc<str> = given.iter().map(form).collect::<Vec<_>>().join(" or ").into();
        let mut keys = Vec::new();
        for branch in given {
            keys.extend(branch.keys().map(|(name, property)| VariantKey {
                name: name.into(),
                is_unit: property.node.types == NULL,
                forms: forms.clone(),
            }));
            keys.extend(branch.unions().into_iter().flat_map(|inner| inner.keys.iter().cloned()));
        }
        if let Some(none) = branches.last_mut().filter(|_| optional) {
            none.form = ObjectKind::Struct;
        }
        let objects = branches.iter().filter(|branch| branch.types & OBJECT != 0);
        let tags = objects.clone().take(1).flat_map(|first| &first.properties);
        let labels = tags.map(|property| Label::Tag(property.name.clone())).chain([Label::Key]);
        let label =
            { labels }.find(|label| objects.clone().all(|branch| branch.label(label).is_some()));
        let mut label_aliases = Vec::new();
        for branch in &branches {
            label_aliases.extend_from_slice(&branch.choice_aliases);
            label_aliases.extend_from_slice(match &label {
                Some(Label::Tag(tag)) => &branch.property(tag).unwrap_or(&ANY).choice_aliases,
                Some(Label::Key) => &branch.key_aliases,
                None => &[],
            });
        }
        let takes_first = false;
        Self { branches, exclusive, label, label_aliases, takes_first, optional, keys, forms }
    }

    /// Refuses an untagged enum for which serde, which sees no bounds, would build the wrong variant.
    pub(super) fn check_order(&self) -> Result<(), String> {
        let given = self.branches.len() - usize::from(self.optional);
        for (index, later) in self.branches[..given].iter().enumerate() {
            let is_mistaken = |earlier: &&Node| overlap(earlier, later) == Overlap::BoundsDiffer;
            if let Some(earlier) = self.branches[..index].iter().find(is_mistaken) {
                return Err(format!(
                    "two variants of an untagged enum, {} and {}, differ only in bounds or a pattern, \
                     which serde cannot see; give the enum a tag, or check those in the type's own `Deserialize`",
                    form(earlier),
                    form(later)
                ));
            }
        }
        Ok(())
    }
}

/// Tells `node`, and each node that a value may be read by in its place, the keys of all variants.
pub(super) fn share_variant_keys(node: &mut Node) {
    fn share(node: &mut Node, keys: &Arc<[VariantKey]>) {
        node.variant_keys = Some(keys.clone());
        let unions = node.combinators.iter_mut().flat_map(|combinators| &mut combinators.unions);
        unions.flat_map(|union| &mut union.branches).for_each(|branch| share(branch, keys));
    }

    let keys: Vec<_> = node.unions().into_iter().flat_map(|union| union.keys.clone()).collect();
    if !keys.is_empty() {
        share(node, &keys.into());
    }
}

/// A branch in words, such as `{kind: 'circle', radius, colour?}`.
fn form(branch: &Node) -> String {
    if let Some(choices) = &branch.choices {
        return format!("'{}'", choices.iter().collect::<Vec<_>>().join("' or '"));
    }
    if branch.properties.is_empty() {
        return branch.unions().first().map_or(type_names(branch.types), |u| u.forms.to_string());
    }
    let keys = branch.properties.iter().map(|property| match property.node.constant() {
        Some(tag) => format!("{}: '{tag}'", property.name),
        None => [&*property.name, if property.node.optional { "?" } else { "" }].concat(),
    });
    format!("{{{}}}", keys.collect::<Vec<_>>().join(", "))
}

/// How the Rust type prefix one node takes the values of another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Overlap {
    None,
    /// It takes some, and they keep its bounds.
    Harmless,
    /// It takes some that break its bounds.
    BoundsDiffer,
}

fn overlap(earlier: &Node, later: &Node) -> Overlap {
    let branches = |node| Node::unions(node).into_iter().flat_map(|union| &union.branches);
    let shared = earlier.types & later.types;
    let has = |types| shared & types != 0;
    let differ = |is_so| if is_so { Overlap::BoundsDiffer } else { Overlap::Harmless };
    let nested = if earlier.properties.is_empty() && earlier.combinators.is_some() {
        branches(earlier).map(|branch| overlap(branch, later)).max()
    } else {
        branches(later).map(|branch| overlap(earlier, branch)).max()
    };
    let own = [
        (shared != 0 && !has(STRING | ARRAY | OBJECT)).then_some(Overlap::Harmless),
        has(INTEGER).then(|| differ(integers_differ(earlier, later))),
        has(FRACTION).then(|| differ(!covers(&earlier.floats, &later.floats))),
        has(STRING).then(|| strings(earlier, later)),
        has(ARRAY).then(|| arrays(earlier, later)),
        has(OBJECT).then(|| objects(earlier, later)),
    ];
    nested.or(own.into_iter().max().flatten()).unwrap_or(Overlap::None)
}

fn covers<T: PartialOrd>(outer: &RangeInclusive<T>, inner: &RangeInclusive<T>) -> bool {
    inner.is_empty() || (outer.start() <= inner.start() && inner.end() <= outer.end())
}

fn integers_differ(earlier: &Node, later: &Node) -> bool {
    let lowest = if earlier.format.starts_with("uint") { 0 } else { i128::MIN };
    let held = integer_range(&earlier.format).unwrap_or(lowest..=i128::MAX);
    let taken = *held.start().max(later.integers.start())..=*held.end().min(later.integers.end());
    !covers(&earlier.integers, &taken)
}

fn strings(earlier: &Node, later: &Node) -> Overlap {
    let pattern = earlier.pattern.as_deref().filter(|_| text_form(&earlier.format).is_none());
    let is_char = earlier.length == (1..=1);
    let keeps_bounds = match (&earlier.choices, &later.choices) {
        (Some(own), Some(other)) if !other.iter().any(|text| own.find(text).is_some()) => {
            return Overlap::None;
        }
        (Some(_), _) => true,
        (None, Some(choices)) => choices.iter().all(|text| {
            (is_char || earlier.length.contains(&text.chars().count()))
                && pattern.is_none_or(|pattern| pattern.regex.is_match(text))
        }),
        (None, None) => {
            let source = later.pattern.as_ref().map(|pattern| &pattern.source);
            (is_char || covers(&earlier.length, &later.length))
                && pattern.is_none_or(|pattern| Some(&pattern.source) == source)
        }
    };
    if keeps_bounds { Overlap::Harmless } else { Overlap::BoundsDiffer }
}

fn arrays(earlier: &Node, later: &Node) -> Overlap {
    // A tuple or an array knows its own length.
    let (count, is_fixed) = (&earlier.item_count, earlier.item_count.clone().nth(1).is_none());
    if is_fixed && !later.item_count.contains(count.start()) {
        return Overlap::None;
    }
    let places = 0..earlier.prefix.len().max(later.prefix.len()).max(1);
    let counts_differ = !is_fixed && !covers(count, &later.item_count);
    all_of(places.map(|index| overlap(earlier.item(index), later.item(index))), counts_differ)
}

fn objects(earlier: &Node, later: &Node) -> Overlap {
    let rest = earlier.additional.as_deref();
    let is_closed = rest.is_some_and(|rest| rest.types == 0);
    let refuses = |property: &Property| earlier.property(&property.name).is_none();
    if is_closed && later.properties[..later.required].iter().any(refuses) {
        return Overlap::None;
    }
    let declared = earlier.properties.iter().filter_map(|own| {
        let other = later.property(&own.name).or(later.additional.as_deref());
        match (other.map_or(Overlap::None, |other| overlap(&own.node, other)), own.node.optional) {
            (Overlap::None, true) => None,
            (overlap, _) => Some(overlap),
        }
    });
    let rest = rest.zip(later.additional.as_deref()).filter(|_| !is_closed);
    let counts_differ = !covers(&earlier.member_count, &later.member_count);
    all_of(declared.chain(rest.map(|(own, other)| overlap(own, other))), counts_differ)
}

/// The overlap of two containers, given those of the parts that must all be read.
fn all_of(parts: impl Iterator<Item = Overlap>, counts_differ: bool) -> Overlap {
    let start = if counts_differ { Overlap::BoundsDiffer } else { Overlap::Harmless };
    parts.fold(
        start,
        |all, part| if all.min(part) == Overlap::None { all.min(part) } else { all.max(part) },
    )
}
