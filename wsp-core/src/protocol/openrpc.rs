//! A list of methods as an OpenRPC document.

use serde_json::{Map, Value, json};

use crate::error::Error;
use crate::json;
use crate::method::info::MethodInfo;
use crate::schema::rebase;
use crate::schema::view::{Field, SchemaView};

/// The OpenRPC document of a tool: what `rpc.discover` answers.
pub fn openrpc(name: &str, version: &str, methods: &[MethodInfo]) -> Value {
    let mut schemas = Map::new();
    let methods: Value = methods.iter().map(|method| describe(method, &mut schemas)).collect();
    let mut document = without_methods(name, version, schemas);
    document["methods"] = methods;
    document
}

/// Appends that document a method at a time. As one tree, a long one outgrows the CPU's caches.
pub(super) fn write_openrpc(
    name: &str,
    version: &str,
    methods: impl Iterator<Item = MethodInfo>,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let mut schemas = Map::new();
    out.extend_from_slice(br#"{"methods":"#);
    json::write_each(methods.map(|method| describe(&method, &mut schemas)), out)?;
    let brace = out.len();
    json::write(&without_methods(name, version, schemas), out)?;
    out[brace] = b',';
    Ok(())
}

fn without_methods(name: &str, version: &str, schemas: Map<String, Value>) -> Value {
    let mut document = json!({ "openrpc": "1.3.2", "info": { "title": name, "version": version } });
    if !schemas.is_empty() {
        document["components"]["schemas"] = schemas.into();
    }
    document
}

fn describe(method: &MethodInfo, schemas: &mut Map<String, Value>) -> Value {
    let home = store(&method.input_schema, schemas);
    let param = |field: Field| {
        let mut param = json!({ "name": field.name, "required": field.is_required });
        if !field.schema.description().is_empty() {
            param["description"] = field.schema.description().into();
        }
        param["schema"] = field.schema.to_json();
        rebase(&mut param["schema"], &home);
        param
    };
    // The required ones come first, as OpenRPC wants.
    let params: Value =
        SchemaView::new(&method.input_schema).fields().into_iter().map(param).collect();
    let mut output = method.output_schema.clone().unwrap_or_else(|| json!({}));
    let home = store(&output, schemas);
    rebase(&mut output, &home);
    let mut described = json!({
        "name": method.name,
        "description": method.description,
        "tags": [{ "name": method.kind }],
        "paramStructure": "by-name",
        "result": { "name": "result" },
    });
    (described["params"], described["result"]["schema"]) = (params, output);
    described
}

/// Puts a schema that has references into `schemas`, and gives the pointer that they now start at.
pub(super) fn store(schema: &Value, schemas: &mut Map<String, Value>) -> String {
    let key = format!("schema{}", schemas.len() + 1);
    let (home, mut schema) = (format!("/components/schemas/{key}"), schema.clone());
    if rebase(&mut schema, &home) {
        schemas.insert(key, schema);
    }
    home
}
