//! What a closed connection does to its call, and how a session cancels instead.

use serde_json::json;

use crate::mcp::{answering, asking, message, text, tool};
use crate::server::{Held, Server};
use crate::support::assert_contains;

#[test]
fn a_closed_connection_cancels_a_call_that_has_no_session() {
    let server = Server::lab(&[]);
    let calls = [(); 4].map(|()| Held::new());
    let requests = [
        server.call(tool("shell", calls[0].params())),
        server.post("/api/shell", calls[1].params()),
        server.post("/rpc", message(1, "shell", calls[2].params())),
        server.post("/rpc", json!([message(1, "shell", calls[3].params())])),
    ];
    for (request, held) in requests.iter().zip(&calls) {
        let connection = request.start();
        held.started();
        drop(connection);
        held.assert_killed();
    }
}

#[test]
fn a_closed_stream_cancels_its_call() {
    let server = Server::lab(&[]);
    let mut stream = server.call(tool("forever", json!({}))).send();
    assert_eq!(stream.message()["params"]["message"], "waiting");
    assert_eq!(stream.header("x-accel-buffering"), Some("no"));
    drop(stream);
    server.logged(&["forever", "outcome=cancelled"]);
}

#[test]
fn a_call_whose_client_has_left_before_its_turn_never_runs() {
    let (server, held) = (Server::lab(&["--jobs", "1"]), Held::new());
    let running = server.post("/api/shell", held.params()).start();
    held.started();
    let open = server.post("/api/open", r#"{"gate": 1}"#);
    open.start().hang_up();
    held.release();
    running.response().reply(200);
    assert_eq!(open.send().reply(200), true);
}

#[test]
fn a_sessions_call_outlives_its_connection_and_reports_on_the_get_stream() {
    let (server, held) = (Server::lab(&[]), Held::new());
    let session = server.session();
    let mut stream = session.request("GET").send();
    let connection = session.call(1, tool("shell", held.params())).start();
    held.started();
    connection.hang_up();
    held.release();
    assert_eq!(stream.message()["params"]["message"], "done");
    server.logged(&["shell", "outcome=ok"]);
}

#[test]
fn a_notification_cancels_only_its_own_sessions_call_which_gets_no_reply() {
    let server = Server::lab(&[]);
    let [(cancelled, first, a), (spared, second, _)] = [(); 2].map(|()| {
        let (held, session) = (Held::new(), server.session());
        let connection = session.call(1, tool("shell", held.params())).start();
        held.started();
        (held, connection, session)
    });
    a.cancel(1);
    cancelled.assert_killed();
    assert_eq!(first.response().next_message(), None);
    spared.release();
    assert_contains(text(&second.response().reply(200)), "done");
}

#[test]
fn deleting_a_session_cancels_its_calls_and_ends_its_stream() {
    let (server, held) = (Server::lab(&[]), Held::new());
    let session = server.session();
    let mut stream = session.request("GET").send();
    let connection = session.call(1, tool("shell", held.params())).start();
    held.started();
    session.end();
    held.assert_killed();
    assert_eq!(connection.response().reply(200)["id"], 1);
    assert_eq!(stream.next_message(), None);
    session.ping().assert_refused(404, "initialize");
    assert_eq!(session.request("DELETE").send().status, 404);
}

#[test]
fn a_question_and_a_task_outlive_their_connections() {
    let server = Server::conformance(&[]);
    let reply_and_leave = |params| {
        let mut response = server.call(params).send();
        let reply = response.reply(200);
        response.connection.hang_up();
        reply
    };
    let question = reply_and_leave(asking());
    assert_contains(text(&reply_and_leave(answering(&question))), "ada");
    let task = reply_and_leave(tool("slow_compute", json!({ "seconds": 3600 })));
    let get = server.stateless("tasks/get", json!({ "taskId": task["result"]["taskId"] }));
    assert_eq!(get.send().reply(200)["result"]["status"], "working");
}
