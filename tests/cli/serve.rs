//! The flags of `serve`. The server itself has its own suite.

use serde_json::{Value, json};

use crate::harness::{quoted, tool, tool_with_stdin, tool_word, write};
use crate::support::assert_contains;

/// Sends each call as a line, and returns the replies in the order they came.
fn serve(flags: &str, calls: &[(&str, Value)]) -> Vec<Value> {
    let line = |((method, params), id): (&(&str, Value), u8)| {
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string() + "\n"
    };
    let input: String = calls.iter().zip(0..).map(line).collect();
    let output = tool_with_stdin(&format!("serve {flags}"), input).text();
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn only_serves_what_matches_and_those_still_reach_the_rest() {
    let calls = [("list_methods", json!({})), ("greet", json!({})), ("report", json!({}))];
    let replies = serve("--lines --only 'rep*' --only ech?", &calls);
    let listed = replies[0]["result"]["methods"].as_array().unwrap();
    assert_eq!(listed.iter().map(|method| &method["name"]).collect::<Vec<_>>(), ["echo", "report"]);
    assert_eq!(replies[1]["error"]["code"], -32601);
    assert!(replies[2]["result"]["apple"].is_array());
}

#[test]
fn jobs_lets_lines_overlap() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("go");
    let calls = [("wait", json!({"until": file})), ("run", json!({"argv": ["touch", file]}))];
    let replies = serve("--lines --jobs 2", &calls);
    assert!(replies.iter().any(|reply| reply["result"] == "done"), "{replies:?}");
}

#[test]
fn mcp_is_served_under_the_tools_name() {
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let replies = serve("--mcp", &[("initialize", hello)]);
    assert_eq!(replies[0]["result"]["serverInfo"]["name"], "cli_tool");
}

#[test]
fn check_serves_nothing() {
    let request = r#"{"jsonrpc": "2.0", "id": 1, "method": "report"}"#;
    assert_eq!(tool_with_stdin("serve --lines --check", request).text(), "");
}

#[test]
fn mistakes_are_reported_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let config = write(folder.path(), "a.toml", "[handlers.a]\ncommand = ['no-such-program']\n");
    for (flags, status, message) in [
        (&*format!("--check --config {}", quoted(&config)), 1, "no-such-program"),
        ("--only 'secre*'", 1, "--only 'secre*' matches no method"),
        ("--lines --mcp", 1, "only one of --lines and --mcp"),
        ("--jobs 0", 1, "jobs must be a whole number"),
        ("--line", 2, "--lines"),
    ] {
        let ran = tool(&format!("serve {flags}"));
        assert_eq!((ran.status, &*ran.stdout), (status, ""));
        assert_contains(ran.stderr, message);
    }
}

#[test]
fn the_command_line_refuses_the_names_of_its_own_commands() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["help", "serve", "completions", "-x"] {
        std::fs::write(folder.path().join("a.toml"), format!("handlers.{name}.command = ['ls']"))
            .unwrap();
        let mut wsp = std::process::Command::new(crate::support::program("wsp"));
        let output =
            wsp.args(["--config", "a.toml", "help"]).current_dir(&folder).output().unwrap();
        let expected = format!("the method name '{name}' at a.toml:1 is reserved");
        crate::support::assert_contains(String::from_utf8_lossy(&output.stderr), &expected);
    }
}

#[test]
fn a_server_whose_methods_are_served_again_is_shut_down_at_the_end() {
    let folder = tempfile::tempdir().unwrap();
    let relay = "import subprocess\n\
        server = subprocess.Popen(args, stdin=subprocess.PIPE, bufsize=0)\n\
        with open('input', 'wb', 0) as copy:\n  \
          while data := os.read(0, 4096): copy.write(data); server.stdin.write(data)\n\
        server.stdin.close(); open('status', 'wb', 0).write(b'%d' % server.wait())";
    let relay = crate::support::python(relay).map(tool_word).join(" ");
    let tool = format!("{relay} {} serve", tool_word(crate::support::program("lab")));
    let mut wsp = std::process::Command::new(crate::support::program("wsp"));
    assert!(
        wsp.args(["--tool", &tool, "serve"])
            .current_dir(&folder)
            .output()
            .unwrap()
            .status
            .success()
    );
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    assert_eq!(read("status"), "0");
    crate::support::assert_contains(read("input"), r#""method":"shutdown""#);
}
