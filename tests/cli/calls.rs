//! One-shot calls: their output, their exit status, and what may disturb them.

use serde_json::json;

use crate::harness::{
    SLEEPER, command, local_and_remote, pid_in, python, quoted, run, tool, tool_with_stdin, write,
};
use crate::support::{assert_contains, eventually, is_running, signals};

#[test]
fn stdout_is_the_result_as_the_handler_wrote_it() {
    let ran = tool("report");
    assert_eq!(ran.stderr, "");
    assert!(ran.text().starts_with(&format!(r#"{{"zebra":{},"apple":["#, u128::MAX)));
}

#[test]
fn an_unknown_method_or_flag_is_status_2_with_a_suggestion() {
    let error = tool("gret").error(2);
    assert_eq!((&error["code"], &error["data"]["suggestion"]), (&json!(-32601), &json!("greet")));
    assert_eq!(tool("greet --nmae Ada").error(2)["data"]["suggestion"], "--name");
    assert_eq!(tool("--confg x greet").error(2)["data"]["suggestion"], "--config");
    tool("secret").fails(2, "Unknown method: 'secret'");
    tool("help gret").fails(2, "Unknown method");
    tool("greet -x").fails(2, "Unknown flag: '-x'");
}

#[test]
fn an_authors_tool_has_no_other_sources() {
    tool("--tool x greet").fails(2, "Unknown flag: '--tool'");
    tool("--adapter x greet").fails(2, "Unknown flag: '--adapter'");
}

#[test]
fn any_other_error_is_status_1() {
    tool("greet").fails(1, "greet: missing required param 'name'");
    assert_eq!(tool("fail").error(1)["code"], 7);
    assert_eq!(tool("dangling").error(1)["code"], -32601);
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    run(command("cli_tool", "report").stdout(full)).fails(1, "could not write to stdout");
}

#[test]
fn a_handler_that_prints_or_reads_leaves_the_json_alone() {
    let ran = tool_with_stdin("noisy", "not for the handler");
    assert_contains(&ran.stderr, "a stray line\n");
    assert_contains(&ran.stderr, "and half of one");
    assert_eq!(ran.text(), "\"\"\n");
}

#[test]
fn wsp_log_sets_the_level() {
    let log = |level| run(command("cli_tool", "noisy").env("WSP_LOG", level)).stderr;
    assert_contains(log(""), "warn: a warning\\u001b[2J\n");
    assert!(!log("").contains("a detail"));
    assert_contains(log("DEBUG"), "debug: a detail\n");
    assert!(!log("off").contains("a warning"));
    assert_contains(log("loud"), "WSP_LOG must be one of");
}

#[test]
fn a_config_adds_to_the_linked_methods() {
    let folder = tempfile::tempdir().unwrap();
    let entry = "[handlers.say]\ncommand = ['echo', '{word}']\nresult = 'text'\n";
    let config = quoted(write(folder.path(), "say.toml", entry));
    assert_eq!(tool(&format!("--config {config} say --word 3.10")).json(), "3.10");
    assert_eq!(tool(&format!("--config={config} greet --name A")).json(), "Hello, A! ");
    assert_eq!(tool(&format!("say --word late --config {config}")).json(), "late");
    assert_eq!(tool(&format!("greet --config={config} --name A")).json(), "Hello, A! ");
    assert_contains(tool(&format!("help --config {config}")).text(), "  say");
    tool(&format!("--config {config} --config {config} say")).fails(1, "only one source");
}

#[test]
fn a_source_flag_after_the_method_is_not_taken_from_its_param() {
    let folder = tempfile::tempdir().unwrap();
    let entry = "[handlers.say]\ncommand = ['echo', '{config}']\n";
    let config = quoted(write(folder.path(), "say.toml", entry));
    tool(&format!("say --config {config}")).fails(2, "put it before the method's name");
    run(&mut command("wsp", "environment/list --adapter uvv")).fails(1, "uvv");
}

#[test]
fn words_reach_a_configs_command_as_they_were_typed() {
    let folder = tempfile::tempdir().unwrap();
    let entry = "[handlers.say]\nparams.w.type = 'list'\ncommand = ['echo', 'w', '--', '{w}']\nresult = 'text'";
    let config = write(folder.path(), "say.toml", entry);
    let words = [
        "1.0",
        "3.10",
        "1e21",
        "1e+21",
        "0.00001",
        "-0",
        "100000000000000000000",
        "007",
        "9007199254740993",
        "true",
        "\"q\"",
        "[x",
    ];
    let mut call = command("cli_tool", &format!("--config {} say", quoted(config)));
    assert_eq!(
        run(call.args(words.map(|word| format!("--w={word}")))).json(),
        format!("w -- {}", words.join(" "))
    );
}

#[test]
fn a_config_mistake_is_status_1_with_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let config = quoted(write(folder.path(), "bad.toml", "[handlers.say]\ncomand = ['echo']\n"));
    tool(&format!("--config {config} say")).fails(1, "bad.toml:2:1");
    tool("--config absent.toml help").fails(1, "absent.toml");
}

#[test]
fn limits_can_be_changed() {
    let head = format!("run -- {}", python("out(bytes(2048))"));
    assert_eq!(tool(&format!("--limit output-bytes=2KiB {head}")).json()["exit_code"], 0);
    tool(&format!("--limit output-bytes=2047 {head}")).fails(1, "output-bytes");
    assert_contains(tool("--limit nesting=2 echo --grid [[1]]").error(1).to_string(), "nesting");
    let error = tool("--limit violations=1 echo --offset x --ratio x").error(1);
    assert_eq!(error["data"]["violations"], json!(["offset-type"]));
}

#[test]
fn a_bad_limit_is_refused() {
    tool("--limit depth=3 report").fails(1, "use message-bytes, nesting,");
    for value in ["", "=0", "=-1", "=1.5", "=1MB", "=99999999999999GiB"] {
        tool(&format!("--limit output-bytes{value} report")).fails(1, "whole number above 0");
    }
}

#[test]
fn a_signal_ends_the_call_and_everything_it_started() {
    for (program, source) in local_and_remote() {
        for signal in signals::ALL.iter().copied() {
            let folder = tempfile::tempdir().unwrap();
            let file = folder.path().join("pid");
            let mut call = command(program, &format!("{source} run -- {}", python(SLEEPER)));
            let mut call = signals::prepare(&mut call).arg(&file).spawn().unwrap();
            let grandchild = pid_in(&file);
            signals::send(&call, signal);
            assert!(signals::died_of(call.wait().unwrap(), signal));
            eventually("the grandchild has ended", || !is_running(grandchild));
        }
    }
}

#[test]
fn an_interrupted_call_has_time_to_undo_its_work() {
    for (program, source) in local_and_remote() {
        let folder = tempfile::tempdir().unwrap();
        let mut call = command(program, &format!("{source} tidy -- {}", python(SLEEPER)));
        let mut call = signals::prepare(&mut call).arg("pid").current_dir(&folder).spawn().unwrap();
        pid_in(&folder.path().join("pid"));
        signals::send(&call, signals::TERMINATE);
        call.wait().unwrap();
        assert!(folder.path().join("undone").exists(), "{program}");
    }
}
