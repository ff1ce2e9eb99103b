//! From flags and `--params-json` to params.

use std::ffi::OsString;

use serde_json::{Value, json};

use crate::harness::{command, run, tool, tool_with_stdin};

#[track_caller]
fn echo(flags: &str) -> Value {
    tool(&format!("echo {flags}")).json()
}

#[test]
fn a_string_stays_a_string() {
    for text in ["3.10", "true", "null", "[1]", "\"quoted\"", "", "-x", "a=b", "é 🦀"] {
        assert_eq!(echo(&format!("--python-version '{text}'")), json!({"python_version": text}));
    }
}

#[test]
fn numbers_may_be_negative_large_or_loosely_written() {
    assert_eq!(echo("--offset -5 --ratio=-1e3"), json!({"offset": -5, "ratio": -1000.0}));
    assert_eq!(echo("--offset +007 --ratio .5"), json!({"offset": 7, "ratio": 0.5}));
    assert_eq!(echo("--serial 18446744073709551615"), json!({"serial": u64::MAX}));
    tool("echo --ratio nan").fails(1, "'ratio' must be a number");
}

#[test]
fn a_boolean_is_a_switch() {
    assert_eq!(echo("--dry-run"), json!({"dry_run": true}));
    assert_eq!(echo("--no-dry-run"), json!({"dry_run": false}));
    assert_eq!(echo("--dry-run=false"), json!({"dry_run": false}));
    tool("echo --dry-run false").fails(2, "--dry-run takes no value");
    tool("echo --no-dry-run=false").fails(1, "--no-dry-run");
}

#[test]
fn a_list_is_a_repeated_flag() {
    assert_eq!(echo("--tags a,b --tags '[1]'"), json!({"tags": ["a,b", "[1]"]}));
    assert_eq!(echo("--sizes 1 --sizes -2"), json!({"sizes": [1, -2]}));
    assert_eq!(echo("--sizes '[1, 2]'"), json!({"sizes": [1, 2]}));
}

#[test]
fn a_map_is_repeated_key_and_value() {
    assert_eq!(echo("--env A= --env B=x=y"), json!({"env": {"A": "", "B": "x=y"}}));
    assert_eq!(echo("--weights a=0.5"), json!({"weights": {"a": 0.5}}));
    assert_eq!(echo(r#"--env '{"A": "1"}'"#), json!({"env": {"A": "1"}}));
    tool("echo --env A").fails(1, "--env needs KEY=VALUE, not 'A'");
}

#[test]
fn anything_nested_is_json_text() {
    let given =
        echo(r#"--origin '{"x":1}' --points '{"x":2,"y":3}' --grid [[1],[2]] --pair '[1,"a"]'"#);
    let expected = json!({
        "origin": {"x": 1, "y": null}, "points": [{"x": 2, "y": 3}], "grid": [[1], [2]], "pair": [1, "a"],
    });
    assert_eq!(given, expected);
    assert_eq!(echo("--tree {}"), json!({"tree": {"children": []}}));
    tool("echo --origin {x:1}")
        .fails(1, "--origin needs JSON text: key must be a string at line 1");
}

#[test]
fn json_text_cannot_set_another_param() {
    tool(r#"echo --origin '{"x":1},"config":"set"'"#).fails(1, "--origin needs JSON text");
    tool(r#"echo --offset '1,"config":"set"'"#).fails(1, "'offset' must be an integer");
}

#[test]
fn an_untyped_value_is_json_where_that_loses_nothing() {
    for (word, value) in [
        ("3", json!(3)),
        ("1.5", json!(1.5)),
        ("true", json!(true)),
        ("[1]", json!([1])),
        ("\"3\"", json!("\"3\"")),
        ("3.10", json!("3.10")),
        ("007", json!("007")),
        ("word", json!("word")),
    ] {
        assert_eq!(echo(&format!("--anything '{word}'")), json!({"anything": value}));
    }
    tool("echo --anything [1,").fails(1, "needs JSON text");
}

#[test]
fn argv_takes_the_rest_of_the_line() {
    assert_eq!(echo("--argv python -c pass"), json!({"argv": ["python", "-c", "pass"]}));
    assert_eq!(echo("--argv=a --help"), json!({"argv": ["a", "--help"]}));
    let expected = json!({"dry_run": true, "argv": ["a", "--", "--tags", ""]});
    assert_eq!(echo("--dry-run -- a -- --tags ''"), expected);
    tool("greet --name Ada -- more").fails(2, "Unexpected argument 'more'");
}

#[test]
fn an_option_may_follow_the_method_unless_a_param_has_its_name() {
    assert_eq!(echo("--config mine"), json!({"config": "mine"}));
    assert_eq!(tool("canned --status 3 --raw").status, 3);
    tool("run --limit output-bytes=1 -- echo long").fails(1, "output-bytes");
}

#[test]
fn params_with_clashing_flags_can_all_be_set() {
    let given = tool("db:clash --id 1 --_id 2 --help me --no-cache --cache=false").json();
    assert_eq!(given, json!({"id": 1, "_id": 2, "help": "me", "cache": false, "no_cache": true}));
}

#[test]
fn an_enum_of_params_has_the_flags_of_every_variant() {
    assert_eq!(tool("draw --shape square --side 2").json(), json!({"shape": "square", "side": 2}));
    assert_eq!(tool("draw --shape circle --radius 0.5").json()["radius"], 0.5);
}

#[test]
fn a_param_given_twice_is_refused() {
    tool("greet --name a --name b").fails(1, "--name is given twice");
    tool("echo --dry-run --no-dry-run").fails(1, "--dry-run is given twice");
    tool("echo --env A=1 --env A=2").fails(1, "--env sets 'A' twice");
    tool("echo --sizes [1] --sizes 2").fails(1, "--sizes is given twice");
    tool(r#"greet --times 2 --params-json '{"name":"a","name":"b"}'"#).fails(1, "given twice");
}

#[test]
fn a_forgotten_value_does_not_swallow_the_next_flag() {
    tool("echo --config --dry-run").fails(1, "write --config=--dry-run");
    assert_eq!(echo("--config=--dry-run"), json!({"config": "--dry-run"}));
    tool("echo --config").fails(1, "--config");
}

#[test]
fn every_bad_param_is_reported_at_once() {
    let error = tool("echo --offset x --colour pink --sizes 1.5").error(1);
    assert_eq!(error["code"], -32602);
    assert_eq!(error["data"]["violations"], json!(["colour-choice", "offset-type", "sizes-type"]));
}

#[test]
fn an_argument_that_is_not_utf8_is_refused() {
    let mut command = command("cli_tool", "greet --name");
    let broken: OsString = cfg_select! {
        unix => std::os::unix::ffi::OsStringExt::from_vec(b"caf\xe9".into()),
        windows => std::os::windows::ffi::OsStringExt::from_wide(&[0xd800]),
    };
    run(command.arg(broken)).fails(1, "unicode");
}

#[test]
fn flags_override_params_json_on_either_side_of_the_method() {
    let json = r#"--params-json '{"name": "Ada", "times": 2}'"#;
    assert_eq!(tool(&format!("{json} greet")).json(), "Hello, Ada! Hello, Ada! ");
    assert_eq!(tool(&format!("greet --times 1 {json}")).json(), "Hello, Ada! ");
    assert_eq!(echo("--params-json []"), json!({}));
    tool(&format!("{json} greet {json}")).fails(1, "--params-json is given twice");
}

#[test]
fn params_on_stdin_may_have_a_byte_order_mark_and_crlf() {
    let saved = "\u{feff}{\r\n  \"name\": \"Zoë\"\r\n}\r\n";
    assert_eq!(tool_with_stdin("greet --params-json -", saved).json(), "Hello, Zoë! ");
}

#[test]
fn bad_params_json_is_refused_with_the_cause() {
    let greet = |stdin: &[u8]| tool_with_stdin("greet --name Ada --params-json -", stdin);
    greet(b"{\n\"times\": }").fails(1, "line 2 column 10");
    greet(b"{\"times\": 1,\r\n}").fails(1, "trailing comma");
    greet(b"[1]").fails(1, "is not a JSON object");
    greet(b"").fails(1, "is empty");
    greet(b"{\"times\": NaN}").fails(1, "at 'NaN}'");
    tool("greet --params-json params.json").fails(1, "--params-json - < FILE");
    greet(b"\xff\xfe{\0}\0").fails(1, "save it as UTF-8");
    greet(format!("{{\"deep\": {}", "[".repeat(100_000)).as_bytes()).fails(1, "EOF");
}

#[test]
fn params_on_stdin_keep_to_the_message_limit() {
    let echo = |limit| format!("--limit message-bytes={limit} echo --params-json -");
    assert_eq!(tool_with_stdin(&echo(4), "{  }").json(), json!({}));
    tool_with_stdin(&echo(3), "{  }").fails(1, "'message-bytes' of 3");
}
