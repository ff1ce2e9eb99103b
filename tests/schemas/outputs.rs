//! An `outputSchema` is true of every result.

use serde_json::Value;

use crate::harness::{Tool, VERSIONS, awkward_calls, items};
use crate::samples::near;

/// Making a validator also shows that every reference resolves.
fn assert_valid(tool: &Value, results: &[Value]) {
    let options = jsonschema::options().should_validate_formats(true);
    let validator = options.build(&tool["outputSchema"]).unwrap();
    assert!(!results.is_empty(), "{}", tool["name"]);
    for result in results {
        assert!(result["isError"].is_null(), "{result}");
        assert!(validator.is_valid(&result["structuredContent"]), "{result}\n{tool}");
    }
}

#[test]
fn every_result_is_valid_against_its_tools_output_schema() {
    let (server, mut random) = (Tool::shapes(), fastrand::Rng::with_seed(5));
    for method in items(&server.help("json")) {
        let (name, full) = (method["name"].as_str().unwrap(), &method["input_schema"]);
        for version in VERSIONS.into_iter().filter(|_| name.starts_with("shape_")) {
            let tool = server.find(version, name);
            let samples =
                (0..100).map(|_| near(&mut random, full, full, 6)).filter(Value::is_object);
            let mut results = server.call(version, &tool, samples.collect());
            results.retain(|result| result["isError"].is_null());
            assert_valid(&tool, &results);
        }
    }
}

#[test]
fn no_format_or_pattern_fails_a_right_result() {
    let server = Tool::shapes();
    for (name, params) in awkward_calls() {
        for version in VERSIONS {
            let tool = server.find(version, name);
            assert_valid(&tool, &server.call(version, &tool, vec![params.clone()]));
        }
    }
}

#[test]
fn an_output_schema_has_no_union_at_its_root_and_nothing_of_rusts() {
    for tool in VERSIONS.into_iter().flat_map(|version| Tool::shapes().list(version)) {
        let schema = &tool["outputSchema"];
        assert!(["oneOf", "anyOf", "allOf"].iter().all(|key| schema.get(key).is_none()), "{tool}");
        for word in ["$schema", "\"format\"", "\"pattern", "2147483647", r#""maximum":184"#] {
            assert!(!schema.to_string().contains(word), "{word} in {schema}");
        }
    }
}
