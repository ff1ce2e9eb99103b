//! What an `inputSchema` still tells a model.

use serde_json::{Value, json};

use crate::harness::{Tool, VERSIONS, awkward_calls, items};
use crate::samples::near;
use crate::support::assert_contains;

fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_else(|| panic!("{schema}"))
}

#[test]
fn only_bounds_that_the_author_wrote_are_published() {
    let numbers = &Tool::shapes().input("numbers")["properties"];
    assert_eq!(numbers["signed"], json!({ "type": "integer" }));
    assert_eq!(numbers["wide"], json!({ "type": "integer", "minimum": 0 }));
    assert_eq!(
        numbers["small"],
        json!({ "type": "integer", "minimum": 0, "description": "At most 255." })
    );
    assert_eq!(
        numbers["bounded"],
        json!({ "type": "integer", "minimum": -5, "maximum": 5_000_000_000_i64 })
    );
    let config = &Tool::config("tests/schemas/params.toml").input("show")["properties"];
    assert_eq!(config["count"], json!({ "type": "integer" }));
    assert_eq!(config["angle"], json!({ "type": "integer", "minimum": -360, "maximum": 360 }));
}

#[test]
fn a_commands_list_has_one_type_of_item() {
    let config = &Tool::config("tests/schemas/params.toml").input("show")["properties"];
    assert_eq!(config["words"]["items"], json!({ "type": "string" }));
    assert_eq!(
        config["sizes"]["items"],
        json!({ "type": "integer", "description": "One of: 1, 2." })
    );
}

#[test]
fn a_keyword_that_is_left_out_is_said_in_the_description() {
    let tool = Tool::shapes();
    for (name, param, words) in [
        ("formats", "id", "Format: uuid."),
        ("formats", "local", "such as 2024-01-31T09:30:00"),
        ("numbers", "distinct", "No item may repeat."),
        ("numbers", "limit", "Default: 18446744073709551615."),
        ("numbers", "by_number", "Takes keys that match"),
        ("query", "inner", r#"Must have the key "$top""#),
        ("hand_written", "share", "Less than 1."),
        ("hand_written", "code", r#""c1999""#),
        ("shape_containers", "b", "In this order: integer, string."),
        ("shape_containers", "d", r#"each holding {"enum":["red","green"]"#),
        ("shape_flat", "t", "- {t: \"A\"}\n- {t: \"B\", a}\n- {t: \"C\", a, b?}"),
    ] {
        assert_contains(description(&tool.input(name)["properties"][param]), words);
    }
    assert_eq!(tool.input("hand_written")["properties"]["id"]["minimum"], 1);
}

#[test]
fn an_optional_param_is_plainly_optional() {
    let input = Tool::shapes().input("shape_scalars");
    assert_eq!(input["properties"]["g"], json!({ "type": "string", "enum": ["red", "green"] }));
    assert_eq!(input["required"], json!(["a"]));
    assert_eq!(Tool::shapes().input("far_future"), json!({ "type": "object", "properties": {} }));
}

#[test]
fn each_variant_of_an_enum_keeps_its_own_fields_and_description() {
    let input = Tool::shapes().input("shape_enums");
    let variants = items(&input["properties"]["a"]["anyOf"]);
    let find = |key, value| variants.iter().find(|variant| variant[key] == value).unwrap();
    assert_eq!(
        description(find("enum", json!(["A"]))),
        "Documented, which makes it a branch of its own."
    );
    assert_eq!(find("required", json!(["D"]))["properties"]["D"]["properties"]["a"]["maximum"], 1);
}

#[test]
fn params_that_a_method_takes_fit_its_published_schema() {
    /// A model leaves an optional param out.
    fn without_nulls(value: &Value) -> Value {
        match value {
            Value::Array(items) => {
                items.iter().filter(|item| !item.is_null()).map(without_nulls).collect()
            }
            Value::Object(members) => {
                let given = members.iter().filter(|(_, member)| !member.is_null());
                given.map(|(key, member)| (key.clone(), without_nulls(member))).collect()
            }
            other => other.clone(),
        }
    }
    let (server, mut random) = (Tool::shapes(), fastrand::Rng::with_seed(3));
    for method in items(&server.help("json")) {
        let (name, full) = (method["name"].as_str().unwrap(), &method["input_schema"]);
        if !name.starts_with("shape_") {
            continue;
        }
        let tool = server.find(VERSIONS[1], name);
        let published = jsonschema::validator_for(&tool["inputSchema"]).unwrap();
        let samples = (0..300).map(|_| near(&mut random, full, full, 3)).filter(Value::is_object);
        let results = server.call(VERSIONS[1], &tool, samples.collect());
        // Each method echoes the params that it used.
        let used: Vec<_> = results.iter().filter_map(|r| r.get("structuredContent")).collect();
        assert!(!used.is_empty(), "{name}");
        for params in used.into_iter().map(without_nulls) {
            assert!(published.is_valid(&params), "{params}\n{tool}");
        }
    }
    for (name, params) in awkward_calls() {
        assert!(jsonschema::is_valid(&server.input(name), &params), "{name}");
    }
}

#[test]
fn a_call_is_still_checked_against_the_full_schema() {
    let server = Tool::shapes();
    let (tool, params) = (server.find(VERSIONS[1], "hand_written"), json!({ "id": 1, "level": 4 }));
    assert!(jsonschema::is_valid(&tool["inputSchema"], &params));
    assert_eq!(server.call(VERSIONS[1], &tool, vec![params])[0]["isError"], true);
}

#[test]
fn a_param_that_is_published_under_another_name_arrives_under_its_own() {
    let server = Tool::shapes();
    let tool = server.find(VERSIONS[1], "query");
    assert_eq!(tool["inputSchema"]["required"], json!(["_top_2"]));
    let results = server.call(VERSIONS[1], &tool, vec![json!({ "_top_2": "1", "_top": 2 })]);
    assert_eq!(results[0]["structuredContent"], json!({ "$top": 1, "_top": 2, "inner": null }));
}

#[test]
fn a_tools_description_says_that_it_takes_other_keys() {
    assert_contains(
        description(&Tool::shapes().find(VERSIONS[1], "shape_open")),
        "Takes other keys",
    );
}

#[test]
fn of_a_params_options_only_its_header_is_published_and_a_secret_of_the_server_is_left_out() {
    let tool = Tool::shapes().find(VERSIONS[1], "routed");
    let properties = json!({
        "region": { "type": "string", "x-mcp-header": "Region" },
        "password": { "type": "string" },
    });
    assert_eq!(tool["inputSchema"]["properties"], properties);
    assert!(!["x-wsp", "sesame"].iter().any(|text| tool.to_string().contains(text)), "{tool}");
}

#[test]
fn a_schema_that_names_its_dialect_is_published_as_it_is() {
    let published = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": { "count": { "$anchor": "count", "type": ["integer", "null"] } },
        "properties": { "$top": { "$ref": "#count" }, "zone": { "type": "string", "x-mcp-header": "Zone" } },
        "if": { "required": ["zone"] },
        "then": { "required": ["$top"] },
        "additionalProperties": false,
    });
    let mut schema = published.clone();
    schema["properties"]["$top"]["x-wsp"] = json!({ "short": "t" });
    schema["properties"]["key"] = json!({ "x-wsp": { "env": "SCHEMA_TOOL_KEY", "secret": true } });
    let server =
        Tool([vec!["env".into(), format!("VERBATIM_SCHEMA={schema}")], Tool::shapes().0].concat());
    let tool = server.find(VERSIONS[1], "verbatim");
    assert_eq!(tool["inputSchema"], published);
    let results = server.call(
        VERSIONS[1],
        &tool,
        vec![json!({ "zone": "a", "$top": 1 }), json!({ "zone": "a" })],
    );
    assert_eq!(results[0]["structuredContent"]["$top"], 1);
    assert_eq!(results[1]["isError"], true);
}
