//! From `initialize` to `exit`.

use serde_json::{Value, json};

use crate::peer::{Peer, frame, notification, request};

fn exit(peer: &mut Peer) -> Option<i32> {
    peer.send(json!({ "jsonrpc": "2.0", "method": "exit" }));
    peer.wait().code()
}

#[test]
fn a_session_goes_through_its_three_states() {
    let mut peer = Peer::spawn(&["--only", "math/*", "--only", "echo"]);
    for method in ["math/add", "shutdown", "list_methods", "unknown"] {
        assert_eq!(peer.call(method, json!({}))["error"]["code"], -32002);
    }
    let hello = json!({ "client_name": "test", "client_protocol_version": "0.1.0" });
    let methods = ["echo", "initialize", "math/add", "shutdown"];
    assert_eq!(
        peer.call("initialize", hello.clone())["result"],
        json!({ "methods": methods, "protocol_version": "0.1.0" })
    );
    assert_eq!(peer.call("initialize", hello)["error"]["code"], -32600);
    assert_eq!(peer.call("fail", json!({}))["error"]["code"], -32601);
    peer.assert_quiet_and_well();
    assert_eq!(peer.call("shutdown", Value::Null).get("result"), Some(&Value::Null));
    for method in ["math/add", "shutdown", "initialize"] {
        assert_eq!(peer.call(method, json!({}))["error"]["code"], -32600);
    }
    assert_eq!(exit(&mut peer), Some(0));
}

#[test]
fn exit_without_shutdown_has_status_1() {
    assert_eq!(exit(&mut Peer::spawn(&[])), Some(1));
    assert_eq!(exit(&mut Peer::ready()), Some(1));
}

#[test]
fn shutdown_is_answered_after_earlier_requests_even_waiting_ones() {
    let mut peer = Peer::start(&["--jobs", "1"], false);
    (1..=3).for_each(|id| peer.send(request(id, "nap", json!({ "micros": 30_000 }))));
    peer.send(request(4, "shutdown", Value::Null));
    assert_eq!([(); 4].map(|()| peer.receive()["id"].clone()), [1, 2, 3, 4]);
    assert_eq!(exit(&mut peer), Some(0));
}

#[test]
fn exit_gives_up_on_a_handler_that_stays_blocked() {
    let mut peer = Peer::ready();
    peer.send(request(1, "block", json!({ "gate": 1 })));
    peer.send(request(2, "shutdown", Value::Null));
    assert_eq!(exit(&mut peer), Some(1));
    assert_eq!(peer.receive()["error"]["code"], -32800);
}

#[test]
fn a_whole_session_may_be_sent_at_once() {
    for shutdown in [request(3, "shutdown", Value::Null), notification("shutdown", Value::Null)] {
        let mut peer = Peer::spawn(&[]);
        let replies = 2 + usize::from(shutdown.get("id").is_some());
        let session = [
            request(1, "initialize", json!({})),
            request(2, "nap", json!({ "micros": 100_000 })),
            shutdown,
            notification("exit", Value::Null),
        ];
        peer.write(session.map(|message| frame(message.to_string())).concat());
        let results = peer.rest().iter().filter(|reply| reply.get("result").is_some()).count();
        assert_eq!((results, peer.wait().code()), (replies, Some(0)));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_reply_that_cannot_be_written_is_an_error() {
    let script =
        format!("echo '{}' | \"$0\" serve --lines > /dev/full", request(1, "count", json!({})));
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", &script]).arg(crate::support::program("lab")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    crate::support::assert_contains(String::from_utf8_lossy(&output.stderr), "No space left");
}

#[test]
fn at_the_end_of_input_slow_requests_finish_and_endless_ones_are_cancelled() {
    let mut peer = Peer::ready();
    peer.send(request(1, "nap", json!({ "micros": 200_000 })));
    peer.send(json!([
        request(2, "count", json!({})),
        request(3, "block", json!({ "gate": 1 })),
        request(4, "count", json!({}))
    ]));
    peer.close_input();
    let [slow, batch] = peer.rest().try_into().unwrap();
    assert_eq!(slow, json!({ "jsonrpc": "2.0", "id": 1, "result": null }));
    assert_eq!(
        [&batch[0]["result"], &batch[1]["error"]["code"], &batch[2]["error"]["code"]],
        [3, -32800, -32800]
    );
    assert_eq!(peer.wait().code(), Some(0));
}

#[test]
fn methods_describe_themselves() {
    let mut peer = Peer::ready();
    let listed = peer.call("list_methods", Value::Null)["result"]["methods"].take();
    let names: Vec<_> = listed.as_array().unwrap().iter().map(|method| &method["name"]).collect();
    assert!(names.contains(&&json!("math/add")) && !names.contains(&&json!("hidden")));
    assert_eq!(peer.call("hidden", json!({}))["error"]["code"], -32601);
    assert_eq!(
        peer.call("list_methods", json!({ "kind": "workflow" }))["result"],
        json!({ "methods": [] })
    );
    assert_eq!(
        peer.call("list_methods", json!({ "kind": "odd" }))["error"]["data"]["violations"],
        json!(["kind-choice"])
    );

    let document = peer.call("rpc.discover", Value::Null)["result"].take();
    assert_eq!(document["methods"].as_array().unwrap().len(), names.len());
    let text = document.to_string();
    let references: Vec<_> =
        text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(
        !references.is_empty()
            && references
                .iter()
                .all(|target| !target.is_empty() && document.pointer(target).is_some())
    );
}
