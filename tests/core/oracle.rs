//! Our checks agree with the `jsonschema` crate on the schema that we publish.

use fastrand::Rng;
use serde_json::{Map, Value, json};
use wsp_core::{Method, Registry, code};

use crate::samples::{KEYS, any, is_allowed_by_schema, near, pick};

/// Compares verdicts on values near the method's schema, and gives how many were valid.
fn compare(registry: &Registry, method: &Method, random: &mut Rng, samples: usize) -> usize {
    let schema = method.input_schema();
    let oracle = jsonschema::validator_for(schema).unwrap();
    let values =
        std::iter::repeat_with(|| near(random, schema, schema, 7)).filter(Value::is_object);
    let agree = |value: &Value| {
        let outcome = registry.dispatch(method.name(), value.clone());
        assert_eq!(
            is_allowed_by_schema(&outcome),
            oracle.is_valid(value),
            "{value}\n{schema}\n{outcome:?}"
        );
        assert!(outcome.as_ref().err().is_none_or(|error| error.code() == code::INVALID_PARAMS));
        outcome.is_ok()
    };
    values.take(samples).filter(agree).count()
}

#[test]
fn typed_params_are_accepted_exactly_when_their_schema_allows() {
    let (registry, mut random) = (Registry::linked().unwrap(), Rng::with_seed(2));
    let shapes: Vec<_> =
        registry.methods().iter().filter(|m| m.name().starts_with("shape_")).collect();
    assert_eq!(shapes.len(), 7);
    for method in shapes {
        let valid = compare(&registry, method, &mut random, 2000);
        assert!((200..1800).contains(&valid), "{}: {valid} valid samples", method.name());
    }
}

#[test]
fn any_schema_of_the_known_keywords_is_enforced_exactly() {
    let (mut random, mut valid) = (Rng::with_seed(3), 0);
    for _ in 0..600 {
        let schema = json!({ "type": "object", "properties": { "a": schema(&mut random, 3) }, "required": ["a"] });
        let method = Method::new("m", |_, _| Ok(())).with_input_schema(move || schema.clone());
        let registry = Registry::new().with_methods([method]).unwrap();
        valid += compare(&registry, &registry.methods()[0], &mut random, 30);
    }
    assert!((3000..15_000).contains(&valid), "{valid} valid samples");
}

fn schema(random: &mut Rng, depth: u8) -> Value {
    if depth == 0 {
        return pick(
            random,
            &[
                json!(true),
                json!(false),
                json!({ "type": "integer" }),
                json!({ "const": "a" }),
                json!({ "$ref": "#" }),
            ],
        );
    }
    let mut keywords = Map::new();
    let kinds = ["null", "boolean", "integer", "number", "string", "array", "object"];
    for _ in 0..random.u8(1..5) {
        let inner = |random: &mut Rng| schema(random, depth - 1);
        let several =
            |random: &mut Rng| (0..random.u8(1..4)).map(|_| inner(random)).collect::<Value>();
        let (keyword, value) = match random.u8(..15) {
            0 | 1 => ("type", pick(random, &kinds).into()),
            2 => ("type", json!([pick(random, &kinds[..3]), pick(random, &kinds[3..])])),
            3 => (
                pick(random, &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]),
                pick(random, &[json!(1), json!(2.0), json!(0.5)]),
            ),
            4 => (
                pick(
                    random,
                    &[
                        "minLength",
                        "maxLength",
                        "minItems",
                        "maxItems",
                        "minProperties",
                        "maxProperties",
                    ],
                ),
                random.u8(..3).into(),
            ),
            5 => ("pattern", pick(random, &["^a", r"\w$", r"\s", "^.$"]).into()),
            6 => ("enum", json!([any(random, 1), any(random, 0)])),
            7 => pick(
                random,
                &[("uniqueItems", json!(true)), ("const", json!("a")), ("const", json!(2))],
            ),
            8 | 9 => (
                pick(random, &["items", "additionalProperties", "unevaluatedProperties", "not"]),
                inner(random),
            ),
            10 | 11 => (pick(random, &["oneOf", "anyOf", "allOf", "prefixItems"]), several(random)),
            12 => ("patternProperties", json!({ "^z": inner(random), "z$": inner(random) })),
            13 => {
                keywords.insert(pick(random, &["then", "else"]).into(), inner(random));
                ("if", inner(random))
            }
            _ => {
                let key = pick(random, &KEYS[..4]);
                keywords.insert("type".into(), "object".into());
                keywords.insert(
                    "required".into(),
                    if random.bool() { json!([key]) } else { json!([]) },
                );
                ("properties", json!({ key: inner(random), "b": inner(random) }))
            }
        };
        keywords.insert(keyword.into(), value);
    }
    keywords.into()
}

#[test]
fn every_place_that_the_oracle_blames_in_a_list_is_reported() {
    let (registry, mut random) = (Registry::linked().unwrap(), Rng::with_seed(7));
    let schema = registry.find("shape_tree").unwrap().input_schema();
    let oracle = jsonschema::validator_for(schema).unwrap();
    fn tree(random: &mut Rng, depth: u8) -> Value {
        let children: Value = (0..random.u8(..=depth)).map(|_| tree(random, depth - 1)).collect();
        json!({ "a": if random.u8(..8) == 0 { json!("x") } else { json!(1) }, "b": children })
    }
    for params in (0..500).map(|_| tree(&mut random, 4)) {
        let mut expected: Vec<_> =
            oracle.iter_errors(&params).map(|error| error.instance_path().to_string()).collect();
        let error = json!(registry.dispatch("shape_tree", params).err());
        let details = error["data"]["details"].as_array().into_iter().flatten();
        let reported: Vec<_> = details.map(|detail| detail["pointer"].as_str().unwrap()).collect();
        expected.sort();
        assert_eq!(reported, expected);
    }
}
