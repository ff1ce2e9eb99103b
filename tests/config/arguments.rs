//! From params to argv.

use serde_json::{Value, json};
use wsp_core::{Error, code};

use crate::{assert_contains, call, field, registry};

/// The arguments that a program gets from `args`.
#[track_caller]
fn argv(params_table: &str, args: &str, params: Value) -> Result<Value, Error> {
    let command = format!(r"command = ['printf', '%s\n', 'first', {args}]");
    let lines = call(&format!("{params_table}\n{command}\nresult = 'lines'"), params)?;
    Ok(lines.as_array().unwrap()[1..].into())
}

#[track_caller]
fn violations(outcome: Result<Value, Error>) -> Value {
    let error = outcome.unwrap_err();
    assert_eq!(error.code(), code::INVALID_PARAMS, "{error:?}");
    field(&error, "violations").clone()
}

#[test]
fn shell_syntax_in_a_value_is_one_plain_argument() {
    for value in ["a; b", "$(echo x) `y` $HOME", "* ' \" \\", "é 🦀"] {
        assert_eq!(argv("", "'{x}'", json!({ "x": value })).unwrap(), json!([value]));
    }
}

#[test]
fn a_value_is_never_expanded_again() {
    let params = json!({ "a": "{b} {{ {config_dir}", "b": "secret" });
    assert_eq!(
        argv("", "'<{a}>', '{{{b}}}'", params).unwrap(),
        json!(["<{b} {{ {config_dir}>", "{secret}"])
    );
}

#[test]
fn a_value_cannot_become_an_option() {
    assert_eq!(violations(argv("", "'{x}'", json!({ "x": "--config=x" }))), json!(["x-format"]));
    assert_eq!(violations(argv("", "'{x}.txt', '--'", json!({ "x": "-a" }))), json!(["x-format"]));
    assert_eq!(
        violations(argv("params.x.type = 'int'", "'{x}'", json!({ "x": -1 }))),
        json!(["x-format"])
    );
    assert_eq!(violations(argv("", "['-o', '{x}']", json!({ "x": "-a" }))), json!(["x-format"]));
    let error = argv("params.x.type = 'list'", "'{x}'", json!({ "x": ["a", "-b"] })).unwrap_err();
    assert_eq!(field(&error, "details")[0]["pointer"], "/x/1");
}

#[test]
fn an_empty_value_does_not_hide_the_dash_after_it() {
    let table = "params = { a = { min = 0 }, b = {} }";
    assert_eq!(
        violations(argv(table, "'{a}{b}'", json!({ "a": "", "b": "-x" }))),
        json!(["b-format"])
    );
}

#[test]
fn only_a_literal_double_dash_that_is_kept_ends_the_options() {
    assert_eq!(argv("", "'--', '{x}'", json!({ "x": "-a" })).unwrap(), json!(["--", "-a"]));
    assert_eq!(
        violations(argv("", "['--', '{y}'], '{x}'", json!({ "x": "-a" }))),
        json!(["x-format"])
    );
    let table = "params = { y = { allow_dash = true }, x = {} }";
    assert_eq!(
        violations(argv(table, "'{y}', '{x}'", json!({ "y": "--", "x": "-a" }))),
        json!(["x-format"])
    );
}

#[test]
fn a_dash_passes_where_it_begins_no_argument_or_the_author_allows_it() {
    let dash = || json!({ "x": "-a" });
    assert_eq!(argv("", "'--x={x}'", dash()).unwrap(), json!(["--x=-a"]));
    for table in
        ["params.x.allow_dash = true", "params.x.choices = ['-a']", "params.x.default = '-a'"]
    {
        assert_eq!(argv(table, "'{x}'", dash()).unwrap(), json!(["-a"]));
    }
    assert_eq!(violations(argv("params.x.default = '-b'", "'{x}'", dash())), json!(["x-format"]));
}

#[test]
fn only_the_first_item_of_argv_is_checked() {
    assert_eq!(argv("", "'{argv}'", json!({ "argv": ["ls", "-l"] })).unwrap(), json!(["ls", "-l"]));
    assert_eq!(violations(argv("", "'{argv}'", json!({ "argv": ["-l"] }))), json!(["argv-format"]));
}

#[test]
fn required_values_may_not_be_empty_unless_min_is_zero() {
    assert_eq!(violations(argv("", "'{x}'", json!({ "x": "" }))), json!(["x-length"]));
    assert_eq!(
        violations(argv("params.x.type = 'list'", "'{x}'", json!({ "x": [] }))),
        json!(["x-length"])
    );
    assert_eq!(argv("params.x.min = 0", "'{x}'", json!({ "x": "" })).unwrap(), json!([""]));
    assert_eq!(
        argv("params.x = { type = 'list', min = 0 }", "'{x}'", json!({ "x": [] })).unwrap(),
        json!([])
    );
}

#[test]
fn only_strings_and_numbers_without_nul_are_inserted() {
    let table = "params = { n = { type = 'int' }, f = { type = 'float' }, l = { type = 'list' } }";
    let args = argv(table, "'{n}', '{f}', '{l}'", json!({ "n": 3.0, "f": 0.1, "l": ["a", 2] }));
    assert_eq!(args.unwrap(), json!(["3", "0.1", "a", "2"]));
    assert_eq!(
        violations(argv("params.l.type = 'list'", "'{l}'", json!({ "l": [true] }))),
        json!(["l-type"])
    );
    assert_eq!(
        violations(argv("", "'{a}', '{b}'", json!({ "a": "x\0", "b": "-" }))),
        json!(["a-format", "b-format"])
    );
}

#[test]
fn a_group_is_kept_only_when_each_of_its_params_is_given() {
    let args = "'go', ['--size', '{w}x{h}']";
    assert_eq!(argv("", args, json!({ "w": "1" })).unwrap(), json!(["go"]));
    assert_eq!(
        argv("", args, json!({ "w": "1", "h": "2" })).unwrap(),
        json!(["go", "--size", "1x2"])
    );
}

#[test]
fn a_group_is_repeated_for_each_item_of_a_list() {
    let (table, args) = ("params = { l = { type = 'list' }, t = {} }", "['-e', '{t}={l}']");
    assert_eq!(
        argv(table, args, json!({ "t": "k", "l": ["a", "b"] })).unwrap(),
        json!(["-e", "k=a", "-e", "k=b"])
    );
    assert_eq!(argv(table, args, json!({ "t": "k", "l": [] })).unwrap(), json!([]));
}

#[test]
fn a_condition_is_kept_when_its_flag_is_true() {
    let args = "{ if = 'loud', args = ['-v', '{level}', ['--to', '{file}']] }";
    assert_eq!(argv("", args, json!({})).unwrap(), json!([]));
    assert_eq!(argv("", args, json!({ "loud": false, "level": "2" })).unwrap(), json!([]));
    assert_eq!(argv("", args, json!({ "loud": true, "level": "2" })).unwrap(), json!(["-v", "2"]));
    assert_eq!(violations(argv("", args, json!({ "loud": true }))), json!(["level-required"]));
}

#[test]
fn a_param_used_outside_a_group_is_published_as_required() {
    let registry = registry(
        "handlers.it = { command = ['echo', '{a}', ['{b}']], env.C = '{c}', stdin = '{d}' }",
    );
    assert_eq!(registry.method("it").unwrap().input_schema()["required"], json!(["a", "d"]));
    let error = registry.dispatch("it", json!({ "d": "" })).unwrap_err();
    assert_contains(error.message(), "it: missing required param 'a'");
}

#[test]
fn declared_checks_are_all_reported_together() {
    let table = "
        params.a = { type = 'int', min = 1, max = 3 }
        params.b = { pattern = '^x', max = 9 }
        params.c = { choices = ['red', 'blue'] }
        params.d = { type = 'list', pattern = '^x' }
        params.e = { type = 'bool', required = true }";
    let found =
        violations(argv(table, "'go'", json!({ "a": 4, "b": "y", "c": "green", "d": ["x", "y"] })));
    let params: String =
        found.as_array().unwrap().iter().map(|tag| &tag.as_str().unwrap()[..1]).collect();
    assert!(params.len() == 5 && "abcde".chars().all(|param| params.contains(param)), "{found}");
}

#[test]
fn null_is_as_good_as_absent_for_an_optional_param() {
    let (table, args) = ("params = { a.choices = ['x'], b = {} }", "['{a}'], '{b}'");
    assert_eq!(argv(table, args, json!({ "a": null, "b": "b" })).unwrap(), json!(["b"]));
    assert_eq!(violations(argv(table, args, json!({ "b": null }))), json!(["b-type"]));
}

#[test]
fn a_default_fills_an_absent_param() {
    assert_eq!(
        argv("params.n = { type = 'int', default = 7 }", "'{n}'", json!({})).unwrap(),
        json!(["7"])
    );
}

#[test]
fn an_integer_that_would_lose_digits_is_refused() {
    let echo = |kind: &str, n: &str| {
        let toml = format!("[handlers.it]\nparams.n.type = '{kind}'\ncommand = ['echo', '{{n}}']");
        crate::registry(&toml).context().call_json("it", &format!(r#"{{"n":{n}}}"#))
    };
    assert_eq!(echo("int", "18446744073709551615").unwrap(), "18446744073709551615");
    assert_eq!(echo("float", "1e20").unwrap(), "100000000000000000000");
    let error = echo("int", "12345678901234567890123").unwrap_err();
    assert_eq!(*crate::field(&error, "violations"), json!(["n-range"]));
}

#[test]
fn a_hundred_thousand_refused_items_are_each_reported_once() {
    let mut limits = wsp_core::Limits::default();
    limits.violations = 1_000_000;
    let registry =
        registry("handlers.it = { params.l.type = 'list', command = ['echo', '{l}', '{l}'] }");
    let error = registry.with_limits(limits).dispatch("it", json!({ "l": vec!["-"; 100_000] }));
    assert_eq!(violations(error).as_array().unwrap().len(), 100_000);
}
