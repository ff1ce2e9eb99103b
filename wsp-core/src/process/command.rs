//! A command line, built up and then run to its end.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::time::Duration;

use super::capture::{Ended, Settings, Stopped, capture};
use super::captured::Captured;
#[cfg(feature = "config")]
use super::captured::Shaping;
use super::child::Child;
use super::output::Output;
use super::passthrough::Passthrough;
use super::running;
use crate::error::Error;
use crate::error::secrets::Secrets;
use crate::sys::pipes::{Pipes, WakePipe};
use crate::sys::{programs, resources};
use crate::task::cancel::Cancel;
use crate::task::progress::Listener;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// How often to try again when the system is short of files or processes.
const RETRY_INTERVAL: Duration = Duration::from_millis(20);

/// A child process to run, made by [`Context::command`](crate::Context::command).
///
/// No shell is involved. The child's stdin is empty, its output is limited and reported as
/// progress, and a timeout or a cancel stops it with all its descendants.
///
/// ```
/// # let context = wsp_core::Registry::new().context();
/// let output = context.command(["sort"]).stdin("b\na\n").run()?;
/// assert!(output.stdout.lines().eq(["a", "b"]));
/// # Ok::<(), wsp_core::Error>(())
/// ```
#[must_use = "a command does nothing until it is run"]
pub struct Command {
    argv: Vec<OsString>,
    env: Vec<(OsString, Option<OsString>)>,
    inherits_env: bool,
    cwd: Option<PathBuf>,
    passthrough: Option<Passthrough>,
    settings: Settings,
}

impl Command {
    pub(crate) fn new(
        argv: Vec<OsString>,
        output_bytes: usize,
        cancel: Cancel,
        listener: Option<Listener>,
    ) -> Self {
        let (timeout, (stdin, is_result, shaping)) = (Some(DEFAULT_TIMEOUT), Default::default());
        let settings =
            Settings { stdin, timeout, output_bytes, cancel, listener, is_result, shaping };
        Self { argv, env: Vec::new(), inherits_env: true, cwd: None, passthrough: None, settings }
    }

    /// Keeps these out of its errors.
    pub(crate) fn secrets(mut self, secrets: Secrets) -> Self {
        self.settings.shaping.iter_mut().for_each(|shaping| shaping.secrets = secrets.clone());
        self
    }

    /// Sets the streams that [`exec`](Self::exec) may give it.
    pub(crate) fn passthrough(mut self, streams: Option<Passthrough>) -> Self {
        self.passthrough = streams;
        self
    }

    /// Sets the child's folder. The program is still found from ours.
    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        self.cwd = Some(folder.as_ref().into());
        self
    }

    /// Sets one of the child's variables. The program is still found on our own PATH.
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().into(), Some(value.as_ref().into())));
        self
    }

    /// Keeps one of our variables from the child.
    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.push((name.as_ref().into(), None));
        self
    }

    /// Keeps all our variables from the child, and forgets those set so far.
    pub fn env_clear(mut self) -> Self {
        self.env.clear();
        self.inherits_env = false;
        self
    }

    /// Gives the child something to read.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.settings.stdin = input.into();
        self.passthrough(None)
    }

    /// Replaces the time limit of 30 seconds. `None` lifts it.
    pub fn timeout(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.settings.timeout = limit.into();
        self
    }

    /// Runs the command, and fails unless its exit status is 0.
    pub fn run(self) -> Result<Output, Error> {
        let (program, secrets) = (self.program(), self.settings.shaping[1].secrets.clone());
        let output = self.output()?;
        if output.exit_code == 0 {
            Ok(output)
        } else {
            Err(output.masked(&secrets).bad_exit(&program))
        }
    }

    /// Runs the command, and gives its output whatever its exit status.
    pub fn output(self) -> Result<Output, Error> {
        self.finish(Captured::into_text)
    }

    #[cfg(feature = "config")]
    pub(crate) fn shaping(mut self, shaping: Shaping) -> Self {
        self.settings.shaping = [shaping.clone(), shaping];
        self
    }

    /// As [`output`](Self::output), with stdout apart and as it was written.
    #[cfg(feature = "config")]
    pub(crate) fn binary_output(mut self) -> Result<(Output, Vec<u8>), Error> {
        self.settings.shaping[0] = Shaping::default();
        let mut bytes = Vec::new();
        let output = self.finish(|stdout| {
            bytes = stdout.bytes;
            String::new()
        });
        Ok((output?, bytes))
    }

    fn finish(self, read_stdout: impl FnOnce(Captured) -> String) -> Result<Output, Error> {
        if self.settings.cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        self.settings.cancel.note_command();
        let program = self.program();
        let Ended { exit_code, stdout, stderr, stopped } = self.run_to_end().map_err(|error| {
            let reason =
                if resources::is_shortage(&error) { "out-of-resources" } else { "spawn-failed" };
            match self.settings.cancel.is_cancelled() {
                true => Error::cancelled(),
                false => Output::default().failure(
                    &program,
                    reason,
                    format!("cannot run '{program}': {error}"),
                ),
            }
        })?;
        let output = Output { exit_code, stdout: read_stdout(stdout), stderr: stderr.into_text() };
        let (reason, what) = match stopped {
            None => return Ok(output),
            Some(Stopped::Cancelled) => return Err(Error::cancelled()),
            Some(Stopped::TimedOut(limit)) => {
                ("timeout", format!("ran past its timeout of {} s", limit.as_secs_f64()))
            }
            Some(Stopped::TooLarge) => {
                let limit = self.settings.output_bytes;
                ("output-too-large", format!("wrote more than the limit 'output-bytes' of {limit}"))
            }
        };
        let output = output.masked(&self.settings.shaping[1].secrets);
        Err(output.failure(&program, reason, format!("'{program}' {what}, and was stopped")))
    }

    /// As [`output`](Self::output), for a command whose output will be the method's own result.
    ///
    /// Under the command line's `--raw`, it gets the program's own stdin, stdout and stderr, and
    /// the output that this gives is empty. See [`Context::with_stdio`](crate::Context::with_stdio).
    pub fn exec(mut self) -> Result<Output, Error> {
        self.settings.is_result = true;
        self.output()
    }

    fn program(&self) -> String {
        self.argv.first().map(|program| program.display().to_string()).unwrap_or_default()
    }

    fn run_to_end(&self) -> io::Result<Ended> {
        let has_secrets = !self.settings.shaping[1].secrets.is_empty();
        let streams = self.passthrough.as_ref().filter(|_| self.settings.is_result && !has_secrets);
        match streams.and_then(Passthrough::take_turn) {
            Some(turn) => {
                let (child, pipes) = self.spawn(|command| turn.spawn(command))?;
                turn.wait(child, pipes, &self.settings)
            }
            None => {
                let (child, pipes) = self.spawn(Child::spawn_brief)?;
                capture(child, pipes, &self.settings)
            }
        }
    }

    /// If the system is short of files or processes, waits for other commands to give some back.
    fn spawn(
        &self,
        start: impl Fn(&mut process::Command) -> io::Result<Child>,
    ) -> io::Result<(Child, Pipes)> {
        let mut command = self.build()?;
        loop {
            let may_pass = running::any();
            match WakePipe::new().and_then(|wake| Ok((running::add(|| start(&mut command))?, wake)))
            {
                Ok((mut child, wake)) => return child.take_pipes(wake).map(|pipes| (child, pipes)),
                Err(error) => {
                    let may_pass = resources::is_shortage(&error) && (may_pass || running::any());
                    if !may_pass || self.settings.cancel.wait(RETRY_INTERVAL) {
                        return Err(error);
                    }
                }
            }
        }
    }

    fn build(&self) -> io::Result<process::Command> {
        let (name, arguments) = self.argv.split_first().ok_or(io::Error::other("argv is empty"))?;
        // Found here, which is also quicker than the child trying each folder of PATH.
        let found = which::which(name).map_err(|_| {
            io::Error::other(
                match Path::new(name).is_file() && Path::new(name).components().count() > 1 {
                    true => "it is not executable",
                    false => "no such program; install it or put it on PATH",
                },
            )
        })?;
        let mut command = process::Command::new(std::path::absolute(found)?);
        if !self.inherits_env {
            programs::clear_variables(&mut command);
        }
        // A program such as Python looks for itself by that name, so it must lead the same way.
        if self.cwd.is_none()
            && self.inherits_env
            && self.env.iter().all(|(name, _)| name != "PATH")
        {
            programs::set_name(&mut command, name);
        }
        for (name, value) in &self.env {
            if name.is_empty() || name.as_encoded_bytes().contains(&b'=') {
                return Err(io::Error::other(format!(
                    "'{}' cannot name a variable",
                    name.display()
                )));
            }
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(cwd) = &self.cwd {
            if !cwd.is_dir() {
                return Err(io::Error::other(format!("'{}' is not a folder", cwd.display())));
            }
            command.current_dir(cwd);
        }
        let stdin = if self.settings.stdin.is_empty() { Stdio::null() } else { Stdio::piped() };
        command.args(arguments).stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(command)
    }
}
