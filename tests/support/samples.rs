//! Random JSON that nearly fits a schema, which is where a checker is most likely to be wrong.

use fastrand::Rng;
use serde_json::{Map, Value, json};

pub const KEYS: [&str; 5] = ["a", "b", "c", "t", "z"];

pub fn pick<T: Clone>(random: &mut Rng, from: &[T]) -> T {
    from[random.usize(..from.len())].clone()
}

/// Any small value.
pub fn any(random: &mut Rng, depth: u8) -> Value {
    let kinds = ["null", "boolean", "integer", "number", "string", "array", "object"];
    let schema = json!({ "type": pick(random, &kinds[..if depth == 0 { 5 } else { 7 }]) });
    shaped(random, &schema, &schema, depth)
}

/// A value for `schema`, a part of `root`, with a mistake here and there.
pub fn near(random: &mut Rng, root: &Value, schema: &Value, depth: u8) -> Value {
    if depth == 0 || random.u8(..25) == 0 {
        any(random, depth.min(2))
    } else {
        shaped(random, root, schema, depth)
    }
}

fn shaped(random: &mut Rng, root: &Value, schema: &Value, depth: u8) -> Value {
    let mut one_of = |keyword: &str| Some(pick(random, schema.get(keyword)?.as_array()?));
    let (choice, kind) = (one_of("enum"), one_of("type"));
    let reference = schema["$ref"].as_str().and_then(|target| root.pointer(&target[1..]));
    let branch = one_of("oneOf").or(one_of("anyOf")).or(one_of("allOf")).or(reference.cloned());
    if let Some(choice) = choice.or(schema.get("const").cloned()) {
        return choice;
    }
    let branch = branch.map(|branch| near(random, root, &branch, depth));
    let kind = kind.unwrap_or(schema["type"].clone());
    match (kind.as_str(), branch) {
        (Some("object"), branch) => {
            let mut members =
                branch.and_then(|value| value.as_object().cloned()).unwrap_or_default();
            add_members(random, root, schema, depth, &mut members);
            members.into()
        }
        (_, Some(branch)) => branch,
        (Some("null"), _) => Value::Null,
        (Some("boolean"), _) => random.bool().into(),
        (Some("integer"), _) => pick(
            random,
            &[
                json!(0),
                json!(1),
                json!(1),
                json!(2),
                json!(2.0),
                json!(1),
                json!(3),
                json!(-4),
                json!(256),
                json!(u64::MAX),
            ],
        ),
        (Some("number"), _) => {
            pick(random, &[json!(0.5), json!(1), json!(2.5), json!(0.1 + 0.7), json!(-1e300)])
        }
        (Some("string"), _) => {
            pick(random, &["a", "a", "b_", "", "é", "😀\n", "\"\\", "red", "abc"]).into()
        }
        (Some("array"), _) => {
            let length = schema["minItems"]
                .as_u64()
                .filter(|_| random.u8(..5) > 0)
                .unwrap_or(random.u64(..4));
            let item =
                |index| schema["prefixItems"].get(index as usize).unwrap_or(&schema["items"]);
            (0..length).map(|index| near(random, root, item(index), depth - 1)).collect()
        }
        _ => any(random, depth.min(2)),
    }
}

fn add_members(
    random: &mut Rng,
    root: &Value,
    schema: &Value,
    depth: u8,
    members: &mut Map<String, Value>,
) {
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        let required = schema["required"].as_array().is_some_and(|keys| keys.contains(&json!(key)));
        if random.u8(..20) < if required { 19 } else { 8 } {
            members.insert(key.clone(), near(random, root, property, depth - 1));
        }
    }
    while random.u8(..6) < if schema["properties"].is_null() { 3 } else { 1 } {
        members.insert(
            pick(random, &KEYS).into(),
            near(random, root, &schema["additionalProperties"], depth - 1),
        );
    }
}

/// Whether a call's params kept to its schema. A key of another variant than the one given does,
/// and is refused all the same.
#[allow(dead_code, reason = "not every suite that has this module uses it")]
pub fn is_allowed_by_schema<T>(outcome: &Result<T, wsp_core::Error>) -> bool {
    let violations = outcome.as_ref().err().map(wsp_core::Error::violations);
    violations.is_none_or(|all| !all.is_empty() && all.iter().all(|one| one.rule() == "conflict"))
}
