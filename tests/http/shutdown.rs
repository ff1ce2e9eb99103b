//! The first signal lets calls finish, and the second cancels them.

use std::net::TcpStream;

use serde_json::json;

use crate::mcp::{asking, text, tool};
use crate::server::{Held, Server};
use crate::support::signals::{TERMINATE, died_of};
use crate::support::{assert_contains, eventually};

#[test]
fn sigterm_finishes_the_calls_in_flight_ends_streams_and_exits_with_0() {
    let mut server = Server::lab(&[]);
    let (session, calls) = (server.session(), [(); 3].map(|()| Held::new()));
    let api = server.post("/api/shell", calls[0].params()).start();
    let stateless = server.call(tool("shell", calls[1].params())).start();
    let in_session = session.call(1, tool("shell", calls[2].params())).start();
    calls.iter().for_each(|held| _ = held.started());
    let (mut subscription, mut stream) = (server.listen(), session.request("GET").send());
    let idle = server.request("GET", "/health").send().connection;

    server.signal(TERMINATE);
    assert_eq!(subscription.reply(200)["result"]["resultType"], "complete");
    assert_eq!(stream.next_message(), None);
    idle.rest();
    eventually("it has stopped listening", || TcpStream::connect(server.address).is_err());

    calls.iter().for_each(Held::release);
    assert_eq!(api.response().reply(200)["stdout"], "done");
    for connection in [stateless, in_session] {
        assert_contains(text(&connection.response().reply(200)), "done");
    }
    assert_eq!(server.wait().code(), Some(0));
    eventually("each call is logged", || server.stderr().matches("outcome=ok").count() == 3);
}

#[test]
fn sigterm_waits_for_no_answer_that_could_not_come() {
    let mut server = Server::conformance(&[]);
    server.call(asking()).send().reply(200);
    let mut stream = server.session().call(1, asking()).send();
    assert_eq!(stream.message()["method"], "elicitation/create");
    server.signal(TERMINATE);
    assert_eq!(stream.reply(200)["id"], 1);
    assert_eq!(server.wait().code(), Some(0));
}

#[test]
fn a_second_signal_cancels_the_calls_and_ends_the_process() {
    let (mut server, held) = (Server::lab(&[]), Held::new());
    let call = server.post("/api/shell", held.params()).start();
    held.started();
    let mut deaf = server.call(tool("block", json!({ "gate": 1 }))).send();
    deaf.message();
    let mut subscription = server.listen();
    server.signal(TERMINATE);
    subscription.reply(200);
    server.signal(TERMINATE);
    assert_eq!(call.response().reply(500)["code"], -32800);
    held.assert_killed();
    assert!(died_of(server.wait(), TERMINATE));
}

#[test]
fn a_call_that_a_second_signal_cancels_is_logged() {
    let mut server = Server::lab(&[]);
    let mut call = server.call(tool("forever", json!({}))).send();
    call.message();
    let mut subscription = server.listen();
    server.signal(TERMINATE);
    subscription.reply(200);
    server.signal(TERMINATE);
    assert!(died_of(server.wait(), TERMINATE));
    server.logged(&["forever", "outcome=cancelled"]);
}
