//! MCP's official conformance suite, against `examples/conformance`.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::support::{conda_forge, npm_packages, program};

const SUITE: &str = "@modelcontextprotocol/conformance@0.2.0-alpha.12";

/// wsp has neither skills nor streams that a client resumes.
fn is_left_out(scenario: &str) -> bool {
    scenario.contains("-skills-") || scenario == "server-sse-polling"
}

struct Server {
    child: Child,
    url: String,
}

impl Server {
    fn start() -> Self {
        let mut command = Command::new(program("conformance"));
        command.args(["serve", "--http", "127.0.0.1:0", "--no-auth"]).stderr(Stdio::piped());
        let mut server = Self { child: command.spawn().unwrap(), url: String::new() };
        let (mut log, mut line) =
            (BufReader::new(server.child.stderr.take().unwrap()), String::new());
        log.read_line(&mut line).unwrap();
        let address = line.split(' ').find(|word| word.starts_with("http://")).expect(&line);
        server.url = format!("{address}/mcp");
        std::thread::spawn(move || io::copy(&mut log, &mut io::sink()));
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// What the suite prints. Its exit status speaks only for the scenarios that it scores.
fn suite(arguments: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new(conda_forge("nodejs=22").join("node"))
        .arg(npm_packages(&[SUITE]).join("node_modules/.bin/conformance"))
        .args(arguments)
        .current_dir(&folder)
        .env("NO_COLOR", "1")
        .output()
        .unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{stdout}{}", String::from_utf8_lossy(&output.stderr));
    stdout
}

#[test]
#[ignore = "needs Node.js and micromamba"]
fn every_server_scenario_of_the_official_suite_passes() {
    let (server, mut passed) = (Server::start(), BTreeSet::new());
    for revision in ["2026-07-28", "2025-11-25"] {
        let report = suite(&["server", "--url", &server.url, "--requirements", revision]);
        let summary = report.split_once("=== SUMMARY ===").expect(&report).1;
        println!("{revision}{summary}");
        for line in summary.trim_start().lines().take_while(|line| !line.is_empty()) {
            let (scenario, counts) = line.split_once(' ').unwrap().1.split_once(": ").expect(line);
            if !is_left_out(scenario) {
                assert!(line.starts_with('✓') && counts.ends_with(", 0 failed"), "{report}");
                passed.insert(scenario.to_owned());
            }
        }
    }
    let listing = suite(&["list", "--server"]);
    let all = listing.lines().filter_map(|line| line.strip_prefix("  - ")?.split(' ').next());
    assert_eq!(passed, all.filter(|name| !is_left_out(name)).map(String::from).collect());
    assert!(!passed.is_empty());
}
