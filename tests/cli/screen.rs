//! A program on a terminal, and what a person would see there.

use std::cell::Cell;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::support::ROOT;

pub struct Screen {
    relay: Child,
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: Option<JoinHandle<()>>,
    cursor_reports: Cell<usize>,
}

impl Screen {
    pub fn start(command: &Command) -> Self {
        let mut relay = Command::new("python3");
        relay.arg(format!("{ROOT}/tests/cli/on_terminal.py"));
        relay.arg(command.get_program()).args(command.get_args());
        relay.env("TERM", "xterm").env_remove("NO_COLOR").env_remove("CLICOLOR");
        relay.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        relay.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
        let mut relay = relay.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, bytes) = (relay.stdout.take().unwrap(), Arc::<Mutex<Vec<u8>>>::default());
        let seen = Arc::clone(&bytes);
        let reader = thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut chunk) {
                seen.lock().unwrap().extend(&chunk[..count]);
            }
        });
        Self { relay, bytes, reader: Some(reader), cursor_reports: Cell::new(0) }
    }

    pub fn press(&mut self, keys: &str) {
        self.relay.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    /// Waits for the program to end.
    pub fn finished(mut self) -> Self {
        self.reader.take().unwrap().join().unwrap();
        self
    }

    /// Waits until `text` is on the screen. The deadline only turns a hang into a failure.
    #[track_caller]
    pub fn shows(&self, text: &str) {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !self.text().contains(text) {
            assert!(Instant::now() < deadline, "no {text:?} on:\n{}", self.text());
            self.report_cursor();
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// PowerShell asks where the cursor is, and waits for the answer.
    fn report_cursor(&self) {
        let asked = self.written().matches("\x1b[6n").count();
        for _ in self.cursor_reports.replace(asked)..asked {
            let (row, column) = self.terminal().screen().cursor_position();
            let report = format!("\x1b[{};{}R", row + 1, column + 1);
            self.relay.stdin.as_ref().unwrap().write_all(report.as_bytes()).unwrap();
        }
    }

    pub fn text(&self) -> String {
        self.terminal().screen().contents()
    }

    fn terminal(&self) -> vt100::Parser {
        let mut terminal = vt100::Parser::new(100, 80, 0);
        terminal.process(&self.bytes.lock().unwrap());
        terminal
    }

    /// Everything that was written, escapes included.
    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.bytes.lock().unwrap()).into()
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // Waiting closes the relay's stdin, on which it hangs up the terminal.
        self.relay.wait().unwrap();
    }
}
