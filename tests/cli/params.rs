//! The options of `#[param]`, and a tool that is one command.

use serde_json::{Value, json};
use wsp_core::{Method, Registry};

use crate::harness::{Ran, command, file_of, run};
use crate::support::assert_contains;

fn one(line: &str) -> Ran {
    run(&mut command("one_command", line))
}

#[track_caller]
fn given(line: &str) -> Value {
    one(line).json()
}

#[test]
fn words_fill_the_positionals_that_no_flag_has() {
    assert_eq!(given(""), json!({}));
    assert_eq!(given("a b -H c"), json!({"pattern": "a", "paths": ["b", "c"], "hidden": true}));
    assert_eq!(given("b --pattern a"), json!({"pattern": "a", "paths": ["b"]}));
    assert_eq!(given("-- -H serve"), json!({"pattern": "-H", "paths": ["serve"]}));
    assert_eq!(given("-- serve"), json!({"pattern": "serve"}));
    assert_eq!(given("find"), json!({"pattern": "find"}));
    assert_eq!(given("copy 1 -2 there"), json!({"from": [1, -2], "to": "there"}));
    one("show 1 2").fails(2, "needs quotes");
}

#[test]
fn short_flags_cluster_count_and_take_values() {
    let expected = json!({"hidden": true, "print0": true, "unrestricted": 3, "max_depth": 2});
    for line in ["-H0uuud2", "-H -0 -uu --unrestricted -d=2", "-uuuH0 --maxdepth 2"] {
        assert_eq!(given(line), expected, "{line}");
    }
    one("-e -H").fails(1, "-e needs a value");
}

#[test]
fn a_value_may_be_split_implied_or_several_words() {
    assert_eq!(given("-e rs,md -e c"), json!({"extension": ["rs", "md", "c"]}));
    assert_eq!(given("--hyperlink a"), json!({"hyperlink": "auto", "pattern": "a"}));
    assert_eq!(given("--hyperlink=never"), json!({"hyperlink": "never"}));
    assert_eq!(given("--scan n -1 5 a"), json!({"scan": ["n", -1, 5], "pattern": "a"}));
    assert_eq!(given("-x ls -H ';' a"), json!({"each": ["ls", "-H"], "pattern": "a"}));
    one("--scan n 1").fails(1, "--scan needs 3 values");
}

#[test]
fn a_tool_may_let_the_last_flag_win() {
    assert_eq!(given("-d1 -H --no-hidden -d2"), json!({"max_depth": 2}));
    assert_eq!(given("--no-hidden -H"), json!({"hidden": true}));
}

#[test]
fn flags_read_naturally() {
    let expected = json!({"HTTPProxy": "a", "URLs": "b", "type": "c", "onlyIPv6URLs": "d"});
    assert_eq!(given("--http-proxy a --urls b --type c --ipv6-urls d"), expected);
    assert_eq!((given("--no-ignore"), given("--ignore")), (json!({"no_ignore": true}), json!({})));
}

#[test]
fn rest_begins_after_the_positionals_or_at_two_dashes() {
    for line in ["-q dev ls -q -- --json", "dev -q -- ls -q -- --json"] {
        let expected =
            json!({"place": "dev", "quiet": true, "command": ["ls", "-q", "--", "--json"]});
        assert_eq!(given(&format!("exec {line}")), expected, "{line}");
    }
    assert_eq!(given("exec --place dev ls -l")["command"], json!(["ls", "-l"]));
    assert_eq!(given("exec dev"), json!({"place": "dev", "quiet": false, "command": []}));
}

#[test]
fn errors_name_flags_for_a_person_and_params_for_a_program() {
    let text = |line: &str| one(&format!("{line} --text")).stderr;
    assert_contains(text("-d 300"), "error: --max-depth must be at least 0 and at most 255");
    assert_contains(text("copy"), "error: missing required <TO> (--to)");
    for (line, flags) in [
        ("-d1 --exact-depth 1", ["--max-depth", "--exact-depth"]),
        ("-0", ["--print0", "--hidden"]),
    ] {
        flags.iter().for_each(|flag| assert_contains(text(line), flag));
        assert_eq!(one(line).error(1)["code"], -32602);
    }
    assert_contains(text("--hiden"), "Did you mean '--hidden'?");
    one("-d 300").fails(1, "param 'max_depth'");
}

#[test]
fn a_variable_gives_what_the_line_does_not() {
    let with = |line, depth| run(command("one_command", line).env("FIND_DEPTH", depth));
    assert_eq!(with("", "4").json(), json!({"exact_depth": 4}));
    assert_eq!(with("--exact-depth 5", "4").json(), json!({"exact_depth": 5}));
    assert_contains(with("--text", "deep").stderr, "FIND_DEPTH");
}

#[test]
fn stdin_is_read_unchanged_when_the_value_is_absent_or_a_dash() {
    let with = |line, stdin: &[u8]| run(command("one_command", line).stdin(file_of(stdin)));
    assert_eq!(with("show", b"[1]").json(), json!([1]));
    assert_eq!(with("show -", b"[1]").json(), json!([1]));
    assert_eq!(with("show 2", b"[1]").json(), 2);
    assert_eq!(with("show --params-json -", br#"{"source": "3"}"#).json(), 3);
    assert_eq!(with("cat", b"\xff\r\n").json(), "/w0K");
    with("show", b"\xff").fails(1, "save it as UTF-8");
    with("show - --params-json -", b"{}").fails(1, "cannot both read stdin");
    with("show --limit message-bytes=2", b"[1]").fails(1, "'message-bytes' of 2");
}

#[test]
fn a_secret_is_never_echoed_however_it_is_mistyped() {
    for line in [
        "leak --token hunter22",
        "--token=hunter22 leak",
        "leak --token bad-hunter22",
        "leak --tokn hunter22",
        "leak --tokn=hunter22",
        "leak --tokenhunter22",
        "leak --token= hunter22",
        "leak --token a --hunter22",
        "leak --token a --token hunter22",
        "show --source --token=hunter22",
        "serve --token a hunter22",
    ] {
        for format in ["--json", "--text"] {
            let ran = one(&format!("{format} {line}"));
            assert!(ran.status != 0 && !ran.stderr.contains("hunter22"), "{line}: {}", ran.stderr);
        }
    }
    let help = run(command("one_command", "-h").env("FIND_TOKEN", "hunter22")).text();
    assert!(help.contains("env: FIND_TOKEN") && !help.contains("hunter22"));
}

#[test]
fn setup_runs_for_calls_and_serve_but_not_for_help() {
    let with_bad_token = |line| run(command("one_command", line).env("FIND_TOKEN", "bad-token"));
    for line in ["a", "serve --check"] {
        assert_contains(with_bad_token(line).stderr, "cannot log in with ***");
    }
    for line in ["-h", "help show", "show --help", "-V", "show -V", "completions bash"] {
        assert_eq!(with_bad_token(line).status, 0, "{line}");
    }
}

#[test]
fn the_one_commands_page_is_the_programs() {
    let page = one("--help").text();
    assert_eq!(page, one("help").text());
    for part in
        ["Usage: one_command [OPTIONS] [PATTERN] [PATHS]...", "such as {n}", "Depth:\n", "init "]
    {
        assert_contains(&page, part);
    }
    assert!(!page.contains("ipv6"));
}

#[test]
fn a_programs_own_command_is_not_served() {
    assert_eq!(one("init").text(), "ready\n");
    assert_contains(one("help init").text(), "Get ready.");
    assert!(!one("help --format json").text().contains("Get ready."));
}

#[test]
fn a_clash_in_a_schema_is_the_authors_error() {
    let status = |second: Value| {
        let first = json!({"x-wsp": {"short": "f", "position": 0}});
        let schema = json!({"properties": {"a": first, "b": {"x-wsp": second}}, "required": ["b"]});
        let method = Method::new("m", |_, _| Ok(())).with_input_schema(move || schema.clone());
        let registry = Registry::new().with_methods([method]).unwrap();
        wsp_cli::Cli::new("tool", "1").registry(registry).run_with(["m", "--help"])
    };
    for second in [json!({"short": "f"}), json!({"aliases": ["a"]}), json!({"position": 1})] {
        assert_eq!(status(second), std::process::ExitCode::from(1));
    }
}
