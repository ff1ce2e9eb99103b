//! Envelopes, batches and errors. Whatever comes, the server goes on.

use serde_json::{Value, json};
use wsp_core::Registry;

use crate::peer::{Peer, notification, request};
use crate::samples::near;

/// Sends `body`, and gives its reply's id and error code.
fn refusal(peer: &mut Peer, body: impl AsRef<[u8]>) -> (Value, Value) {
    peer.send_text(body);
    let reply = peer.receive();
    peer.assert_quiet_and_well();
    (reply["id"].clone(), reply["error"]["code"].clone())
}

#[test]
fn what_is_not_json_is_a_parse_error() {
    let (mut peer, deep) = (Peer::ready(), "[".repeat(100_000));
    let cut_short = br#"{"jsonrpc":"2.0","method":"count","id":12"#;
    for body in [&b"not json"[..], b"", b"\"\xff\"", b"{} {}", deep.as_bytes(), cut_short] {
        assert_eq!(refusal(&mut peer, body), (Value::Null, json!(-32700)));
    }
    peer.send_text("{]");
    let error = json!({ "code": -32700, "message": "Parse error", "data": { "detail": "expected a key in double quotes at byte 1" } });
    assert_eq!(peer.receive()["error"], error);
}

#[test]
fn a_message_that_cannot_be_parsed_is_answered_under_its_id() {
    let deep = format!("{}{}", "[".repeat(120), "]".repeat(120));
    let mut peer = Peer::ready();
    for value in [&br#""cut \ud83d""#[..], deep.as_bytes(), b"\"\xff\"", b"NaN", br#""a\"},\q""#] {
        let params = [br#""params": {"id": 9, "text": "#, value, b"}"].concat();
        let head = br#""jsonrpc": "2.0", "method": "echo", "id" : "a b""#;
        for [first, second] in [[&head[..], &params], [&params, head]] {
            let body = [b"{", first, b", ", second, b"}"].concat();
            assert_eq!(refusal(&mut peer, &body), (json!("a b"), json!(-32700)));
            if value.starts_with(b"N") || value.ends_with(b"q\"") {
                continue;
            }
            peer.send_text(
                [b"[", request(1, "count", json!({})).to_string().as_bytes(), b",", &body, b"]"]
                    .concat(),
            );
            let batch = peer.receive();
            assert_eq!([&batch[0]["id"], &batch[1]["id"]], [&json!(1), &json!("a b")]);
        }
    }
    // A response bears an id of the server's, which must not be taken for one of the client's.
    assert_eq!(refusal(&mut peer, r#"{"jsonrpc": "2.0", "id": 1, "result": NaN}"#).0, Value::Null);
}

#[test]
fn what_is_not_a_request_is_invalid() {
    let mut peer = Peer::ready();
    for (body, id) in [
        ("1", Value::Null),
        ("[]", Value::Null),
        ("{}", Value::Null),
        (r#"{"id": 4, "method": "count"}"#, json!(4)),
        (r#"{"jsonrpc": "1.0", "id": 4, "method": "count"}"#, json!(4)),
        (r#"{"jsonrpc": "2.0", "id": 4, "method": 5}"#, json!(4)),
        (r#"{"jsonrpc": "2.0", "id": 4, "method": "count", "params": "text"}"#, json!(4)),
        (r#"{"jsonrpc": "2.0", "id": 4, "params": 5, "method": "count"}"#, json!(4)),
        (r#"{"jsonrpc": "2.0", "id": 1.5, "method": "count"}"#, Value::Null),
        (r#"{"jsonrpc": "2.0", "id": true, "method": "count"}"#, Value::Null),
        (r#"{"jsonrpc": "2.0", "id": [1], "method": "count"}"#, Value::Null),
    ] {
        assert_eq!(refusal(&mut peer, body), (id, json!(-32600)), "{body}");
    }
}

#[test]
fn no_handler_runs_until_its_whole_message_has_parsed() {
    let mut peer = Peer::ready();
    let start = r#"{"jsonrpc": "2.0", "id": 1, "method": "open", "params": {"gate": 1}"#;
    for (body, code) in [
        (format!("{start}, oops}}"), -32700),
        (format!("[{start}}}, oops]"), -32700),
        (format!(r#"{start}, "method": "count"}}"#), -32600),
        (format!(r#"{start}, "params": {{}}}}"#), -32600),
        (format!(r#"{start}, "id": 2}}"#), -32600),
    ] {
        assert_eq!(refusal(&mut peer, &body).1, code, "{body}");
    }
    assert_eq!(peer.call("open", json!({ "gate": 1 }))["result"], true);
}

#[test]
fn ids_are_echoed_exactly_and_keys_may_come_in_any_order() {
    let server =
        wsp_core::Server::new(Registry::linked().unwrap()).protocol(wsp_core::Protocol::Lines);
    let session = server.session().unwrap();
    for id in ["0", "-7", "123456789012345678901234567890", "null", r#""a\u00e9\"""#] {
        let message = format!(
            r#"{{ "params": {{"a": 1}}, "method": "shape_open", "id": {id}, "jsonrpc": "2.0" }}"#
        );
        let mut reply = Vec::new();
        session.handle(message.as_bytes(), &mut reply);
        assert_eq!(
            String::from_utf8(reply).unwrap(),
            format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{"a":1}}}}"#)
        );
    }
}

#[test]
fn notifications_and_stray_responses_get_no_reply() {
    let mut peer = Peer::start(&["--jobs", "1"], false);
    peer.send(notification("unknown", json!({})));
    peer.send(notification("math/add", json!({ "a": "x" })));
    peer.send(notification("$/cancelRequest", json!({ "id": 99 })));
    peer.send(json!([notification("fail", json!({})), notification("open", json!({ "gate": 1 }))]));
    peer.send(json!({ "jsonrpc": "2.0", "id": 1, "result": 1 }));
    peer.send(json!({ "jsonrpc": "2.0", "id": null, "error": { "code": 1, "message": "" } }));
    assert_eq!(peer.call("open", json!({ "gate": 1 }))["result"], false);
}

#[test]
fn a_batch_runs_and_is_answered_in_order_and_each_entry_fails_alone() {
    let mut peer = Peer::ready();
    let (gate, none) = (|| json!({ "gate": 1 }), || json!({}));
    peer.send(json!([
        request(1, "open", gate()),
        request(2, "nan", none()),
        notification("count", none()),
        5,
        request(3, "explode", none()),
        request(4, "nap", json!({ "micros": 5000 })),
        request(5, "open", gate()),
    ]));
    let outcome = |reply: &Value| {
        json!([reply["id"], reply.get("result").unwrap_or(&reply["error"]["code"])])
    };
    let outcomes: Value = peer.receive().as_array().unwrap().iter().map(outcome).collect();
    assert_eq!(
        outcomes,
        json!([[1, true], [2, -32603], [null, -32600], [3, -32603], [4, null], [5, false]])
    );
}

#[test]
fn a_batch_counts_against_the_limit_on_waiting_requests() {
    let mut peer = Peer::start(&["--limit", "waiting-requests=3"], false);
    let batch = |size| Value::from(vec![request(1, "count", json!({})); size]);
    peer.send(batch(4));
    assert_eq!(peer.receive().as_array().unwrap().len(), 4);
    assert_eq!(refusal(&mut peer, batch(5).to_string()), (Value::Null, json!(-32000)));
}

#[test]
fn a_panic_fails_one_request() {
    let mut peer = Peer::ready();
    assert_eq!(peer.call("explode", json!({}))["error"]["code"], -32603);
    peer.assert_quiet_and_well();
    assert!(peer.stderr().contains("boom"));
}

#[test]
fn a_handler_can_neither_print_into_the_protocol_nor_read_from_it() {
    let mut peer = Peer::ready();
    assert_eq!(peer.call("noisy", json!({}))["result"], 0);
    assert_eq!(
        peer.call("shell", crate::support::python_params("out(sys.stdin.read())"))["result"]["stdout"],
        ""
    );
    peer.assert_quiet_and_well();
    assert_eq!(peer.stderr(), "printed by a handler\nprinted by a library\n");
}

#[test]
fn in_process_and_over_the_pipe_give_identical_results() {
    let (mut peer, registry) = (Peer::ready(), Registry::linked().unwrap());
    let (mut random, mut results) = (fastrand::Rng::with_seed(4), 0);
    for method in registry.methods() {
        for _ in 0..300 {
            let params = near(&mut random, method.input_schema(), method.input_schema(), 6);
            if !params.is_object() && !params.is_array() && !params.is_null() {
                continue;
            }
            let reply = peer.call(method.name(), params.clone());
            // Compared as text parsed by one parser, which keeps that parser's rounding out of it.
            let reparse = |value: Value| serde_json::from_str::<Value>(&value.to_string()).unwrap();
            match registry.dispatch(method.name(), params) {
                Ok(result) => {
                    (results, ()) = (results + 1, assert_eq!(reply["result"], reparse(result)))
                }
                Err(error) => assert_eq!(reply["error"], json!(error)),
            }
        }
    }
    assert!(results > 300);
}
