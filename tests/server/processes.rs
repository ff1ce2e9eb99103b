//! Commands under a server whose client, parent or system is unkind.

use std::io::Write;

use serde_json::json;

use crate::peer::{Peer, frame, notification, request};
use crate::support::{eventually, is_running};

/// Has a server run `script`, which must write a process id to the file `$0`, and gives that id.
fn start(peer: &mut Peer, script: &str, seconds: Option<f64>) -> u32 {
    let file = tempfile::NamedTempFile::new().unwrap();
    let script = script.replace("$0", file.path().to_str().unwrap());
    peer.send(request(1, "shell", json!({ "script": script, "seconds": seconds })));
    let read = || std::fs::read_to_string(&file).unwrap().strip_suffix('\n')?.parse().ok();
    eventually("the command has started", || read().is_some());
    read().unwrap()
}

/// A server that sends progress, from which nothing is ever read.
fn unread() -> Peer {
    let mut peer = Peer::spawn(&[]);
    peer.send(request(0, "initialize", json!({ "progress": true })));
    peer
}

#[test]
fn commands_end_when_the_server_is_killed() {
    let own_session = "python3 -c 'import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)' > $0 & wait";
    for script in ["trap '' TERM; sleep 600 & echo $! > $0; wait", own_session] {
        let mut peer = Peer::ready();
        let grandchild = start(&mut peer, script, None);
        peer.child.kill().unwrap();
        eventually("the grandchild is gone", || !is_running(grandchild));
    }
}

#[test]
fn closing_the_servers_output_ends_it_and_its_quiet_command() {
    let mut peer = unread();
    let child = start(&mut peer, "echo $$ > $0; sleep 600", None);
    peer.child.stdout = None;
    assert_eq!(peer.wait().code(), Some(0));
    assert!(!is_running(child));
}

const CHATTY: &str = "echo $$ > $0; while :; do head -c 100000 /dev/zero; sleep 0.01; done";

#[test]
fn a_timeout_stops_a_chatty_command_though_the_client_has_stopped_reading() {
    let mut peer = unread();
    let child = start(&mut peer, CHATTY, Some(2.0));
    eventually("the command is gone", || !is_running(child));
    let reply =
        std::iter::repeat_with(|| peer.receive()).find(|message| message["id"] == 1).unwrap();
    assert_eq!(reply["error"]["data"]["reason"], "timeout");
}

#[test]
fn a_cancel_and_the_end_of_input_are_heard_though_the_client_has_stopped_reading() {
    for cancels in [true, false] {
        let mut peer = unread();
        let child = start(&mut peer, CHATTY, None);
        std::thread::sleep(std::time::Duration::from_secs(1));
        // These fill no pipe, and come between the server and what it must hear.
        (2..50).for_each(|id| peer.send(request(id, "count", json!({}))));
        match cancels {
            true => peer.send(notification("$/cancelRequest", json!({ "id": 1 }))),
            false => peer.close_input(),
        }
        eventually("the command is gone", || !is_running(child));
    }
}

#[test]
fn with_few_files_allowed_commands_run_or_wait() {
    for limit in ["ulimit -Sn 100", "ulimit -n 100"] {
        let mut peer =
            Peer::spawn_under(&["sh", "-c", &format!(r#"{limit}; exec "$0" "$@""#)], &[]);
        peer.call("initialize", json!({}));
        let calls = (0..60)
            .map(|id| frame(request(id, "shell", json!({ "script": "sleep 0.2" })).to_string()));
        peer.child.stdin.as_mut().unwrap().write_all(&calls.collect::<Vec<_>>().concat()).unwrap();
        for _ in 0..60 {
            let reply = peer.receive();
            assert_eq!(reply["result"]["exit_code"], 0, "{reply}");
        }
    }
}

#[test]
fn the_parents_signal_settings_have_no_effect() {
    for setting in ["--ignore-signal", "--block-signal"] {
        let mut peer = Peer::spawn_under(&["env", setting], &[]);
        peer.call("initialize", json!({}));
        for (script, exit_code) in
            [("exit 3", 3), ("kill -TERM $$; sleep 5", -15), ("kill -USR1 $$; sleep 5", -10)]
        {
            let reply = peer.call("shell", json!({ "script": script }));
            assert_eq!(reply["result"]["exit_code"], exit_code, "{setting}: {reply}");
        }
    }
}
