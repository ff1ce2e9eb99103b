//! Past each limit comes a refusal that names it, and the server goes on.

use serde_json::json;

use crate::mcp::{answering, asking, message, text, tool};
use crate::server::{Held, Server};
use crate::support::{assert_contains, eventually};

#[test]
fn a_body_past_message_bytes_is_refused_before_it_has_all_come() {
    let server = Server::lab(&["--limit", "message-bytes=1000"]);
    let padded = |path, size| server.post(path, format!("{:size$}", "{}"));
    let largest = padded("/api/count", 1000);
    assert_eq!(largest.send().reply(200), 3);
    assert_eq!(largest.chunked(300).send().reply(200), 3);
    for path in ["/api/count", "/rpc", "/mcp"] {
        let announced = server.post(path, "").header("content-length", 1001);
        announced.send().assert_refused(413, "'message-bytes'");
        let chunked = padded(path, 1001).chunked(300).text();
        let unfinished = server.connect().write(chunked.strip_suffix("0\r\n\r\n").unwrap());
        unfinished.response().assert_refused(413, "'message-bytes'");
    }
}

#[test]
fn bodies_that_are_being_read_share_waiting_bytes() {
    let server = Server::lab(&["--limit", "message-bytes=1000", "--limit", "waiting-bytes=1000"]);
    let text = server.post("/api/count", " ".repeat(900)).text();
    let start = || server.connect().write(&text[..text.len() - 1]);
    // Whichever is read second is refused. The other stays open.
    let (sender, first_to_end) = std::sync::mpsc::channel();
    for connection in [start(), start()] {
        let sender = sender.clone();
        std::thread::spawn(move || sender.send(connection.rest()));
    }
    let refusal = first_to_end.recv().unwrap();
    assert!(
        refusal.starts_with("HTTP/1.1 503") && refusal.contains("'waiting-bytes'"),
        "{refusal}"
    );
}

#[test]
fn a_connection_past_the_limit_is_refused_until_another_closes() {
    let server = Server::lab(&["--limit", "connections=2"]);
    let health = server.request("GET", "/health");
    let [first, second] = [(); 2].map(|()| health.send());
    assert_eq!((first.status, second.status), (200, 200));
    let mut refusal = health.send();
    refusal.assert_refused(503, "'connections'");
    assert_eq!(refusal.header("retry-after"), Some("1"));
    drop((first, refusal));
    eventually("there is room", || health.send().status == 200);
}

#[test]
fn a_session_or_subscription_past_the_limit_is_refused_until_another_ends() {
    let server = Server::lab(&["--limit", "sessions=1"]);
    let session = server.session();
    let mut refusal = server.initialize().send();
    refusal.assert_refused(503, "'sessions'");
    assert_eq!(refusal.header("mcp-session-id"), None);
    session.end();
    assert_eq!(server.session().ping().status, 200);

    let subscription = server.listen();
    let listen = server.stateless("subscriptions/listen", json!({ "notifications": {} }));
    listen.send().assert_refused(503, "'sessions'");
    drop(subscription);
    eventually("there is room", || listen.send().status == 200);
}

#[test]
fn an_idle_session_expires_with_its_calls_but_one_with_a_stream_lasts() {
    let (server, held) = (Server::lab(&["--limit", "session-seconds=2"]), Held::new());
    let listening = server.session();
    let _stream = listening.request("GET").send();
    let idle = server.session();
    let connection = idle.call(1, tool("shell", held.params())).start();
    held.started();
    drop(connection);
    held.assert_killed();
    assert_eq!((idle.ping().status, listening.ping().status), (404, 200));
}

#[test]
fn a_question_past_the_limit_is_refused_until_another_is_answered() {
    let server = Server::conformance(&["--limit", "questions=1"]);
    let question = server.call(asking()).send().reply(200);
    server.call(asking()).send().assert_refused(503, "'questions'");
    server.session().call(1, asking()).send().assert_refused(503, "'questions'");
    assert_contains(text(&server.call(answering(&question)).send().reply(200)), "ada");
    assert_eq!(server.call(asking()).send().reply(200)["result"]["resultType"], "input_required");
}

#[test]
fn a_question_is_given_up_after_answer_seconds() {
    let server = Server::conformance(&["--limit", "answer-seconds=1"]);
    let question = server.call(asking()).send().reply(200);
    server.logged(&["test_elicitation"]);
    server.call(answering(&question)).send().assert_refused(200, "has expired");
    let reply = server.session().call(1, asking()).send().reply(200);
    assert_contains(text(&reply), "'answer-seconds'");
}

#[test]
fn a_client_that_stalls_while_sending_is_dropped_but_a_long_call_is_not() {
    let (server, held) = (Server::lab(&["--limit", "stall-seconds=2"]), Held::new());
    let long_call = server.post("/api/shell", held.params()).start();
    held.started();
    let silent = server.connect();
    let in_head = server.connect().write("POST /api/count HTTP/1.1\r\nhost: loc");
    let in_body = server.post("/api/count", "{").header("content-length", 2).start();
    let idle = server.request("GET", "/health").send().connection;
    in_body.response().assert_refused(408, "'stall-seconds'");
    assert_eq!([silent.rest(), in_head.rest()], ["", ""]);
    assert_contains(idle.rest(), "ok");
    held.release();
    assert_eq!(long_call.response().reply(200)["stdout"], "done");
}

#[test]
fn a_client_that_stops_reading_is_dropped_and_its_call_cancelled() {
    let (server, held) = (Server::lab(&["--limit", "stall-seconds=2"]), Held::new());
    // Each of these bytes takes six in JSON, which is more than any socket holds.
    let flood = held.params_after("out(bytes(30_000_000))");
    let _unread = server.call(tool("shell", flood)).start();
    held.assert_killed();
    server.logged(&["shell", "outcome=cancelled"]);
}

#[test]
fn calls_past_the_rate_are_told_when_to_retry_on_every_path() {
    let server = Server::lab(&["--limit", "calls-per-minute=1"]);
    let session = server.session();
    assert_eq!(server.post("/api/count", "").send().reply(200), 3);
    for request in [
        server.post("/api/count", ""),
        server.post("/rpc", message(1, "count", json!({}))),
        server.call(tool("count", json!({}))),
        session.call(1, tool("count", json!({}))),
    ] {
        let mut refusal = request.send();
        refusal.assert_refused(429, "'calls-per-minute'");
        assert!((1..=60).contains(&refusal.header("retry-after").unwrap().parse().unwrap()));
    }
    assert_eq!(session.ping().status, 200);
}

#[test]
fn a_call_that_may_not_wait_is_refused_while_health_is_answered() {
    let (flags, held) = (["--jobs", "1", "--limit", "waiting-bytes=10"], Held::new());
    let server = Server::lab(&flags);
    let _running = server.post("/api/shell", held.params()).start();
    held.started();
    server.post("/api/math/add", r#"{"a": 1, "b": 2}"#).send().assert_refused(503, "'waiting-");
    server.call(tool("count", json!({}))).send().assert_refused(503, "'waiting-");
    assert_eq!(server.request("GET", "/health").send().status, 200);
}

#[test]
fn the_largest_number_of_seconds_means_never() {
    let limits = ["stall", "session", "answer"].map(|it| format!("{it}-seconds={}", u64::MAX));
    let flags: Vec<_> = limits.iter().flat_map(|limit| ["--limit", limit]).collect();
    let server = Server::conformance(&flags);
    let session = server.session();
    let mut stream = session.call(1, asking()).chunked(10).send();
    session.answer(&mut stream);
    assert_contains(text(&stream.reply(200)), "ada");
}
