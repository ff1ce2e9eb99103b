//! What a server sends while it searches, and afterwards.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, break_interpreter, refused, text};
use crate::support::assert_contains;
use crate::tools::PYTHON;

struct Session {
    server: Child,
    messages: Receiver<Value>,
}

impl Session {
    fn start(sandbox: &Sandbox) -> Session {
        let mut server = sandbox.wsp().arg("serve").stdin(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        let mut read = move || {
            let header = output.by_ref().lines().next()?.ok()?;
            let mut body =
                vec![0; header.strip_prefix("Content-Length: ")?.parse::<usize>().ok()? + 2];
            output.read_exact(&mut body).ok()?;
            sender.send(serde_json::from_slice(&body).unwrap()).ok()
        };
        thread::spawn(move || while read().is_some() {});
        let mut session = Session { server, messages };
        let hello =
            json!({ "client_name": "test", "client_protocol_version": "0.1.0", "progress": true });
        session.call("initialize", hello);
        session
    }

    fn next(&self) -> Value {
        self.messages.recv_timeout(Duration::from_secs(60)).unwrap()
    }

    /// The result, and the notifications that came before it.
    fn call(&mut self, method: &str, params: Value) -> (Value, Vec<Value>) {
        let request =
            json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        let input = self.server.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{request}", request.len()).unwrap();
        let mut earlier = Vec::new();
        loop {
            let message = self.next();
            if message["id"] == 1 {
                return (
                    message.get("result").unwrap_or_else(|| panic!("{message}")).clone(),
                    earlier,
                );
            }
            earlier.push(message);
        }
    }

    /// Waits to hear of a project, and returns the others that were told of first.
    fn hears_of(&self, project: &Path) -> Vec<PathBuf> {
        let changed = std::iter::repeat_with(|| self.next()).map(|message| {
            assert_eq!(message["method"], "environment/changed");
            PathBuf::from(text(&message["params"]["project"]))
        });
        changed.take_while(|changed| changed != project).collect()
    }

    fn end(mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn each_find_is_sent_as_progress() {
    let sandbox = Sandbox::new();
    sandbox.quick_venv("a/.venv");
    sandbox.quick_venv("b/.venv");
    let mut session = Session::start(&sandbox);
    for method in ["environment/discover", "python/list"] {
        let (result, progress) = session.call(method, json!({}));
        let item = |sent: &Value| {
            serde_json::from_str::<Value>(text(&sent["params"]["value"]["message"])).unwrap()
        };
        assert!(!progress.is_empty());
        assert_eq!(progress.iter().map(item).collect::<Value>(), result);
    }
    session.end();
}

#[test]
fn a_watcher_hears_of_each_change_and_of_no_other_project() {
    let sandbox = Sandbox::new();
    sandbox.write("quiet/requirements.txt", "");
    sandbox.quick_venv("quiet/.venv");
    sandbox.write("wrapped/requirements.txt", "");
    let prepared = sandbox.quick_venv("../prepared");
    fs::write(prepared.join(".project"), sandbox.project.join("wrapped").to_str().unwrap())
        .unwrap();
    let mut session = Session::start(&sandbox);
    for _ in 0..2 {
        assert_eq!(
            session.call("environment/watch", json!({ "paths": ["."] })),
            (Value::Null, vec![])
        );
    }

    let site = format!("lib/python{}/site-packages", PYTHON.minor);
    let changes: [(&str, &dyn Fn()); 7] = [
        ("new", &|| drop(sandbox.write("new/pyproject.toml", ""))),
        ("wrapped", &|| {
            fs::create_dir(sandbox.root.join("home/.virtualenvs")).unwrap();
            fs::rename(&prepared, sandbox.root.join("home/.virtualenvs/work")).unwrap();
        }),
        ("new", &|| drop(sandbox.quick_venv("new/venv"))),
        ("wrapped", &|| {
            drop(sandbox.write(&format!("../home/.virtualenvs/work/{site}/a-1.dist-info/A"), ""))
        }),
        ("new", &|| break_interpreter(&sandbox.project.join("new/venv"))),
        ("wrapped", &|| drop(sandbox.write("wrapped/.venv", "../quiet/.venv"))),
        ("new", &|| fs::remove_dir_all(sandbox.project.join("new")).unwrap()),
    ];
    for (project, change) in changes {
        sandbox.write("quiet/edited.py", project);
        change();
        let others = session.hears_of(&sandbox.project.join(project));
        assert!(
            others.iter().all(|it| it.ends_with("new") || it.ends_with("wrapped")),
            "{others:?}"
        );
    }
    session.end();
}

#[test]
fn a_watcher_hears_of_a_change_after_a_long_quiet() {
    let sandbox = Sandbox::new();
    sandbox.quick_venv("one");
    sandbox.quick_venv("two");
    let saved = sandbox.write(".pdm-python", "one/bin/python");
    // Recent dates are not trusted, which would make it search again whatever happens.
    sandbox.run(&[
        "find",
        sandbox.root.to_str().unwrap(),
        "-exec",
        "touch",
        "-ht",
        "202001010000",
        "{}",
        "+",
    ]);
    let mut session = Session::start(&sandbox);
    session.call("environment/watch", json!({}));
    fs::write(saved, "two/bin/python").unwrap();
    assert_eq!(session.hears_of(&sandbox.project), [] as [PathBuf; 0]);
    session.end();
}

#[test]
fn watching_without_a_session_is_refused() {
    let error = refused(Sandbox::new().call("watch", json!({})), -31004);
    assert_contains(text(&error["message"]), "wsp serve");
}
