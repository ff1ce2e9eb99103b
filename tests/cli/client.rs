//! `wsp_core::Client`.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use wsp_core::{Cancel, Client, Limits, Output, Progress, code};

use crate::harness::{SLEEPER, bare_server, command, pid_in, write};
use crate::support::{assert_contains, eventually, field, is_running, kill, python};

fn client() -> Client {
    Client::spawn(command("cli_tool", "serve")).unwrap()
}

fn bare(fault: &str) -> Command {
    let [program, args @ ..] = bare_server(fault);
    let mut command = Command::new(program);
    command.args(args);
    command
}

#[test]
fn calls_are_typed_and_errors_keep_their_code() {
    let client = client();
    assert_eq!(client.call::<String>("greet", json!({"name": "Ada"})).unwrap(), "Hello, Ada! ");
    assert_eq!(client.call::<()>("fail", ()).unwrap_err().code(), 7);
    assert_eq!(field(&client.call::<u8>("report", ()).unwrap_err(), "reason"), "invalid-result");
    assert_eq!(client.start_json("report", "{},\"id\":9").err().unwrap().code(), code::PARSE_ERROR);
    client.shutdown().unwrap();
}

#[test]
fn each_thread_gets_its_own_answers() {
    let client = &client();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                for offset in thread * 100..thread * 100 + 100 {
                    let params = json!({"offset": offset});
                    assert_eq!(client.call::<Value>("echo", &params).unwrap(), params);
                }
            });
        }
    });
}

#[test]
fn a_slow_call_does_not_hold_up_another() {
    let (client, folder) = (client(), tempfile::tempdir().unwrap());
    let slow = client.start("wait", json!({"until": folder.path().join("go")})).unwrap();
    assert_eq!(client.call::<Value>("echo", ()).unwrap(), json!({}));
    write(folder.path(), "go", "");
    assert_eq!(slow.wait::<String>().unwrap(), "done");
}

#[test]
fn progress_reaches_the_call_it_belongs_to() {
    let client = client();
    let calls = ["a", "b"].map(|word| client.start("run", json!({"argv": ["echo", word]})));
    for call in calls {
        let mut streamed = Vec::new();
        let call = call.unwrap().on_progress(|progress| {
            if let Progress::Output { bytes, is_result: true, .. } = progress {
                streamed.extend_from_slice(bytes);
            }
        });
        let output: Output = call.wait().unwrap();
        assert_eq!(output.stdout.as_bytes(), streamed);
    }
}

#[test]
fn cancelling_stops_the_remote_command() {
    let (client, folder) = (client(), tempfile::tempdir().unwrap());
    for by_condition in [false, true] {
        let file = folder.path().join(by_condition.to_string());
        let argv = [&python(SLEEPER)[..], &[file.display().to_string()]].concat();
        let call = client.start("run", json!({"argv": argv})).unwrap();
        let sleeper = pid_in(&file);
        if by_condition {
            assert_eq!(call.cancel_when(|| true).wait_json().unwrap_err().code(), code::CANCELLED);
        } else {
            call.cancel();
        }
        eventually("the command has ended", || !is_running(sleeper));
    }
    client.shutdown().unwrap();
}

#[test]
fn dropping_the_client_ends_the_server() {
    let client = client();
    let output: Output = client.call("run", json!({"argv": python("out(os.getppid())")})).unwrap();
    let server = output.stdout.trim().parse().unwrap();
    assert!(is_running(server));
    drop(client);
    assert!(!is_running(server));
}

#[test]
fn a_servers_death_fails_every_call_with_its_stderr() {
    let client = client();
    let waiting = client.start("wait", json!({"until": ""})).unwrap();
    let crash = client.call::<()>("crash", ()).unwrap_err();
    let later = client.call::<Value>("echo", ()).unwrap_err();
    for error in [crash, waiting.wait_json().unwrap_err(), later] {
        assert_eq!(field(&error, "reason"), "server-exited");
        assert_eq!(error.data().unwrap()["returncode"], 3);
        assert_contains(error.message(), "last words");
    }
}

#[test]
fn a_server_that_dies_at_start_has_the_end_of_its_stderr_shown() {
    let error = Client::spawn(bare("flood-and-die")).err().unwrap();
    assert_contains(field(&error, "stderr").as_str().unwrap(), "the end");
    assert!(field(&error, "stderr").as_str().unwrap().len() < 20_000);
}

#[test]
fn a_megabyte_of_stderr_or_a_banner_does_no_harm() {
    for fault in ["flood", "banner"] {
        let client = Client::spawn(bare(fault)).unwrap();
        assert_eq!(client.call::<Value>("extra", json!({"a": 1})).unwrap(), json!({"a": 1}));
        client.shutdown().unwrap();
    }
}

#[test]
fn a_death_is_noticed_though_a_daemon_keeps_the_pipes_open() {
    let error = Client::spawn(bare("orphan")).unwrap().call::<()>("extra", ()).unwrap_err();
    assert_eq!(field(&error, "reason"), "server-exited");
    let daemon = field(&error, "stderr").as_str().unwrap().trim();
    kill(daemon.parse().unwrap());
}

#[test]
fn a_mute_server_times_out_or_can_be_cancelled() {
    let builder = Client::builder(bare("mute")).handshake_timeout(Duration::from_millis(50));
    assert_eq!(field(&builder.spawn().err().unwrap(), "reason"), "timeout");
    let cancel = Cancel::new();
    let builder = Client::builder(bare("mute")).cancel_on(cancel.clone());
    let spawning = std::thread::spawn(|| builder.spawn().err().unwrap());
    cancel.cancel();
    assert_eq!(spawning.join().unwrap().code(), code::CANCELLED);
}

#[test]
fn a_server_of_another_protocol_is_refused_at_once() {
    for flags in ["serve --lines", "serve --mcp"] {
        let error = Client::spawn(command("cli_tool", flags)).err().unwrap();
        assert_contains(error.message(), "Content-Length");
    }
}

#[test]
fn a_reply_that_names_no_call_does_not_hang_it() {
    let call = |fault| Client::spawn(bare(fault)).unwrap().call::<()>("extra", ()).unwrap_err();
    assert_eq!(field(&call("garbage"), "reason"), "invalid-message");
    assert_eq!(call("null-id").code(), code::PARSE_ERROR);
}

#[test]
fn a_servers_own_request_is_answered_and_strays_are_ignored() {
    let answer: Value = Client::spawn(bare("asks")).unwrap().call("extra", ()).unwrap();
    assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!("q"), &json!(-32601)));
}

#[test]
fn a_message_over_the_limit_fails_its_call_only() {
    let mut limits = Limits::default();
    limits.message_bytes = 1000;
    let client = Client::builder(command("cli_tool", "serve")).limits(limits).spawn().unwrap();
    let greet = |length, times| {
        client.call::<String>("greet", json!({"name": "a".repeat(length), "times": times}))
    };
    assert_contains(greet(1000, 1).unwrap_err().message(), "message-bytes");
    assert_contains(greet(200, 10).unwrap_err().message(), "message-bytes");
    assert_eq!(greet(1, 1).unwrap(), "Hello, a! ");
}

#[test]
fn shutdown_reports_an_unclean_exit() {
    let error = Client::spawn(bare("bad-exit")).unwrap().shutdown().unwrap_err();
    assert_eq!(error.data().unwrap()["returncode"], 1);
}
