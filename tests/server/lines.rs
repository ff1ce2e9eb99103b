//! `serve --lines`, for scripts.

use serde_json::json;

use crate::peer::{Peer, notification, request};

#[test]
fn a_file_as_people_save_it_is_served_in_order_with_no_handshake() {
    let mut peer = Peer::spawn(&["--lines"]);
    let (slow, fast) =
        (request(1, "nap", json!({ "micros": 30_000 })), request(2, "count", json!({})));
    peer.write(format!("\u{feff}{slow}\r\n\r\n  \nnot json\n{fast}"));
    peer.close_input();
    assert_eq!(
        peer.rest().iter().map(|reply| &reply["id"]).collect::<Vec<_>>(),
        [&json!(1), &json!(null), &json!(2)]
    );
    assert_eq!(peer.wait().code(), Some(0));
}

#[test]
fn input_is_read_only_as_fast_as_it_is_served_and_all_of_it_to_its_end() {
    let mut peer = Peer::spawn(&["--lines", "--jobs", "2", "--limit", "waiting-requests=1"]);
    peer.send(request(0, "nap", json!({ "micros": 5_500_000 })));
    (1..50).for_each(|id| peer.send(request(id, "nap", json!({ "micros": 2000 }))));
    peer.close_input();
    let replies = peer.rest();
    assert_eq!(replies.iter().filter(|reply| reply.get("result").is_some()).count(), 50);
}

#[test]
fn more_jobs_let_requests_overlap() {
    let mut peer = Peer::spawn(&["--lines", "--jobs", "2"]);
    peer.send(request(1, "block", json!({ "gate": 1 })));
    peer.send(notification("open", json!({ "gate": 1 })));
    assert_eq!(peer.receive()["result"], 1);
}
