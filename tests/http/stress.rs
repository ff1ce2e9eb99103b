//! 1,000 connections at once that call, cancel and drop.

#![cfg(target_os = "linux")]

use std::{fs, thread};

use fastrand::Rng;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};

use crate::client::{Client, Connection, Request};
use crate::mcp::{Session, message, text, tool};
use crate::server::Server;
use crate::support::eventually;

const CONNECTIONS: u64 = 1000;
const JOBS: usize = 32;

enum Way {
    Api,
    Rpc,
    Stateless,
    Session(Session),
}

struct Visitor<'a> {
    client: &'a Client,
    way: Way,
    random: Rng,
}

impl Visitor<'_> {
    fn request(&self, id: u64, name: &str, params: Value) -> Request {
        match &self.way {
            Way::Api => self.client.post(&format!("/api/{name}"), params),
            Way::Rpc => self.client.post("/rpc", message(id, name, params)),
            Way::Stateless => self.client.call(tool(name, params)),
            Way::Session(session) => session.call(id, tool(name, params)),
        }
    }

    /// Makes a call, which must get its own result, once.
    fn call(&mut self, id: u64, connection: Connection) -> Connection {
        let (name, params, expected) = match self.random.u8(..10) {
            0 => ("count", json!({}), json!(3)),
            1 => ("nap", json!({ "micros": self.random.u64(..3000) }), json!(null)),
            _ => ("echo", json!({ "text": id.to_string() }), json!({ "text": id.to_string() })),
        };
        let mut response = connection.write(&self.request(id, name, params).text()).response();
        let reply = response.reply(200);
        let result = match self.way {
            Way::Api => reply.clone(),
            Way::Rpc => reply.get("result").unwrap().clone(),
            _ => serde_json::from_str(text(&reply)).unwrap(),
        };
        assert_eq!(result, expected);
        assert!(matches!(self.way, Way::Api | Way::Stateless) || reply["id"] == id, "{reply}");
        response.connection
    }

    /// Cancels a session's call by a notification: one that runs, or one that it races.
    fn cancel(&mut self, id: u64, connection: Connection) -> Connection {
        let Way::Session(session) = &self.way else { return connection };
        if self.random.bool() {
            let micros = self.random.u64(..3000);
            let nap = self.request(id, "nap", json!({ "micros": micros }));
            let connection = connection.write(&nap.text());
            session.cancel(id);
            let mut response = connection.response();
            let replies = response.replies();
            assert!(replies.len() <= 1 && replies.iter().all(|reply| reply["id"] == id));
            return response.connection;
        }
        let mut stream =
            connection.write(&self.request(id, "forever", json!({})).text()).response();
        assert_eq!(stream.message()["params"]["message"], "waiting");
        session.cancel(id);
        assert_eq!(stream.next_message(), None);
        stream.connection
    }

    /// Begins a call that never ends, and leaves: part of the way through it, at once or later.
    fn leave(&mut self, id: u64, connection: Connection) {
        let text = match self.random.u8(..10) {
            0 => self.request(id, "shell", json!({ "script": "echo up; sleep 600 & wait" })).text(),
            _ => self.request(id, "forever", json!({})).text(),
        };
        match (self.random.u8(..4), &self.way) {
            (0, _) => drop(connection.write(&text[..self.random.usize(..text.len())])),
            (1, _) => drop(connection.write(&text)),
            (2, Way::Stateless | Way::Session(_)) => {
                _ = connection.write(&text).response().message()
            }
            _ => {
                let _open = connection.write(&text);
                assert_eq!(self.client.request("GET", "/health").send().status, 200);
            }
        }
    }
}

fn visit(client: &Client, seed: u64, mut connection: Connection) {
    let mut random = Rng::with_seed(seed);
    let way = match random.u8(..4) {
        0 => Way::Api,
        1 => Way::Rpc,
        2 => Way::Stateless,
        _ => Way::Session(client.session()),
    };
    let mut visitor = Visitor { client, way, random };
    for id in seed * 10..seed * 10 + 3 {
        connection = visitor.call(id, connection);
    }
    connection = visitor.cancel(seed * 10 + 3, connection);
    connection = visitor.call(seed * 10 + 4, connection);
    visitor.leave(seed * 10 + 5, connection);
    if let Way::Session(session) = visitor.way {
        session.end();
    }
}

#[test]
fn each_request_gets_the_one_reply_that_it_is_owed_and_nothing_leaks() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
    let mut server = Server::lab(&["--jobs", &JOBS.to_string(), "--limit", "stall-seconds=600"]);
    // The first command and the first async handler each open descriptors that stay.
    for (path, body) in [("/api/at_once", ""), ("/api/shell", r#"{"script": "sleep 0.1"}"#)] {
        let mut response = server.post(path, body).send();
        response.reply(200);
        response.connection.hang_up();
    }
    let folder = format!("/proc/{}", server.child.id());
    let count = |part: &str| fs::read_dir(format!("{folder}/{part}")).unwrap().count();
    let descriptors = count("fd");

    let (client, connect) = (&*server, |seed| (seed, server.connect()));
    let connections: Vec<_> = (0..CONNECTIONS).map(connect).collect();
    eventually("all are open at once", || count("fd") >= CONNECTIONS as usize);
    thread::scope(|scope| {
        for (seed, connection) in connections {
            scope.spawn(move || visit(client, seed, connection));
        }
    });

    // What stays: the supervisor, two idle workers, the threads for signals, the log and expiry,
    // and for each core a reactor and one of Tokio's.
    let threads = 6 + 2 * thread::available_parallelism().unwrap().get();
    eventually("spare threads are gone", || count("task") <= threads);
    eventually("spare descriptors are gone", || count("fd") <= descriptors);
    eventually("only the reaper is left", || {
        let tasks = fs::read_dir(format!("{folder}/task")).unwrap().flatten();
        let children: String =
            tasks.flat_map(|task| fs::read_to_string(task.path().join("children"))).collect();
        let name = |pid| fs::read_to_string(format!("/proc/{pid}/cmdline"));
        children.split_whitespace().flat_map(name).eq(["wsp-reaper\0"])
    });
    let occupy = |_| {
        let mut stream = server.call(tool("forever", json!({}))).send();
        assert_eq!(stream.message()["params"]["message"], "waiting");
        stream
    };
    // Every job's slot is free, and the server exits only when none is taken or waited for.
    drop(Vec::from_iter((0..JOBS).map(occupy)));
    server.signal(crate::support::signals::TERMINATE);
    assert_eq!(server.wait().code(), Some(0));
    assert!(!server.stderr().contains("panicked"));
}
