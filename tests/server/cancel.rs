//! Progress, cancellation, and every way of ending that must leave no process behind.

use serde_json::{Value, json};

use crate::peer::{Peer, notification, request};
use crate::support::{eventually, is_running, signals};

fn cancel(id: impl Into<Value>) -> Value {
    notification("$/cancelRequest", json!({ "id": id.into() }))
}

#[test]
fn progress_goes_only_to_a_client_that_asked() {
    assert_eq!(Peer::ready().call("count", json!({}))["result"], 3);
    let mut peer = Peer::start(&[], true);
    peer.send(request("c", "count", json!({})));
    for done in [1.0, 2.0, 3.0] {
        let value = json!({ "kind": "step", "message": "counting", "done": done, "total": 3.0 });
        assert_eq!(
            peer.receive(),
            notification("$/progress", json!({ "token": "c", "value": value }))
        );
    }
    assert_eq!(peer.receive()["result"], 3);
}

#[test]
fn a_cancel_is_answered_though_the_handler_takes_no_notice() {
    for method in ["block", "forever"] {
        let mut peer = Peer::start(&[], true);
        peer.send(request("é", method, json!({ "gate": 1 })));
        assert_eq!(peer.receive()["method"], "$/progress");
        peer.send_text(
            r#"{"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": "\u00e9"}}"#,
        );
        assert_eq!(peer.receive()["error"]["code"], -32800);
        peer.call("open", json!({ "gate": 1 }));
        peer.close_input();
        assert_eq!(peer.rest(), [] as [Value; 0]);
    }
}

#[test]
fn a_cancel_is_heard_with_every_slot_busy_and_stops_grandchildren() {
    let mut peer = Peer::start(&["--jobs", "1"], true);
    let grandchild = peer.start_grandchild(1);
    peer.send(cancel(1));
    assert_eq!(peer.receive()["error"]["code"], -32800);
    eventually("the grandchild is gone", || !is_running(grandchild));
    peer.assert_quiet_and_well();
}

#[test]
fn cancelling_part_of_a_batch_leaves_the_rest() {
    let mut peer = Peer::start(&[], true);
    let open = |id| request(id, "open", json!({ "gate": 1 }));
    peer.send(json!([request(1, "forever", json!({})), open(2), open(3)]));
    assert_eq!(peer.receive()["method"], "$/progress");
    peer.send(json!([cancel(2), cancel(1)]));
    let batch = peer.receive();
    assert_eq!([&batch[0]["error"]["code"], &batch[1]["error"]["code"]], [-32800, -32800]);
    assert_eq!(batch[2]["result"], true);
}

#[test]
fn a_cancel_racing_with_completion_leaves_exactly_one_reply() {
    let mut peer = Peer::ready();
    for id in 0..500 {
        peer.send(request(id, "nap", json!({ "micros": id * 4 })));
        peer.send(cancel(id));
        assert_eq!(peer.receive()["id"], id);
    }
    peer.close_input();
    assert_eq!(peer.rest(), [] as [Value; 0]);
}

#[test]
fn a_signal_stops_grandchildren_and_then_ends_the_server() {
    for &signal in signals::ALL {
        let mut peer = Peer::start(&[], true);
        let grandchild = peer.start_grandchild(1);
        signals::send(&peer.child, signal);
        assert!(signals::died_of(peer.wait(), signal));
        eventually("the grandchild is gone", || !is_running(grandchild));
    }
}

#[test]
fn exit_and_the_end_of_input_stop_grandchildren() {
    for (farewell, status) in
        [(notification("exit", Value::Null), 1), (notification("bye", Value::Null), 0)]
    {
        let mut peer = Peer::start(&[], true);
        let grandchild = peer.start_grandchild(1);
        peer.send(farewell);
        peer.close_input();
        assert_eq!(peer.receive()["error"]["code"], -32800);
        assert_eq!(peer.wait().code(), Some(status));
        eventually("the grandchild is gone", || !is_running(grandchild));
    }
}
