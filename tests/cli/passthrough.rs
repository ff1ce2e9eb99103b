//! `--raw` gives a command our stdin, stdout and stderr.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::harness::{command, file_of, quoted, run, tool_flag, write};
use crate::support::{eventually, is_running, python, with_scripts};

fn raw(script: &str) -> Command {
    let mut call = command("cli_tool", "--raw run --");
    call.args(python(script));
    call
}

/// Calls the config entry whose keys are `keys`, with "ours" on stdin.
fn entry(keys: &str, flags: &str) -> crate::harness::Ran {
    let folder = tempfile::tempdir().unwrap();
    let file = write(folder.path(), "wsp.toml", &with_scripts(&format!("[handlers.it]\n{keys}")));
    let line = format!("--config {} --raw it {flags}", quoted(file));
    run(command("wsp", &line).stdin(file_of("ours")))
}

#[test]
fn stdin_reaches_the_command() {
    let ran = run(raw("out(sys.stdin.buffer.read().upper())").stdin(file_of("a\r\nb")));
    assert_eq!(ran.text(), "A\r\nB");
    assert_eq!(entry("command = ['cat']\nresult = 'exec'", "").text(), "ours");
}

#[test]
fn no_limit_applies_to_its_output() {
    let mut call = command("cli_tool", "--limit output-bytes=100 --raw run --");
    assert_eq!(run(call.args(python("out('x' * 1000)"))).text().len(), 1000);
}

#[test]
fn a_command_with_its_own_stdin_keeps_it() {
    let keys = "command = ['cat']\nresult = 'exec'\nstdin = '{text}'";
    assert_eq!(entry(keys, "--text=its").text(), "its");
    assert_eq!(entry(keys, "--text=").text(), "");
}

#[test]
fn a_param_that_is_read_from_stdin_gets_it_first() {
    let keys = "command = ['printf', '%s!', '{word}']\nresult = 'exec'\nparams.word.stdin = true";
    assert_eq!(entry(keys, "").text(), "ours!");
}

#[test]
fn a_secret_is_still_masked() {
    let keys = "command = ['echo', '{key}']\nresult = 'exec'\nparams.key.secret = true";
    assert_eq!(entry(keys, "--key=hunter2").text(), "***\n");
}

#[test]
fn an_entry_that_reads_the_output_still_can() {
    let keys = "command = ['echo', 'gone']\nresult = 'exec'\n";
    let refused = entry(&format!("{keys}errors = [{{ match = 'gone', code = 404 }}]"), "");
    assert!(refused.stderr.contains("404"), "{}", refused.stderr);
    let first = "steps = [{ call = 'inner' }, { transform = '.stdout' }]\n[handlers.inner]\n";
    assert_eq!(entry(&format!("{first}{keys}"), "").json(), "gone\n");
}

#[test]
fn another_servers_command_gets_no_stdin() {
    let mut call = command("wsp", &format!("{} --raw run --", tool_flag()));
    call.args(python("out([sys.stdin.read()])")).stdin(file_of("ours"));
    assert_eq!(run(&mut call).text(), "['']");
}

#[test]
fn a_timeout_leaves_no_descendant() {
    let ran =
        entry("command = [SCRIPT, 'out(sleeper()); hang()']\nresult = 'exec'\ntimeout = 4", "");
    assert!(ran.stderr.contains("timeout"), "{}", ran.stderr);
    eventually("the grandchild is gone", || !is_running(ran.stdout.parse().unwrap()));
}

#[test]
fn being_killed_leaves_no_descendant() {
    let mut call = raw(r"out(sleeper(), '\n'); hang()").stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(call.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    call.kill().unwrap();
    call.wait().unwrap();
    eventually("the grandchild is gone", || !is_running(line.parse().unwrap()));
}
