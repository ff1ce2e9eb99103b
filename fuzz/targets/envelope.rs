//! A message is a parse error exactly when serde_json says so, and every reply is well-formed.

use std::sync::LazyLock;

use serde_json::Value;
use wsp_core::{Protocol, Registry, Server};

static REGISTRY: LazyLock<Registry> =
    LazyLock::new(|| Registry::linked().unwrap().serve_only(|name| name == "shape_tree"));

pub fn fuzz(choice: u8, message: &[u8]) {
    let protocol = [Protocol::Lines, Protocol::Wsp, Protocol::Mcp][usize::from(choice % 3)];
    let (session, mut reply) =
        (Server::new(REGISTRY.clone()).protocol(protocol).session().unwrap(), Vec::new());
    if choice > 127 {
        session.handle(br#"{"jsonrpc":"2.0","id":0,"method":"initialize"}"#, &mut Vec::new());
    }
    session.handle(message, &mut reply);
    let parsed =
        serde_json::from_slice(message.strip_prefix("\u{feff}".as_bytes()).unwrap_or(message));
    if crate::is_beyond_comparing(message, &parsed) {
        return;
    }
    assert!(!reply.contains(&b'\n'));
    let replies =
        if reply.is_empty() { vec![] } else { entries(serde_json::from_slice(&reply).unwrap()) };
    for reply in &replies {
        assert!(reply["jsonrpc"] == "2.0");
        let id = reply.get("id");
        assert!(if protocol == Protocol::Mcp { id != Some(&Value::Null) } else { id.is_some() });
        assert_ne!(reply.get("result").is_some(), reply["error"]["message"].is_string());
    }
    assert_eq!(replies.iter().any(|reply| reply["error"]["code"] == -32700), parsed.is_err());
    // Of MCP's versions, only one that is not agreed on here has batches.
    if protocol == Protocol::Mcp && parsed.as_ref().is_ok_and(Value::is_array) {
        return assert_eq!(replies.len(), 1);
    }
    let Ok(requests) = parsed.map(entries) else { return };
    let owed = requests
        .iter()
        .filter(|request| request.get("id").is_some() && request.get("method").is_some());
    assert!((owed.count()..=requests.len().max(1)).contains(&replies.len()));
}

fn entries(message: Value) -> Vec<Value> {
    if let Value::Array(entries) = message { entries } else { vec![message] }
}
