//! MCP's requests, in both generations.

use serde_json::{Value, json};

use crate::client::{Client, Request, Response};

const STATELESS: &str = "2026-07-28";
const HANDSHAKE: &str = "2025-11-25";

pub fn message(id: u64, method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
}

pub fn notification(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "method": method, "params": params })
}

/// The params of `tools/call`, from a client that wants progress.
pub fn tool(name: &str, arguments: Value) -> Value {
    json!({ "name": name, "arguments": arguments, "_meta": { "progressToken": "p" } })
}

/// A call of the conformance example that asks a question, which [`answer`] answers.
pub fn asking() -> Value {
    tool("test_elicitation", json!({ "message": "Who?" }))
}

pub fn answer() -> Value {
    json!({ "action": "accept", "content": { "username": "ada", "email": "ada@example.com" } })
}

/// [`asking`] again, with the answer to the question in `reply`.
pub fn answering(reply: &Value) -> Value {
    let (mut params, result) = (asking(), &reply["result"]);
    let key = result["inputRequests"].as_object().and_then(|all| all.keys().next());
    params["inputResponses"] = json!({ key.unwrap_or_else(|| panic!("{reply}")): answer() });
    params["requestState"] = result["requestState"].clone();
    params
}

/// The text of a tool's result.
#[track_caller]
pub fn text(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"))
}

impl Client {
    fn post_mcp(&self, version: &str, message: Value) -> Request {
        let request = self.post("/mcp", message).header("mcp-protocol-version", version);
        request.header("accept", "application/json, text/event-stream")
    }

    /// A request of the stateless generation, with the id 1.
    pub fn stateless(&self, method: &str, mut params: Value) -> Request {
        let name = params["name"].as_str().or(params["taskId"].as_str()).map(String::from);
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = STATELESS.into();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
            json!({ "elicitation": {}, "extensions": { "io.modelcontextprotocol/tasks": {} } });
        let request = self.post_mcp(STATELESS, message(1, method, params));
        let request = request.header("mcp-method", method);
        name.into_iter().fold(request, |request, name| request.header("mcp-name", name))
    }

    pub fn call(&self, params: Value) -> Request {
        self.stateless("tools/call", params)
    }

    /// Opens a subscription to changes of the tools, and reads its acknowledgement.
    pub fn listen(&self) -> Response {
        let filter = json!({ "notifications": { "toolsListChanged": true } });
        let mut stream = self.stateless("subscriptions/listen", filter).send();
        assert_eq!(stream.message()["method"], "notifications/subscriptions/acknowledged");
        stream
    }

    pub fn initialize(&self) -> Request {
        let params = json!({
            "protocolVersion": HANDSHAKE,
            "capabilities": { "elicitation": {} },
            "clientInfo": { "name": "test", "version": "1" },
        });
        self.post_mcp(HANDSHAKE, message(0, "initialize", params))
    }

    #[track_caller]
    pub fn session(&self) -> Session {
        let mut response = self.initialize().send();
        assert_eq!(response.reply(200)["result"]["protocolVersion"], HANDSHAKE);
        let id = response.header("mcp-session-id").unwrap().into();
        let session = Session { client: self.clone(), id };
        session.tell(notification("notifications/initialized", json!({})));
        session
    }
}

pub struct Session {
    client: Client,
    pub id: String,
}

impl Session {
    pub fn post(&self, message: Value) -> Request {
        self.client.post_mcp(HANDSHAKE, message).header("mcp-session-id", &self.id)
    }

    /// A request with no body.
    pub fn request(&self, method: &str) -> Request {
        self.client.request(method, "/mcp").header("mcp-session-id", &self.id)
    }

    pub fn call(&self, id: u64, params: Value) -> Request {
        self.post(message(id, "tools/call", params))
    }

    pub fn ping(&self) -> Response {
        self.post(message(0, "ping", json!({}))).send()
    }

    /// Sends a message that gets no reply.
    #[track_caller]
    fn tell(&self, message: Value) {
        let mut response = self.post(message).send();
        assert_eq!((response.status, &*response.text()), (202, ""));
    }

    pub fn cancel(&self, id: u64) {
        self.tell(notification("notifications/cancelled", json!({ "requestId": id })));
    }

    /// Answers the question that comes next on `stream`.
    #[track_caller]
    pub fn answer(&self, stream: &mut Response) {
        let question = stream.message();
        assert_eq!(question["method"], "elicitation/create");
        self.tell(json!({ "jsonrpc": "2.0", "id": question["id"], "result": answer() }));
    }

    #[track_caller]
    pub fn end(&self) {
        assert_eq!(self.request("DELETE").send().status, 204);
    }
}
