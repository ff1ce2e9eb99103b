//! What each vendor's API documents, or is reported to refuse, in a tool.

use serde_json::Value;

use crate::harness::{Tool, VERSIONS, entries, items};

/// Whose rule it is, what it says, and whether a value keeps it.
type Rule = (&'static str, &'static str, fn(&Value) -> bool);

const ROOT_RULES: &[Rule] = &[
    ("all four", "the root is an object", |root| root["type"] == "object"),
    ("Anthropic, OpenAI", "no combinator at the root", |root| {
        has_none(root, "oneOf anyOf allOf not enum")
    }),
    ("Bedrock (Nova)", "three keywords at the root", |root| {
        has_only(root, "type properties required")
    }),
    ("Anthropic", "valid in draft 2020-12", |root| jsonschema::draft202012::meta::is_valid(root)),
    ("OpenAI (strict)", "at most 10 levels", |root| depth(root) <= 10),
    ("OpenAI (strict)", "at most 5,000 properties", |root| {
        nodes(root).iter().flat_map(|node| entries(&node["properties"])).count() <= 5000
    }),
    ("OpenAI (strict)", "at most 1,000 enum values", |root| {
        nodes(root).iter().flat_map(|node| items(&node["enum"])).count() <= 1000
    }),
];

const NODE_RULES: &[Rule] = &[
    ("Gemini", "only the fields of its Schema: no $ref, const, additionalProperties…", |node| {
        // `x-mcp-header` is for the client, and is there only where an author asks for it.
        let fields = "type format title description nullable enum maxItems minItems properties \
            required minProperties maxProperties minLength maxLength pattern example anyOf default \
            items minimum maximum x-mcp-header";
        node.is_object() && has_only(node, fields)
    }),
    ("Gemini", "one type, or else anyOf", |node| {
        node["type"].is_string() || !items(&node["anyOf"]).is_empty()
    }),
    ("Gemini (Vertex)", "anyOf stands alone", |node| {
        node.get("anyOf").is_none() || has_only(node, "anyOf")
    }),
    ("Gemini", "no null type or default", |node| {
        node["type"] != "null" && node.get("default") != Some(&Value::Null)
    }),
    ("Gemini", "an enum is of strings that are not empty", |node| {
        let is_text = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
        let values = items(&node["enum"]);
        node.get("enum").is_none()
            || node["type"] == "string" && !values.is_empty() && values.iter().all(is_text)
    }),
    ("Gemini, OpenAI (strict)", "date-time is the one format that both know", |node| {
        node.get("format").is_none_or(|format| format == "date-time")
    }),
    ("Gemini", "only an object has properties", |node| {
        node["type"] == "object" || has_none(node, "properties required")
    }),
    ("Gemini", "what is required is declared", |node| {
        let is_declared = |name: &Value| node["properties"].get(name.as_str().unwrap()).is_some();
        items(&node["required"]).iter().all(is_declared)
    }),
    ("OpenAI, Gemini", "an array has one schema of items", |node| {
        (node["type"] == "array") == node["items"].is_object()
    }),
    ("OpenAI", "an object has properties", |node| {
        node["type"] != "object" || node["properties"].is_object()
    }),
    ("OpenAI (strict)", "no keyword outside its subset", |node| {
        has_none(node, "oneOf allOf not if uniqueItems minProperties maxProperties nullable")
    }),
    ("Anthropic", "keys match [a-zA-Z0-9_.-]{1,64}", |node| {
        entries(&node["properties"]).all(|(key, _)| is_name(key, "_.-"))
    }),
    ("Anthropic, JavaScript clients", "no integer that a double rounds", |node| {
        entries(node).filter_map(|(_, value)| value.as_f64()).all(|n| n.abs() < 2_f64.powi(53))
    }),
    ("Bedrock", "no empty description", |node| node["description"] != ""),
];

fn has_only(node: &Value, keywords: &str) -> bool {
    entries(node).all(|(key, _)| keywords.split(' ').any(|keyword| keyword == key))
}

fn has_none(node: &Value, keywords: &str) -> bool {
    keywords.split(' ').all(|keyword| node.get(keyword).is_none())
}

fn is_name(name: &str, punctuation: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

fn children(node: &Value) -> impl Iterator<Item = &Value> {
    let properties = entries(&node["properties"]).map(|(_, property)| property);
    properties.chain(node.get("items")).chain(items(&node["anyOf"]))
}

fn nodes(node: &Value) -> Vec<&Value> {
    children(node).flat_map(nodes).chain([node]).collect()
}

fn depth(node: &Value) -> usize {
    let own = usize::from(node["type"] == "object" || node["type"] == "array");
    own + children(node).map(depth).max().unwrap_or(0)
}

fn broken(rules: &[Rule], value: &Value) -> Vec<String> {
    let broken = rules.iter().filter(|(.., is_kept)| !is_kept(value));
    broken.map(|(vendor, rule, _)| format!("{vendor}: {rule}: {value}")).collect()
}

fn broken_by_schema(root: &Value) -> Vec<String> {
    let inner = nodes(root).into_iter().flat_map(|node| broken(NODE_RULES, node));
    inner.chain(broken(ROOT_RULES, root)).collect()
}

fn published() -> Vec<Value> {
    Tool::all()
        .iter()
        .flat_map(|tool| VERSIONS.map(|version| tool.list(version)))
        .flatten()
        .collect()
}

#[test]
fn every_input_schema_keeps_every_vendors_rules() {
    for tool in published() {
        assert_eq!(broken_by_schema(&tool["inputSchema"]), [""; 0], "{}", tool["name"]);
    }
}

#[test]
fn the_full_schemas_break_those_rules() {
    for method in items(&Tool::shapes().help("json")) {
        let has_params = method["name"] != "far_future";
        assert_eq!(!broken_by_schema(&method["input_schema"]).is_empty(), has_params, "{method}");
    }
}

const TOOL_RULES: &[Rule] = &[
    ("OpenAI, Anthropic, Bedrock", "a name matches [a-zA-Z0-9_-]{1,64}", |tool| {
        is_name(tool["name"].as_str().unwrap(), "_-")
    }),
    ("Gemini", "a name starts with a letter or an underscore", |tool| {
        tool["name"].as_str().unwrap().starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    }),
    ("Bedrock", "a description is not empty", |tool| {
        tool["description"].as_str().is_some_and(|text| !text.trim().is_empty())
    }),
];

#[test]
fn every_name_and_description_keeps_every_vendors_rules() {
    for tool in published() {
        assert_eq!(broken(TOOL_RULES, &tool), [""; 0]);
    }
}
