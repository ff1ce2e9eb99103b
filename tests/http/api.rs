//! `/api`, `/rpc` and `/health`, the log, and the same routes inside an application.

use std::process::Command;

use serde_json::json;

use crate::mcp::{message, notification, text, tool};
use crate::server::Server;
use crate::support::{assert_contains, program};

const PAIR: &str = r#"{"a": 1, "b": 2}"#;

#[test]
fn a_name_may_have_slashes_and_escapes_and_the_body_is_the_bare_result() {
    let server = Server::lab(&[]);
    for path in ["/api/math/add", "/api/math%2Fadd", "/api/math/add?unused=1"] {
        let mut response = server.post(path, PAIR).send();
        assert_eq!(response.header("content-type"), Some("application/json"));
        assert_eq!((response.status, &*response.text()), (200, "3"));
    }
}

#[test]
fn a_body_may_be_empty_chunked_large_or_saved_by_an_editor() {
    let server = Server::lab(&[]);
    for body in ["", " \r\n", "{}", "null", "\u{feff}", "\u{feff}\r\n", "\u{feff}{}\r\n"] {
        assert_eq!(server.post("/api/count", body).send().reply(200), 3, "{body:?}");
    }
    assert_eq!(server.request("POST", "/api/count").send().reply(200), 3);
    assert_eq!(server.post("/api/math/add", PAIR).chunked(3).send().reply(200), 3);
    let note = json!({ "text": r#"é,"error":{}"#.repeat(50_000) });
    assert_eq!(server.post("/api/echo", &note).send().reply(200), note);
}

#[test]
fn a_client_that_expects_continue_is_told_to() {
    let server = Server::lab(&[]);
    let text = server.post("/api/math/add", PAIR).header("expect", "100-continue").text();
    let interim = server.connect().write(text.strip_suffix(PAIR).unwrap()).response();
    assert_eq!(interim.status, 100);
    assert_eq!(interim.connection.write(PAIR).response().reply(200), 3);
}

#[test]
fn an_error_is_the_error_object_with_a_fitting_status() {
    let server = Server::lab(&[]);
    for (name, body, status, code) in [
        ("math/add", r#"{"a": "x", "b": 2}"#, 400, -32602),
        ("math/add", "", 400, -32602),
        ("math/add", "5", 400, -32602),
        ("math/add", r#"{"a": 1"#, 400, -32700),
        ("math/add", r#"{"a": 1, "b": 2} {}"#, 400, -32700),
        ("math/subtract", PAIR, 404, -32601),
        ("hidden", "", 404, -32601),
        ("", "", 404, -32601),
        ("%ff", "", 404, -32601),
        ("fail", "", 500, 7),
        ("explode", "", 500, -32603),
    ] {
        let error = server.post(&format!("/api/{name}"), body).send().reply(status);
        assert_eq!(error["code"], code, "{name} {body}");
    }
    assert_eq!(server.post("/api/fail", "").send().reply(500)["data"]["why"], "testing");
}

#[test]
fn a_wrong_path_or_verb_is_told_the_right_one() {
    let server = Server::lab(&[]);
    server.request("GET", "/").send().assert_refused(404, "/api/METHOD");
    for (verb, path, allowed) in [
        ("GET", "/api/count", "POST"),
        ("PUT", "/rpc", "POST"),
        ("GET", "/mcp", "POST"),
        ("DELETE", "/mcp", "POST"),
        ("POST", "/health", "GET"),
    ] {
        let response = server.request(verb, path).send();
        assert_eq!((response.status, response.header("allow")), (405, Some(allowed)), "{path}");
    }
}

#[test]
fn rpc_needs_no_handshake_and_takes_batches_and_notifications() {
    let server = Server::lab(&[]);
    let add = |id| message(id, "math/add", json!({ "a": id, "b": 1 }));
    let sum = |id: u64| json!({ "jsonrpc": "2.0", "id": id, "result": id + 1 });
    let open = |gate| notification("open", json!({ "gate": gate }));
    assert_eq!(server.post("/rpc", add(1)).send().reply(200), sum(1));
    let batch = json!([add(1), open(1), add(2)]);
    assert_eq!(server.post("/rpc", batch).send().reply(200), json!([sum(1), sum(2)]));
    for silent in [open(2), json!([open(3), open(4)]), notification("exit", json!({}))] {
        let mut response = server.post("/rpc", silent).send();
        assert_eq!((response.status, &*response.text()), (204, ""));
    }
    for gate in 1..=4 {
        assert_eq!(server.post("/api/open", json!({ "gate": gate })).send().reply(200), false);
    }
    let hidden = message(1, "hidden", json!({})).to_string();
    for (body, code) in [("", -32700), ("{", -32700), ("[]", -32600), (&hidden, -32601)] {
        assert_eq!(server.post("/rpc", body).send().reply(200)["error"]["code"], code, "{body}");
    }
}

#[test]
fn requests_sent_together_are_answered_in_order() {
    let server = Server::lab(&[]);
    let add = |a| server.post("/api/math/add", json!({ "a": a, "b": 0 })).text();
    let mut connection = server.connect().write(&(0..20).map(add).collect::<String>());
    for a in 0..20 {
        let mut response = connection.response();
        assert_eq!(response.reply(200), a);
        connection = response.connection;
    }
}

#[test]
fn a_handler_that_blocks_holds_up_no_other_connection() {
    let server = Server::lab(&[]);
    let block = |_| {
        let mut stream = server.call(tool("block", json!({ "gate": 1 }))).send();
        assert_eq!(stream.message()["params"]["message"], "blocked");
        stream
    };
    // Connections go to the cores in turn, so each core gets some.
    let cores = std::thread::available_parallelism().unwrap().get();
    let blocked: Vec<_> = (0..(2 * cores).min(200)).map(block).collect();
    assert_eq!(server.post("/api/open", r#"{"gate": 1}"#).send().reply(200), true);
    for mut stream in blocked {
        assert_eq!(text(&stream.reply(200)), "1");
    }
}

#[test]
fn each_call_is_logged_without_its_params() {
    let server = Server::lab(&[]);
    server.post("/api/echo", r#"{"text": "private"}"#).send().reply(200);
    server.post("/rpc", message(1, "math/add", json!({ "private": "private" }))).send().reply(200);
    server.call(tool("fail", json!({}))).send().reply(200);
    for (method, outcome) in [("echo", "ok"), ("math/add", "-32602"), ("fail", "7")] {
        let line = server.logged(&[&format!(" method={method:?} caller=\"token\" time=")]);
        assert_contains(&line, &format!("us outcome={outcome}"));
        chrono::DateTime::parse_from_rfc3339(line.split(' ').next().unwrap()).unwrap();
    }
    assert!(!server.stderr().contains("private"));
    assert_eq!(server.stderr().matches("method=").count(), 3);
}

#[test]
fn the_axum_example_serves_under_its_own_path() {
    let mut server = Server::start(Command::new(program("axum")).arg("127.0.0.1:0"));
    assert_eq!(server.request("GET", "/").send().text(), "The application's own page.");
    assert_eq!(server.request("GET", "/tools/health").send().status, 200);
    let whoami = server.post("/tools/api/whoami", "");
    assert_eq!(whoami.send().reply(200), "token");
    assert_eq!(whoami.without("authorization").send().status, 401);
    assert_eq!(server.post("/api/whoami", "").send().status, 404);

    let mounted = |request: crate::client::Request| {
        server.connect().write(&request.text().replacen("/mcp", "/tools/mcp", 1)).response()
    };
    assert_eq!(text(&mounted(server.call(tool("whoami", json!({})))).reply(200)), "token");
    let id = mounted(server.initialize()).header("mcp-session-id").unwrap().to_owned();
    let mut stream = mounted(server.request("GET", "/mcp").header("mcp-session-id", id));
    server.signal(crate::support::signals::INTERRUPT);
    assert_eq!((stream.status, stream.next_message()), (200, None));
    assert!(server.wait().success());
}
