//! Calls a method from the command line, with its params on stdin.

use std::fs::{self, File};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::Sender;
use super::process::Printed;
use crate::call::Call;
use crate::check::excerpt;
use crate::row::mean;

pub fn open(mut tool: Command, call: &Call) -> Result<Sender> {
    tool.args([call.method, "--params-json", "-"]);
    let (params, mut printed) = (NamedTempFile::new()?, Printed::default());
    Ok(Box::new(move |checker, count| {
        fs::write(&params, &checker.call.params)?;
        mean(count, || {
            let elapsed = printed.time(tool.stdin(File::open(&params)?))?;
            let output = if printed.succeeded { &printed.stdout } else { &printed.stderr };
            let text = str::from_utf8(output)?;
            match printed.succeeded {
                true => checker.outcome(text, ""),
                false => checker.outcome("", text),
            }
            .with_context(|| format!("wrong output {}", excerpt(output)))?;
            Ok(elapsed)
        })
    }))
}
