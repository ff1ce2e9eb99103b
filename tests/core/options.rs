//! `#[param]` options: what is published, and what every call enforces.

use std::borrow::Cow;

use serde_json::{Value, json};
use wsp_core::{Context, Method, ParamOptions, Registry, SchemaView, output, params, register};

use crate::support::assert_contains;
use crate::{call_text, is_child_with, message, violations};

#[params]
struct Common {
    #[param(short, count, default)]
    verbose: u8,
    #[param(positional, complete = |typed, _| vec![format!("{typed}.txt")])]
    input_file: Option<String>,
}

#[params]
#[serde(rename_all = "lowercase")]
enum Colour {
    Always,
    Auto,
    Never,
}

#[params]
#[expect(dead_code, reason = "only its schema is read")]
struct Find {
    #[param(positional, value_name = "REGEX", complete = words)]
    #[serde(rename = "regex")]
    pattern: String,
    #[serde(flatten)]
    common: Common,
    #[param(long = "color", aliases = ["colour"], default_missing_value = "auto")]
    paint: Option<Colour>,
    #[param(short = '0', hidden, help_heading = "Output", stdin = false, default)]
    nul: bool,
    #[param(rest, delimiter = ',')]
    args: Vec<String>,
}

fn words(typed: &str, context: &Context) -> Vec<String> {
    assert_ne!(typed, "panic");
    context.call("options/words", ()).unwrap()
}

#[register("options/words", internal)]
fn word_list() -> [&'static str; 2] {
    ["one", "two"]
}

#[output]
struct Found {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
    bytes: u64,
}

#[register("options/find")]
fn find(params: Find) -> Found {
    Found {
        path: params.common.input_file.unwrap_or_default(),
        line: None,
        bytes: params.common.verbose.into(),
    }
}

#[test]
fn options_are_published_on_fields_in_the_order_of_declaration() {
    let info = Registry::linked().unwrap().find("options/find").unwrap().info();
    let fields = SchemaView::new(&info.input_schema).fields();
    let options: Vec<_> = fields.iter().map(|field| json!([field.name, field.options])).collect();
    let expected = json!([
        ["regex", { "position": 0, "value_name": "REGEX", "has_completer": true }],
        ["verbose", { "short": "v", "count": true }],
        ["input_file", { "position": 1, "has_completer": true }],
        ["paint", { "long": "color", "aliases": ["colour"], "default_missing_value": "auto" }],
        ["nul", { "short": "0", "hidden": true, "help_heading": "Output" }],
        ["args", { "rest": true, "delimiter": "," }],
    ]);
    assert_eq!(json!(options), expected);
    assert!(!info.input_schema.to_string().contains("hint"));
    let output = info.output_schema.unwrap();
    let names: Vec<_> = SchemaView::new(&output).fields().iter().map(|field| field.name).collect();
    assert_eq!(names, ["path", "line", "bytes"]);
    assert!(!json!(schemars::schema_for!(Found)).to_string().contains("x-wsp"));
}

#[test]
fn completion_finds_renamed_and_flattened_fields_and_falls_back_on_choices() {
    let registry = Registry::linked().unwrap();
    let (method, context) = (registry.find("options/find").unwrap(), registry.context());
    assert_eq!(method.complete("regex", "", &context), ["one", "two"]);
    assert_eq!(method.complete("input_file", "a", &context), ["a.txt"]);
    assert_eq!(method.complete("paint", "a", &context), ["always", "auto"]);
    assert!(method.complete("regex", "panic", &context).is_empty());
    assert!(method.complete("absent", "", &context).is_empty());

    let method = method.clone().with_completer("args", |_, _| vec!["own".into()]);
    assert_eq!(method.complete("args", "", &context), ["own"]);
    assert_eq!(method.input_schema()["properties"]["args"]["x-wsp"]["has_completer"], true);
}

#[test]
fn a_misspelt_choice_gets_the_nearest() {
    let params = r#"{"regex": "", "args": [], "paint": "nevr"}"#;
    assert_contains(message("options/find", params), "(did you mean 'never'?)");
}

#[params]
#[output]
struct Connect<'a> {
    #[param(env = "WSP_TEST_HOST")]
    #[serde(alias = "server")]
    host: Cow<'a, str>,
    #[param(env = "WSP_TEST_PORT", default = 80, min = 1)]
    port: u16,
    #[param(env = "WSP_TEST_QUIET", conflicts_with = "loud")]
    quiet: bool,
    #[param(default)]
    loud: bool,
    #[param(env = "WSP_TEST_IDS", delimiter = ',')]
    ids: Vec<u8>,
}

#[register("options/connect")]
fn connect(params: Connect<'_>) -> Value {
    json!(params)
}

#[test]
fn a_variable_gives_what_the_caller_does_not() {
    let variables = [("HOST", "12"), ("PORT", "8080"), ("QUIET", "Yes"), ("IDS", "1,2")];
    if !is_child_with(&variables) {
        return;
    }
    let all = json!({ "host": "12", "port": 8080, "quiet": true, "loud": false, "ids": [1, 2] });
    for none in ["{}", "null", "[]", r#"{"host": null}"#] {
        assert_eq!(call_text("options/connect", none).unwrap(), all);
    }
    let given = r#"{"server": "own", "port": 1, "loud": true, "ids": []}"#;
    let own = json!({ "host": "own", "port": 1, "quiet": false, "loud": true, "ids": [] });
    assert_eq!(call_text("options/connect", given).unwrap(), own);
}

#[test]
fn an_error_names_the_variable_that_was_wrong_or_could_have_served() {
    if !is_child_with(&[("HOST", ""), ("PORT", "many")]) {
        return;
    }
    assert_eq!(
        message("options/connect", "{}"),
        "missing required param 'host' (or set $WSP_TEST_HOST); \
         param 'port' must be an integer (from $WSP_TEST_PORT)"
    );
    let registry = Registry::linked().unwrap();
    assert_eq!(registry.find("options/connect").unwrap().input_schema()["required"], json!([]));
}

#[params]
struct Pack {
    #[param(conflicts_with = ["fast", "only"], requires = "level")]
    #[serde(default)]
    best: bool,
    #[param(count, default)]
    fast: u8,
    #[serde(default)]
    only: Vec<String>,
    level: Option<u8>,
    #[serde(default)]
    parts: Vec<Pack>,
}

#[register("options/pack")]
fn pack(params: Pack) -> Value {
    json!([params.best, params.fast, params.only, params.level, params.parts.len()])
}

#[test]
fn params_exclude_and_need_each_other_at_any_depth() {
    assert!(
        call_text("options/pack", r#"{"best": true, "level": 0, "fast": 0, "only": [ ]}"#).is_ok()
    );
    assert!(call_text("options/pack", r#"{"best": false, "fast": 2}"#).is_ok());
    assert_eq!(
        message("options/pack", r#"{"fast": 1, "best": true, "level": null}"#),
        "param 'best' needs 'level' too; param 'fast' cannot be used with 'best'"
    );
    let nested = r#"{"level": -1, "parts": [{}, {"parts": [{"best": true}]}]}"#;
    assert_eq!(violations("options/pack", nested), ["level-range", "parts-parts-best-requires"]);
}

/// What `Registry::check` says of a hand-made method whose params have these types and options.
fn clash(params: &[(&str, &str, Value)], required: &[&str]) -> String {
    let property = |(name, kind, options): &(&str, &str, Value)| {
        (name.to_string(), json!({ "type": kind, ParamOptions::KEYWORD: options }))
    };
    let properties: Value = params.iter().map(property).collect();
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    let method = Method::new("m", |_, _| Ok(())).with_input_schema(move || schema.clone());
    Registry::new().with_methods([method]).unwrap().check().unwrap_err().message().into()
}

#[test]
fn options_that_cannot_hold_together_are_found_by_a_check() {
    for (kind, options, expected) in [
        ("string", json!({ "short": "f" }), "'b' and 'a' both have the flag -f"),
        ("string", json!({ "stdin": true }), "both have `stdin`"),
        ("array", json!({ "rest": true }), "both have `rest`"),
        ("string", json!({ "long": "a" }), "both have the flag --a"),
        ("string", json!({ "header": "Zone" }), "both have the header zone"),
        ("number", json!({ "header": "Zone" }), "must be a string, an integer or a bool"),
        ("string", json!({ "header": "A zone" }), "that HTTP allows"),
        ("string", json!({ "rest": true }), "must be a list"),
        ("string", json!({ "count": true }), "must be an integer"),
        ("string", json!({ "env": "A=B" }), "the name of a variable"),
        ("string", json!({ "requires": ["c"] }), "'a' names 'c', which is no other param"),
        ("string", json!({ "short": "long" }), "options that cannot be read"),
    ] {
        assert_contains(
            clash(&[("a", kind, options.clone()), ("b", kind, options)], &[]),
            expected,
        );
    }
    let positionals =
        [("a", "string", json!({ "position": 0 })), ("b", "string", json!({ "position": 1 }))];
    assert_contains(clash(&positionals, &["b"]), "cannot follow the optional positional 'a'");
    let exclusive =
        [("a", "string", json!({ "conflicts_with": ["b"] })), ("b", "string", json!({}))];
    assert_contains(clash(&exclusive, &["b"]), "both must be optional");
}

#[test]
fn a_hand_made_method_can_take_the_params_of_a_type() {
    let method = Method::new("m", |params, context| context.block_on(async { params.len() }));
    let registry = Registry::new().with_methods([method.with_params::<Pack>()]).unwrap();
    assert!(registry.dispatch("m", json!({ "best": true, "level": 1 })).is_ok());
    let error = registry.dispatch("m", json!({ "best": true })).unwrap_err();
    assert_eq!(error.violations()[0].rule(), "requires");
}
