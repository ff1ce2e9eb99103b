//! A list of methods as an OpenRPC document.

use serde_json::{Map, Value, json};

use crate::method::info::MethodInfo;
use crate::schema::{members, rebase};

/// The OpenRPC document of a tool: what `rpc.discover` answers.
pub fn openrpc(name: &str, version: &str, methods: &[MethodInfo]) -> Value {
    let mut schemas = Map::new();
    let methods: Value = methods.iter().map(|method| describe(method, &mut schemas)).collect();
    let mut document = json!({ "openrpc": "1.3.2", "info": { "title": name, "version": version } });
    document["methods"] = methods;
    if !schemas.is_empty() {
        document["components"] = json!({ "schemas": schemas });
    }
    document
}

fn describe(method: &MethodInfo, schemas: &mut Map<String, Value>) -> Value {
    let input = embed(&method.input_schema, schemas);
    let param = |(name, (schema, required)): (String, (Value, bool))| {
        let mut param = json!({ "name": name, "required": required });
        if let Some(description) = schema.get("description") {
            param["description"] = description.clone();
        }
        param["schema"] = schema;
        param
    };
    let mut params: Vec<_> = members(&input).into_iter().map(param).collect();
    // OpenRPC wants the required ones first.
    params.sort_by_key(|param| param["required"] == false);
    let output = method.output_schema.as_ref().map_or(json!({}), |schema| embed(schema, schemas));
    let mut described = json!({
        "name": method.name,
        "description": method.description,
        "tags": [{ "name": method.kind }],
        "paramStructure": "by-name",
        "result": { "name": "result" },
    });
    (described["params"], described["result"]["schema"]) = (params.into(), output);
    described
}

/// `schema`, fit to stand inside the document. One with references also goes into `schemas`.
fn embed(schema: &Value, schemas: &mut Map<String, Value>) -> Value {
    let key = format!("schema{}", schemas.len() + 1);
    let mut schema = schema.clone();
    if rebase(&mut schema, &format!("/components/schemas/{key}")) {
        schemas.insert(key, schema.clone());
    }
    schema
}
