//! Frames as clients really send them, and as they should not.

use serde_json::json;

use crate::peer::{Peer, request};

fn echo(text: &str) -> String {
    request(1, "echo", json!({ "text": text })).to_string()
}

#[test]
fn headers_may_come_in_any_case_and_order_a_byte_at_a_time() {
    let (mut peer, body) = (Peer::ready(), echo("😀"));
    for header in [
        "content-length: N\r\n",
        "Content-Type: a/b\r\nCONTENT-LENGTH:N\r\nX-Content-Length: 1\r\n",
        "\r\nContent-Length: N\n",
    ] {
        let header = header
            .replace("N\r", &format!("{}\r", body.len()))
            .replace("N\n", &format!("{}\n", body.len()));
        for byte in format!("{header}\r\n{body}").bytes() {
            peer.write([byte]);
            std::thread::yield_now();
        }
        assert_eq!(peer.receive()["result"]["text"], "😀");
    }
    assert_eq!(peer.stderr(), "");
}

#[test]
fn a_bad_header_is_reported_and_skipped_to_the_next_frame() {
    let long = "x".repeat(300_000);
    for bad in [
        "Content-Length: many\r\n\r\n{}",
        "Content-Length: -1\r\n\r\n12",
        "Content-Length: 99999999999999999999999\r\n\r\n",
        "Content-Type: a/b\r\n\r\n{}",
        "{\"id\": 1}\n",
        "\u{feff}",
        &long,
    ] {
        let mut peer = Peer::ready();
        peer.write(bad);
        peer.assert_quiet_and_well();
        assert!(peer.stderr().contains("Content-Length: N"), "{bad:.40}");
    }
}

#[test]
fn a_message_at_the_limit_is_served_and_one_past_it_is_skipped() {
    for mode in [&[][..], &["--lines"]] {
        let mut peer = Peer::start(&[mode, &["--limit", "message-bytes=200000"]].concat(), false);
        let text = "x".repeat(200_000 - echo("").len());
        peer.send_text(echo(&text));
        assert_eq!(peer.receive()["result"]["text"], text);
        peer.send_text(echo(&(text + "x")));
        let mut reply = peer.receive();
        let error = reply["error"].take();
        assert_eq!([&reply["id"], &error["code"]], [1, -32600]);
        assert!(error["message"].as_str().unwrap().contains("'message-bytes' of 200000"));
        peer.assert_quiet_and_well();
    }
}

#[test]
fn a_message_past_the_limit_is_answered_under_its_id_even_if_that_comes_last() {
    for mode in [&[][..], &["--lines"]] {
        let mut peer = Peer::start(&[mode, &["--limit", "message-bytes=1000"]].concat(), false);
        let text = "x".repeat(1 << 20);
        peer.send_text(format!(
            r#"{{"method":"echo","params":{{"id":1,"text":"{text}"}},"jsonrpc":"2.0","id":7}}"#
        ));
        assert_eq!(peer.receive()["id"], 7);
        peer.assert_quiet_and_well();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_message_past_the_limit_is_refused_at_once_and_never_held() {
    let mut peer = Peer::ready();
    peer.write(format!("Content-Length: {}\r\n\r\n", 100 << 20));
    assert_eq!(peer.receive()["error"]["code"], -32600);
    let lookalike = crate::peer::frame(echo("not a request")).repeat(20_000);
    (0..100).for_each(|_| peer.write(&lookalike[..1 << 20]));
    peer.assert_quiet_and_well();
    assert!(peer.status("VmHWM") < 40_000);
}

#[test]
#[cfg(target_os = "linux")]
fn memory_is_given_back_after_a_huge_message() {
    let mut peer = Peer::ready();
    peer.send_text(echo("").replace(r#""""#, &format!("\"{}\"", "x".repeat(60 << 20))));
    assert_eq!(peer.receive()["result"]["text"].as_str().unwrap().len(), 60 << 20);
    crate::support::eventually("the memory is back", || peer.status("RssAnon") < 30_000);
}

#[test]
#[cfg(target_os = "linux")]
fn memory_is_given_back_after_a_message_of_many_small_values() {
    let mut peer = Peer::ready();
    // The first call raises the size above which the allocator gives memory back by itself.
    peer.call("echo", json!({ "text": "x".repeat(30 << 20) }));
    peer.call("echo", json!({ "text": "", "extra": vec!["small"; 1_500_000] }));
    crate::support::eventually("the memory is back", || peer.status("RssAnon") < 30_000);
}
