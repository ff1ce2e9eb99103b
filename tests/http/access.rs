//! Who is let in: the token, the address, `Host`, `Origin` and `--read-only`.

use std::process::Command;

use serde_json::json;

use crate::client::Client;
use crate::mcp::{message, tool};
use crate::server::{Server, serve};
use crate::support::assert_contains;

const APP: &str = "https://app.example";

#[track_caller]
fn assert_usage_error(command: &mut Command, why: &str) {
    let output = command.output().unwrap();
    assert_contains(String::from_utf8_lossy(&output.stderr), why);
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn all_but_health_needs_a_token_that_is_new_each_time() {
    let (server, other) = (Server::lab(&[]), Server::lab(&[]));
    let token = server.token.as_ref().unwrap();
    assert!(token.len() >= 32);
    for wrong in [None, other.token.clone(), Some(token[1..].into()), Some(format!("{token}0"))] {
        let client = Client { address: server.address, token: wrong };
        for request in [
            client.post(&format!("/api/count?access_token={token}"), ""),
            client.post("/api/unknown", ""),
            client.post("/rpc", message(1, "count", json!({}))),
            client.call(tool("count", json!({}))),
            client.initialize(),
            client.request("GET", "/mcp"),
        ] {
            let response = request.send();
            assert_eq!(response.status, 401, "{}", request.text());
            assert!(response.header("www-authenticate").unwrap().starts_with("Bearer"));
        }
        assert_eq!(client.request("GET", "/health").send().reply(200)["status"], "ok");
        assert_eq!(client.request("HEAD", "/health").send().status, 200);
    }
    let request = server.post("/api/count", "").header("authorization", format!("bearer {token}"));
    assert_eq!(request.send().reply(200), 3);
}

#[test]
fn a_given_token_is_neither_printed_nor_inherited() {
    let server = Server::start(serve("lab", "0", &[]).env("WSP_TOKEN", "a-given-token"));
    assert!(server.address.ip().is_loopback());
    assert_eq!(server.post("/api/count", "").send().status, 401);
    let client = Client { address: server.address, token: Some("a-given-token".into()) };
    let script = crate::support::python_params("out(env('WSP_TOKEN'))");
    assert_eq!(client.post("/api/shell", script).send().reply(200)["stdout"], "unset");
    server.logged(&["shell"]);
    assert!(!server.stderr().contains("a-given-token"));
}

#[test]
fn an_empty_token_is_refused() {
    assert_usage_error(serve("lab", "0", &[]).env("WSP_TOKEN", ""), "WSP_TOKEN");
}

#[test]
fn no_auth_is_for_loopback_only() {
    let server = Server::lab(&["--no-auth"]);
    assert_eq!(server.token, None);
    assert_eq!(server.post("/api/count", "").send().reply(200), 3);
    // An address kept for documentation, which could not be bound if the check were missing.
    assert_usage_error(&mut serve("lab", "192.0.2.1:0", &["--no-auth"]), "not a loopback address");
}

#[test]
fn a_host_name_must_be_allowed() {
    let server = Server::lab(&["--allow-host", "mcp.example"]);
    let count = |host| server.post("/api/count", "").header("host", host).send();
    for host in ["localhost", "LOCALHOST:1", "[::1]", "[::1]:80", "MCP.example:443"] {
        assert_eq!(count(host).reply(200), 3, "{host}");
    }
    for host in ["other.example", "localhost.example", "127.0.0.1.example:80", "a.mcp.example"] {
        count(host).assert_refused(403, "--allow-host");
    }
    let probe = server.request("GET", "/health").header("host", "other.example");
    assert_eq!(probe.send().status, 200);
}

#[test]
fn a_foreign_origin_is_refused_even_with_the_token() {
    let server = Server::lab(&["--allow-origin", APP]);
    for origin in ["null", "http://app.example", "https://app.example:8443", "http://127.0.0.1:1"] {
        for request in [server.post("/api/count", ""), server.request("OPTIONS", "/mcp")] {
            let mut response = request.header("origin", origin).send();
            response.assert_refused(403, "--allow-origin");
            assert_eq!(response.header("access-control-allow-origin"), None);
        }
    }
    let own = format!("http://{}", server.address);
    assert_eq!(server.post("/api/count", "").header("origin", own).send().reply(200), 3);
}

#[test]
fn an_allowed_origin_passes_its_preflight_and_can_read_every_response() {
    let server = Server::lab(&["--allow-origin", "https://app.example:443/"]);
    let wanted = "authorization, mcp-session-id";
    let preflight = server.request("OPTIONS", "/mcp").without("authorization");
    let preflight = preflight.header("access-control-request-headers", wanted);
    let response = preflight.clone().header("origin", APP).send();
    assert_eq!(response.header("access-control-allow-headers"), Some(wanted));
    assert_contains(response.header("access-control-allow-methods").unwrap(), "DELETE");
    for (request, status) in [
        (preflight, 204),
        (server.initialize(), 200),
        (server.initialize().without("authorization"), 401),
        (server.request("GET", "/health"), 200),
    ] {
        let response = request.header("origin", APP).send();
        let allowed = response.header("access-control-allow-origin");
        assert_eq!((response.status, allowed), (status, Some(APP)));
        let exposed = response.header("access-control-expose-headers");
        assert_contains(exposed.unwrap(), "mcp-session-id");
    }
}

#[test]
fn an_option_that_could_never_match_is_refused() {
    for flags in [
        ["--allow-origin", "*"],
        ["--allow-origin", "app.example"],
        ["--allow-origin", "https://app.example/page"],
        ["--allow-host", "*.example"],
        ["--allow-host", "https://mcp.example"],
        ["--replica", "a.b"],
    ] {
        assert_usage_error(&mut serve("lab", "0", &flags), flags[0]);
    }
}

#[test]
fn read_only_hides_the_other_methods_on_every_path() {
    let server = Server::lab(&["--read-only"]);
    assert_eq!(server.post("/api/math/add", r#"{"a": 1, "b": 2}"#).send().reply(200), 3);
    assert_eq!(server.post("/api/count", "").send().status, 404);
    let reply = server.post("/rpc", message(1, "count", json!({}))).send().reply(200);
    assert_eq!(reply["error"]["code"], -32601);
    let count = tool("count", json!({}));
    for request in [server.call(count.clone()), server.session().call(1, count)] {
        assert_eq!(request.send().message()["error"]["code"], -32602);
    }
    let listing = server.stateless("tools/list", json!({})).send().reply(200);
    assert_eq!(listing["result"]["tools"].as_array().unwrap().len(), 1);
}
