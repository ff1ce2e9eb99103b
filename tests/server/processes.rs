//! Commands under a server whose client, parent or system is unkind.

use serde_json::json;

use crate::peer::{Peer, notification, request};
use crate::support::{eventually, is_running, python_params};

/// Has a server run `script`, which must `note` a process id, and gives that id.
fn start(peer: &mut Peer, script: &str, seconds: Option<f64>) -> u32 {
    let file = tempfile::NamedTempFile::new().unwrap();
    let note =
        format!(r"def note(pid): open({}, 'ab', 0).write(b'%d\n' % pid)", json!(file.path()));
    let mut params = python_params(&format!("{note}\n{script}"));
    params["seconds"] = json!(seconds);
    peer.send(request(1, "shell", params));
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
    let deaf = "import signal; signal.signal(15, signal.SIG_IGN); note(sleeper()); hang()";
    for script in [deaf, "note(sleeper(start_new_session=True)); hang()"] {
        let mut peer = Peer::ready();
        let grandchild = start(&mut peer, script, None);
        peer.child.kill().unwrap();
        eventually("the grandchild is gone", || !is_running(grandchild));
    }
}

#[test]
fn closing_the_servers_output_ends_it_and_its_quiet_command() {
    let mut peer = unread();
    let child = start(&mut peer, "note(os.getpid()); hang()", None);
    peer.child.stdout = None;
    assert_eq!(peer.wait().code(), Some(0));
    assert!(!is_running(child));
}

const CHATTY: &str = "note(os.getpid())\nwhile True: out(bytes(100000)); time.sleep(0.01)";

#[test]
fn a_timeout_stops_a_chatty_command_though_the_client_has_stopped_reading() {
    let mut peer = unread();
    let child = start(&mut peer, CHATTY, Some(4.0));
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
#[cfg(unix)]
fn with_few_files_allowed_commands_run_or_wait() {
    for limit in ["ulimit -Sn 100", "ulimit -n 100"] {
        let mut peer =
            Peer::spawn_under(&["sh", "-c", &format!(r#"{limit}; exec "$0" "$@""#)], &[]);
        peer.call("initialize", json!({}));
        let call = |id| request(id, "shell", json!({ "script": "sleep 0.2" })).to_string();
        peer.write((0..60).flat_map(|id| crate::peer::frame(call(id))).collect::<Vec<_>>());
        for _ in 0..60 {
            let reply = peer.receive();
            assert_eq!(reply["result"]["exit_code"], 0, "{reply}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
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
