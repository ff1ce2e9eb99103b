//! Reads what flags and help need from a JSON Schema. Checking params against it is the core's job.

use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use serde_json::Value;

const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];

/// A schema with its references and alternatives opened up.
pub(crate) struct Schema<'a> {
    root: &'a Value,
    parts: Vec<Part<'a>>,
    description: &'a str,
}

struct Part<'a> {
    node: &'a Value,
    /// Whether it binds every value but null, rather than being one of several alternatives.
    is_certain: bool,
}

/// A property of an object.
pub(crate) struct Field<'a> {
    pub(crate) name: &'a str,
    pub(crate) schema: Schema<'a>,
    pub(crate) is_required: bool,
}

impl<'a> Schema<'a> {
    pub(crate) fn new(root: &'a Value) -> Self {
        Self::any_of(root, &[root])
    }

    fn any_of(root: &'a Value, nodes: &[&'a Value]) -> Self {
        let mut parts: Vec<_> =
            nodes.iter().map(|&node| Part { node, is_certain: nodes.len() == 1 }).collect();
        let mut followed = BTreeSet::new();
        let mut next = 0;
        while let Some(&Part { node, is_certain }) = parts.get(next) {
            next += 1;
            let pointer = node["$ref"].as_str().and_then(|target| target.strip_prefix('#'));
            let target = pointer.filter(|&p| followed.insert(p)).and_then(|p| root.pointer(p));
            let bound = target.into_iter().chain(list(&node["allOf"]));
            parts.extend(bound.map(|node| Part { node, is_certain }));
            for alternatives in [list(&node["anyOf"]), list(&node["oneOf"])] {
                let not_null = alternatives.iter().filter(|node| node["type"] != "null").count();
                let is_certain = is_certain && not_null == 1;
                parts.extend(alternatives.iter().map(|node| Part { node, is_certain }));
            }
        }
        let certain = parts.iter().filter(|part| part.is_certain).map(|part| part.node);
        let mut described = nodes.iter().copied().chain(certain);
        let description = described.find_map(|node| node["description"].as_str()).unwrap_or("");
        Self { root, parts, description }
    }

    pub(crate) fn description(&self) -> &'a str {
        self.description
    }

    /// The value of a keyword that holds whichever alternative is taken.
    pub(crate) fn keyword(&self, name: &str) -> Option<&'a Value> {
        self.parts.iter().filter(|part| part.is_certain).find_map(|part| part.node.get(name))
    }

    /// The types that a value may have.
    pub(crate) fn types(&self) -> Vec<&'static str> {
        let mut named: Vec<&str> = self.choices().map(type_of).collect();
        for Part { node, .. } in &self.parts {
            named.extend(node["type"].as_str());
            named.extend(list(&node["type"]).iter().filter_map(Value::as_str));
        }
        TYPES.into_iter().filter(|name| named.is_empty() || named.contains(name)).collect()
    }

    /// The one type that a value has when it is not null.
    pub(crate) fn only_type(&self) -> Option<&'static str> {
        match self.types()[..] {
            [only] | [only, "null"] => Some(only),
            ["integer", "number"] | ["integer", "number", "null"] => Some("number"),
            _ => None,
        }
    }

    pub(crate) fn is_anything(&self) -> bool {
        self.types().len() == TYPES.len()
    }

    /// The values that it names with `enum` or `const`.
    pub(crate) fn choices(&self) -> impl Iterator<Item = &'a Value> {
        let nodes = self.parts.iter().map(|part| part.node);
        nodes.flat_map(|node| list(&node["enum"]).iter().chain(node.get("const")))
    }

    /// The choices that have a description of their own, as an enum's documented variants do.
    pub(crate) fn described_choices(&self) -> impl Iterator<Item = (&'a Value, &'a str)> {
        let alternatives = self.parts.iter().filter(|part| !part.is_certain);
        alternatives.filter_map(|Part { node, .. }| {
            Some((node.get("const")?, node["description"].as_str()?))
        })
    }

    /// The schema of a list's items. A tuple has none.
    pub(crate) fn items(&self) -> Option<Self> {
        let is_list = self.only_type() == Some("array") && self.all("prefixItems").is_empty();
        is_list.then(|| Self::any_of(self.root, &self.all("items")))
    }

    /// The schemas of a tuple's items.
    pub(crate) fn tuple(&self) -> Option<Vec<Self>> {
        let items = list(self.keyword("prefixItems")?).iter();
        Some(items.map(|item| Self::any_of(self.root, &[item])).collect())
    }

    /// The schema of a map's values. An object with named fields has none.
    pub(crate) fn values(&self) -> Option<Self> {
        let is_map = self.only_type() == Some("object") && self.properties().next().is_none();
        is_map.then(|| {
            let patterns = self.all("patternProperties").into_iter().filter_map(Value::as_object);
            let mut nodes: Vec<_> = patterns.flat_map(|patterns| patterns.values()).collect();
            nodes.extend(self.all("additionalProperties").into_iter().filter(|n| n.is_object()));
            Self::any_of(self.root, &nodes)
        })
    }

    /// An object's fields, from all its alternatives: first the required ones, then by name.
    pub(crate) fn fields(&self) -> Vec<Field<'a>> {
        let mut nodes = BTreeMap::<&str, Vec<&Value>>::new();
        for (name, node) in self.properties() {
            nodes.entry(name).or_default().push(node);
        }
        let certain = self.parts.iter().filter(|part| part.is_certain);
        let required = certain.flat_map(|part| list(&part.node["required"]));
        let rank: BTreeMap<_, _> = required.filter_map(Value::as_str).zip(0..).collect();
        let mut fields: Vec<_> = nodes
            .into_iter()
            .map(|(name, nodes)| Field {
                name,
                schema: Self::any_of(self.root, &nodes),
                is_required: rank.contains_key(name),
            })
            .collect();
        fields.sort_by_key(|field| rank.get(field.name).unwrap_or(&usize::MAX));
        fields
    }

    /// Whether this is the first time that `seen` meets it, which ends walks of recursive types.
    pub(crate) fn is_new(&self, seen: &mut BTreeSet<*const Value>) -> bool {
        self.parts.iter().filter(|part| seen.insert(ptr::from_ref(part.node))).count() > 0
    }

    fn properties(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.all("properties").into_iter().filter_map(Value::as_object).flatten()
    }

    fn all(&self, keyword: &str) -> Vec<&'a Value> {
        self.parts.iter().filter_map(|part| part.node.get(keyword)).collect()
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
