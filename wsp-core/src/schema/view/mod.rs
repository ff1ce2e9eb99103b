//! The one reading of a schema that help, flags, OpenRPC, MCP and the config checker share.

mod tree;
mod types;

use std::hash::{Hash, Hasher};
use std::ptr;

use serde::Deserialize;
use serde_json::Value;

pub(crate) use self::tree::resolve;
use self::tree::{Opener, Tree, constants, list};
pub use self::types::JsonType;
use self::types::{EVERY_TYPE, TypeSet};
use crate::schema::options::{CONTENT, MCP_HEADER, ORDER, ParamOptions};
use crate::util::names::Names;
use crate::util::sort::sort_by;

const MAX_VARIANTS: usize = 100;

/// What a JSON Schema allows, whichever way it is written.
///
/// A view follows `$ref`, merges `allOf`, and joins the branches of `anyOf` and `oneOf`. It
/// describes values and does not check them; a call does that.
///
/// ```
/// use wsp_core::{JsonType, SchemaView};
///
/// let schema = serde_json::json!({ "oneOf": [
///     { "properties": { "shape": { "const": "dot" } }, "required": ["shape"] },
///     {
///         "properties": { "shape": { "const": "circle" }, "radius": { "type": "number" } },
///         "required": ["shape", "radius"],
///     },
/// ]});
/// let [shape, radius] = &SchemaView::new(&schema).fields()[..] else { panic!() };
///
/// assert!(shape.is_required && !radius.is_required);
/// assert_eq!(shape.schema.choices().len(), 2);
/// assert_eq!(radius.schema.only_type(), Some(JsonType::Number));
/// ```
///
/// Two views are equal if they show the same place in the same schema. A walk over a recursive
/// type can stop at a view that it has seen.
#[derive(Clone, Debug)]
pub struct SchemaView<'a> {
    root: &'a Value,
    tree: Tree<'a>,
    description: &'a str,
}

/// A property of an object. See [`SchemaView::fields`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field<'a> {
    /// Its key.
    pub name: &'a str,
    /// What it may hold, in any variant that has it.
    pub schema: SchemaView<'a>,
    /// Whether every variant of the object requires it.
    pub is_required: bool,
    /// What it says about itself as a param.
    pub options: ParamOptions,
}

/// A value that a schema lists. See [`SchemaView::choices`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Choice<'a> {
    /// The value.
    pub value: &'a Value,
    /// Its own description, as a documented variant of an enum has, or else `""`.
    pub description: &'a str,
}

fn not_null() -> TypeSet {
    EVERY_TYPE & !JsonType::Null.set()
}

fn description_of<'a>(tree: &Tree<'a>) -> Option<&'a str> {
    tree.keyword(not_null(), "description")?.as_str()
}

impl<'a> SchemaView<'a> {
    /// Views a whole schema, such as a method's `input_schema`.
    pub fn new(schema: &'a Value) -> Self {
        Self::of(schema, Opener::new(schema).open(schema))
    }

    fn of(root: &'a Value, tree: Tree<'a>) -> Self {
        Self { root, description: description_of(&tree).unwrap_or_default(), tree }
    }

    /// Its description, or `""`.
    pub fn description(&self) -> &'a str {
        self.description
    }

    /// The value of a keyword, such as `default` or `minimum`, that holds for every value but null.
    pub fn keyword(&self, name: &str) -> Option<&'a Value> {
        self.tree.keyword(not_null(), name)
    }

    /// The outermost value of a keyword, in whichever branch has it.
    pub(crate) fn annotation(&self, name: &str) -> Option<&'a Value> {
        self.tree.nodes().into_iter().find_map(|node| node.get(name))
    }

    /// Its options as a param. A secret in one branch is a secret in all.
    pub(crate) fn options(&self) -> ParamOptions {
        let nodes = self.tree.nodes();
        let mut all = nodes.iter().filter_map(|node| node.get(ParamOptions::KEYWORD)).peekable();
        let first = all.peek().and_then(|&options| ParamOptions::deserialize(options).ok());
        let secret = all.any(|options| options["secret"] == true);
        let header = || self.annotation(MCP_HEADER)?.as_str().map(String::from);
        let options = first.unwrap_or_default();
        ParamOptions { secret, header: options.header.or_else(header), ..options }
    }

    /// Whether a value is a [`Content`](crate::Content), or a list of them.
    pub fn is_content(&self) -> bool {
        let is_one = |view: &Self| view.keyword(CONTENT).is_some() && !view.allows(JsonType::Null);
        is_one(self) || !self.allows(JsonType::Null) && self.items().as_ref().is_some_and(is_one)
    }

    /// The types that a value may have. `Integer` is left out where `Number` covers it.
    pub fn types(&self) -> Vec<JsonType> {
        let set = self.tree.types();
        let has = |kind: JsonType| set & kind.set() == kind.set();
        let is_covered = |kind| kind == JsonType::Integer && has(JsonType::Number);
        JsonType::ALL.into_iter().filter(|&kind| has(kind) && !is_covered(kind)).collect()
    }

    /// Whether a value may have this type.
    pub fn allows(&self, kind: JsonType) -> bool {
        self.tree.types() & kind.set() == kind.set()
    }

    /// The one type that a value has when it is not null.
    pub fn only_type(&self) -> Option<JsonType> {
        let set = self.tree.types();
        let set = if set == JsonType::Null.set() { set } else { set & not_null() };
        JsonType::ALL.into_iter().find(|kind| kind.set() == set)
    }

    /// Whether a value may have any type.
    pub fn is_anything(&self) -> bool {
        self.tree.types() == EVERY_TYPE
    }

    /// The values other than null that it lists with `enum` or `const`.
    pub fn choices(&self) -> Vec<Choice<'a>> {
        let mut choices: Vec<Choice> = Vec::new();
        for node in self.tree.nodes() {
            let Some(values) = constants(node) else { continue };
            let description = node["description"].as_str();
            let description = description.filter(|&d| values.len() == 1 && d != self.description);
            let earlier = choices.len();
            for value in values.iter().filter(|value| !value.is_null()) {
                if !choices[..earlier].iter().any(|choice| choice.value == value) {
                    choices.push(Choice { value, description: description.unwrap_or_default() });
                }
            }
        }
        choices
    }

    /// Whether [`choices`](Self::choices) and null are the only values.
    pub fn is_enum(&self) -> bool {
        self.tree.always(not_null(), &|keywords| constants(keywords).is_some())
    }

    /// The schema of a list's items. A tuple has none, nor has what may be something else.
    pub fn items(&self) -> Option<Self> {
        let is_tuple = || self.tree.nodes().iter().any(|node| node.get("prefixItems").is_some());
        (self.only_type() == Some(JsonType::Array) && !is_tuple())
            .then(|| self.inner(JsonType::Array, &|node| node.get("items").into_iter().collect()))
    }

    /// The schemas of a tuple's items.
    pub fn tuple(&self) -> Option<Vec<Self>> {
        let items = list(self.keyword("prefixItems")?).iter();
        Some(items.map(|item| Self::of(self.root, Opener::new(self.root).open(item))).collect())
    }

    /// The schema of a map's values. An object with named fields has none.
    pub fn values(&self) -> Option<Self> {
        let is_map = self.only_type() == Some(JsonType::Object)
            && self.tree.nodes().into_iter().all(|node| declared(node).next().is_none());
        is_map.then(|| self.inner(JsonType::Object, &other_keys))
    }

    /// The schema of an object's undeclared keys, if it has a use for them, as a map or a struct
    /// with a flattened map does. A plain struct ignores or refuses them.
    pub fn other_keys(&self) -> Option<Self> {
        let nodes = self.tree.nodes();
        let declares = |node: &&Value| {
            node.get("properties").is_some() || node["additionalProperties"] == false
        };
        let takes = nodes.iter().any(|node| !other_keys(node).is_empty());
        (self.allows(JsonType::Object) && (takes || !nodes.iter().any(declares)))
            .then(|| self.inner(JsonType::Object, &other_keys))
    }

    /// An object's fields, from all its variants, in the order of their declaration. Where a schema
    /// does not tell that, the required ones come first, and then the rest by name.
    pub fn fields(&self) -> Vec<Field<'a>> {
        let nodes = self.tree.nodes();
        let is_required = |name: &&str| {
            let requires = |node: &Value| list(&node["required"]).iter().any(|key| key == name);
            nodes.len() == 1 || self.tree.always(JsonType::Object.set(), &requires)
        };
        let strings = |list_of: &'a Value| list(list_of).iter().filter_map(Value::as_str);
        let (mut names, mut required, mut ranked) = (Vec::new(), Vec::new(), Vec::new());
        for node in &nodes {
            ranked.extend(strings(&node[ORDER]));
            ranked.extend(strings(&node["required"]));
            ranked.extend(declared(node));
            names.extend(declared(node));
            required.extend(strings(&node["required"]).filter(is_required));
        }
        names.extend(&required);
        let [required, ranked] = [required, ranked].map(|names| Names::new(names.into_iter()));
        let has_order = self.annotation(ORDER).is_some();
        let place = |name| (!has_order && required.find(name).is_none(), ranked.find(name), name);
        let mut places = Vec::from_iter(names.into_iter().map(place));
        sort_by(&mut places, Ord::cmp);
        places.dedup();
        let field = |(.., name): (_, _, &'a str)| {
            let declared = |node: &'a Value| node["properties"].get(name).into_iter().collect();
            let (schema, is_required) =
                (self.inner(JsonType::Object, &declared), required.find(name).is_some());
            Field { name, options: schema.options(), schema, is_required }
        };
        places.into_iter().map(field).filter(|field| field.schema.tree.types() != 0).collect()
    }

    /// The schemas of what a value holds: `fields`, and the items or other keys of any variant.
    pub(crate) fn parts(&self, fields: &[Field<'a>]) -> Vec<Self> {
        let elements = self.tree.nodes().into_iter().flat_map(|node| {
            node.get("items").into_iter().chain(list(&node["prefixItems"])).chain(other_keys(node))
        });
        let elements = elements.map(|part| Self::of(self.root, Opener::new(self.root).open(part)));
        fields.iter().map(|field| field.schema.clone()).chain(elements).collect()
    }

    /// One view for each way to choose among its unions' branches, with all that holds beside them.
    /// There are none if it has no union, or more than 100 such ways.
    pub fn variants(&self) -> Vec<Self> {
        let (mut done, mut pending) = (Vec::new(), self.tree.split().unwrap_or_default());
        while let Some(tree) = pending.pop() {
            match tree.split() {
                Some(branches) => pending.extend(branches),
                None => done.push(tree),
            }
            if done.len() + pending.len() > MAX_VARIANTS {
                return Vec::new();
            }
        }
        done.retain(|tree| tree.types() != 0);
        let not_null = done.iter().filter(|tree| tree.types() & not_null() != 0);
        let nodes: Vec<_> = not_null.map(Tree::nodes).collect();
        let is_shared = |node| nodes.iter().all(|of| of.iter().any(|&own| ptr::eq(own, node)));
        let variant = |tree: &Tree<'a>| {
            let own = tree.nodes().into_iter().filter(|&node| !is_shared(node));
            let mut descriptions = own.filter_map(|node| node["description"].as_str());
            let description = descriptions.find(|&text| text != self.description);
            Self { root: self.root, tree: tree.clone(), description: description.unwrap_or("") }
        };
        done.iter().rev().map(variant).collect()
    }

    /// A number's `minimum` and `maximum`, without those that only say how wide an integer of 32
    /// bits or more is. The 0 of an unsigned type stays.
    pub fn bounds(&self) -> [Option<&'a Value>; 2] {
        let range = self.integer_range().unwrap_or_else(|| [i64::MIN.into(), u64::MAX.into()]);
        let is_wide = range[1].as_u64() > Some(u16::MAX.into());
        let is_width = |bound: &Value| is_wide && bound != 0 && range.contains(bound);
        ["minimum", "maximum"].map(|name| self.keyword(name).filter(|bound| !is_width(bound)))
    }

    /// The least and the greatest value of the Rust integer type that `format` names.
    pub(crate) fn integer_range(&self) -> Option<[Value; 2]> {
        let (sign, bits) = self.keyword("format")?.as_str()?.split_once("int")?;
        let bits = if bits.is_empty() { usize::BITS } else { bits.parse().ok()? };
        let unused = 64_u32.checked_sub(bits).filter(|&unused| unused < 64)?;
        Some(match sign {
            "u" => [0.into(), (u64::MAX >> unused).into()],
            _ => [(i64::MIN >> unused).into(), (i64::MAX >> unused).into()],
        })
    }

    /// Whether wsp can check params against the whole schema that this is a view of.
    pub fn is_enforceable(&self) -> bool {
        super::Checker::new(self.root).is_ok()
    }

    /// The JSON Schema of a field. Its references point into the whole schema.
    pub(crate) fn to_json(&self) -> Value {
        self.tree.to_json()
    }

    /// Views a part of a value. `pick` gives the schemas that one node has for it.
    fn inner(&self, container: JsonType, pick: &dyn Fn(&'a Value) -> Vec<&'a Value>) -> Self {
        let (mut description, mut opener) = (None, Opener::new(self.root));
        let found = self.tree.inner(container, &mut |node| {
            let mut trees: Vec<_> =
                pick(node).into_iter().map(|schema| opener.open(schema)).collect();
            description = description.or_else(|| trees.iter().find_map(description_of));
            if trees.len() > 1 { Some(Tree::Any(trees)) } else { trees.pop() }
        });
        let tree = found.map_or(Tree::anything(), |(tree, _)| tree);
        Self { root: self.root, tree, description: description.unwrap_or_default() }
    }

    fn places(&self) -> Vec<*const Value> {
        self.tree.nodes().into_iter().map(ptr::from_ref).collect()
    }
}

fn declared(node: &Value) -> impl Iterator<Item = &str> {
    node["properties"].as_object().into_iter().flat_map(|all| all.keys()).map(String::as_str)
}

/// The schemas that one node has for keys that it does not declare.
fn other_keys(node: &Value) -> Vec<&Value> {
    let patterns = node["patternProperties"].as_object().into_iter().flat_map(|all| all.values());
    let rest = ["additionalProperties", "unevaluatedProperties"].map(|key| node.get(key));
    patterns.chain(rest.into_iter().flatten()).filter(|&schema| schema != false).collect()
}

impl PartialEq for SchemaView<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.places() == other.places()
    }
}

impl Eq for SchemaView<'_> {}

impl Hash for SchemaView<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.places().hash(state);
    }
}
