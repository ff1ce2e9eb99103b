//! The streams of MCP's two generations.

use serde_json::json;

use crate::mcp::{asking, text, tool};
use crate::server::Server;
use crate::support::assert_contains;

#[test]
fn progress_precedes_the_reply_on_its_own_requests_stream() {
    let server = Server::lab(&[]);
    let count = tool("count", json!({}));
    for request in [server.call(count.clone()), server.session().call(1, count)] {
        let mut stream = request.send();
        for done in 1..=3 {
            assert_eq!(stream.message()["params"]["progress"].as_f64(), Some(done.into()));
        }
        assert_eq!(text(&stream.message()), "3");
        assert_eq!(stream.next_message(), None);
    }
}

#[test]
fn a_change_reaches_the_newest_get_stream_and_each_subscription() {
    let server = Server::conformance(&[]);
    let session = server.session();
    let [mut earlier, newer] = [(); 2].map(|()| session.request("GET").send());
    assert_eq!(earlier.next_message(), None);
    let subscription = server.listen();
    server.post("/api/test_trigger_tool_change", "").send().reply(200);
    for mut stream in [newer, subscription] {
        assert_eq!(stream.message()["method"], "notifications/tools/list_changed");
    }
    assert_eq!(server.post("/api/transient_tool", "").send().reply(200), "Hello.");
}

#[test]
fn a_session_is_asked_on_the_calls_stream_and_answers_in_a_request() {
    let server = Server::conformance(&[]);
    let session = server.session();
    let mut stream = session.call(1, asking()).send();
    session.answer(&mut stream);
    assert_contains(text(&stream.reply(200)), "ada");
}
