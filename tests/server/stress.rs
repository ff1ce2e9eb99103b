//! 100,000 requests of every kind at once.

#![cfg(target_os = "linux")]

use std::collections::HashMap;
use std::fs;
use std::io::{BufWriter, Write};

use serde_json::json;

use crate::peer::{Peer, frame, notification, request};
use crate::support::eventually;

const SUCCESS: i64 = 0;
const CANCELLED: i64 = -32800;

#[test]
fn each_request_gets_exactly_one_reply_and_nothing_leaks() {
    let mut peer = Peer::start(&["--limit", "waiting-requests=100000"], false);
    // The first command and the first async handler each open descriptors that stay.
    peer.call("at_once", json!({}));
    peer.call("shell", json!({ "script": "sleep 0.1" }));
    let folder = format!("/proc/{}", peer.child.id());
    let count = |part: &str| fs::read_dir(format!("{folder}/{part}")).unwrap().count();
    let descriptors = count("fd");

    let mut random = fastrand::Rng::with_seed(6);
    let (mut input, mut owed, mut malformed) = (Vec::new(), HashMap::new(), 0);
    for id in 0..100_000_u64 {
        let (method, params, outcomes): (_, _, &[i64]) = match random.u16(..1000) {
            0 => ("shell", json!({ "script": "sleep 600 & wait" }), &[CANCELLED]),
            1 => ("shell", json!({ "script": "echo hi" }), &[SUCCESS]),
            2..10 => ("forever", json!({}), &[CANCELLED]),
            10..30 => ("nap", json!({ "micros": random.u64(..20_000) }), &[SUCCESS]),
            30..60 => ("nap", json!({ "micros": random.u64(..2000) }), &[SUCCESS, CANCELLED]),
            60..70 => ("explode", json!({}), &[-32603]),
            70..120 => ("fail", json!({}), &[7]),
            120..170 => ("math/add", json!({ "a": "x" }), &[-32602]),
            170..200 => ("unknown", json!({}), &[-32601]),
            200..230 => {
                let text = request(id, "count", json!({})).to_string();
                input.push(frame(&text[..random.usize(..text.len())]));
                malformed += 1;
                continue;
            }
            230..260 => {
                input.push(frame(notification("count", json!({})).to_string()));
                continue;
            }
            _ => ("math/add", json!({ "a": id, "b": 0 }), &[SUCCESS]),
        };
        let message = request(id, method, params);
        input
            .push(frame(if random.u8(..50) == 0 { json!([message]) } else { message }.to_string()));
        if outcomes.contains(&CANCELLED) {
            input.push(frame(notification("$/cancelRequest", json!({ "id": id })).to_string()));
        }
        owed.insert(id, outcomes);
    }
    let mut stdin = BufWriter::new(peer.child.stdin.take().unwrap());
    let sender = std::thread::spawn(move || {
        input.iter().for_each(|message| stdin.write_all(message).unwrap());
        stdin.into_inner().unwrap()
    });

    for _ in 0..owed.len() + malformed {
        let message = peer.receive();
        let reply = message.get(0).unwrap_or(&message);
        let outcome = reply["error"]["code"].as_i64().unwrap_or(SUCCESS);
        let expected = reply["id"].as_u64().map_or(Some(&[-32700][..]), |id| owed.remove(&id));
        assert!(expected.is_some_and(|outcomes| outcomes.contains(&outcome)), "{reply}");
        assert!(!reply["result"].is_u64() || reply["result"] == reply["id"], "{reply}");
    }
    assert!(owed.is_empty());

    // What stays: the supervisor, the reader, two idle workers, the signals' thread and Tokio's.
    let threads = 5 + std::thread::available_parallelism().unwrap().get();
    eventually("spare threads and descriptors are gone", || {
        count("task") <= threads && count("fd") == descriptors
    });
    let children = fs::read_dir(format!("{folder}/task")).unwrap().flatten();
    let children: String =
        children.flat_map(|thread| fs::read_to_string(thread.path().join("children"))).collect();
    let names = children
        .split_whitespace()
        .map(|pid| fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap());
    assert_eq!(names.collect::<String>(), "wsp-reaper\0");
    drop(sender.join().unwrap());
    assert_eq!((peer.rest(), peer.wait().code()), (vec![], Some(0)));
}
