//! One caller never sees what is another's.

use serde_json::json;

use crate::client::{Client, Served, request};
use crate::issuer::Issuer;
use crate::support::assert_contains;

/// The server, a caller, the same caller with a newer token, and another caller.
fn callers() -> (Served, [Client; 3]) {
    let issuer = Issuer::start();
    let served = Served::start("conformance", &issuer);
    let claims = [json!({}), json!({ "jti": "newer" }), json!({ "sub": "second" })];
    let clients = claims.map(|claims| served.caller(&issuer.token(claims)));
    (served, clients)
}

fn initialize(client: &Client) -> String {
    let info = json!({ "name": "test", "version": "1" });
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info });
    client.post("/mcp", request("initialize", params)).header("mcp-session-id").into()
}

#[test]
fn a_session_is_its_callers_alone() {
    let (_served, clients) = callers();
    let id = initialize(&clients[0]);
    let [_, renewed, other] = clients.map(|client| client.with("mcp-session-id", &id));
    let ping = request("ping", json!({}));
    assert_eq!(other.post("/mcp", ping.clone()).status, 404);
    assert_eq!(other.get("/mcp").status, 404);
    assert_eq!(other.send("DELETE", "/mcp", None).status, 404);
    assert_eq!(renewed.post("/mcp", ping).json()["result"], json!({}));
}

#[test]
fn a_task_is_its_callers_alone() {
    let (_served, [owner, renewed, other]) = callers();
    let call = json!({ "name": "slow_compute", "arguments": { "seconds": 600 } });
    let id = owner.mcp("tools/call", call).json()["result"]["taskId"].take();
    let params = json!({ "taskId": id, "inputResponses": {} });
    for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
        assert_eq!(other.mcp(method, params.clone()).json()["error"]["code"], -32602);
    }
    assert_eq!(renewed.mcp("tasks/get", params).json()["result"]["status"], "working");
}

#[test]
fn a_question_is_its_callers_alone() {
    let (_served, [owner, renewed, other]) = callers();
    let mut call = json!({ "name": "test_input_required_result_elicitation", "arguments": {} });
    call["requestState"] =
        owner.mcp("tools/call", call.clone()).json()["result"]["requestState"].take();
    let answer = |client: &Client, name| {
        let mut call = call.clone();
        call["inputResponses"]["user_name"] =
            json!({ "action": "accept", "content": { "name": name } });
        client.mcp("tools/call", call)
    };
    assert_eq!(answer(&other, "second").json()["error"]["code"], -32602);
    assert_contains(answer(&renewed, "first").text, "Hello, first");
}

#[test]
fn progress_goes_to_its_caller_alone() {
    let (_served, [owner, _, other]) = callers();
    let [owner, other] = [owner, other].map(|it| it.with("mcp-session-id", &initialize(&it)));
    let mut stream = other.open("GET", "/mcp", None);
    assert_eq!(stream.status(), 200);
    let call = json!({ "name": "test_tool_with_progress", "_meta": { "progressToken": "same" } });
    let progress = |client: &Client| {
        let reply = client.post("/mcp", request("tools/call", call.clone()));
        reply.text.matches("notifications/progress").count()
    };
    std::thread::scope(|scope| {
        for client in [&owner, &other] {
            scope.spawn(|| assert_eq!(progress(client), 3));
        }
    });
    other.send("DELETE", "/mcp", None);
    assert!(!stream.body_mut().read_to_string().unwrap().contains("progress"));
}
