//! A config behind `serve --mcp`: what it says of itself, its default cap, and saving it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::eventually;
use crate::{Folder, answer, assert_contains};

struct Server {
    child: Child,
    messages: Receiver<Value>,
    hello: Value,
}

impl Server {
    /// Serves `wsp.toml`, and logs to `log`.
    fn start(folder: &Folder, flags: &[&str]) -> Self {
        let mut wsp = folder.wsp();
        wsp.args(["--config=wsp.toml", "serve", "--mcp"]).args(flags);
        let log = File::create(folder.path("log")).unwrap();
        let mut child =
            wsp.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let (lines, (send, messages)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            lines.map(|line| line.unwrap().parse().unwrap()).try_for_each(|it| send.send(it))
        });
        let mut server = Self { child, messages, hello: Value::Null };
        let client = json!({ "name": "test", "version": "0" });
        let hello =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        server.hello = server.request("initialize", hello);
        server.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        server
    }

    fn send(&self, message: Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    #[track_caller]
    fn next(&self) -> Value {
        self.messages.recv_timeout(Duration::from_secs(60)).unwrap()
    }

    #[track_caller]
    fn request(&self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let mut reply = self.next();
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }

    #[track_caller]
    fn text(&self, tool: &str, arguments: Value) -> String {
        let result = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        result["content"][0]["text"].as_str().unwrap().into()
    }

    /// Waits to be told of a change, and gives the names of the tools.
    #[track_caller]
    fn changed_tools(&self) -> Vec<Value> {
        assert_eq!(self.next()["method"], "notifications/tools/list_changed");
        let list = self.request("tools/list", json!({}));
        list["tools"].as_array().unwrap().iter().map(|tool| tool["name"].clone()).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}

fn entry(name: &str) -> String {
    format!("[handlers.{name}]\ncommand = ['echo', '{name}']\nresult = 'text'\nread_only = true\n")
}

#[test]
fn the_server_table_is_what_clients_are_told() {
    let folder = Folder::new();
    let table = "server = { name = 'pictures', version = '7', instructions = 'Look first.' }\n";
    folder.write("wsp.toml", table.to_owned() + &entry("a"));
    let hello = &Server::start(&folder, &[]).hello;
    let told =
        [&hello["serverInfo"]["name"], &hello["serverInfo"]["version"], &hello["instructions"]];
    assert_eq!(told, ["pictures", "7", "Look first."]);
}

#[test]
fn only_a_tools_text_is_capped_when_nothing_is_set() {
    let folder = Folder::new();
    folder.write(
        "wsp.toml",
        "defaults.result = 'text'
         [handlers]
         text.command = ['seq', '50000']
         whole = { command = ['seq', '50000'], max_output = 'none' }
         list = { command = ['seq', '50000'], result = 'lines', transform = 'map(tonumber)' }
         count.steps = [{ call = 'text', transform = 'length' }]
         page = { command = ['seq', '50000'], resource = 'seq://all' }",
    );
    let whole = answer(folder.wsp().args(["--config=wsp.toml", "text"])).unwrap();
    let (whole, server) = (whole.as_str().unwrap(), Server::start(&folder, &[]));
    let capped = server.text("text", json!({}));
    assert!(capped.len() < 50_000 && capped.starts_with("1\n") && capped.ends_with("\n50000"));
    assert_contains(&capped, "bytes were cut here");
    assert_eq!(server.text("whole", json!({})), whole);
    assert_eq!(server.text("list", json!({})), format!("[{}]", whole.replace('\n', ",")));
    assert_eq!(server.text("count", json!({})), whole.len().to_string());
    let page = server.request("resources/read", json!({ "uri": "seq://all" }));
    assert_eq!(page["contents"][0]["text"], whole);
    let searching = Server::start(&folder, &["--search"]);
    assert!(searching.text("call_tool", json!({ "name": "text" })) == capped);
}

#[test]
fn a_save_is_served_however_it_is_made_with_links_and_the_flags_still_apply() {
    let folder = Folder::new();
    crate::support::symlink(folder.write("real/one.toml", entry("a")), folder.path("wsp.toml"))
        .unwrap();
    let server = Server::start(&folder, &["--read-only"]);
    folder.write("real/one.toml", entry("b") + "[handlers.writer]\ncommand = ['true']");
    assert_eq!(server.changed_tools(), ["b"]);
    fs::rename(folder.write("real/new", entry("c")), folder.path("real/one.toml")).unwrap();
    assert_eq!(server.changed_tools(), ["c"]);
    crate::support::symlink(folder.write("two.toml", entry("d")), folder.path("link")).unwrap();
    fs::rename(folder.path("link"), folder.path("wsp.toml")).unwrap();
    assert_eq!(server.changed_tools(), ["d"]);
    assert_eq!(server.text("d", json!({})), "d");
}

#[test]
fn a_mistake_is_reported_and_the_old_config_goes_on_serving() {
    let folder = Folder::new();
    folder.write("wsp.toml", entry("a"));
    let server = Server::start(&folder, &[]);
    let is_reported = |part: &str| {
        eventually(part, || fs::read_to_string(folder.path("log")).unwrap().contains(part));
        assert_eq!(server.text("a", json!({})), "a");
    };
    folder.write("wsp.toml", entry("b") + "reslut = 1");
    is_reported("5 | reslut = 1");
    folder.write("wsp.toml", entry("b") + "errors = [{ match = '(' }]");
    is_reported("match = '('");
    fs::remove_file(folder.path("wsp.toml")).unwrap();
    is_reported("cannot read");
    folder.write("wsp.toml", entry("b"));
    assert_eq!(server.changed_tools(), ["b"]);
}

#[test]
fn a_call_under_way_finishes_as_it_began() {
    let folder = Folder::new();
    let script = crate::support::python_toml(
        "os.mkdir('began')\nwhile not os.path.exists('go'): time.sleep(0.01)\nout(1)",
    );
    folder.write(
        "wsp.toml",
        format!(
            "handlers.slow.steps = [{{ command = [{script}] }}, {{ call = 'a' }}]\n{}",
            entry("a")
        ),
    );
    let server = Server::start(&folder, &[]);
    server.send(
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "slow" } }),
    );
    eventually("it began", || folder.path("began").exists());
    folder.write("wsp.toml", entry("b"));
    assert_eq!(server.changed_tools(), ["b"]);
    folder.write("go", "");
    assert_eq!(server.next()["result"]["content"][0]["text"], "a");
}
