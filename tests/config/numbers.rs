//! Numbers are passed on exactly, or refused.

use serde_json::json;
use wsp_core::{Config, Error, code};

use crate::{assert_contains, call, field, registry, report};

const LONG: &str = "123456789012345678901234567890";

fn call_json(toml: &str, params: &str) -> Result<String, Error> {
    registry(toml).context().call_json("it", params)
}

#[test]
fn a_long_integer_in_a_steps_result_keeps_its_digits() {
    let after = |rest: &str| {
        let first = format!(
            r#"{{ command = ['echo', '{{{{"n":{LONG},"l":[-{LONG},1.10]}}}}'], as = 'r' }}"#
        );
        call_json(&format!("[handlers.it]\nsteps = [{first}{rest}"), "{}").unwrap()
    };
    assert_eq!(after("]\ntemplate = ['{r.n}', 'n={r.n}']"), format!(r#"[{LONG},"n={LONG}"]"#));
    assert_eq!(after("]\ntemplate.all = '{r.l}'"), format!(r#"{{"all":[-{LONG},1.10]}}"#));
    assert_eq!(
        after(", { command = ['echo', '--', '{r.l}'], result = 'text' }]"),
        format!(r#""-- -{LONG} 1.10""#)
    );
    assert_eq!(after(", { command = ['printenv', 'N'], env.N = '{r.n}' }]"), LONG);
}

#[test]
fn a_long_integer_in_with_is_refused_by_an_int() {
    let toml = format!(
        "handlers.inner = {{ params.n.type = 'int', command = ['echo', '{{n}}'] }}
        handlers.it.steps = [{{ command = ['echo', '{LONG}'], as = 'r' }}, {{ call = 'inner', with.n = '{{r}}' }}]"
    );
    assert_eq!(call_json(&toml, "{}").unwrap_err().code(), code::INVALID_PARAMS);
}

#[test]
fn an_int_beyond_64_bits_is_refused_wherever_it_would_go() {
    for keys in [
        "command = ['echo', '{n}']",
        "steps = [{ transform = '.n' }]",
        "command = ['true']\nresult = 'template'\ntemplate = ['{n}']",
    ] {
        for n in [LONG, "18446744073709551616", "-9223372036854775809", "1e30"] {
            let toml = format!("[handlers.it]\nparams.n.type = 'int'\n{keys}");
            let error = call_json(&toml, &format!(r#"{{"n":{n}}}"#)).unwrap_err();
            assert_eq!(field(&error, "violations"), &json!(["n-range"]), "{keys} {n}");
        }
    }
}

#[test]
fn a_long_integer_written_in_the_file_is_a_mistake() {
    for keys in
        ["result = 'template'\ntemplate.n = N", "params.d = { type = 'dict', default.n = N }"]
    {
        let toml = format!("[handlers.it]\ncommand = ['true']\n{}", keys.replace('N', LONG));
        assert_contains(report(&toml), "beyond 64 bits");
    }
    let json =
        format!(r#"{{"handlers":{{"it":{{"steps":[{{"call":"a","with":{{"n":[{LONG}]}}}}]}}}}}}"#);
    assert_contains(Config::from_json("a.json", &json).unwrap_err().to_string(), "beyond 64 bits");
    let toml = "handlers.it = { command = ['true'], params.n = { type = 'int', default = 1e30 } }";
    assert_contains(report(toml), "must be of type int");
}

#[test]
fn an_int_publishes_only_the_bounds_that_were_written() {
    let registry = registry(
        "[handlers.it]
        params = { a.type = 'int', b = { type = 'int', min = 1 } }
        command = ['echo', '{a}', '{b}']",
    );
    assert_eq!(
        registry.method("it").unwrap().input_schema()["properties"],
        json!({ "a": { "type": "integer" }, "b": { "type": "integer", "minimum": 1 } })
    );
}

#[test]
fn a_negative_number_passes_if_a_bound_is_negative() {
    let pass = |param: &str, n| {
        let keys = format!("params.n = {{ {param} }}\ncommand = ['echo', '{{n}}']");
        call(&keys, json!({ "n": n })).map_err(|error| field(&error, "violations").clone())
    };
    assert_eq!(pass("type = 'int', min = -360", -90.0), Ok(json!(-90)));
    assert_eq!(pass("type = 'int', max = -1", -90.0), Ok(json!(-90)));
    assert_eq!(pass("type = 'float', min = -1", -0.5), Ok(json!(-0.5)));
    for param in
        ["type = 'int'", "type = 'int', max = 9", "type = 'int', min = -9, allow_dash = false"]
    {
        assert_eq!(pass(param, -9.0), Err(json!(["n-format"])));
    }
}
