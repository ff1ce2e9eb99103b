//! `serve --mcp`, in both generations of the protocol.

use serde_json::{Value, json};
use wsp_core::{Method, Protocol, Registry, Server};

use crate::peer::{Peer, notification, request};
use crate::support::{assert_contains, eventually, is_running};

struct Client {
    peer: Peer,
    /// Sent with every request.
    meta: Value,
}

impl Client {
    fn modern() -> Self {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        Self { peer: Peer::spawn(&["--mcp"]), meta }
    }

    fn legacy() -> Self {
        let mut client = Self { meta: json!({}), ..Self::modern() };
        client.ask("initialize", json!({ "protocolVersion": "2025-06-18" }));
        client.peer.send(notification("notifications/initialized", json!({})));
        client
    }

    fn ask(&mut self, method: &str, mut params: Value) -> Value {
        params["_meta"] = self.meta.clone();
        self.peer.call(method, params)
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({ "name": name, "arguments": arguments }))["result"].take()
    }

    fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(self.ask("tools/list", json!({}))["result"]["tools"].take()).unwrap()
    }

    fn tool(&mut self, name: &str) -> Value {
        self.tools().into_iter().find(|tool| tool["name"] == name).unwrap()
    }
}

#[test]
fn one_process_answers_discover_and_then_initialize() {
    let mut client = Client::modern();
    let found = client.ask("server/discover", json!({}))["result"].take();
    assert_eq!([&found["supportedVersions"][0], &found["resultType"]], ["2026-07-28", "complete"]);
    assert_eq!(found["_meta"]["io.modelcontextprotocol/serverInfo"]["version"], "0.1.0");
    for result in [found, client.ask("tools/list", json!({}))["result"].take()] {
        assert!(result["ttlMs"].is_u64() && result["cacheScope"].is_string());
    }
    for (asked, given) in
        [("2024-11-05", "2024-11-05"), ("2025-03-26", "2025-03-26"), ("1999-01-01", "2025-11-25")]
    {
        let reply = client.peer.call("initialize", json!({ "protocolVersion": asked }));
        assert_eq!(reply["result"]["protocolVersion"], given);
    }
    assert_eq!(client.peer.call("ping", json!({}))["result"], json!({}));
    assert_eq!(client.ask("ping", json!({}))["error"]["code"], -32601);
}

#[test]
fn a_request_without_a_handshake_must_name_a_version_that_we_have() {
    let mut client = Client::modern();
    assert_eq!(client.peer.call("tools/list", json!({}))["error"]["code"], -32602);
    client.meta["io.modelcontextprotocol/protocolVersion"] = "2099-01-01".into();
    let error = client.ask("tools/list", json!({}))["error"].take();
    assert_eq!(
        (&error["code"], &error["data"]["requested"]),
        (&json!(-32022), &json!("2099-01-01"))
    );
    assert_eq!(error["data"]["supported"].as_array().unwrap().len(), 5);
}

#[test]
fn only_older_clients_get_a_result_wrapped_as_an_object() {
    let pair = || json!({ "a": 1, "b": 2 });
    let content = json!([{ "type": "text", "text": "3" }]);
    let (mut legacy, mut modern) = (Client::legacy(), Client::modern());
    assert_eq!(
        legacy.call("math_add", pair()),
        json!({ "content": content, "structuredContent": { "result": 3 } })
    );
    let result = modern.call("math_add", pair());
    assert_eq!((&result["content"], &result["structuredContent"]), (&content, &json!(3)));
    assert_eq!(result["resultType"], "complete");
    assert_eq!(legacy.tool("math_add")["outputSchema"]["required"], json!(["result"]));
    assert_eq!(modern.tool("math_add")["outputSchema"]["type"], "integer");
    assert_eq!(modern.tool("math_add")["annotations"]["readOnlyHint"], true);
}

#[test]
fn failures_are_results_but_an_unknown_tool_is_an_error() {
    let mut client = Client::legacy();
    for (name, text) in [
        ("math_add", "missing required param 'a'"),
        ("fail", "testing"),
        ("explode", "panicked"),
        ("nan", "NaN"),
    ] {
        let result = client.call(name, json!({}));
        assert_eq!(result["isError"], true);
        assert!(result["content"][0]["text"].as_str().unwrap().contains(text), "{result}");
    }
    for params in [json!({ "name": "hidden" }), json!({ "name": "math/add" }), json!({})] {
        assert_eq!(client.ask("tools/call", params)["error"]["code"], -32602);
    }
}

#[test]
fn text_for_a_number_or_an_object_is_converted_on_mcp_only() {
    let mut client = Client::modern();
    assert_eq!(client.call("math_add", json!({ "a": "1", "b": 2 }))["structuredContent"], 3);
    let note = json!({ "text": "12345", "label": "true", "serial": "7", "extra": "[1]" });
    let echoed = json!({ "text": "12345", "label": "true", "serial": 7, "extra": "[1]" });
    assert_eq!(client.call("echo", note)["structuredContent"], echoed);
    let tree = client.call("shape_tree", json!({ "a": 1, "c": r#"{"a": "2"}"# }));
    assert_eq!(tree["structuredContent"]["c"]["a"], 2);
    for a in ["1000001", "1, \"b\": 2", "one"] {
        assert_eq!(client.call("math_add", json!({ "a": a, "b": 0 }))["isError"], true);
    }
    assert_eq!(
        Peer::ready().call("math/add", json!({ "a": "1", "b": 2 }))["error"]["code"],
        -32602
    );
}

#[test]
fn progress_goes_to_the_token_and_nothing_follows_a_cancel() {
    let Client { mut peer, .. } = Client::legacy();
    let arguments = crate::support::python_params(crate::peer::WITH_CHILD);
    peer.send(request(
        1,
        "tools/call",
        json!({ "name": "shell", "arguments": arguments, "_meta": { "progressToken": "p" } }),
    ));
    let progress = peer.receive();
    assert_eq!(
        [&progress["method"], &progress["params"]["progressToken"]],
        ["notifications/progress", "p"]
    );
    let grandchild = progress["params"]["message"].as_str().unwrap().trim().parse().unwrap();
    peer.send(notification("notifications/cancelled", json!({ "requestId": 1 })));
    eventually("the grandchild is gone", || !is_running(grandchild));
    peer.close_input();
    assert_eq!((peer.rest(), peer.wait().code()), (vec![], Some(0)));
}

#[test]
fn two_methods_with_one_tool_name_are_refused_at_start() {
    let methods = ["a/b", "a_b"].map(|name| Method::new(name, |_, _| Ok(())));
    let server = Server::new(Registry::new().with_methods(methods).unwrap());
    assert_eq!(server.check(), Ok(()));
    let error =
        server.protocol(Protocol::Mcp).serve(std::io::empty(), std::io::sink()).unwrap_err();
    assert!(error.message().contains("'a/b' and 'a_b'"));
}

#[test]
fn no_reply_has_a_null_id() {
    let Client { mut peer, .. } = Client::legacy();
    for body in ["not json", "[]", "7", r#"{"jsonrpc": "2.0", "id": null, "method": "ping"}"#] {
        peer.send_text(body);
        let reply = peer.receive();
        assert!(reply.get("id").is_none() && reply["error"]["code"].is_i64(), "{reply}");
    }
    peer.send_text(
        r#"{"jsonrpc": "2.0", "id": 4, "method": "tools/call", "params": {"name": "\ud83d"}}"#,
    );
    assert_eq!(peer.receive()["id"], 4);
}

#[test]
fn a_panic_while_a_schema_is_built_fails_one_request() {
    let plain = |name| Method::new(name, |_, _| Ok(json!({})));
    let methods = [
        plain("input").with_input_schema(|| panic!()),
        plain("output").with_output_schema(|| panic!()),
        plain("well"),
    ];
    let session = Server::new(Registry::new().with_methods(methods).unwrap())
        .protocol(Protocol::Mcp)
        .session()
        .unwrap();
    let ask = |method, params| {
        let mut reply = Vec::new();
        session.handle(request(1, method, params).to_string().as_bytes(), &mut reply);
        String::from_utf8(reply).unwrap()
    };
    ask("initialize", json!({}));
    for name in ["input", "output"] {
        assert_contains(ask("tools/call", json!({ "name": name })), "-32603");
    }
    assert_contains(ask("tools/list", json!({})), "-32603");
    assert_contains(ask("tools/call", json!({ "name": "well" })), "structuredContent");
}
