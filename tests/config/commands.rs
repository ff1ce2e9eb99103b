//! Result modes, a command's surroundings, and its errors.

use serde_json::json;
use wsp_core::code;

use crate::{Folder, answer, assert_contains, call, field, registry, report};

#[test]
fn each_result_mode_gives_its_form() {
    let print = |mode| {
        call(&format!("command = ['printf', '[1,\\r\\n2]\\n\\n']\nresult = '{mode}'"), json!({}))
            .unwrap()
    };
    assert_eq!(print("json"), json!([1, 2]));
    assert_eq!(print("text"), "[1,\r\n2]\n");
    assert_eq!(print("lines"), json!(["[1,", "2]", ""]));
    assert_eq!(print("exec"), json!({ "exit_code": 0, "stdout": "[1,\r\n2]\n\n", "stderr": "" }));
    assert_eq!(print("none"), json!(null));
}

#[test]
fn json_output_passes_verbatim_on_one_line() {
    let registry = registry("handlers.it = { command = ['cat'], stdin = '{text}' }");
    let text =
        "\u{feff}{\r\n  \"z\":123456789012345678901234567890,\n  \"a\":[1.10,\"x  \\n\"]\n}\n";
    let result = registry.context().call_json("it", &json!({ "text": text }).to_string()).unwrap();
    assert_eq!(result, r#"{"z":123456789012345678901234567890,"a":[1.10,"x  \n"]}"#);
}

#[test]
fn output_that_is_not_one_json_value_is_an_error() {
    for text in ["", "hello", "1\n2", "NaN", &"[".repeat(100_000)] {
        let error =
            call("command = ['cat']\nstdin = '{text}'", json!({ "text": text })).unwrap_err();
        assert_eq!(field(&error, "reason"), "invalid-json-output");
    }
}

#[test]
fn a_template_keeps_the_type_of_a_whole_placeholder() {
    let keys = "
        params = { n = { type = 'int' }, l = { type = 'list' }, o = { required = false } }
        command = ['true']
        result = 'template'
        template = { n = '{n}', deep = [{ text = 'n={n}', l = '{l}', first = '{l.0}' }], o = '{o}', fixed = 1.5 }";
    let deep = json!([{ "text": "n=3", "l": [true], "first": true }]);
    assert_eq!(
        call(keys, json!({ "n": 3, "l": [true] })).unwrap(),
        json!({ "n": 3, "deep": deep, "o": null, "fixed": 1.5 })
    );
}

#[test]
fn a_param_missing_from_a_template_is_refused_before_the_command_runs() {
    let folder = Folder::new();
    let registry = folder.load("handlers.it = { command = ['touch', '{config_dir}/ran'], result = 'template', template.a = '{a}' }");
    assert_eq!(registry.dispatch("it", json!({})).unwrap_err().code(), code::INVALID_PARAMS);
    assert!(!folder.path("ran").exists());
    registry.dispatch("it", json!({ "a": "" })).unwrap();
    assert!(folder.path("ran").exists());
}

#[test]
fn a_field_missing_from_a_template_is_refused_before_the_command_runs() {
    let folder = Folder::new();
    let touch = "command = ['touch', '{config_dir}/ran']";
    for keys in [format!("{touch}\nresult = 'template'"), format!("steps = [{{ {touch} }}]")] {
        let registry = folder.load(&format!(
            "[handlers.it]\n{keys}\nparams.d.type = 'dict'\ntemplate = 'k={{d.k}}'"
        ));
        let error = registry.dispatch("it", json!({ "d": {} })).unwrap_err();
        assert_eq!(field(&error, "violations"), &json!(["d-k-required"]));
        assert!(!folder.path("ran").exists());
    }
}

#[test]
fn a_failure_names_the_program_and_not_its_arguments() {
    let error = call(r#"command = [SCRIPT, 'err("oops\n"); sys.exit(3)', 'hunter2']"#, json!({}))
        .unwrap_err();
    assert_eq!(error.code(), code::EXECUTION_FAILED);
    let data = json!({ "reason": "non-zero-exit", "returncode": 3, "program": crate::support::PYTHON, "stderr": "oops\n" });
    assert_eq!(error.data(), Some(&data));
    assert!(!error.message().contains("hunter2"));
}

#[test]
fn ok_exit_says_which_statuses_succeed() {
    let exit = |keys, status| {
        call(&format!("command = [SCRIPT, 'sys.exit({status})']\n{keys}"), json!({}))
    };
    assert!(exit("result = 'none'\nok_exit = [1, 2]", 2).is_ok());
    assert!(exit("result = 'none'\nok_exit = [1, 2]", 0).is_err());
    assert_eq!(exit("result = 'exec'", 9).unwrap()["exit_code"], 9);
    assert!(exit("result = 'exec'\nok_exit = [0]", 9).is_err());
}

#[test]
fn the_first_error_rule_that_fits_decides() {
    let keys = r#"
        command = [SCRIPT, 'out(args[0], "\n"); err(args[1], "\n"); sys.exit(int(args[2]))', '{out}', '{err}', '{status}']
        result = 'text'
        errors = [
          { match = '^gone$', exit_code = 1, code = 404, message = 'no {out}' },
          { match = '(?i)DENIED', code = 403 },
          { exit_code = [1, 2], message = 'one or two' },
        ]"#;
    let run = |out, err, status| call(keys, json!({ "out": out, "err": err, "status": status }));
    let outline = |out, err, status| {
        run(out, err, status).map_err(|e| (e.code(), e.message().to_owned())).unwrap_err()
    };
    assert_eq!(outline("{x}", "denied\ngone", "1"), (404, "no {x}".into()));
    assert_eq!(outline("denied", "gone", "0").0, 403);
    assert_eq!(outline("a", "b", "2"), (code::EXECUTION_FAILED, "one or two".into()));
    assert_eq!(run("a", "gone", "0").unwrap(), "a");
}

#[test]
fn stdin_is_empty_unless_given() {
    assert_eq!(call("command = ['cat']\nresult = 'text'", json!({})).unwrap(), "");
    let text = "-\0".repeat(1 << 20);
    assert_eq!(
        call("command = ['cat']\nresult = 'text'\nstdin = '{text}'", json!({ "text": text }))
            .unwrap(),
        text
    );
}

#[test]
fn variables_are_set_left_out_and_removed() {
    let folder = Folder::new();
    folder.load(
        r#"
        [handlers.it]
        command = [SCRIPT, 'print(*map(env, args), sep="|")', 'A', 'B', 'GONE', 'KEPT', 'MORE']
        env = [{ A = 'a={a}', B = '{b}' }, '{more}']
        env_remove = ['GONE']
        result = 'text'"#,
    );
    let args = ["--config", "wsp.toml", "it", "--a", "1", "--more", "MORE=x=y"];
    assert_eq!(
        answer(folder.wsp().args(args).envs([("GONE", "1"), ("KEPT", "k")])).unwrap(),
        "a=1|unset|unset|k|x=y"
    );
}

#[test]
fn a_dict_cannot_smuggle_a_variable_through_its_name() {
    let error =
        call("command = ['true']\nenv = '{vars}'", json!({ "vars": { "A=B": "c" } })).unwrap_err();
    assert_eq!(field(&error, "violations"), &json!(["vars-format"]));
}

#[test]
fn cwd_may_be_relative_to_the_file() {
    let folder = Folder::new();
    folder.write("sub/marker", "");
    let registry = folder
        .load("handlers.it = { command = ['ls'], cwd = '{config_dir}/{name}', result = 'lines' }");
    assert_eq!(registry.dispatch("it", json!({ "name": "sub" })).unwrap(), json!(["marker"]));
}

#[test]
fn a_timeout_must_be_a_positive_number_or_none() {
    for timeout in ["0", "-1", "true", "'30'", "nan", "inf"] {
        let report = report(&format!("[handlers.it]\ncommand = ['true']\ntimeout = {timeout}"));
        assert_contains(&report, "expected a positive number of seconds");
        assert_contains(&report, "test.toml:3:11");
    }
    for timeout in ["'none'", "1e300", "9223372036854775807"] {
        assert_eq!(
            call(&format!("command = ['echo', '1']\ntimeout = {timeout}"), json!({})).unwrap(),
            1
        );
    }
}

#[test]
fn a_timeout_stops_the_command() {
    let error = call("command = ['sleep', '600']\ntimeout = 0.05", json!({})).unwrap_err();
    assert_eq!(field(&error, "reason"), "timeout");
}

#[test]
#[ignore = "waits out the default limit of 30 seconds"]
fn a_long_timeout_has_no_shorter_hidden_limit() {
    let sleep = |keys: &'static str| {
        std::thread::spawn(move || {
            call(&format!("command = ['sleep', '32']\nresult = 'none'\n{keys}"), json!({}))
        })
    };
    let [default, long, none] =
        ["", "timeout = 120", "timeout = 'none'"].map(sleep).map(|call| call.join().unwrap());
    assert_eq!(field(&default.unwrap_err(), "reason"), "timeout");
    assert_eq!((long, none), (Ok(json!(null)), Ok(json!(null))));
}

#[test]
fn a_missing_program_is_a_failed_spawn() {
    let registry = registry("handlers.it.command = ['wsp-test-no-such-program']");
    for error in
        [registry.dispatch("it", json!({})).unwrap_err(), registry.check_method("it").unwrap_err()]
    {
        assert_eq!(field(&error, "reason"), "spawn-failed");
    }
}

#[test]
fn an_entry_publishes_what_it_declares() {
    let registry = registry("
        handlers.it = { command = ['ls'], result = 'lines', description = 'List.', read_only = true }
        handlers.hidden = { command = ['echo', '1'], internal = true }");
    let info = registry.find("it").unwrap().info();
    assert_eq!((info.description.as_str(), info.read_only), ("List.", true));
    assert_eq!(info.output_schema.unwrap()["items"]["type"], "string");
    assert_eq!(registry.dispatch("hidden", json!({})).unwrap_err().code(), code::METHOD_NOT_FOUND);
}

#[test]
fn a_missing_field_in_cwd_is_refused_and_not_left_out() {
    let keys = "params.at.type = 'dict'\ncommand = ['pwd']\ncwd = '{at.folder}'\nresult = 'text'";
    let error = call(keys, json!({ "at": {} })).unwrap_err();
    assert_eq!(field(&error, "violations"), &json!(["at-folder-required"]));
}

#[test]
fn an_error_rule_matches_a_line_that_ends_in_crlf() {
    let keys = r"command = ['printf', 'gone\r\n']
        errors = [{ match = '^gone$', code = 404 }]";
    assert_eq!(call(keys, json!({})).unwrap_err().code(), 404);
}
