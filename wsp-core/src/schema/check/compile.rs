//! From a JSON Schema to nodes. A schema with an assertion that we cannot enforce is refused.

use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use super::node::{
    ALL, ARRAY, Alias, BOOLEAN, Combinators, INTEGER, NULL, NUMBER, Node, OBJECT, ObjectKind,
    Pattern, Property, STRING, Types, Union,
};
use super::pattern::pattern;
use super::variants::share_variant_keys;
use super::walker::Walker;
use crate::json::Key;
use crate::json::Reader;
use crate::schema::generate::MISUSE;
use crate::schema::generate::formats::text_form;
use crate::schema::generate::hints::{CHOICE_ALIASES, KEY_ALIASES, SKIPPED};
use crate::schema::view::resolve;
use crate::util::names::Names;

type CompileResult<T> = Result<T, String>;

/// The root's node, then the node of each target of a `$ref`; and what was noticed on the way.
/// `is_typed` says that schemars made the schema, and that serde will read the values.
pub(super) fn compile(root: &Value, is_typed: bool) -> CompileResult<(Vec<Node>, Features)> {
    let features = Features::default();
    let mut compiler = Compiler { targets: vec!["#"], references: 0, is_typed, features };
    let mut roots = Vec::new();
    while let Some(&reference) = compiler.targets.get(roots.len()) {
        let target = resolve(root, reference);
        roots.push(compiler.node(target.ok_or(format!("'$ref' to '{reference}' leads nowhere"))?)?);
    }
    let root = &mut roots[0];
    if root.additional.as_deref().or(root.unevaluated()).is_some_and(|node| node.types != 0) {
        // Params that come as a map still may not be given twice.
        let combinators = combinators(root);
        (combinators.unique_keys, combinators.delegates) = (true, false);
    }
    if roots.iter().any(|node| loops(node, &roots, roots.len())) {
        return Err("a '$ref' leads back to itself without entering a value".into());
    }
    Ok((roots, compiler.features))
}

/// What a schema has somewhere in it.
#[derive(Default)]
pub(super) struct Features {
    /// A string whose format only its Rust type checks, such as a UUID.
    pub(super) formatted_text: bool,
    /// A property that is optional with neither `null` nor a default. This is what schemars makes
    /// of the required fields of a flattened `Option`.
    pub(super) flattened_option: bool,
}

/// Whether `node` can follow more than `references` references and stay on one value.
fn loops(node: &Node, roots: &[Node], references: usize) -> bool {
    let Some(combinators) = &node.combinators else { return false };
    let branches = combinators.unions.iter().flat_map(|union| &union.branches);
    branches
        .chain(&combinators.all)
        .chain(&combinators.not)
        .chain(combinators.conditional.iter().flatten())
        .any(|node| loops(node, roots, references))
        || (combinators.reference)
            .is_some_and(|to| references == 0 || loops(&roots[to], roots, references - 1))
}

struct Compiler<'a> {
    targets: Vec<&'a str>,
    references: usize,
    is_typed: bool,
    features: Features,
}

impl<'a> Compiler<'a> {
    fn node(&mut self, schema: &'a Value) -> CompileResult<Node> {
        let mut node = Node::any();
        let keywords = match schema {
            Value::Object(keywords) => keywords,
            Value::Bool(true) => return Ok(node),
            Value::Bool(false) => return Ok(Node { types: 0, ..node }),
            other => return Err(format!("{other} is not a schema")),
        };
        let (mut assertions, references) = (0, self.references);
        for (keyword, value) in keywords {
            assertions += usize::from(self.keyword(&mut node, keyword, value)?);
        }
        if keywords.contains_key("if") {
            let mut part = |keyword| self.node(keywords.get(keyword).unwrap_or(&Value::Bool(true)));
            combinators(&mut node).conditional = Some([part("if")?, part("then")?, part("else")?]);
        }
        self.properties(&mut node, keywords)?;
        node.refers = self.references > references;
        if !node.skipped.is_empty() && node.form == ObjectKind::Map && node.additional.is_none() {
            node.form = ObjectKind::Struct;
        }
        share_variant_keys(&mut node);
        if let Some(combinators) = &mut node.combinators {
            combinators.delegates = assertions == 1
                && (combinators.reference.is_some() || !combinators.unions.is_empty());
        }
        Ok(node)
    }

    /// Adds one keyword to `node`, and says whether it asserts more than a type.
    fn keyword(&mut self, node: &mut Node, keyword: &str, value: &'a Value) -> CompileResult<bool> {
        let malformed = || format!("'{keyword}' cannot be {value}");
        let count = || value.as_u64().and_then(|n| usize::try_from(n).ok()).ok_or_else(malformed);
        let list = || value.as_array().ok_or_else(malformed);
        match keyword {
            "type" => {
                node.types &= types(value).ok_or_else(malformed)?;
                return Ok(false);
            }
            "minimum" | "exclusiveMinimum" | "maximum" | "exclusiveMaximum" => {
                bound(node, keyword, value.as_number().ok_or_else(malformed)?);
            }
            "minLength" => raise(&mut node.length, count()?),
            "maxLength" => lower(&mut node.length, count()?),
            "minItems" => raise(&mut node.item_count, count()?),
            "maxItems" => lower(&mut node.item_count, count()?),
            "maxProperties" => lower(&mut node.member_count, count()?),
            "minProperties" => {
                raise(&mut node.member_count, count()?);
                combinators(node).unique_keys = true;
            }
            "pattern" => {
                let source = value.as_str().ok_or_else(malformed)?.to_owned();
                node.pattern = Some(Box::new(Pattern { regex: pattern(&source)?, source }));
            }
            "const" => allow(node, std::slice::from_ref(value)),
            "enum" => allow(node, list()?),
            "items" => node.items = Some(Box::new(self.node(value)?)),
            "prefixItems" => node.prefix = self.nodes(list()?)?,
            "uniqueItems" => combinators(node).unique_items = *value == true,
            "properties" | "required" | "if" => {}
            "additionalProperties" => node.additional = Some(Box::new(self.node(value)?)),
            "unevaluatedProperties" => combinators(node).unevaluated = Some(self.node(value)?),
            "patternProperties" => {
                for (source, schema) in value.as_object().ok_or_else(malformed)? {
                    node.pattern_properties.push((pattern(source)?, self.node(schema)?));
                }
            }
            "not" => combinators(node).not = Some(self.node(value)?),
            "allOf" => combinators(node).all = self.nodes(list()?)?,
            "anyOf" | "oneOf" => {
                let is_untagged = self.is_typed && keyword == "anyOf";
                let is_empty = |last: &Value| last.as_object().is_some_and(Map::is_empty);
                let optional = is_untagged && list()?.last().is_some_and(is_empty);
                let mut union = Union::new(self.nodes(list()?)?, keyword == "oneOf", optional);
                if is_untagged {
                    union.takes_first = true;
                    union.check_order()?;
                }
                node.types &= union.branches.iter().fold(0, |types, branch| types | branch.types);
                combinators(node).unions.push(union);
            }
            "$ref" => {
                let target = value.as_str().ok_or_else(malformed)?;
                let known = self.targets.iter().position(|known| *known == target);
                combinators(node).reference = Some(known.unwrap_or(self.targets.len()));
                self.targets.extend(known.is_none().then_some(target));
                self.references += 1;
            }
            MISUSE => return Err(value.as_str().unwrap_or_default().into()),
            "multipleOf" | "contains" | "propertyNames" | "dependentRequired"
            | "dependentSchemas" | "dependencies" | "unevaluatedItems" | "additionalItems"
            | "$dynamicRef" | "$recursiveRef" => {
                return Err(format!(
                    "wsp cannot enforce '{keyword}'; remove it and check that in the handler"
                ));
            }
            _ => {
                self.annotation(node, keyword, value);
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn annotation(&mut self, node: &mut Node, keyword: &str, value: &Value) {
        match keyword {
            "format" => {
                node.format = value.as_str().unwrap_or_default().into();
                self.features.formatted_text |= text_form(&node.format).is_some();
            }
            CHOICE_ALIASES => {
                let pairs = value.as_object().into_iter().flatten();
                node.choice_aliases.extend(pairs.filter_map(|(alias, name)| {
                    Some(Alias { alias: alias.clone(), name: name.as_str()?.into() })
                }));
            }
            _ => node.skipped.extend(keyword.strip_prefix(SKIPPED).map(String::from)),
        }
    }

    fn nodes(&mut self, schemas: &'a [Value]) -> CompileResult<Vec<Node>> {
        schemas.iter().map(|schema| self.node(schema)).collect()
    }

    fn properties(
        &mut self,
        node: &mut Node,
        keywords: &'a Map<String, Value>,
    ) -> CompileResult<()> {
        let declared = keywords.get("properties").and_then(Value::as_object);
        let required = keywords.get("required").and_then(Value::as_array);
        let mut names: Vec<&str> =
            required.into_iter().flatten().filter_map(Value::as_str).collect();
        let (listed, mut positions) = (Names::new(names.iter().copied()), 0..);
        names.retain(|name| listed.find(name) == positions.next());
        node.required = names.len();
        let optional = declared.into_iter().flatten().map(|(name, _)| name.as_str());
        names.extend(optional.filter(|name| listed.find(name).is_none()));
        if names.is_empty() {
            return Ok(());
        }
        for (index, &name) in names.iter().enumerate() {
            if node.matching(name).next().is_some() {
                return Err(format!("'{name}' is both a property and a match of a map's keys"));
            }
            let schema = declared.and_then(|declared| declared.get(name));
            let schema = schema.or(keywords.get("additionalProperties"));
            if schema.is_none() && node.unevaluated().is_some() {
                return Err(format!("'{name}' is required but not declared in 'properties'"));
            }
            let schema = schema.unwrap_or(&Value::Bool(true));
            let property = Node { optional: index >= node.required, ..self.node(schema)? };
            self.features.flattened_option |= property.optional
                && (property.types & NULL == 0 || property.types == ALL)
                && schema.get("default").is_none();
            let aliases = schema[KEY_ALIASES].as_array().into_iter().flatten();
            node.key_aliases.extend(aliases.filter_map(|alias| {
                Some(Alias { alias: alias.as_str()?.into(), name: name.into() })
            }));
            if !allows_default(&property, &schema["default"]) {
                return Err(format!(
                    "the default of '{name}' breaks its own rules; change it, or make the param optional without one"
                ));
            }
            let (key, next) = (Key::new(name), (index + 1).into());
            node.properties.push(Property { name: name.into(), key, next, node: property });
        }
        node.names = Names::new(names.into_iter());
        let lone_tag = matches!(&*node.properties, [only] if only.node.constant().is_some());
        node.form = declared.map_or(ObjectKind::Map, |_| {
            if lone_tag { ObjectKind::Tag } else { ObjectKind::Struct }
        });
        Ok(())
    }
}

/// A handler must never see a value that the schema forbids, even one that the caller did not send.
fn allows_default(node: &Node, default: &Value) -> bool {
    // The targets of references are still to be compiled.
    default.is_null() || node.refers || {
        let default = default.to_string();
        Walker::new(Reader::new(&default, usize::MAX), &[], 0).check(node).is_ok()
    }
}

fn combinators(node: &mut Node) -> &mut Combinators {
    node.combinators.get_or_insert_default()
}

fn types(value: &Value) -> Option<Types> {
    Some(match value.as_str() {
        Some("null") => NULL,
        Some("boolean") => BOOLEAN,
        Some("integer") => INTEGER,
        Some("number") => NUMBER,
        Some("string") => STRING,
        Some("array") => ARRAY,
        Some("object") => OBJECT,
        _ => value.as_array()?.iter().try_fold(0, |all, name| Some(all | types(name)?))?,
    })
}

fn raise<T: Copy + PartialOrd>(range: &mut RangeInclusive<T>, start: T) {
    if start > *range.start() {
        *range = start..=*range.end();
    }
}

fn lower<T: Copy + PartialOrd>(range: &mut RangeInclusive<T>, end: T) {
    if end < *range.end() {
        *range = *range.start()..=end;
    }
}

fn bound(node: &mut Node, keyword: &str, limit: &serde_json::Number) {
    let float = limit.as_f64().unwrap_or_default();
    let floor = limit.as_i128().unwrap_or(float.floor() as i128);
    let ceiling = limit.as_i128().unwrap_or(float.ceil() as i128);
    let (words, integer, float) = match keyword {
        "minimum" => ("at least", ceiling, float),
        "exclusiveMinimum" => ("more than", floor.saturating_add(1), float.next_up()),
        "maximum" => ("at most", floor, float),
        _ => ("less than", ceiling.saturating_sub(1), float.next_down()),
    };
    let mut clauses = [std::mem::take(&mut node.range), format!("{words} {limit}")];
    if keyword.ends_with("inimum") {
        raise(&mut node.integers, integer);
        raise(&mut node.floats, float);
        clauses.reverse();
    } else {
        lower(&mut node.integers, integer);
        lower(&mut node.floats, float);
    }
    let joint = if clauses.iter().any(String::is_empty) { "" } else { " and " };
    node.range = clauses.join(joint);
}

/// Applies an `enum` or a `const`.
fn allow(node: &mut Node, values: &[Value]) {
    if node.choices.is_some() || !values.iter().all(|value| value.is_string() || value.is_null()) {
        combinators(node).allowed.push(values.to_vec());
        return;
    }
    node.types &= if values.contains(&Value::Null) { STRING | NULL } else { STRING };
    node.choices = Some(Box::new(Names::new(values.iter().filter_map(Value::as_str))));
}
