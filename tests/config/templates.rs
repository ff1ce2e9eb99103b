//! The placeholder syntax, on random strings.

use serde_json::json;
use wsp_core::{Config, Registry};

#[test]
fn any_text_survives_as_an_escaped_literal_and_as_a_value() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut text = || -> String {
        let pieces = ["{", "}", "{{", "}}", "{v}", "v", ".", " ", "é", "\\", "\"", "\n"];
        (0..random.usize(..6)).map(|_| random.choice(pieces).unwrap()).collect()
    };
    let escape = |text: &str| text.replace('{', "{{").replace('}', "}}");
    for _ in 0..2000 {
        let (before, value, after) = (text(), text(), text());
        let template = format!("{}{{v}}{}", escape(&before), escape(&after));
        let file = json!({ "handlers": { "it": { "steps": [{ "call": "nothing" }], "template": template } } });
        let nothing = wsp_core::Method::new("nothing", |_, _| Ok(()));
        let config = Config::from_json("test.json", &file.to_string()).unwrap();
        let registry =
            Registry::new().with_methods([nothing]).unwrap().with_config(config).unwrap();
        assert_eq!(
            registry.dispatch("it", json!({ "v": value })).unwrap(),
            format!("{before}{value}{after}")
        );
    }
}

#[test]
fn each_stray_brace_is_reported_where_it_stands() {
    let report = crate::report("handlers.it.command = ['é } {a b} {ok} {']");
    let columns: Vec<_> = report.split("test.toml:1:").skip(1).map(|rest| &rest[..2]).collect();
    assert_eq!(columns, ["27", "29", "40"], "{report}");
}

#[test]
fn a_shell_variable_is_a_mistake_that_says_how_to_write_it() {
    for (keys, written) in [
        ("command = ['true']\nenv = { A = '${HOME}' }", "${{HOME}}"),
        ("command = ['sh', '-c', 'echo ${X:-y}']", "${{X:-y}}"),
        ("command = ['true']\ncwd = '${config_dir}/a'", "${{config_dir}}"),
        ("command = ['echo', '{x}']\nstdin = '${x}'", "${{x}}"),
        ("params.a = {}\nsteps = [{ call = 'b', with.c = ['${USER}'] }]", "${{USER}}"),
    ] {
        let report = crate::report(&format!("[handlers.it]\n{keys}"));
        crate::assert_contains(&report, "wsp does not expand variables");
        crate::assert_contains(&report, written);
    }
}

#[test]
fn a_declared_param_may_follow_a_dollar_sign() {
    let keys =
        "params.price.type = 'float'\ncommand = ['echo', '${price}', '${{x}}']\nresult = 'text'";
    assert_eq!(crate::call(keys, json!({ "price": 2.5 })).unwrap(), "$2.5 ${x}");
}
