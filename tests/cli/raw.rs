//! `--raw`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::harness::{command, local_and_remote, python, tool, write};

#[test]
fn the_childs_bytes_and_status_pass_through() {
    let script = python(r"out(b'a\xffb'); err(b'c\xc3'); sys.exit(7)");
    let output = command("cli_tool", &format!("--raw run -- {script}")).output().unwrap();
    assert_eq!(output.status.code(), Some(7));
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"a\xffb"[..], &b"c\xc3"[..]));
}

#[test]
fn output_comes_while_the_child_runs() {
    for (program, source) in local_and_remote() {
        let folder = tempfile::tempdir().unwrap();
        let script = python(
            "out('first\\n')\nwhile not os.path.exists('go'): time.sleep(0.01)\nout('second')",
        );
        let mut call = command(program, &format!("{source} --raw run -- {script}"));
        let mut call = call.current_dir(&folder).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(call.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "first");
        write(folder.path(), "go", "");
        assert_eq!(lines.collect::<Vec<_>>(), ["second"]);
        assert!(call.wait().unwrap().success());
    }
}

#[test]
fn a_result_that_was_not_streamed_is_printed() {
    let ran = tool("--raw canned --status 3");
    assert_eq!((ran.status, &*ran.stdout, &*ran.stderr), (3, "out", "err"));
}

#[test]
fn no_failure_becomes_status_0() {
    #[cfg(unix)]
    assert_eq!(tool("--raw run -- sh -c 'kill -9 $$'").status, 137);
    assert_eq!(tool("--raw canned --status 256").status, 255);
}

#[test]
fn any_other_outcome_is_reported_as_usual() {
    assert_eq!(tool("--raw greet --name Ada").json(), "Hello, Ada! ");
    assert_eq!(tool("--raw run -- no-such-program").error(1)["data"]["reason"], "spawn-failed");
}

#[test]
#[cfg(unix)]
fn the_child_is_stopped_when_the_reader_leaves() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut call = command("cli_tool", "--raw run -- sh -c 'while :; do echo a; sleep 0.1; done'");
    let ran = crate::harness::run(call.stdout(writer));
    assert_eq!((ran.status, &*ran.stderr), (141, ""));
}
