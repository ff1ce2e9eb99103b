//! A server process, and a command that it runs for as long as a test likes.

use std::io::{BufRead, BufReader};
use std::ops::Deref;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::client::Client;
use crate::support::{eventually, is_running, program, python_params, signals};

pub struct Server {
    pub child: Child,
    client: Client,
    stderr: Arc<Mutex<String>>,
}

/// The command that has an example serve on `address`.
pub fn serve(example: &str, address: &str, flags: &[&str]) -> Command {
    let mut command = Command::new(program(example));
    command.args(["serve", "--http", address]).args(flags).env_remove("WSP_TOKEN");
    command
}

impl Server {
    pub fn lab(flags: &[&str]) -> Self {
        Self::start(&mut serve("lab", "127.0.0.1:0", flags))
    }

    pub fn conformance(flags: &[&str]) -> Self {
        Self::start(&mut serve("conformance", "127.0.0.1:0", flags))
    }

    pub fn start(command: &mut Command) -> Self {
        let mut child =
            signals::prepare(command).stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let mut notice = String::new();
        let address = lines.find_map(|line| {
            notice += &format!("{line}\n");
            line.strip_prefix("Listening on http://")?.split(' ').next()?.parse().ok()
        });
        let address = address.unwrap_or_else(|| panic!("it does not listen: {notice}"));
        let token = notice.lines().find_map(|line| line.strip_prefix("Token: ")).map(String::from);
        let stderr = Arc::new(Mutex::new(notice));
        let gathered = stderr.clone();
        thread::spawn(move || lines.for_each(|line| *gathered.lock().unwrap() += &(line + "\n")));
        Self { child, client: Client { address, token }, stderr }
    }

    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// Waits for a line on stderr that has all these parts.
    #[track_caller]
    pub fn logged(&self, parts: &[&str]) -> String {
        let has_parts = |line: &&str| parts.iter().all(|part| line.contains(part));
        let find = || self.stderr().lines().find(has_parts).map(String::from);
        eventually(&format!("{parts:?} is logged"), || find().is_some());
        find().unwrap()
    }

    pub fn signal(&self, signal: i32) {
        signals::send(&self.child, signal);
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        eventually("the server exits", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
        if thread::panicking() {
            let stderr = self.stderr();
            stderr.lines().rev().take(10).for_each(|line| eprintln!("server: {line}"));
        }
    }
}

/// A script for `shell` that runs until it is released, and then prints `done`.
pub struct Held(TempDir);

impl Held {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn params(&self) -> Value {
        self.params_after("pass")
    }

    /// With a line of Python to run once it has started.
    pub fn params_after(&self, line: &str) -> Value {
        let folder = json!(self.0.path());
        python_params(&format!(
            "new, pid = (os.path.join({folder}, name) for name in ('new', 'pid'))\n\
             with open(new, 'w') as file: file.write(str(os.getpid()))\n\
             os.rename(new, pid); {line}\n\
             while os.access(pid, os.F_OK): time.sleep(0.02)\n\
             out('done')"
        ))
    }

    /// Waits until it runs, and gives its process id.
    #[track_caller]
    pub fn started(&self) -> u32 {
        let file = self.0.path().join("pid");
        eventually("the command starts", || file.exists());
        fs::read_to_string(file).unwrap().trim().parse().unwrap()
    }

    pub fn release(&self) {
        fs::remove_file(self.0.path().join("pid")).unwrap();
    }

    #[track_caller]
    pub fn assert_killed(&self) {
        let pid = self.started();
        eventually("the command is killed", || !is_running(pid));
    }
}
