//! Commands, state, progress and cancellation, in-process.

use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use serde_json::json;
use wsp_core::{
    Cancel, Context, Error, Limits, Output, Progress, Registry, code, params, register,
};

use crate::support::{PYTHON, eventually, is_running, kill, python, real};

#[params]
struct Script {
    script: String,
}

#[register]
fn shell(params: Script, context: &Context) -> Result<Output, Error> {
    context.command(python(&params.script)).timeout(None).exec()
}

#[register]
async fn never() {
    std::future::pending::<()>().await;
}

#[register]
fn endless(context: &Context) -> Result<(), Error> {
    context.call("endless", ())
}

/// Long enough for Python to start, under Wine too.
const START: Duration = Duration::from_secs(if cfg!(windows) { 8 } else { 2 });

fn context() -> Context {
    Registry::linked().unwrap().context()
}

fn script(script: &str) -> wsp_core::Command {
    context().command(python(script))
}

#[track_caller]
fn reason(outcome: Result<Output, Error>) -> String {
    outcome.unwrap_err().data().unwrap()["reason"].as_str().unwrap().to_owned()
}

#[test]
fn missing_state_is_an_error_that_names_the_fix() {
    assert_eq!(Registry::new().with_state(1_u8).with_state(2_u8).context().state(), Ok(&2_u8));
    assert!(
        context()
            .state::<u8>()
            .unwrap_err()
            .message()
            .contains("u8; add one with Registry::with_state")
    );
}

#[test]
fn endless_calls_between_methods_stop_at_the_limit() {
    let error = context().call::<()>("endless", ()).unwrap_err();
    assert!(error.message().contains("limit 'nesting' of 100"));
}

#[test]
fn a_childs_stdin_is_empty_unless_given() {
    assert_eq!(context().command(["cat"]).run(), Ok(Output::default()));
    let input = "x".repeat(3 << 20);
    assert_eq!(context().command(["cat"]).stdin(input.clone()).run().unwrap().stdout, input);
    assert_eq!(context().command(["true"]).stdin(input).run(), Ok(Output::default()));
}

#[test]
fn output_that_is_not_utf8_is_kept() {
    assert_eq!(script(r"out(b'a\377b')").run().unwrap().stdout, "a\u{fffd}b");
}

#[test]
#[cfg(unix)]
fn death_by_signal_is_a_negative_status() {
    assert_eq!(script("os.kill(os.getpid(), 9)").output().unwrap().exit_code, -9);
}

#[test]
fn a_failed_command_gives_its_status_and_stderr_but_not_its_arguments() {
    let error = script(r"err('why\n'); sys.exit(3) # secret").run().unwrap_err();
    let data =
        json!({ "reason": "non-zero-exit", "returncode": 3, "program": PYTHON, "stderr": "why\n" });
    assert_eq!(
        error,
        Error::new(code::EXECUTION_FAILED, format!("'{PYTHON}' exited with status 3"))
            .with_data(data)
    );
    assert_eq!(reason(context().command(["no-such-program"]).run()), "spawn-failed");
    assert_eq!(reason(script("").cwd("/no/such/folder").run()), "spawn-failed");
    assert_eq!(reason(script("").env("A=B", "c").run()), "spawn-failed");
}

#[test]
fn the_program_is_found_before_env_and_cwd_apply() {
    let folder = tempfile::tempdir().unwrap();
    let show = |argv: &[&str]| {
        let command = context().command(argv).env("PATH", "/nowhere").cwd(real(&folder));
        command.env_remove("CARGO_PKG_NAME").run().map(|output| output.stdout)
    };
    assert_eq!(show(&["printenv", "PATH"]).unwrap(), "/nowhere\n");
    assert_eq!(show(&["pwd"]).unwrap(), format!("{}\n", real(&folder).display()));
    assert!(show(&["printenv", "CARGO_PKG_NAME"]).is_err());
}

#[test]
fn much_stderr_before_any_stdout_does_not_deadlock() {
    let output = script(r"err(bytes(1 << 20)); out('done\n')").run().unwrap();
    assert_eq!((output.stdout.as_str(), output.stderr.len()), ("done\n", 1 << 20));
}

#[test]
fn output_past_the_limit_is_an_error_and_never_a_cut() {
    assert_eq!(reason(context().command(["yes"]).timeout(None).run()), "output-too-large");
    let mut limits = Limits::default();
    limits.output_bytes = 5;
    let context = Registry::new().with_limits(limits).context();
    assert_eq!(context.command(["printf", "12345"]).run().unwrap().stdout, "12345");
    assert!(
        context
            .command(["printf", "123456"])
            .run()
            .unwrap_err()
            .message()
            .contains("'output-bytes' of 5")
    );
}

#[test]
fn the_reply_comes_when_the_child_exits_though_a_daemon_keeps_the_pipe() {
    let daemon = script("out(sleeper())").run().unwrap().stdout.parse().unwrap();
    std::thread::sleep(Duration::from_millis(100));
    assert!(is_running(daemon));
    kill(daemon);
}

#[test]
fn a_timeout_stops_grandchildren_even_those_that_ignore_sigterm() {
    let deaf = "from signal import *; signal(SIGTERM, SIG_IGN); err(sleeper()); hang()";
    let error = script(deaf).timeout(START).run().unwrap_err();
    assert_eq!(error.data().unwrap()["reason"], "timeout");
    let grandchild = error.data().unwrap()["stderr"].as_str().unwrap().trim().parse().unwrap();
    eventually("the grandchild is gone", || !is_running(grandchild));
}

/// A context whose commands each print a process id first, and the ids as they come.
fn announcing() -> (Context, mpsc::Receiver<u32>) {
    let (sender, pids) = mpsc::channel();
    let context = context().with_progress(move |progress| {
        let Progress::Output { bytes, .. } = progress else { panic!("{progress:?}") };
        sender.send(str::from_utf8(bytes).unwrap().trim().parse().unwrap()).unwrap();
    });
    (context, pids)
}

#[test]
fn a_cancel_stops_a_grandchild_in_a_session_of_its_own() {
    let ((context, pids), cancel) = (announcing(), Cancel::new());
    let context = context.with_cancel(cancel.clone());
    let script = "out(sleeper(start_new_session=True)); hang()";
    let call =
        std::thread::spawn(move || context.call::<Output>("shell", json!({ "script": script })));
    let grandchild = pids.recv_timeout(Duration::from_secs(60)).unwrap();
    cancel.cancel();
    assert_eq!(call.join().unwrap(), Err(Error::cancelled()));
    eventually("the grandchild is gone", || !is_running(grandchild));
}

#[test]
fn dropping_an_async_call_cancels_it() {
    let (context, pids) = announcing();
    let mut call = Box::pin(
        context.call_async::<Output, _>("shell", json!({ "script": "out(os.getpid()); hang()" })),
    );
    assert!(
        call.as_mut()
            .poll(&mut std::task::Context::from_waker(std::task::Waker::noop()))
            .is_pending()
    );
    let child = pids.recv_timeout(Duration::from_secs(60)).unwrap();
    drop(call);
    eventually("the child is gone", || !is_running(child));
}

#[test]
fn a_cancel_drops_an_async_handler() {
    let cancel = Cancel::new();
    let context = context().with_cancel(cancel.clone());
    let call = std::thread::spawn(move || context.call::<()>("never", ()));
    std::thread::sleep(Duration::from_millis(20));
    cancel.cancel();
    assert_eq!(call.join().unwrap(), Err(Error::cancelled()));
}

#[test]
fn streamed_output_never_splits_a_character() {
    let seen = Arc::new(Mutex::new(String::new()));
    let log = seen.clone();
    let context = context().with_progress(move |progress| {
        *log.lock().unwrap() += json!(progress)["text"].as_str().unwrap();
    });
    context
        .command(python(r"out(b'a\360\237'); time.sleep(0.05); out(b'\230\200\360')"))
        .run()
        .unwrap();
    assert_eq!(*seen.lock().unwrap(), "a😀\u{fffd}");
}

#[test]
fn an_error_has_the_end_of_both_outputs_without_terminal_escapes() {
    let print = r"out('\033[31m3 failed\033[0m\033]0;title\a\n'); err('warning\n')";
    let failed = script(&format!("{print}; sys.exit(1)")).run();
    let timed_out = script(&format!("{print}; hang()")).timeout(START).run();
    for error in [failed, timed_out].map(Result::unwrap_err) {
        let data = error.data().unwrap();
        assert_eq!([&data["stdout"], &data["stderr"]], ["3 failed\n", "warning\n"]);
    }
}

#[test]
fn a_timeout_stops_a_command_though_the_listener_blocks() {
    let context = context().with_progress(|progress| {
        let Progress::Output { bytes, .. } = progress else { return };
        let pid = str::from_utf8(bytes).unwrap().trim().parse().unwrap();
        eventually("the command is gone", || !is_running(pid));
    });
    let command = context.command(python("out(os.getpid()); hang()"));
    assert_eq!(reason(command.timeout(START).run()), "timeout");
}

#[register(internal)]
fn undo_when_cancelled(params: Script, context: &Context) -> Result<(), Error> {
    let outcome = context.command(python("out(os.getpid()); hang()")).run();
    context.with_cancel(Cancel::new()).command(python(&params.script)).run()?;
    outcome.map(drop)
}

#[register]
async fn awaits_undo(params: Script, context: &Context) -> Result<(), Error> {
    context.call_async("undo_when_cancelled", json!({ "script": params.script })).await
}

#[test]
fn a_cancelled_async_call_gets_time_to_undo_its_work() {
    let ((context, pids), cancel, folder) =
        (announcing(), Cancel::new(), tempfile::tempdir().unwrap());
    let (context, undone) = (context.with_cancel(cancel.clone()), folder.path().join("undone"));
    let script = json!({ "script": format!("time.sleep(0.2); os.mkdir({})", json!(undone)) });
    let call = std::thread::spawn(move || context.call::<()>("awaits_undo", script));
    pids.recv_timeout(Duration::from_secs(60)).unwrap();
    cancel.cancel();
    assert_eq!(call.join().unwrap(), Err(Error::cancelled()));
    assert!(undone.exists());
}
