//! A schema as a tree of "all of these" and "any of these", with its references followed.

use std::ptr;

use serde_json::{Value, json};

use super::types::{EVERY_TYPE, JsonType, TypeSet};

/// A schema from another server may refer to itself so as to double in size at every step.
const MAX_REFERENCES: usize = 1000;
const MAX_NESTED_REFERENCES: usize = 32;

/// The keywords of a node that only joins others.
static NO_KEYWORDS: Value = Value::Bool(true);

#[derive(Clone, Debug)]
pub(super) enum Tree<'a> {
    /// These keywords hold, and so does each part.
    All(&'a Value, Vec<Tree<'a>>),
    /// At least one branch holds.
    Any(Vec<Tree<'a>>),
}

/// The value that a `$ref` points at. Other documents are never fetched.
pub(crate) fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    let pointer = percent_encoding::percent_decode_str(reference.strip_prefix('#')?);
    let pointer = pointer.decode_utf8().ok()?;
    root.pointer(&pointer).or_else(|| anchored(root, &pointer))
}

/// The subschema whose `$anchor` is `name`.
fn anchored<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    const DATA: [&str; 4] = ["const", "default", "enum", "examples"];
    match schema {
        Value::Object(_) if schema["$anchor"] == name => Some(schema),
        Value::Object(keywords) => (keywords.iter())
            .filter(|(keyword, _)| !DATA.contains(&keyword.as_str()))
            .find_map(|(_, inner)| anchored(inner, name)),
        _ => list(schema).iter().find_map(|inner| anchored(inner, name)),
    }
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The values of `enum` or `const`, if the schema has either.
pub(super) fn constants(keywords: &Value) -> Option<&[Value]> {
    keywords.get("const").map(std::slice::from_ref).or_else(|| keywords.get("enum").map(list))
}

/// Makes trees, following a bounded number of references among them all.
pub(super) struct Opener<'a> {
    root: &'a Value,
    entered: Vec<&'a Value>,
    followed: usize,
}

impl<'a> Opener<'a> {
    pub(super) fn new(root: &'a Value) -> Self {
        Self { root, entered: Vec::new(), followed: 0 }
    }

    pub(super) fn open(&mut self, schema: &'a Value) -> Tree<'a> {
        let mut parts = Vec::new();
        if let Some(target) = schema["$ref"].as_str().and_then(|to| resolve(self.root, to))
            && self.followed < MAX_REFERENCES
            && self.entered.len() < MAX_NESTED_REFERENCES
            && !self.entered.iter().any(|&entered| ptr::eq(entered, target))
        {
            self.followed += 1;
            self.entered.push(target);
            parts.push(self.open(target));
            self.entered.pop();
        }
        parts.extend(list(&schema["allOf"]).iter().map(|part| self.open(part)));
        for union in [&schema["oneOf"], &schema["anyOf"]].into_iter().filter_map(Value::as_array) {
            parts.push(Tree::Any(union.iter().map(|branch| self.open(branch)).collect()));
        }
        Tree::All(schema, parts)
    }
}

impl<'a> Tree<'a> {
    pub(super) const fn anything() -> Self {
        Self::All(&NO_KEYWORDS, Vec::new())
    }

    fn children(&self) -> &[Self] {
        let (Self::All(_, children) | Self::Any(children)) = self;
        children
    }

    /// The keywords of every node, outermost first.
    pub(super) fn nodes(&self) -> Vec<&'a Value> {
        fn collect<'a>(tree: &Tree<'a>, nodes: &mut Vec<&'a Value>) {
            if let Tree::All(keywords, _) = tree {
                nodes.push(keywords);
            }
            tree.children().iter().for_each(|child| collect(child, nodes));
        }
        let mut nodes = Vec::new();
        collect(self, &mut nodes);
        nodes
    }

    pub(super) fn types(&self) -> TypeSet {
        match self {
            Self::All(Value::Bool(false), _) => 0,
            Self::All(keywords, parts) => {
                let named = keywords.get("type").map_or(EVERY_TYPE, JsonType::named);
                let listed = constants(keywords).map_or(EVERY_TYPE, |values| {
                    values.iter().fold(0, |set, value| set | JsonType::of(value).set())
                });
                parts.iter().fold(named & listed, |set, part| set & part.types())
            }
            Self::Any(branches) => branches.iter().fold(0, |set, branch| set | branch.types()),
        }
    }

    /// The children that allow one of `types`.
    fn allowing(&self, types: TypeSet) -> impl Iterator<Item = &Self> {
        self.children().iter().filter(move |child| child.types() & types != 0)
    }

    /// Whether every value of `types` falls under keywords that pass `test`.
    pub(super) fn always(&self, types: TypeSet, test: &dyn Fn(&Value) -> bool) -> bool {
        match self {
            Self::All(keywords, parts) => {
                test(keywords) || parts.iter().any(|part| part.always(types, test))
            }
            Self::Any(_) => self.allowing(types).all(|branch| branch.always(types, test)),
        }
    }

    /// The outermost value of a keyword on which all branches for `types` agree.
    pub(super) fn keyword(&self, types: TypeSet, name: &str) -> Option<&'a Value> {
        match self {
            Self::All(keywords, parts) => keywords
                .get(name)
                .or_else(|| parts.iter().find_map(|part| part.keyword(types, name))),
            Self::Any(_) => {
                let mut values = self.allowing(types).map(|branch| branch.keyword(types, name));
                let first = values.next()??;
                values.all(|value| value == Some(first)).then_some(first)
            }
        }
    }

    /// The schema of a part of a value of type `container`. `pick` finds it in one node's keywords.
    /// The flag is false if some branch says nothing about that part.
    pub(super) fn inner(
        &self,
        container: JsonType,
        pick: &mut dyn FnMut(&'a Value) -> Option<Self>,
    ) -> Option<(Self, bool)> {
        let mut found = Vec::new();
        if let Self::All(keywords, _) = self {
            found.extend(pick(keywords).map(|tree| (tree, true)));
        }
        let mut count = 0;
        for child in self.allowing(container.set()) {
            found.extend(child.inner(container, pick));
            count += 1;
        }
        let certain = found.iter().filter(|(_, is_certain)| *is_certain).count();
        let binds_all = matches!(self, Self::All(..)) && certain > 0;
        // What only some branches say must not narrow what holds for all.
        found.retain(|(_, is_certain)| *is_certain || !binds_all);
        let mut trees: Vec<_> = found.into_iter().map(|(tree, _)| tree).collect();
        let tree = match trees.len() {
            0 | 1 => trees.pop()?,
            _ if binds_all => Self::All(&NO_KEYWORDS, trees),
            _ => Self::Any(trees),
        };
        Some((tree, binds_all || certain == count))
    }

    /// The tree once for each branch of its first union, if it has one.
    pub(super) fn split(&self) -> Option<Vec<Self>> {
        let Self::All(keywords, parts) = self else { return Some(self.children().to_vec()) };
        let (at, branches) = parts.iter().zip(0..).find_map(|(p, at)| Some((at, p.split()?)))?;
        let with = |branch| [&parts[..at], &[branch], &parts[at + 1..]].concat();
        Some(branches.into_iter().map(|branch| Self::All(keywords, with(branch))).collect())
    }

    /// The schema as it was written, or the schemas that it was joined from.
    pub(super) fn to_json(&self) -> Value {
        let keyword = match self {
            Self::All(keywords, _) if !ptr::eq(*keywords, &NO_KEYWORDS) => {
                return (*keywords).clone();
            }
            Self::All(..) => "allOf",
            Self::Any(_) => "anyOf",
        };
        let mut distinct = Vec::new();
        for schema in self.children().iter().map(Self::to_json) {
            if !distinct.contains(&schema) {
                distinct.push(schema);
            }
        }
        match distinct.len() {
            0 | 1 => distinct.pop().unwrap_or_else(|| json!({})),
            _ => json!({ keyword: distinct }),
        }
    }
}
