//! Nothing slow holds up anything else, within the limits.

#[cfg(target_os = "linux")]
use std::io::Write;

use serde_json::{Value, json};

use crate::peer::{Peer, frame, notification, request};
#[cfg(target_os = "linux")]
use crate::support::eventually;

fn block(id: u32) -> Value {
    request(id, "block", json!({ "gate": 1 }))
}

#[test]
fn fast_calls_sent_with_a_blocking_one_are_answered_while_it_blocks() {
    let mut peer = Peer::ready();
    let fast = |id| request(id, "count", json!({}));
    peer.write([fast(1), block(2), fast(3)].map(|message| frame(message.to_string())).concat());
    assert_eq!([peer.receive()["id"].clone(), peer.receive()["id"].clone()], [1, 3]);
    peer.send(notification("open", json!({ "gate": 1 })));
    assert_eq!(peer.receive()["id"], 2);
}

#[test]
fn a_reply_is_not_held_back_by_the_blocking_call_behind_it_in_the_only_slot() {
    for flags in [&["--jobs", "1"][..], &["--lines"]] {
        let mut peer = Peer::start(flags, false);
        peer.send(request(1, "count", json!({})));
        peer.send(block(2));
        assert_eq!(peer.receive()["id"], 1);
    }
}

#[test]
fn exactly_256_requests_run_at_once() {
    let mut peer = Peer::start(&[], true);
    (0..257).for_each(|id| peer.send(block(id)));
    let mut started: Vec<_> =
        (0..256).map(|_| peer.receive()["params"]["token"].as_u64().unwrap()).collect();
    started.sort_unstable();
    assert_eq!(started, Vec::from_iter(0..256));
    // The last one is waiting, so it is cancelled without ever having reported.
    peer.send(notification("$/cancelRequest", json!({ "id": 256 })));
    assert_eq!(peer.receive()["id"], 256);
    peer.send(notification("exit", Value::Null));
    assert_eq!((peer.rest().len(), peer.wait().code()), (256, Some(1)));
}

#[test]
fn past_a_limit_on_waiting_requests_are_refused_at_once() {
    let size = block(2).to_string().len();
    for limit in ["waiting-requests=2".to_owned(), format!("waiting-bytes={}", 2 * size)] {
        let mut peer = Peer::start(&["--jobs", "1", "--limit", &limit], false);
        (1..=4).for_each(|id| peer.send(block(id)));
        let refused = peer.receive();
        assert_eq!([&refused["id"], &refused["error"]["code"]], [4, -32000]);
        assert!(
            refused["error"]["message"].as_str().unwrap().contains(&limit.replace('=', "' is "))
        );
    }
}

#[test]
fn waiting_requests_start_in_arrival_order() {
    let mut peer = Peer::start(&["--jobs", "1"], false);
    peer.send(request(0, "nap", json!({ "micros": 50_000 })));
    (1..200).for_each(|id| peer.send(request(id, "math/add", json!({ "a": id, "b": 0 }))));
    assert!((0..200).all(|id| peer.receive()["id"] == id));
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_server_never_wakes() {
    let mut peer = Peer::ready();
    peer.call("nap", json!({ "micros": 20_000 }));
    let wakings = || -> u64 {
        let threads =
            std::fs::read_dir(format!("/proc/{}/task", peer.child.id())).unwrap().flatten();
        let status = |thread: std::fs::DirEntry| format!("{}/status", thread.path().display());
        threads
            .filter_map(|thread| crate::peer::status_number(&status(thread), "voluntary_ctxt"))
            .sum()
    };
    eventually("a whole second passes with no waking", || {
        let before = wakings();
        std::thread::sleep(std::time::Duration::from_secs(1));
        wakings() == before
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_client_that_stops_reading_costs_bounded_memory_and_closing_ends_the_server() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    let mut peer = Peer::spawn(&[]);
    peer.send(request(0, "initialize", json!({})));
    let (mut stdin, sent) = (peer.child.stdin.take().unwrap(), Arc::new(AtomicUsize::new(0)));
    let (message, counter) = (
        frame(request(1, "echo", json!({ "text": "x".repeat(10_000) })).to_string()),
        sent.clone(),
    );
    let flood = std::thread::spawn(move || {
        (0..50_000)
            .take_while(|_| stdin.write_all(&message).is_ok())
            .for_each(|count| counter.store(count, Relaxed));
    });
    eventually("the server takes no more", || {
        let before = sent.load(Relaxed);
        std::thread::sleep(std::time::Duration::from_millis(500));
        before > 0 && sent.load(Relaxed) == before
    });
    assert!(peer.status("VmHWM") < 60_000, "{} kB", peer.status("VmHWM"));
    peer.child.stdout = None;
    assert_eq!(peer.wait().code(), Some(0));
    flood.join().unwrap();
}

#[test]
fn exit_is_heard_though_the_client_reads_nothing() {
    let mut peer = Peer::spawn(&[]);
    peer.send(request(0, "initialize", json!({})));
    peer.send(request(1, "echo", json!({ "text": "x".repeat(1 << 20) })));
    peer.send(notification("exit", Value::Null));
    assert_eq!(peer.wait().code(), Some(1));
}
