//! Asks real servers for their tools, and calls them.

use std::io::{Seek, Write};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{ROOT, program};

/// The generations of MCP: with a handshake, and without.
pub const VERSIONS: [&str; 2] = ["2025-06-18", "2026-07-28"];

/// A program, and the words that choose its methods.
pub struct Tool(pub Vec<String>);

impl Tool {
    pub fn new(name: &str, words: &[&str]) -> Self {
        let path = program(name);
        Self([&[path.to_str().unwrap()], words].concat().into_iter().map(Into::into).collect())
    }

    pub fn shapes() -> Self {
        Self::new("schema_tool", &[])
    }

    pub fn config(path: &str) -> Self {
        Self::new("wsp", &["--config", &format!("{ROOT}/{path}")])
    }

    pub fn all() -> Vec<Self> {
        let programs = ["schema_tool", "cli_tool", "lab", "words", "wsp"];
        let configs =
            ["examples/git/wsp.toml", "examples/cargo/wsp.toml", "tests/schemas/params.toml"];
        programs
            .map(|name| Self::new(name, &[]))
            .into_iter()
            .chain(configs.map(Self::config))
            .collect()
    }

    pub fn run(&self, words: &[&str], input: &str) -> String {
        let home = tempfile::tempdir().unwrap();
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]).args(words).env("HOME", home.path()).stdin(stdin);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn help(&self, format: &str) -> Value {
        serde_json::from_str(&self.run(&["help", "--format", format], "")).unwrap()
    }

    /// The result of `method` for each of `params`, in one session.
    fn ask(&self, version: &str, method: &str, params: Vec<Value>) -> Vec<Value> {
        let (mut messages, mut meta) = (Vec::new(), json!({}));
        if version == VERSIONS[0] {
            let client = json!({ "name": "test", "version": "1" });
            let params =
                json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": client });
            messages.push(json!({ "id": "hello", "method": "initialize", "params": params }));
            messages.push(json!({ "method": "notifications/initialized" }));
        } else {
            meta["io.modelcontextprotocol/protocolVersion"] = version.into();
            meta["io.modelcontextprotocol/clientCapabilities"] = json!({});
        }
        let count = params.len();
        for (id, mut params) in params.into_iter().enumerate() {
            params["_meta"] = meta.clone();
            messages.push(json!({ "id": id, "method": method, "params": params }));
        }
        let mut input = String::new();
        for mut message in messages {
            message["jsonrpc"] = "2.0".into();
            input += &format!("{message}\n");
        }
        let output = self.run(&["serve", "--mcp"], &input);
        let replies = output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let mut replies: Vec<_> = replies.filter(|reply| reply["id"].is_u64()).collect();
        replies.sort_by_key(|reply| reply["id"].as_u64());
        assert_eq!(replies.len(), count);
        replies
            .iter()
            .map(|reply| reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone())
            .collect()
    }

    pub fn list(&self, version: &str) -> Vec<Value> {
        let tools = self.ask(version, "tools/list", vec![json!({})])[0]["tools"].take();
        serde_json::from_value(tools).unwrap()
    }

    /// The tool whose name ends in `name`.
    pub fn find(&self, version: &str, name: &str) -> Value {
        let is_named = |tool: &Value| tool["name"].as_str().unwrap().ends_with(name);
        self.list(version).into_iter().find(is_named).unwrap()
    }

    pub fn input(&self, name: &str) -> Value {
        self.find(VERSIONS[1], name)["inputSchema"].take()
    }

    pub fn call(&self, version: &str, tool: &Value, arguments: Vec<Value>) -> Vec<Value> {
        let params = arguments.iter().map(|of| json!({ "name": tool["name"], "arguments": of }));
        self.ask(version, "tools/call", params.collect())
    }
}

/// Calls of [`Tool::shapes`] whose results are right, and fail their types' own schemas somewhere.
pub fn awkward_calls() -> [(&'static str, Value); 5] {
    let formats = json!({
        "id": "67e55044-10b1-426f-9247-bb680e5fe0c8",
        "url": "file:///a/[b]",
        "address": "::1",
        "at": "2024-01-31T09:30:00Z",
        "day": "2024-01-31",
        "local": "2024-01-31T09:30:00",
        "time": "09:30:00",
        "took": { "secs": 1, "nanos": 5 },
    });
    let numbers = json!({
        "small": 255,
        "signed": -1,
        "wide": 1,
        "bounded": 0,
        "ratio": 0.1,
        "distinct": [1, 2],
        "by_number": { "-1": [0.5] },
        "nothing": "null",
    });
    [
        ("formats", formats),
        ("numbers", numbers),
        ("far_future", json!({})),
        ("shape_containers", json!({ "b": [1, "x"], "e": [true, false] })),
        ("hand_written", json!({ "id": 1, "mixed": 1.5, "either": ["a"] })),
    ]
}

pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
