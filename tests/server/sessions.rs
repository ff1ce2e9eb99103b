//! Several clients of one server, in-process.

use std::io::{BufRead, BufReader, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};
use wsp_core::{Error, Limits, Method, Protocol, Registry, Server, Session};

use crate::peer::{notification, request};

fn server(jobs: usize) -> Server {
    let wait = Method::new("wait", |_, context| {
        context.progress("waiting");
        Ok(context.cancel_token().wait(None))
    });
    let ask = Method::new("ask", |_, context| {
        let peer = context.peer().ok_or(Error::new(1, "nobody to ask"))?;
        peer.notify("hello", json!({}))?;
        peer.request::<Value>("colour", json!({ "of": "sky" }), context.cancel_token())
    });
    let mut limits = Limits::default();
    limits.jobs = Some(jobs);
    let registry = Registry::new().with_methods([wait, ask]).unwrap().with_limits(limits);
    Server::new(registry).protocol(Protocol::Lines)
}

/// A session that wants progress, and what it is sent.
fn connect(server: &Server) -> (Session, Receiver<Value>) {
    let (sender, sent) = mpsc::channel();
    let session = server
        .connect(move |message| drop(sender.send(serde_json::from_slice(message).unwrap())))
        .unwrap();
    handle(&session, request(0, "initialize", json!({ "progress": true })));
    (session, sent)
}

fn handle(session: &Session, message: Value) -> Value {
    let mut reply = Vec::new();
    session.handle(message.to_string().as_bytes(), &mut reply);
    serde_json::from_slice(&reply).unwrap_or_default()
}

#[test]
fn sessions_share_the_limit_on_jobs_and_cancel_only_their_own_requests() {
    let server = server(1);
    let [(a, to_a), (b, to_b)] = [connect(&server), connect(&server.clone())];
    thread::scope(|scope| {
        let first = scope.spawn(|| handle(&a, request(1, "wait", json!({}))));
        assert_eq!(to_a.recv().unwrap()["params"]["token"], 1);
        let second = scope.spawn(|| handle(&b, request(1, "wait", json!({}))));
        assert!(to_b.recv_timeout(std::time::Duration::from_millis(200)).is_err());
        handle(&a, notification("$/cancelRequest", json!({ "id": 1 })));
        assert_eq!(first.join().unwrap()["error"]["code"], -32800);
        assert_eq!(to_b.recv().unwrap()["method"], "$/progress");
        b.close();
        assert_eq!(second.join().unwrap()["error"]["code"], -32800);
    });
    assert_eq!(handle(&b, request(2, "wait", json!({})))["error"]["code"], -32800);
}

#[test]
fn a_handler_can_notify_and_ask_its_client() {
    let (session, sent) = connect(&server(1));
    let answers = [("result", json!("blue")), ("error", json!({ "code": 4, "message": "no" }))];
    for (key, answer) in answers {
        thread::scope(|scope| {
            let call = scope.spawn(|| handle(&session, request(1, "ask", json!({}))));
            assert_eq!(sent.recv().unwrap(), notification("hello", json!({})));
            let question = sent.recv().unwrap();
            assert_eq!(question["params"], json!({ "of": "sky" }));
            handle(&session, json!({ "jsonrpc": "2.0", "id": question["id"], key: answer }));
            assert_eq!(call.join().unwrap()[key], answer);
        });
    }
    let mute = server(1).session().unwrap();
    assert_eq!(handle(&mute, request(1, "ask", json!({})))["error"]["code"], 1);
}

#[test]
fn an_answer_is_heard_behind_waiting_requests_and_none_is_awaited_after_the_end_of_input() {
    let ((input, mut to_server), (from_server, output)) =
        (std::io::pipe().unwrap(), std::io::pipe().unwrap());
    let serving = thread::spawn(|| server(1).serve(input, output));
    let mut messages = BufReader::new(from_server)
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    writeln!(to_server, "{}\n{}", request(1, "ask", json!({})), request(2, "ask", json!({})))
        .unwrap();
    let question = messages.find(|message| message["method"] == "colour").unwrap();
    writeln!(to_server, "{}", json!({ "jsonrpc": "2.0", "id": question["id"], "result": "blue" }))
        .unwrap();
    assert_eq!(messages.next().unwrap()["result"], "blue");
    drop(to_server);
    let last = messages.find(|message| message.get("method").is_none()).unwrap();
    assert_eq!(last["error"]["data"]["reason"], "client-gone");
    assert_eq!(serving.join().unwrap(), Ok(0));
}
