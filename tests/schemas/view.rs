//! `SchemaView`, on schemas that no Rust type gives.

use serde_json::{Map, json};
use wsp_core::{JsonType, SchemaView};

#[test]
fn what_every_branch_requires_through_one_reference_is_required() {
    let branch =
        |key: &str| json!({ "$ref": "#/$defs/base", "properties": { key: {} }, "required": [key] });
    let base = json!({ "properties": { "id": { "type": "string" } }, "required": ["id"] });
    let schema = json!({ "$defs": { "base": base }, "oneOf": [branch("a"), branch("b")] });
    let fields = SchemaView::new(&schema).fields();
    let fields: Vec<_> = fields.iter().map(|field| (field.name, field.is_required)).collect();
    assert_eq!(fields, [("id", true), ("a", false), ("b", false)]);
}

#[test]
fn one_branch_does_not_narrow_a_field_for_all() {
    let schema = json!({
        "properties": { "size": { "type": "number" } },
        "anyOf": [{ "properties": { "size": { "const": 1 } } }, { "required": ["other"] }],
    });
    let size = &SchemaView::new(&schema).fields()[0].schema;
    assert_eq!((size.only_type(), size.is_enum()), (Some(JsonType::Number), false));
}

#[test]
fn only_a_map_or_a_bare_object_takes_other_keys() {
    for (schema, takes) in [
        (json!({ "type": "object" }), true),
        (json!({ "properties": {} }), false),
        (json!({ "additionalProperties": false }), false),
        (json!({ "oneOf": [{ "properties": {} }], "unevaluatedProperties": true }), true),
        (json!({ "properties": {}, "patternProperties": { "^a": {} } }), true),
    ] {
        assert_eq!(SchemaView::new(&schema).other_keys().is_some(), takes, "{schema}");
    }
}

#[test]
fn references_that_loop_or_multiply_are_cut_short() {
    let twice = |next: u8| {
        let reference = json!({ "$ref": format!("#/$defs/{}", next % 60) });
        json!({ "anyOf": [reference, reference], "properties": { "a": reference } })
    };
    let definitions: Map<_, _> = (0..60).map(|n| (n.to_string(), twice(n + 1))).collect();
    let schema = json!({ "$defs": definitions, "$ref": "#/$defs/0" });
    let view = SchemaView::new(&schema);
    assert_eq!((view.fields().len(), view.variants().len()), (1, 0));
}
