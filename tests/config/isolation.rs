//! No filter and no data can hurt the process that serves the call.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::thread;

use serde_json::{Value, json};
use wsp_core::{Cancel, Error, Limits, code};

use crate::support::{eventually, is_running};
use crate::{Folder, assert_contains, call, field, registry};

/// Takes minutes, inside one built-in function.
const SLOW: &str = "[range(100000) | tostring + \"\\n\"] | contains(reverse)";

/// Runs `filter` with 4 MiB of output and 64 MiB of memory.
fn limited(filter: &str) -> Result<Value, Error> {
    let mut limits = Limits::default();
    limits.output_bytes = 4 << 20;
    let toml = format!("[handlers.it]\ntimeout = 'none'\nsteps = [{{ transform = '{filter}' }}]");
    registry(&toml).with_limits(limits).dispatch("it", json!({}))
}

#[test]
fn a_filter_past_a_limit_fails_its_own_call_and_cannot_catch_that() {
    for (filter, why) in [
        ("[repeat(1)]", "64 MiB of memory"),
        (r#""ab" | try until(false; . + .) catch 0"#, "64 MiB of memory"),
        ("null | .[100000000] = 1", "64 MiB of memory"),
        ("reduce range(60) as $_ (1; [., .])", "limit 'output-bytes'"),
        (r#""[" * 60000 | fromjson"#, "is not JSON"),
    ] {
        let error = limited(filter).unwrap_err();
        assert_eq!(field(&error, "reason"), "transform-failed");
        assert_contains(error.message(), why);
        assert_eq!(limited("1 + 1").unwrap(), 2);
    }
}

#[test]
fn endless_recursion_fails_its_own_call_and_cannot_catch_that() {
    assert_contains(
        limited("def f: 1 + f; try f catch 0").unwrap_err().message(),
        "recursed too deeply",
    );
    assert_eq!(limited("1 + 1").unwrap(), 2);
}

#[test]
fn memory_and_time_are_in_proportion_to_the_data() {
    for filter in [
        r#""a line of text é\n" * 20000 | gsub("\n"; " ") | length / 17"#,
        r#""é1 " * 20000 | [scan("\\d")] | length"#,
        r#"[range(20000) | {key: tostring, value: {n: .}}] | from_entries | tojson | fromjson | length"#,
        "reduce range(20000) as $n ({}; .all += [$n] | .[$n | tostring] = $n) | .all | length",
        "reduce range(20000) as $n ([]; . + [$n]) | length",
        "[range(40000)] | .[] |= . + 1 | del(.[] | select(. % 2 == 0)) | length",
    ] {
        assert_eq!(limited(filter).unwrap(), 20000, "{filter}");
    }
}

#[test]
fn a_timeout_stops_a_filter_inside_a_built_in_function() {
    let keys = format!("timeout = 0.3\nsteps = [{{ transform = '{SLOW}' }}]");
    assert_eq!(field(&call(&keys, json!({})).unwrap_err(), "reason"), "timeout");
}

#[test]
fn a_slow_filter_holds_up_no_other_and_stops_at_a_cancel() {
    let registry = registry(
        "handlers.slow = { timeout = 'none', steps = [{ transform = 'until(false; .)' }] }
        handlers.quick.steps = [{ transform = '1' }]",
    );
    let (cancel, started) = (Cancel::new(), Cancel::new());
    let (context, start) = (registry.context().with_cancel(cancel.clone()), started.clone());
    let slow = thread::spawn(move || {
        context.with_progress(move |_| start.cancel()).call::<()>("slow", ())
    });
    started.wait(None);
    for _ in 0..100 {
        assert_eq!(registry.dispatch("quick", json!({})).unwrap(), 1);
    }
    cancel.cancel();
    assert_eq!(slow.join().unwrap().unwrap_err().code(), code::CANCELLED);
}

#[cfg(windows)]
use crate::support::children as filter_workers;

#[cfg(unix)]
fn filter_workers(parent: u32) -> Vec<u32> {
    let listing = std::process::Command::new("ps")
        .args(["-A", "-o", "pid=,ppid=,args="])
        .output()
        .unwrap()
        .stdout;
    let listing = String::from_utf8_lossy(&listing);
    let rows = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.filter(|row| row[1..] == [&parent.to_string(), "wsp-filter"])
        .map(|row| row[0].parse().unwrap())
        .collect()
}

#[test]
fn idle_workers_are_few_and_all_workers_end_when_the_server_is_killed() {
    let folder = Folder::new();
    folder.write(
        "wsp.toml",
        "handlers.quick.steps = [{ transform = 'last(range(2000))' }]
        handlers.endless.steps = [{ transform = '\"busy\\n\" | stderr | until(false; .)' }]",
    );
    let mut server = folder.wsp();
    server.args(["--config", "wsp.toml", "serve", "--lines", "--jobs", "20"]);
    let mut server =
        server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut send = |id, method| {
        writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": id, "method": method })).unwrap()
    };
    (0..40).for_each(|id| send(id, "quick"));
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    replies.by_ref().take(40).for_each(|reply| assert_contains(reply.unwrap(), "1999"));
    assert!(filter_workers(server.id()).len() <= 8);

    send(40, "endless");
    assert_eq!(
        BufReader::new(server.stderr.take().unwrap()).lines().next().unwrap().unwrap(),
        "busy"
    );
    let workers = filter_workers(server.id());
    assert!(!workers.is_empty());
    server.kill().unwrap();
    server.wait().unwrap();
    eventually("the workers have ended", || !workers.iter().any(|&worker| is_running(worker)));
}
