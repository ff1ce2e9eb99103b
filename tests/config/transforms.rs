//! jq filters.

use serde_json::{Value, json};
use wsp_core::{Cancel, Error, Limits, code};

use crate::{Folder, assert_contains, call, field, registry};

#[track_caller]
fn jq(filter: &str, input: Value) -> Result<Value, Error> {
    let keys = format!("command = ['cat']\nstdin = '{{json}}'\ntransform = '''{filter} '''");
    call(&keys, json!({ "json": input.to_string() }))
}

#[test]
fn a_filter_renames_fields_and_has_regexes() {
    let filter =
        r#"to_entries | map({id: .key, minor: .value.py | capture("\\.(?<n>\\d+)").n | tonumber})"#;
    assert_eq!(
        jq(filter, json!({ "a": { "py": "3.12" } })).unwrap(),
        json!([{ "id": "a", "minor": 12 }])
    );
}

#[test]
fn params_and_output_are_data_and_never_code() {
    let hostile = r#"" | error("ran") | "\(1 + 1) {x}"#;
    let keys = "command = ['echo', '{x}']\nresult = 'text'\ntransform = '[., $params.x]'";
    assert_eq!(call(keys, json!({ "x": hostile })).unwrap(), json!([hostile, hostile]));
}

#[test]
fn anything_but_one_json_value_is_a_clear_error() {
    for (filter, why) in [
        ("empty", "gave no value"),
        ("1, 2", "more than one value"),
        ("repeat(1)", "more than one value"),
        ("[nan]", "gave NaN, which JSON cannot hold"),
        ("{a: infinite}", "gave Infinity"),
        ("{(1): 2}", "a key that is not a string"),
        ("\"a\" | tobytes", "a byte string"),
        ("reduce range(200) as $n (1; [.])", "limit 'nesting'"),
        ("1 | .a", "cannot index 1"),
        ("error(\"my own words\")", "failed: my own words"),
    ] {
        let error = jq(filter, json!(null)).unwrap_err();
        assert_eq!(field(&error, "reason"), "transform-failed");
        assert_contains(error.message(), why);
    }
}

#[test]
fn an_endless_filter_fails_its_own_call_and_cannot_catch_that() {
    let mut limits = Limits::default();
    limits.output_bytes = 16_000;
    let run = |filter: &str| {
        let toml = format!("handlers.it.steps = [{{ transform = '{filter}' }}]");
        registry(&toml).with_limits(limits.clone()).dispatch("it", json!({}))
    };
    for (filter, why) in [
        ("[repeat(1)]", "more than 1000 values"),
        ("[range(infinite)]", "more than 1000 values"),
        ("[range(0; 1; 0)]", "more than 1000 values"),
        ("[while(true; .)]", "more than 1000 values"),
        ("[path(recurse(.a))]", "more than 1000 values"),
        ("try [recurse(.)] catch 0", "more than 1000 values"),
        ("def f: 1 + f; try f catch 0", "recursed too deeply"),
        ("def f: 1, (f | . + 1); [f]", "recursed too deeply"),
    ] {
        assert_contains(run(filter).unwrap_err().message(), why);
    }
    assert_eq!(run("[range(1000) as $_ | range(3)] | length").unwrap(), 3000);
    assert_eq!(run("[[1]] | (recurse | numbers) |= . + 1").unwrap(), json!([[2]]));
    assert_eq!(run("def f: if . < 20 then 1 + (. + 1 | f) else 0 end; 0 | f").unwrap(), 20);
}

#[test]
fn timeout_and_cancel_stop_a_filter() {
    let endless = "steps = [{ transform = 'until(false; .)' }]";
    let error = call(&format!("timeout = 0.05\n{endless}"), json!({})).unwrap_err();
    assert_eq!(field(&error, "reason"), "timeout");

    let cancel = Cancel::new();
    let registry = registry(&format!("[handlers.it]\ntimeout = 'none'\n{endless}"));
    let context = registry.context().with_cancel(cancel.clone());
    let context = context.with_progress(move |_| cancel.cancel());
    assert_eq!(context.call::<()>("it", ()).unwrap_err().code(), code::CANCELLED);
}

#[test]
fn an_error_does_not_quote_a_whole_large_input() {
    let error = jq(". + 1", json!("é".repeat(100_000))).unwrap_err();
    assert!(error.message().len() < 1000 && error.message().ends_with("+ 1"), "{error}");
}

#[test]
fn a_filter_can_fail_with_a_code_of_its_own() {
    let error = jq(r#"error({code: 404, message: "gone", data: .})"#, json!([1])).unwrap_err();
    assert_eq!(error, Error::new(404, "gone").with_data(json!([1])));
}

#[test]
fn a_filter_reads_every_kind_of_value() {
    let value = json!({ "": [null, true, false, "", "é", "a\n\"b", {}, []], "k\t": -1 });
    assert_eq!(jq(".", value.clone()).unwrap(), value);
}

#[test]
fn numbers_keep_their_value() {
    let numbers = json!([u64::MAX, i64::MIN, 0.1, 5e-324, 1.7976931348623157e308]);
    assert_eq!(jq(".", numbers.clone()).unwrap(), numbers);
    assert_eq!(jq("[4 / 2, 1 / 4]", json!(null)).unwrap(), json!([2, 0.25]));
}

#[test]
fn a_filter_cannot_read_variables_or_input_or_end_the_process() {
    for filter in ["env", "$ENV", "input", "halt", "halt(1)", "halt_error", "include \"x\"; ."] {
        assert_eq!(
            field(&jq(filter, json!(null)).unwrap_err(), "reason"),
            "invalid-config",
            "{filter}"
        );
    }
}

#[test]
fn a_call_compiles_its_own_filter_before_it_runs_and_no_other() {
    let folder = Folder::new();
    let registry = folder.load(
        "
        handlers.good = { command = ['echo', '1'], transform = '. + 1' }
        handlers.bad = { command = ['touch', '{config_dir}/ran'], transform = '. +' }",
    );
    assert_eq!(registry.dispatch("good", json!({})).unwrap(), 2);
    assert_contains(
        registry.dispatch("bad", json!({})).unwrap_err().message(),
        "syntax error in a filter",
    );
    assert!(!folder.path("ran").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_filter_may_recurse_through_the_deepest_value() {
    let folder = Folder::new();
    let filter = "def f: if . < 100 then 1 + (. + 1 | f) else 0 end; 0 | f";
    folder.write("wsp.toml", format!("handlers.it.steps = [{{ transform = '{filter}' }}]"));
    assert_eq!(crate::answer(folder.wsp().args(["--config", "wsp.toml", "it"])).unwrap(), 100);
}
