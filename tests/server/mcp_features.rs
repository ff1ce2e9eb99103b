//! What MCP has beyond tools, where the conformance suite does not look.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};
use wsp_core::{Context, Error, Limits, LogLevel, Method, Protocol, Registry, Server, Session};

use crate::peer::{notification, request};
use crate::support::{assert_contains, eventually};

const TASKS: &str = "io.modelcontextprotocol/tasks";

/// A client whose requests each run on a thread of their own, and whose replies join all else
/// that it is sent.
struct Client {
    session: Arc<Session>,
    sender: mpsc::Sender<Value>,
    inbox: Receiver<Value>,
    meta: Value,
}

impl Client {
    fn stateless(server: &Server, capabilities: Value) -> Self {
        let (sender, inbox) = mpsc::channel();
        let theirs = sender.clone();
        let send =
            move |message: &[u8]| drop(theirs.send(serde_json::from_slice(message).unwrap()));
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": capabilities,
        });
        Self { session: Arc::new(server.connect(send).unwrap()), sender, inbox, meta }
    }

    fn initialized(server: &Server, version: &str, capabilities: Value) -> Self {
        let mut client = Self::stateless(server, json!({}));
        client.meta = json!({});
        client
            .ask("initialize", json!({ "protocolVersion": version, "capabilities": capabilities }));
        client
    }

    fn send(&self, message: Value) {
        let (session, sender) = (self.session.clone(), self.sender.clone());
        std::thread::spawn(move || {
            let mut reply = Vec::new();
            session.handle(message.to_string().as_bytes(), &mut reply);
            serde_json::from_slice(&reply).map(|reply| sender.send(reply))
        });
    }

    fn receive(&self) -> Value {
        self.inbox.recv_timeout(Duration::from_secs(60)).unwrap()
    }

    /// Gives the first message that follows, which need not be the reply.
    fn ask(&self, method: &str, mut params: Value) -> Value {
        params["_meta"] = self.meta.clone();
        self.send(request(1, method, params));
        self.receive()
    }

    fn call(&self, name: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({ "name": name, "arguments": arguments }))["result"].take()
    }

    /// Calls again, with `answer` for the one question of `asked`.
    fn answer(&self, name: &str, arguments: Value, asked: &Value, answer: Value) -> Value {
        let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
        let (state, answers) = (&asked["requestState"], json!({ key: answer }));
        let params = json!({ "name": name, "arguments": arguments, "requestState": state, "inputResponses": answers });
        self.ask("tools/call", params)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.session.close();
    }
}

fn server(methods: impl IntoIterator<Item = Method>, limits: Limits) -> Server {
    let registry = Registry::new().with_methods(methods).unwrap().with_limits(limits);
    Server::new(registry).protocol(Protocol::Mcp)
}

fn plain(name: &str) -> Method {
    let own = name.to_owned();
    Method::new(name, move |_, _| Ok(own.clone()))
}

/// A method that asks to go on, and how often its code before and after the question has run.
fn confirming() -> (Method, Arc<[AtomicUsize; 2]>) {
    let counts = Arc::new([0, 0].map(AtomicUsize::new));
    let theirs = counts.clone();
    let handler = move |_, context: &Context| {
        theirs[0].fetch_add(1, SeqCst);
        let answer = context.confirm("Go on?");
        theirs[1].fetch_add(1, SeqCst);
        answer
    };
    (Method::new("wipe", handler), counts)
}

fn yes() -> Value {
    json!({ "action": "accept", "content": { "confirm": true } })
}

fn forms() -> Value {
    json!({ "elicitation": {} })
}

#[test]
fn a_stateless_question_runs_the_code_before_it_once_and_its_state_serves_once() {
    let (method, counts) = confirming();
    let client = Client::stateless(&server([method, plain("other")], Limits::default()), forms());
    let arguments = json!({ "a": 1, "b": 2 });
    let asked = client.call("wipe", arguments.clone());
    assert_eq!(asked["resultType"], "input_required");
    assert!(!asked.to_string().contains("x-wsp"));
    for (name, other) in [("wipe", json!({ "a": 9, "b": 2 })), ("other", arguments.clone())] {
        assert_eq!(client.answer(name, other, &asked, yes())["error"]["code"], -32602);
    }
    let again =
        client.answer("wipe", arguments.clone(), &asked, json!({ "action": 5 }))["result"].take();
    assert_eq!(again["inputRequests"], asked["inputRequests"]);
    assert_eq!(client.answer("wipe", arguments.clone(), &asked, yes())["error"]["code"], -32602);
    let reply = client.answer("wipe", arguments.clone(), &again, yes());
    assert_eq!(reply["result"]["structuredContent"], true);
    assert_eq!(client.answer("wipe", arguments, &again, yes())["error"]["code"], -32602);
    assert_eq!(counts[0].load(SeqCst), 1);
}

#[test]
fn a_confirmation_cannot_be_given_before_it_is_asked() {
    let client = Client::stateless(&server([confirming().0], Limits::default()), forms());
    let earlier = client.call("wipe", json!({}));
    let key = earlier["inputRequests"].as_object().unwrap().keys().next().unwrap();
    let answers = json!({ "confirm": yes(), key: yes() });
    let reply = client.ask("tools/call", json!({ "name": "wipe", "inputResponses": answers }));
    assert_eq!(reply["result"]["resultType"], "input_required");
}

#[test]
fn a_client_that_cannot_answer_gets_an_error_and_never_a_yes() {
    let server = server([confirming().0], Limits::default());
    let reply = Client::stateless(&server, json!({ "elicitation": { "url": {} } }))
        .ask("tools/call", json!({ "name": "wipe" }));
    assert_eq!(reply["error"]["code"], -32021);
    assert_eq!(
        reply["error"]["data"]["requiredCapabilities"],
        json!({ "elicitation": { "form": {} } })
    );
    let result = Client::initialized(&server, "2025-11-25", json!({})).call("wipe", json!({}));
    assert_eq!(result["isError"], true);
}

#[test]
fn a_session_is_asked_by_a_request_from_the_server() {
    let client =
        Client::initialized(&server([confirming().0], Limits::default()), "2025-11-25", forms());
    let question = client.ask("tools/call", json!({ "name": "wipe" }));
    assert_eq!(question["method"], "elicitation/create");
    client
        .send(json!({ "jsonrpc": "2.0", "id": question["id"], "result": { "action": "decline" } }));
    assert_eq!(client.receive()["result"]["structuredContent"]["result"], false);
}

#[test]
fn questions_are_limited_and_end_with_their_client() {
    let ((method, counts), mut limits) = (confirming(), Limits::default());
    limits.questions = 1;
    let server = server([method], limits);
    let [first, second] = [(); 2].map(|()| Client::stateless(&server, forms()));
    first.call("wipe", json!({}));
    let refusal = second.ask("tools/call", json!({ "name": "wipe" }));
    assert_contains(refusal["error"]["message"].as_str().unwrap(), "'questions' is 1");
    drop(first);
    eventually("both handlers have returned", || counts[1].load(SeqCst) == 2);
    assert_eq!(second.call("wipe", json!({}))["resultType"], "input_required");
}

#[test]
fn a_task_tells_its_subscribers_and_can_be_cancelled() {
    let has_returned = Arc::new(AtomicUsize::new(0));
    let theirs = has_returned.clone();
    let method = Method::new("wait", move |_, context| {
        context.start_task()?;
        context.progress("waiting");
        context.cancel_token().wait(None);
        Ok(theirs.fetch_add(1, SeqCst))
    });
    let server = server([method], Limits::default());
    let [client, watcher] =
        [(); 2].map(|()| Client::stateless(&server, json!({ "extensions": { TASKS: {} } })));
    let task = json!({ "taskId": client.call("wait", json!({}))["taskId"] });
    let get = || client.ask("tasks/get", task.clone())["result"].take();
    eventually("the progress shows", || get()["statusMessage"] == "waiting");
    let filter = json!({ "notifications": { "taskIds": [task["taskId"], "unknown"] } });
    let accepted = watcher.ask("subscriptions/listen", filter)["params"]["notifications"].take();
    assert_eq!(accepted, json!({ "taskIds": [task["taskId"]] }));
    client.ask("tasks/cancel", task.clone());
    assert_eq!(watcher.receive()["params"]["status"], "cancelled");
    eventually("the handler has returned", || has_returned.load(SeqCst) == 1);
    assert_eq!(get()["status"], "cancelled");
}

#[test]
fn clients_hear_of_the_changes_that_they_asked_for_and_see_the_new_methods() {
    let server =
        server([plain("old"), plain("page").with_resource("doc://page")], Limits::default());
    let session = Client::initialized(&server, "2025-11-25", json!({}));
    session.ask("resources/subscribe", json!({ "uri": "doc://page" }));
    let listener = Client::stateless(&server, json!({}));
    listener.ask("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true } }));
    let wsp = Client::stateless(&server.clone().protocol(Protocol::Wsp), json!({}));
    wsp.ask("initialize", json!({ "changes": true }));

    let handle = server.handle();
    handle.resource_updated("doc://other");
    handle.resource_updated("doc://page");
    assert!(handle.set_registry(Registry::new().with_methods([plain("exit")]).unwrap()).is_err());
    handle.set_registry(Registry::new().with_methods([plain("new")]).unwrap()).unwrap();
    assert_eq!(session.receive()["params"], json!({ "uri": "doc://page" }));
    assert_eq!(session.receive()["method"], "notifications/tools/list_changed");
    assert_eq!(session.receive()["method"], "notifications/resources/list_changed");
    assert_eq!(session.call("new", json!({}))["content"][0]["text"], "new");
    assert_eq!(wsp.receive()["method"], "$/methodsChanged");
    assert_eq!(wsp.ask("old", json!({}))["error"]["code"], -32601);
    let heard = listener.receive();
    assert_eq!(heard["method"], "notifications/tools/list_changed");
    assert_eq!(heard["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"], 1);

    let cancel = notification("notifications/cancelled", json!({ "requestId": 1 }));
    listener.session.handle(cancel.to_string().as_bytes(), &mut Vec::new());
    handle.set_registry(handle.registry()).unwrap();
    assert!(listener.ask("tools/list", json!({}))["result"]["tools"].is_array());
}

#[test]
fn the_end_of_input_answers_an_open_subscription() {
    let mut peer = crate::peer::Peer::spawn(&["--mcp"]);
    let meta = Client::stateless(&server([], Limits::default()), json!({})).meta.clone();
    peer.send(request(7, "subscriptions/listen", json!({ "notifications": {}, "_meta": meta })));
    assert_eq!(peer.receive()["method"], "notifications/subscriptions/acknowledged");
    peer.close_input();
    assert_eq!(peer.receive()["result"]["_meta"]["io.modelcontextprotocol/subscriptionId"], 7);
}

#[test]
fn a_long_list_comes_in_pages_and_a_false_cursor_is_refused() {
    let methods = (0..2500).map(|number| plain(&format!("tool{number:04}")));
    let client = Client::stateless(&server(methods, Limits::default()), json!({}));
    let (mut names, mut params) = (Vec::new(), Some(json!({})));
    while let Some(asked) = params {
        let page = client.ask("tools/list", asked)["result"].take();
        names.extend(page["tools"].as_array().unwrap().iter().map(|tool| tool["name"].to_string()));
        params = page.get("nextCursor").map(|cursor| json!({ "cursor": cursor }));
    }
    assert!(names.len() == 2500 && names.is_sorted_by(|a, b| a < b));
    for cursor in [json!("AAAA"), json!("!"), json!(3)] {
        assert_eq!(client.ask("tools/list", json!({ "cursor": cursor }))["error"]["code"], -32602);
    }
}

#[test]
fn a_uri_gives_typed_params_and_none_that_leads_out_of_a_folder() {
    let echo = |name, uri: &str, properties: Value| {
        Method::new(name, |params, _| Ok(params))
            .with_resource(uri)
            .with_input_schema(move || json!({ "type": "object", "properties": properties }))
    };
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let methods = [
        echo("note", "notes://{name}{?line}", json!({ "name": text, "line": number })),
        echo("file", "file:///{+path}", json!({ "path": text })),
        Method::new("gone", |_, _| Ok(None::<String>)).with_resource("notes://gone"),
        Method::new("lost", |_, _| Err::<(), _>(Error::new(404, "lost")))
            .with_resource("notes://lost"),
    ];
    let server = server(methods, Limits::default());
    let client = Client::stateless(&server, json!({}));
    let read = |uri| client.ask("resources/read", json!({ "uri": uri }));
    let params = |uri| {
        let text = read(uri)["result"]["contents"][0]["text"].take();
        serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap()
    };
    assert_eq!(params("notes://to%20do?line=3"), json!({ "name": "to do", "line": 3 }));
    assert_eq!(params("file:///a/b..c"), json!({ "path": "a/b..c" }));
    let missing = "notes://a/b notes://a%2Fb notes://.. notes://%2e%2e notes://a%5Cb notes://a%00 \
        notes://%ff notes://a?other=1 notes://gone notes://lost file:///a/../../b file:////etc other://x";
    for uri in missing.split_whitespace() {
        assert_eq!(read(uri)["error"]["data"]["uri"], uri);
    }
    let session = Client::initialized(&server, "2025-11-25", json!({}));
    assert_eq!(
        session.ask("resources/read", json!({ "uri": "other://x" }))["error"]["code"],
        -32002
    );
    assert_eq!(session.ask("tools/list", json!({}))["result"]["tools"], json!([]));
}

#[test]
fn logs_go_only_to_a_client_that_wants_their_level() {
    let method = Method::new("talk", |_, context| {
        context.log(LogLevel::Debug, "detail");
        context.log(LogLevel::Error, json!({ "what": "trouble" }));
        Ok(())
    });
    let mut client = Client::stateless(&server([method], Limits::default()), json!({}));
    assert_eq!(client.call("talk", json!({}))["resultType"], "complete");
    client.meta["io.modelcontextprotocol/logLevel"] = "warning".into();
    let first = client.ask("tools/call", json!({ "name": "talk" }));
    assert_eq!(first["params"], json!({ "level": "error", "data": { "what": "trouble" } }));
}

#[test]
fn searching_finds_a_tool_and_keeps_read_only_calls_apart() {
    let others =
        (0..300).map(|number| plain(&format!("other{number}")).with_description("List things."));
    let wanted = [
        plain("branch/list").with_description("Show a repository's branches.").with_read_only(true),
        plain("branch/delete").with_description("Remove a branch."),
    ];
    let client =
        Client::stateless(&server(others.chain(wanted), Limits::default()).search(true), json!({}));
    let tools = client.ask("tools/list", json!({}))["result"]["tools"].take();
    let hint =
        |tool: &Value| (tool["name"].to_string(), tool["annotations"]["readOnlyHint"].clone());
    let hints: BTreeMap<_, _> = tools.as_array().unwrap().iter().map(hint).collect();
    assert_eq!(Vec::from_iter(hints.into_values()), [true, false, true]);
    let text = |result: Value| result["content"][0]["text"].as_str().unwrap().to_owned();
    let found = text(client.call("search_tools", json!({ "query": "list branches", "limit": 2 })));
    let found = serde_json::from_str::<Value>(&found).unwrap()["tools"].take();
    assert_eq!([&found[0]["name"], &found[1]["name"]], ["branch_list", "branch_delete"]);
    let through = |proxy, name| text(client.call(proxy, json!({ "name": name, "arguments": {} })));
    assert_eq!(through("call_read_only_tool", "branch_list"), "branch/list");
    assert_contains(through("call_read_only_tool", "branch_delete"), "is not read-only");
    assert_eq!(through("call_tool", "branch_delete"), "branch/delete");
    assert_contains(through("call_tool", "branch_delet"), "branch_delete");
}

#[test]
fn only_the_version_that_has_batches_takes_one_and_arguments_must_be_an_object() {
    let server = server([plain("tool")], Limits::default());
    let batch = json!([request(1, "ping", json!({})), request(2, "ping", json!({}))]);
    let [old, new] = ["2025-03-26", "2025-06-18"]
        .map(|version| Client::initialized(&server, version, json!({})));
    [&old, &new].iter().for_each(|client| client.send(batch.clone()));
    assert_eq!(old.receive().as_array().unwrap().len(), 2);
    assert_eq!(new.receive()["error"]["code"], -32600);
    assert_eq!(
        new.ask("tools/call", json!({ "name": "tool", "arguments": [1] }))["error"]["code"],
        -32602
    );
    assert_eq!(new.ask("server/discover", json!({}))["error"]["code"], -32602);
}

#[test]
fn a_wsp_client_that_opted_in_is_asked() {
    let server = server([confirming().0], Limits::default()).protocol(Protocol::Wsp);
    let [willing, other] = [true, false].map(|questions| {
        let client = Client::stateless(&server, json!({}));
        client.ask("initialize", json!({ "questions": questions }));
        client
    });
    let question = willing.ask("wipe", json!({}));
    assert_eq!([&question["method"], &question["params"]["message"]], ["$/ask", "Go on?"]);
    willing.send(json!({ "jsonrpc": "2.0", "id": question["id"], "result": yes() }));
    assert_eq!(willing.receive()["result"], true);
    assert_eq!(other.ask("wipe", json!({}))["error"]["data"]["reason"], "cannot-ask");
}
