//! Asks the Rust type about parts of the params, for what no schema can tell.
//!
//! serde stops at a type's first error, cannot say where an error in buffered content was, and
//! swallows the errors of a flattened `Option`. So this writes small documents, each with one part
//! of the params and what leads to it, has the type read them, and looks at the errors made.
//!
//! A member is written twice. A derived type that reports the duplicate has accepted the first.

use super::de::{ParamsReader, ValueDeserializer};
use super::error::{self, ErrorKind, ReadError, TypeError};
use super::node::{ANY, ARRAY, Node, OBJECT, ObjectKind, types_of};
use super::repair::key_start;
use super::walker::{BrokenRule, LearnedKey, Rule, STOP_AT_FIRST, Walker};
use crate::json::{self, Reader};
use crate::util::sort::sort_by;

/// Reads params as a method's Rust type, and drops them.
pub(crate) type ReadType = dyn Fn(ParamsReader<'_, '_, '_>) -> Result<(), ReadError> + Send + Sync;

/// The longest sibling that is written beside each part of a nested value.
const MAX_SIBLING_BYTES: usize = 256;

/// The errors that reading one document made.
struct Outcome {
    all: Vec<TypeError>,
    /// The one that was not swallowed.
    returned: Option<TypeError>,
}

impl Outcome {
    fn of(read: &ReadType, json: &str) -> Self {
        // The params have been read once, so their depth is within the limit.
        let mut walker = Walker::new(Reader::new(json, usize::MAX), &[], STOP_AT_FIRST);
        let (result, all) = error::record(|| {
            read(ParamsReader(ValueDeserializer { walker: &mut walker, node: &ANY }))
        });
        Self { all, returned: result.err().and_then(|fault| Some(*fault.0?)) }
    }

    fn has(&self, kind: ErrorKind) -> bool {
        self.all.iter().any(|error| error.kind == kind)
    }

    fn returned_kind(&self) -> Option<ErrorKind> {
        self.returned.as_ref().map(|error| error.kind)
    }

    /// Whether more went wrong than a field being left out of the document or repeated in it.
    fn is_suspect(&self) -> bool {
        let is_ours = matches!(
            self.returned_kind(),
            Some(ErrorKind::MissingField(_) | ErrorKind::DuplicateField(_))
        );
        self.all.len() > usize::from(is_ours)
    }

    /// The type's own reason for refusing the value that lies in `span`.
    fn refusal_in(&self, span: std::ops::Range<usize>) -> Option<&TypeError> {
        let returned = self.returned.as_ref().filter(|error| error.kind == ErrorKind::Invalid);
        returned.filter(|error| error.at.is_some_and(|at| span.contains(&at)))
    }
}

/// What the Rust type makes of the undeclared key whose value is at `at`, in the params at `start`.
pub(super) fn learn_key<'s>(
    read: &ReadType,
    object: &'s Node,
    mut start: Reader<'_>,
    at: usize,
) -> Option<LearnedKey<'s>> {
    let (first, mut value) = (start.position(), start.at(at));
    start.skip().and_then(|()| value.skip()).ok()?;
    let (json, end) = (start.since(0), value.offset());
    let member = key_start(json, at)?;
    let doubled = [&json[first..end], ",", &json[member..]].concat();
    let ErrorKind::DuplicateField(name) = Outcome::of(read, &doubled).returned_kind()? else {
        return None;
    };
    let key = start.at(member).string().ok()?.into_owned();
    Some(LearnedKey { object, key, property: object.index_of(name) })
}

/// The text around a value, which makes a document of it.
#[derive(Default)]
struct Frame {
    before: String,
    after: String,
}

impl Frame {
    fn within(&self, before: &str, after: &str) -> Self {
        Self { before: [&self.before, before].concat(), after: [after, &self.after].concat() }
    }
}

struct Member<'de, 's> {
    /// With its quotes and its colon.
    key: String,
    value: &'de str,
    at: usize,
    /// Its name and node, if it is declared.
    property: Option<(&'s str, &'s Node)>,
    is_refused: bool,
}

impl Member<'_, '_> {
    fn is_required(&self) -> bool {
        self.property.is_some_and(|(_, node)| !node.optional) && !self.is_refused
    }
}

/// The members at other places than `index` that `keep` chooses, each after a comma.
fn others(
    members: &[Member<'_, '_>],
    index: usize,
    keep: impl Fn(&Member<'_, '_>) -> bool,
) -> String {
    let kept = members.iter().enumerate().filter(|&(at, member)| at != index && keep(member));
    kept.flat_map(|(_, member)| [",", &member.key, member.value]).collect()
}

/// A search for the values that the Rust type refuses or drops.
pub(super) struct Retry<'r, 'de, 's> {
    read: &'r ReadType,
    /// Only finds the node of each value.
    walker: Walker<'de, 's>,
    /// The offsets of the broken rules that the schema gave, in order.
    known: Vec<usize>,
    /// Whether the type accepted the params as a whole, so that only what it dropped is sought.
    was_accepted: bool,
    most: usize,
    found: Vec<BrokenRule<'s>>,
}

impl<'r, 'de, 's> Retry<'r, 'de, 's> {
    /// Up to about `most` broken rules in the params at `start`, besides those that `walker` has made.
    pub(super) fn search(
        read: &'r ReadType,
        walker: &Walker<'de, 's>,
        mut start: Reader<'de>,
        was_accepted: bool,
        most: usize,
    ) -> Vec<BrokenRule<'s>> {
        let mut known: Vec<_> =
            walker.broken_rules.iter().map(|broken_rule| broken_rule.at).collect();
        sort_by(&mut known, Ord::cmp);
        let (roots, at) = (walker.roots, start.position());
        let walker = Walker::new(start, roots, usize::MAX);
        let mut retry = Self { read, walker, known, was_accepted, most, found: Vec::new() };
        if start.raw().is_ok_and(|json| Outcome::of(read, json).is_suspect()) {
            retry.look_inside(&Frame::default(), at, &roots[0]);
        }
        retry.found
    }

    fn run(&self, frame: &Frame, value: &str) -> Outcome {
        Outcome::of(self.read, &[&frame.before, value, &frame.after].concat())
    }

    /// Searches the parts of the value at `at`, and says whether it found anything.
    fn look_inside(&mut self, frame: &Frame, at: usize, node: &'s Node) -> bool {
        let (mut reader, mut also_matched, before) =
            (self.walker.reader.at(at), Vec::new(), self.found.len());
        let types = types_of(reader.peek());
        if types & (ARRAY | OBJECT) == 0 {
            return false;
        }
        self.walker.reader = reader;
        let node = self.walker.resolve(node, &mut also_matched).unwrap_or(&ANY);
        self.walker.broken_rules.clear();
        also_matched.insert(0, node);
        match (types, also_matched.iter().all(|other| other.form == ObjectKind::Map)) {
            (ARRAY, _) => self.items(frame, reader, node),
            (_, true) => self.entries(frame, reader, node),
            (_, false) => self.fields(frame, reader, &also_matched),
        }
        self.found.len() > before
    }

    /// Searches one item of a list or one value of a map.
    fn part(&mut self, frame: &Frame, at: usize, value: &str, node: &'s Node) {
        if self.found.len() >= self.most || (self.was_accepted && !value.starts_with(['{', '['])) {
            return;
        }
        let outcome = self.run(frame, value);
        if !outcome.is_suspect() || self.look_inside(frame, at, node) || self.was_accepted {
            return;
        }
        let start = frame.before.len();
        if let Some(refusal) = outcome.refusal_in(start..start + value.len()) {
            self.blame(at, value, node, refusal);
        }
    }

    fn items(&mut self, frame: &Frame, mut reader: Reader<'de>, node: &'s Node) {
        let (mut frame, mut index) = (frame.within("[", "]"), 0);
        let _ = reader.items(|reader| {
            let (at, value) = (reader.position(), reader.raw()?);
            self.part(&frame, at, value, node.item(index));
            // An item of a tuple needs its place.
            if index < node.prefix.len() {
                frame.before.extend([value, ","]);
            }
            index += 1;
            Ok(())
        });
    }

    fn entries(&mut self, frame: &Frame, mut reader: Reader<'de>, node: &'s Node) {
        let _ = reader.members(|reader, key| {
            let (at, value) = (reader.position(), reader.raw()?);
            let member = node.matching(&key).next().or(node.additional.as_deref());
            let frame = frame.within(&["{", &quoted(&key)].concat(), "}");
            self.part(&frame, at, value, member.unwrap_or(&ANY));
            Ok(())
        });
    }

    fn fields(&mut self, frame: &Frame, mut reader: Reader<'de>, nodes: &[&'s Node]) {
        let (start, mut members) = (reader.position(), Vec::<Member<'de, 's>>::new());
        let declared = |key: &str| {
            let property =
                nodes.iter().find_map(|node| Some(&node.properties[node.index_of(key)?]));
            property.map(|property| (&*property.name, &property.node))
        };
        let name = |member: &Member<'de, 's>| member.property.map(|(name, _)| name);
        let _ = reader.members(|reader, key| {
            let (at, value, property) = (reader.position(), reader.raw()?, declared(&key));
            let is_refused = self.is_known(at, value);
            let member = Member { key: quoted(&key), value, at, property, is_refused };
            if property.is_some() && !members.iter().any(|other| name(other) == name(&member)) {
                members.push(member);
            }
            Ok(())
        });
        let is_lacking = |key: &str| declared(key).is_some_and(|(_, node)| node.optional);
        let mut lacking = None;
        for index in 0..members.len() {
            let Some((given, node)) = members[index].property else { continue };
            if self.found.len() >= self.most {
                return;
            }
            let (is_refused, may_be_dropped) = self.field(frame, &members, index);
            members[index].is_refused |= is_refused;
            if !may_be_dropped || !node.optional {
                continue;
            }
            // This field is in a flattened `Option`. Repeating it takes the place of that one's error.
            let all = others(&members, index, |_| true);
            let own = [&members[index].key, members[index].value].concat();
            let lacking: &mut Vec<_> = lacking.get_or_insert_with(|| {
                let errors = self.run(frame, &format!("{{{own}{all}}}")).all.into_iter();
                let missing = |error: TypeError| match error.kind {
                    ErrorKind::MissingField(key) => Some(key).filter(|key| is_lacking(key)),
                    _ => None,
                };
                errors.filter_map(missing).collect()
            });
            if !lacking.is_empty() {
                let doubled = self.run(frame, &format!("{{{own},{own}{all}}}"));
                for key in lacking.extract_if(.., |key| !doubled.has(ErrorKind::MissingField(key)))
                {
                    self.found.push(BrokenRule { at: start, rule: Rule::RequiredBy(key, given) });
                }
            }
        }
    }

    /// Searches one field. Says whether it is refused, and whether its errors are swallowed.
    fn field(&mut self, frame: &Frame, members: &[Member<'de, 's>], index: usize) -> (bool, bool) {
        let Member { key, value, at, property: Some((name, node)), .. } = &members[index] else {
            return (false, false);
        };
        // serde reads flattened fields only once it has the required ones.
        let required = others(members, index, |other| other.is_required());
        let outcome = self.run(frame, &format!("{{{key}{value},{key}{value}{required}}}"));
        let is_repeat = |kind| matches!(kind, ErrorKind::DuplicateField(field) if field == *name);
        let is_accepted = outcome.all.iter().any(|error| is_repeat(error.kind));
        let is_swallowed = is_accepted && !outcome.returned_kind().is_some_and(is_repeat);
        let short = others(members, index, |other| {
            other.is_required() && other.value.len() <= MAX_SIBLING_BYTES
        });
        let inner = frame.within(&["{", key].concat(), &[&short, "}"].concat());
        if (outcome.is_suspect() || !is_accepted) && self.look_inside(&inner, *at, node) {
            return (true, false);
        }
        if is_accepted
            || (self.was_accepted && (outcome.returned.is_some() || tries_variants(node)))
        {
            return (false, is_swallowed);
        }
        let start = inner.before.len();
        let refusal = outcome.refusal_in(start..start + value.len()).or_else(|| {
            // An error from buffered content is this field's if it goes when the field does.
            let lacks = |other: &Outcome, error: &TypeError| {
                error.kind == ErrorKind::Invalid
                    && other.all.iter().all(|old| old.message != error.message)
            };
            let without = self.run(frame, &format!("{{{}}}", required.trim_start_matches(',')));
            outcome.all.iter().find(|error| lacks(&without, error)).or_else(|| {
                // A later field may make the same error, but not if this one has the wrong type.
                let mistyped = self.run(frame, &format!("{{{key}[[],{{}}]{required}}}"));
                outcome.returned.as_ref().filter(|error| lacks(&mistyped, error))
            })
        });
        (refusal.inspect(|refusal| self.blame(*at, value, node, refusal)).is_some(), false)
    }

    /// Whether the schema has found something wrong with this value or a part of it.
    fn is_known(&self, at: usize, value: &str) -> bool {
        let next = self.known.get(self.known.partition_point(|&known| known < at));
        next.is_some_and(|&known| known < at + value.len())
    }

    fn blame(&mut self, at: usize, value: &str, node: &'s Node, error: &TypeError) {
        if !self.is_known(at, value) {
            self.found.push(BrokenRule { at, rule: Rule::Other(node, error.message.clone()) });
        }
    }
}

/// Whether a sound value of this node may make errors, as the variants of an untagged enum do.
fn tries_variants(node: &Node) -> bool {
    let mut parts = (node.properties.iter().map(|property| &property.node))
        .chain(&node.prefix)
        .chain([&node.items, &node.additional].into_iter().filter_map(Option::as_deref));
    node.refers || !node.unions().is_empty() || parts.any(tries_variants)
}

fn quoted(key: &str) -> String {
    json::to_string(key).expect("strings are JSON") + ":"
}
