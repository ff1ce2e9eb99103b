//! Filters give what real jq gives.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::support::conda_forge;
use crate::{call, field};

/// One filter to a line, each with its own input. One after `! ` is refused, whatever jq says.
const FILTERS: &str = include_str!("filters.txt");

fn real_jq() -> PathBuf {
    conda_forge("jq=1.8.2").join("jq")
}

#[test]
#[ignore = "needs micromamba"]
fn every_filter_gives_the_answer_of_real_jq_or_is_refused() {
    let (jq, mut differences) = (real_jq(), Vec::new());
    let lines: Vec<_> =
        FILTERS.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    assert!(lines.len() > 400);
    for line in lines {
        // As text, so that the digits of numbers, the order of keys and the words of errors count.
        let filter =
            format!("null | [try ({}) catch {{error: .}}] | tojson", line.trim_start_matches("! "));
        let ours = call(&format!("steps = [{{ transform = '''{filter}''' }}]"), json!({}));
        if line.starts_with("! ") {
            let reason = ours.map_err(|error| field(&error, "reason").to_string()).expect_err(line);
            assert!(
                reason.contains("transform-failed") || reason.contains("invalid-config"),
                "{line}"
            );
            continue;
        }
        let output = Command::new(&jq).args(["-nj", &filter]).env("LC_ALL", "C").output().unwrap();
        let theirs = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let ours =
            ours.map_or_else(|error| error.to_string(), |text| text.as_str().unwrap().into());
        if ours != theirs {
            differences.push(format!("{line}\n  wsp: {ours}\n   jq: {theirs}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
