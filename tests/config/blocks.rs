//! Typed and joined lists, `each`, `unless`, bools as text, and a timeout from a param.

use serde_json::{Value, json};
use wsp_core::Error;

use crate::{assert_contains, call, field, report};

/// The arguments that `args` become.
fn argv(keys: &str, args: &str, params: Value) -> Result<Value, Error> {
    let command = format!(r"command = ['printf', '%s\n', '.', {args}]");
    call(&format!("{keys}\n{command}\nresult = 'lines'\ntransform = '.[1:]'"), params)
}

#[track_caller]
fn refused(result: Result<Value, Error>) -> String {
    result.unwrap_err().violations()[0].pointer().into()
}

#[test]
fn a_joined_list_is_one_argument_or_part_of_one_and_an_empty_one_is_left_out() {
    let keys = "params.n = { type = 'list', items = 'int', join = ',', required = false }";
    let run = |params| argv(keys, "'{n}', ['-s', 'is:{n}']", params);
    assert_eq!(run(json!({ "n": [1, -2, 3.0] })).unwrap(), json!(["1,-2,3", "-s", "is:1,-2,3"]));
    assert_eq!([run(json!({})).unwrap(), run(json!({ "n": [] })).unwrap()], [json!([]), json!([])]);
    assert_eq!(refused(run(json!({ "n": [1, "2"] }))), "/n/1");
    assert_eq!(refused(run(json!({ "n": [-1] }))), "/n/0");
}

#[test]
fn an_item_cannot_become_two() {
    let keys = "params.files = { type = 'list', items = 'path', join = ':' }";
    let params = json!({ "files": ["a", "b:/etc"] });
    assert_eq!(refused(argv(keys, "'--path={files}'", params)), "/files/1");
}

#[test]
fn each_repeats_its_arguments_for_the_members_of_a_dict() {
    let run = |it| argv("", "{ each = 'it', args = ['-D', '{key}={value}'] }", json!({ "it": it }));
    let all = run(json!({ "a\"": "-x=y", "b": 2, "c": true }));
    assert_eq!(all.unwrap(), json!(["-D", "a\"=-x=y", "-D", "b=2", "-D", "c=true"]));
    assert_eq!([run(json!({})).unwrap(), run(Value::Null).unwrap()], [json!([]), json!([])]);
    for (key, value) in [("-o", json!(1)), ("a=b", json!(1)), ("", json!(1)), ("a", json!([]))] {
        assert_eq!(refused(run(json!({ key: value }))), format!("/it/{key}"));
    }
}

#[test]
fn a_members_value_is_no_option_and_may_be_a_list_or_null_in_a_group() {
    let block = "{ each = 'it', args = [['--{key}', '{value}']] }";
    let run = |it| argv("params.it.type = 'dict'", block, json!({ "it": it }));
    assert_eq!(run(json!({ "a": [1, 2], "b": null })).unwrap(), json!(["--a", "1", "--a", "2"]));
    assert_eq!(refused(run(json!({ "a": "--output" }))), "/it/a");
}

#[test]
fn unless_keeps_its_arguments_for_a_flag_that_is_false_or_absent() {
    let run = |params| argv("", "{ unless = 'loud', args = ['-q'] }", params).unwrap();
    assert_eq!([run(json!({})), run(json!({ "loud": false }))], [json!(["-q"]), json!(["-q"])]);
    assert_eq!(run(json!({ "loud": true })), json!([]));
}

#[test]
fn a_bool_in_a_string_is_true_or_false() {
    let run = |on: bool| argv("params.on.type = 'bool'", "'--color={on}'", json!({ "on": on }));
    assert_eq!(
        [run(true).unwrap(), run(false).unwrap()],
        [json!(["--color=true"]), json!(["--color=false"])]
    );
}

#[test]
fn a_timeout_may_come_from_a_param() {
    let run = |nap, params| {
        call(
            &format!("command = ['sleep', '{nap}']\ntimeout = '{{seconds}}'\nresult = 'none'"),
            params,
        )
    };
    assert_eq!(field(&run(600, json!({ "seconds": 0.05 })).unwrap_err(), "reason"), "timeout");
    assert_eq!(refused(run(0, json!({ "seconds": 0 }))), "/seconds");
    run(0, json!({})).unwrap();
}

#[test]
fn their_mistakes_are_reported_together() {
    let report = report(
        "[handlers.it]
         params.a = { items = 'int' }
         params.b = { type = 'list', items = 'int', default = ['x'] }
         params.c = { type = 'list', itmes = 'int' }
         timeout = '{a}'
         max_output = '5 parsecs'
         command = ['x', { each = 'b', args = [] }, { if = 'a', unless = 'a', args = [] }]",
    );
    for part in [
        "'items' goes only with type = \"list\"",
        "'default' must list values of type int",
        "did you mean 'items'?",
        "'timeout' takes an int or a float",
        "a size such as \"50KiB\"",
        "'each' takes a dict",
        "'unless' does not go with 'if'",
    ] {
        assert_contains(&report, part);
    }
}
