//! A list of methods as an OpenAPI document.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::openrpc::store;
use super::service::Info;
use crate::method::info::MethodInfo;
use crate::schema::each_schema;
use crate::schema::options::ParamOptions;

const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

/// The key of each error response, its name among the components, and what it means.
const ERRORS: [(&str, &str, &str); 7] = [
    ("400", "BadParams", "The params are not valid."),
    ("401", "Unauthorized", "The token is missing or not valid."),
    ("403", "Forbidden", "The token lacks the scope, or the origin or host is not allowed."),
    ("413", "TooLarge", "The body is too large."),
    ("429", "TooManyCalls", "The caller is over the rate limit. See `Retry-After`."),
    ("503", "Busy", "The server is busy. See `Retry-After`."),
    ("default", "Failed", "The method failed."),
];

/// The OpenAPI 3.1 document of `POST /api/METHOD`.
pub(crate) fn openapi(info: &Info, methods: Vec<MethodInfo>, needs_token: bool) -> Value {
    let (mut schemas, mut responses, mut errors) = (Map::new(), Map::new(), Map::new());
    for (status, name, meaning) in ERRORS.into_iter().filter(|it| needs_token || it.0 != "401") {
        let error = json!({ "$ref": "#/components/schemas/Error" });
        responses.insert(name.into(), json!({ "description": meaning, "content": content(error) }));
        errors.insert(status.into(), json!({ "$ref": format!("#/components/responses/{name}") }));
    }
    let path_item = |method: MethodInfo| {
        let path = format!("/api/{}", utf8_percent_encode(&method.name, ESCAPED_IN_PATH));
        let scopes = json!([{ "bearer": method.scope.as_slice() }]);
        let mut operation = describe(method, &errors, &mut schemas);
        if needs_token {
            operation["security"] = scopes;
        }
        (path, json!({ "post": operation }))
    };
    let paths: Map<_, _> = methods.into_iter().map(path_item).collect();
    schemas.insert("Error".into(), error_schema());
    let mut document = json!({
        "openapi": "3.1.0",
        "info": { "title": info.name, "version": info.version },
        // Relative to the document, so it holds under any prefix and behind any proxy.
        "servers": [{ "url": "." }],
        "paths": paths,
        "components": { "schemas": schemas, "responses": responses },
    });
    if let Some(instructions) = &info.instructions {
        document["info"]["description"] = instructions.as_str().into();
    }
    if needs_token {
        document["components"]["securitySchemes"] =
            json!({ "bearer": { "type": "http", "scheme": "bearer" } });
    }
    document
}

fn describe(
    method: MethodInfo,
    errors: &Map<String, Value>,
    schemas: &mut Map<String, Value>,
) -> Value {
    let needs_params = method.input_schema["required"].get(0).is_some();
    let params = content(place(method.input_schema, schemas));
    let result = content(place(method.output_schema.unwrap_or_else(|| json!({})), schemas));
    let summary = method.title.as_deref().or(method.description.lines().next());
    let mut operation = json!({
        "operationId": method.name,
        "summary": summary.unwrap_or(&method.name),
        "description": method.description,
        "requestBody": { "required": needs_params, "content": params },
        "responses": errors,
    });
    operation["responses"]["200"] = json!({ "description": "The result.", "content": result });
    operation
}

fn content(schema: Value) -> Value {
    json!({ "application/json": { "schema": schema } })
}

/// What stands for `schema` in an operation: itself, or a reference to it among `schemas`.
fn place(mut schema: Value, schemas: &mut Map<String, Value>) -> Value {
    each_schema(&mut schema, &mut |schema| {
        let Some(keywords) = schema.as_object_mut() else { return };
        let is_secret = keywords.get(ParamOptions::KEYWORD).is_some_and(|it| it["secret"] == true);
        keywords.retain(|keyword, _| match keyword.as_str() {
            "default" | "examples" => !is_secret,
            _ => !keyword.starts_with(ParamOptions::KEYWORD),
        });
    });
    // References are about to start at the document, which an `$id` would hide from them.
    schema.as_object_mut().map(|keywords| keywords.remove("$id"));
    let stored = schemas.len();
    let home = store(&schema, schemas);
    if schemas.len() > stored { json!({ "$ref": format!("#{home}") }) } else { schema }
}

fn error_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "code": { "type": "integer" },
            "message": { "type": "string" },
            "data": { "description": "Details, which depend on the error." },
        },
        "required": ["code", "message"],
    })
}
