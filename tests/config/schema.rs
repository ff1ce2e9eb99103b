//! The published JSON Schema of the format.

use std::fs;

use serde_json::{Value, json};
use wsp_core::Config;

use crate::support::ROOT;

#[test]
fn the_published_schema_is_current() {
    let path = format!("{ROOT}/docs/config.schema.json");
    let current = format!("{:#}\n", Config::json_schema());
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        fs::write(&path, &current).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == current,
        "run `UPDATE_SCHEMA=1 cargo test --test config schema`"
    );
}

#[test]
fn the_schema_accepts_the_examples() {
    let validator = jsonschema::draft202012::new(&Config::json_schema()).unwrap();
    for example in ["hatch", "git", "cargo", "ripgrep", "sqlite", "imagemagick"] {
        let text = fs::read_to_string(format!("{ROOT}/examples/{example}/wsp.toml")).unwrap();
        validator.validate(&toml::from_str::<Value>(&text).unwrap()).unwrap();
    }
}

#[test]
fn the_schema_and_the_loader_agree_on_each_keys_type() {
    let schema = Config::json_schema();
    let validator = jsonschema::draft202012::new(&schema).unwrap();
    let keys =
        schema["properties"]["handlers"]["additionalProperties"]["properties"].as_object().unwrap();
    let values = json!([null, true, 0, 2, 1.5, "none", "{a}", ["a"], [1], [{}], [["{a}"]], {}, { "a": {} }, { "a": "b" }]);
    for key in keys.keys().map(String::as_str).chain(["other"]) {
        for value in values.as_array().unwrap() {
            let file = json!({ "handlers": { "it": { key: value } } });
            let report = Config::from_json("f", &file.to_string())
                .err()
                .map(|e| e.to_string())
                .unwrap_or_default();
            let faults = ["expected a table,", ", found ", "unknown key", "is not one of"];
            let is_mistyped = faults.iter().any(|fault| report.contains(fault));
            assert_eq!(validator.is_valid(&file), !is_mistyped, "{file}\n{report}");
        }
    }
}
