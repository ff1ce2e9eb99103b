//! An example that is serving, and requests to it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use ureq::http::{HeaderMap, Request};
use ureq::{Agent, Body};

use crate::issuer::{AUDIENCE, Issuer};
use crate::support::program;

pub(crate) struct Served {
    pub(crate) client: Client,
    child: Child,
    _home: TempDir,
}

#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) url: String,
    pub(crate) headers: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) text: String,
}

pub(crate) fn serve_command(example: &str) -> Command {
    let mut command = Command::new(program(example));
    command.args(["serve", "--http", "0"]);
    command
}

impl Served {
    pub(crate) fn start(example: &str, issuer: &Issuer) -> Self {
        let home = TempDir::new().unwrap();
        let mut child = serve_command(example)
            .args(["--issuer", &issuer.url, "--audience", AUDIENCE])
            .env("NOTES_DIR", home.path())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let line = lines.next().unwrap().unwrap();
        let url = line.strip_prefix("Listening on ").expect(&line).split(' ').next().unwrap();
        std::thread::spawn(move || lines.count());
        Self { client: Client { url: url.into(), headers: Vec::new() }, child, _home: home }
    }

    pub(crate) fn caller(&self, token: &str) -> Client {
        self.client.with("authorization", &format!("Bearer {token}"))
    }

    /// Calls a method of the example `conformance`.
    pub(crate) fn greet(&self, token: &str) -> Reply {
        self.caller(token).post("/api/greet", json!({}))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Client {
    pub(crate) fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name, value.into()));
        client
    }

    pub(crate) fn open(
        &self,
        method: &str,
        path: &str,
        body: Option<Value>,
    ) -> ureq::http::Response<Body> {
        let config = Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent: Agent = config.timeout_global(Some(Duration::from_secs(60))).build().into();
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        let request =
            self.headers.iter().fold(request, |it, (name, value)| it.header(*name, value));
        match body {
            Some(body) => agent.run(request.body(body.to_string()).unwrap()).unwrap(),
            None => agent.run(request.body(()).unwrap()).unwrap(),
        }
    }

    pub(crate) fn send(&self, method: &str, path: &str, body: Option<Value>) -> Reply {
        let (head, mut body) = self.open(method, path, body).into_parts();
        let text = body.read_to_string().unwrap();
        Reply { status: head.status.as_u16(), headers: head.headers, text }
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        self.send("GET", path, None)
    }

    pub(crate) fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, Some(body))
    }

    /// A request of 2026-07-28, from a client that takes tasks and questions.
    pub(crate) fn mcp(&self, method: &str, mut params: Value) -> Reply {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
            json!({ "elicitation": {}, "extensions": { "io.modelcontextprotocol/tasks": {} } });
        let name = params["name"].as_str().or(params["taskId"].as_str()).unwrap();
        let client = self.with("mcp-protocol-version", "2026-07-28").with("mcp-method", method);
        client.with("mcp-name", name).post("/mcp", request(method, params))
    }
}

pub(crate) fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

impl Reply {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    #[track_caller]
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("no {name}: {self:?}")).to_str().unwrap()
    }
}
