//! Times whole processes, from the spawn until they have ended.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::check::excerpt;
use crate::row::mean;

/// What the last process printed. Reused, so that growing the buffers is not timed.
#[derive(Default)]
pub struct Printed {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub succeeded: bool,
}

impl Printed {
    /// Runs a command that writes less than a pipe's worth to stderr.
    pub fn time(&mut self, command: &mut Command) -> Result<Duration> {
        self.stdout.clear();
        self.stderr.clear();
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let start = Instant::now();
        let mut child = command.spawn().with_context(|| format!("could not start {command:?}"))?;
        child.stdout.take().context("no stdout")?.read_to_end(&mut self.stdout)?;
        child.stderr.take().context("no stderr")?.read_to_end(&mut self.stderr)?;
        self.succeeded = child.wait()?.success();
        Ok(start.elapsed())
    }

    /// Runs a command with no input, which must succeed and print what `is_right` accepts.
    pub fn time_checked(
        &mut self,
        command: &mut Command,
        is_right: impl Fn(&str) -> bool,
    ) -> Result<Duration> {
        let elapsed = self.time(command.stdin(Stdio::null()))?;
        ensure!(self.succeeded, "{command:?} failed: {}", excerpt(&self.stderr));
        let printed_right = is_right(str::from_utf8(&self.stdout)?);
        ensure!(printed_right, "{command:?} printed {}", excerpt(&self.stdout));
        Ok(elapsed)
    }
}

/// A probe that runs `command` over and over. `files` is kept for as long as the probe.
pub fn probe(
    mut command: Command,
    files: impl Sized,
    is_right: impl Fn(&str) -> bool,
) -> impl FnMut(usize) -> Result<f64> {
    let mut printed = Printed::default();
    move |count| {
        let _kept = &files;
        mean(count, || printed.time_checked(&mut command, &is_right))
    }
}

/// A field of a child's `/proc/PID/status`, such as `VmRSS`, in bytes.
pub fn memory(child: &Child, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id()))?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
    let kibibytes = line.with_context(|| format!("no {field}"))?.trim_start_matches(':');
    Ok(kibibytes.trim().parse::<f64>()? * 1024.0)
}

/// Accepts any JSON text for `expected`.
pub fn prints_json(expected: serde_json::Value) -> impl Fn(&str) -> bool {
    move |text| serde_json::from_str(text).is_ok_and(|value: serde_json::Value| value == expected)
}
