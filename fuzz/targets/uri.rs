//! Any URI template is refused or served, and no URI gives a param that leads out of a folder.

use serde_json::{Map, Value, json};
use wsp_core::{Method, Protocol, Registry, Server};

const TEMPLATES: [&str; 3] = ["a://{x}", "a:///{+x}", "a://{x}/b{?y}"];

pub fn fuzz(choice: u8, data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let (template, uri) = match TEMPLATES.get(usize::from(choice % 4)) {
        Some(template) => (*template, format!("a://{text}")),
        None => (&*text, text.replace(['{', '}', '+'], "")),
    };
    let is_ours = choice % 4 < 3;
    let handler = move |params: Map<String, Value>, _: &wsp_core::Context| {
        let path =
            std::path::Path::new(params.get("x").and_then(Value::as_str).unwrap_or_default());
        let leads_out = path.is_absolute() || path.iter().any(|part| part == "..");
        Ok(if is_ours && leads_out { "leads out" } else { "stays" })
    };
    let schema = || json!({ "type": "object", "properties": { "x": { "type": "string" } } });
    let registry = Registry::new().with_methods([Method::new("m", handler)
        .with_resource(template)
        .with_input_schema(schema)]);
    let Ok(session) = Server::new(registry.unwrap()).protocol(Protocol::Mcp).session() else {
        return;
    };
    session.handle(br#"{"jsonrpc":"2.0","id":0,"method":"initialize"}"#, &mut Vec::new());
    let read =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": { "uri": uri } });
    let mut reply = Vec::new();
    session.handle(read.to_string().as_bytes(), &mut reply);
    let reply: Value = serde_json::from_slice(&reply).unwrap();
    assert_ne!(reply["result"]["contents"][0]["text"], "leads out");
}
