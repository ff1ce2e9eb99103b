//! The official TypeScript SDK's validator and client.

use std::process::Command;

use serde_json::{Map, json};

use crate::harness::{Tool, VERSIONS, awkward_calls};
use crate::patterns::{self, PATTERNS};
use crate::support::{ROOT, npm_packages};

#[test]
#[ignore = "needs Node.js"]
fn the_sdk_compiles_every_schema_and_accepts_awkward_results() {
    let (patterns, _folder) = patterns::server();
    let texts =
        ["a-b# /", "a_1x", "x-y.z", "abc", "a\rb", "a\nb", "é.\t\x07", "]}]", "-a", "5 ", "é"];
    let tool = patterns.find(VERSIONS[1], "patterns");
    let published = PATTERNS.iter().enumerate().filter(|(_, (_, published))| published.is_some());
    let probes: Vec<_> =
        published.flat_map(|(at, _)| texts.map(|text| json!({ format!("p{at}"): text }))).collect();
    let results = patterns.call(VERSIONS[1], &tool, probes.clone());
    let verdicts =
        probes.iter().zip(results).map(|(p, result)| json!([p, result["isError"] != true]));

    let mut tools = patterns.list(VERSIONS[0]);
    for server in Tool::all() {
        tools.extend(VERSIONS.into_iter().flat_map(|version| server.list(version)));
    }
    let job = json!({
        "tools": tools,
        "verdicts": verdicts.collect::<Vec<_>>(),
        "server": Tool::shapes().0[0],
        "calls": awkward_calls().map(|(name, params)| (name.into(), params)).into_iter().collect::<Map<_, _>>(),
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, job.to_string()).unwrap();

    let mut node = Command::new("node");
    node.arg(format!("{ROOT}/tests/schemas/sdk.mjs")).arg(file.path());
    node.env("PACKAGES", npm_packages(&["@modelcontextprotocol/sdk@1.32.3"]));
    let output = node.output().unwrap();
    // The validator warns of a format that it does not know.
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(String::from_utf8_lossy(&output.stdout), "all steps passed\n");
}
