//! jq filters.

use serde_json::{Value, json};
use wsp_core::Error;

use crate::{Folder, assert_contains, call, field, registry, report};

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
        ("{(1): 2}", "as object key"),
        ("\"/w==\" | try @base64d catch 0", "is not supported"),
        ("reduce range(200) as $n (1; [.])", "limit 'nesting'"),
        ("1 | .a", "Cannot index number"),
        ("error(\"my own words\")", "failed: my own words"),
    ] {
        let error = jq(filter, json!(null)).unwrap_err();
        assert_eq!(field(&error, "reason"), "transform-failed");
        assert_contains(error.message(), why);
    }
}

#[test]
fn assignment_deletion_and_formats_are_jqs() {
    for (filter, expected) in [
        (r#"["a","b","c","d"] | del(.[0,1])"#, json!(["c", "d"])),
        (r#"["1","","3","12%"] | map(tonumber?)"#, json!([1, 3])),
        (".a.b = 1", json!({ "a": { "b": 1 } })),
        (r#"["a",null,1] | [join("-"), @csv, @tsv]"#, json!(["a--1", "\"a\",,1", "a\t\t1"])),
        (r#"[{name: "é", value: 1}] | from_entries | keys[0] | test("^\\w$")"#, json!(true)),
    ] {
        assert_eq!(jq(filter, json!(null)).unwrap(), expected, "{filter}");
    }
}

#[test]
fn params_are_read_from_the_parsed_filter() {
    let entry = |filter| {
        format!("[handlers.it]\nparams.new = {{}}\nsteps = [{{ transform = '''{filter} ''' }}]")
    };
    for filter in [
        "$params.new # was $params.old\n",
        r#"["$params.old", $params["new"]][1]"#,
        r#"$params."new" | {old: .} as $params | $params.old"#,
    ] {
        assert_eq!(registry(&entry(filter)).dispatch("it", json!({ "new": "x" })).unwrap(), "x");
    }
    for filter in [
        r#"$params["typo"]"#,
        r#"$params."typo""#,
        r#""\($params.typo?)""#,
        "$params as {$typo} | 1",
    ] {
        assert_contains(report(&entry(filter)), "no param is called 'typo'");
    }
}

#[test]
fn an_error_does_not_quote_a_whole_large_input() {
    for (filter, end) in [(". + 1", "cannot be added"), ("error(. + \"why\")", "why")] {
        let error = jq(filter, json!("é".repeat(100_000))).unwrap_err();
        assert!(error.message().len() < 1000 && error.message().ends_with(end), "{error}");
    }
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
