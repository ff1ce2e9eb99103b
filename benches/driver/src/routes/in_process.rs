//! The driver's half of an in-process row. The measured program times itself.

use anyhow::{Result, ensure};
use common::frames::Framing;
use common::in_process::{Job, Report};

use super::server::Piped;
use super::{Sender, System};
use crate::call::{Call, Protocol};

/// A block of requests is timed as one, to hide the clock's cost, and is small enough to stay cached.
const BLOCK_BYTES: usize = 16 * 1024;
const BLOCK_REQUESTS: usize = 64;

pub fn open(system: System, entry: &str, call: &Call) -> Result<Sender> {
    let arguments = ["in-process", entry, call.method];
    let mut command = if system == System::Wsp {
        call.tool_command(&arguments, None)?
    } else {
        let mut command = system.serving(Protocol::Wsp, call)?;
        command.args(arguments);
        command
    };
    let mut program = Piped::spawn(&mut command, Framing::Headers)?;
    Ok(Box::new(move |checker, count| {
        let bytes = checker.call.params.len() * checker.call.requests_per_message();
        let block = (BLOCK_BYTES / bytes).clamp(1, BLOCK_REQUESTS).min(count);
        let requests = checker.call.messages(Protocol::Wsp, 1, block).collect();
        let job = Job { requests, passes: count / block };
        let report: Report = serde_json::from_slice(program.ask(&serde_json::to_string(&job)?)?)?;
        ensure!(report.replies.len() == block, "a request was not answered");
        checker.messages(1, report.replies.iter().map(String::as_bytes))?;
        Ok(report.elapsed.as_secs_f64() / (job.passes * block) as f64)
    }))
}
