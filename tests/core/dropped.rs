//! A param that is given is used or refused, whatever serde's attributes say.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wsp_core::{Method, Registry, code, dispatch, output, params, register};

use crate::{call_text, message, violations};

/// Declares types for both directions, and for each with a name a method that echoes it.
macro_rules! types {
    ($derive:tt $($($method:ident)? => $(#[$meta:meta])* $keyword:ident $type:ident $body:tt)*) => {$(
        types!(@type $derive $(#[$meta])* $keyword $type $body);
        types!(@echo $type $($method)?);
    )*};
    (@type [params] $item:item) => { #[params] #[output] $item };
    (@type [plain] $item:item) => { #[derive(Deserialize, Serialize, JsonSchema)] $item };
    (@echo $type:ident) => {};
    (@echo $type:ident $method:ident) => {
        #[register]
        fn $method(params: $type) -> $type {
            params
        }
    };
}

types! { [params]
    => struct Options { #[param(default)] dry_run: bool }

    styled => struct Styled {
        #[serde(flatten)]
        own: Options,
        #[param(default)]
        nested: Vec<Options>,
        #[param(default)]
        map: BTreeMap<String, bool>,
        #[serde(rename = "NESTED")]
        shouted: Option<u8>,
    }

    => #[serde(rename_all = "lowercase")] enum Source {
        File(#[param(min = 1)] String),
        #[serde(alias = "ip")]
        Host(IpAddr),
    }
    one_source => struct OneSource { #[serde(flatten)] source: Source }
    any_source => struct AnySource { quiet: Option<bool>, #[serde(flatten)] source: Option<Source> }

    tagged => #[serde(tag = "kind", rename_all = "snake_case")] enum Tagged {
        #[serde(alias = "point")]
        SmallDot,
        Circle { #[serde(alias = "r")] #[param(max = 9)] radius: u8 },
        Route { from: Ipv4Addr, to: Ipv4Addr },
        Hidden { #[schemars(skip)] admin: bool },
    }
    any_tagged => struct AnyTagged { #[serde(flatten)] shape: Option<Tagged> }

    untagged => #[serde(untagged)] enum Untagged { Id { id: u8 }, Name { name: String } }
    adjacent => #[serde(tag = "t", content = "c")] enum Adjacent { Off, Level(u8) }

    => #[serde(untagged)] enum Sized { Small(#[param(max = 9)] u8), Large(#[param(min = 10)] u8) }
    by_bounds => struct ByBounds { size: Sized }
    => #[serde(untagged)] enum Loose { Byte(u8), Long(i64), Float(f64), Ip(IpAddr), Letter(char), Text(String) }
    by_types => struct ByTypes { values: Vec<Loose> }

    => struct Counted { #[serde(alias = "n")] #[param(max = 10)] count: Option<u32>, #[schemars(skip)] admin: bool }
    aliased => struct Aliased {
        #[serde(alias = "colour")]
        color: Colour,
        #[serde(skip)]
        #[expect(dead_code)]
        cache: u8,
        #[schemars(skip)]
        root: bool,
        #[serde(flatten)]
        inner: Counted,
        #[serde(flatten)]
        rest: BTreeMap<String, Value>,
    }
    => #[serde(rename_all = "lowercase")] enum Colour { #[serde(alias = "gray")] Grey, Red }

    untyped => struct Untyped { value: Option<Value>, #[serde(flatten)] inner: Measure }
    => struct Measure { size: Option<f64> }

    addresses => struct Addresses {
        count: Option<u8>,
        one: Option<Ipv4Addr>,
        #[param(default)]
        many: Vec<IpAddr>,
        even: Option<Even>,
        route: Option<Tagged>,
    }
    flat_route => struct FlatRoute { name: String, #[serde(flatten)] route: Route }
    => struct Route { from: Ipv4Addr, to: IpAddr }
}

types! { [plain]
    => struct Login { user: String, password: String, host: Option<IpAddr> }
    => struct Paging { page: u8, size: u8 }
    connect => struct Connect {
        name: String,
        #[serde(flatten)]
        login: Option<Login>,
        #[serde(flatten)]
        paging: Option<Paging>,
    }
    connect_all => struct ConnectAll { all: Vec<Connect> }

    plain_alias => struct PlainAlias {
        #[serde(alias = "n")]
        #[schemars(range(max = 10))]
        count: u32,
        #[serde(default)]
        #[schemars(skip)]
        admin: bool,
        #[serde(skip_deserializing)]
        cache: u8,
    }
}

#[params]
#[output]
#[serde(try_from = "u8")]
struct Even(u8);

impl TryFrom<u8> for Even {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        if number.is_multiple_of(2) { Ok(Self(number)) } else { Err("expected an even number") }
    }
}

#[track_caller]
fn assert_echoed(method: &str, params: Value) {
    assert_eq!(dispatch(method, params.clone()), Ok(params));
}

#[test]
fn a_key_in_another_style_is_refused_with_the_right_name() {
    for key in ["dryRun", "dry-run", "DRY_RUN", "dryrun"] {
        assert_eq!(
            message("styled", &json!({ key: true, "nested": [{ key: true }] }).to_string()),
            format!(
                "unknown param '{key}' (did you mean 'dry_run'?); \
                 unknown param 'nested[0].{key}' (did you mean 'dry_run'?)"
            )
        );
    }
    assert_eq!(violations("tagged", r#"{"kind": "small_dot", "Radius": 1}"#), ["radius-unknown"]);
    assert_eq!(violations("any_source", r#"{"File": "a"}"#), ["file-unknown"]);
    let kept = json!({ "dry_run": true, "nested": [], "map": { "dryRun": true }, "NESTED": 1 });
    assert_echoed("styled", kept);
}

#[test]
fn a_key_in_another_style_is_refused_for_a_schema_made_at_run_time() {
    let schema = || json!({ "type": "object", "properties": { "dry_run": {} } });
    let method = Method::new("write", |_, _| Ok(())).with_input_schema(schema);
    let registry = Registry::new().with_methods([method]).unwrap();
    let error = registry.dispatch("write", json!({ "dryRun": true })).unwrap_err();
    assert_eq!(error.message(), "write: unknown param 'dryRun' (did you mean 'dry_run'?)");
}

#[test]
fn two_variants_of_a_flattened_enum_are_refused_with_the_choices() {
    for method in ["one_source", "any_source"] {
        assert_eq!(
            message(method, r#"{"file": "a", "host": "::1"}"#),
            "params must have exactly one of the forms {file} or {host}"
        );
        assert_eq!(violations(method, r#"{"file": ""}"#), ["file-length"]);
        assert_eq!(violations(method, r#"{"host": "here"}"#), ["host-format"]);
        assert_eq!(call_text(method, r#"{"file": null, "ip": "::1"}"#).unwrap()["host"], "::1");
    }
    assert_echoed("any_source", json!({ "quiet": true }));
}

#[test]
fn a_flattened_optional_tagged_enum_is_whole_or_absent() {
    assert_echoed("any_tagged", json!({}));
    assert_echoed("any_tagged", json!({ "kind": "circle", "radius": 1 }));
    assert_eq!(violations("any_tagged", r#"{"kind": "circle"}"#), ["radius-required"]);
    assert_eq!(violations("any_tagged", r#"{"kind": "square"}"#), ["kind-choice"]);
    assert_eq!(
        message("any_tagged", r#"{"radius": 1}"#),
        "missing required param 'kind' (one of 'small_dot', 'circle', 'route', 'hidden')"
    );
    let route = r#"{"kind": "route", "from": "1.2.3.4", "to": "x"}"#;
    assert_eq!(violations("any_tagged", route), ["to-format"]);
}

#[test]
fn a_flattened_optional_struct_is_whole_or_absent() {
    assert_echoed("connect", json!({ "name": "a" }));
    assert_echoed("connect", json!({ "name": "a", "page": 1, "size": 2 }));
    assert_eq!(
        message("connect", r#"{"name": "a", "page": 1, "size": 2, "user": "me"}"#),
        "missing required param 'password' ('user' needs it)"
    );
    assert_eq!(violations("connect", r#"{"name": "a", "host": "::1"}"#), ["user-required"]);
    let bad = r#"{"name": "a", "user": "me", "password": "x", "host": "here"}"#;
    assert_eq!(violations("connect", bad), ["host-format"]);
    let all = r#"{"all": [{"name": "a"}, {"name": "b", "size": 1}]}"#;
    assert_eq!(
        message("connect_all", all),
        "missing required param 'all[1].page' ('size' needs it)"
    );
}

#[test]
fn another_variants_field_is_refused_with_the_choices() {
    assert_eq!(
        message("adjacent", r#"{"t": "Off", "c": 1}"#),
        "param 'c' does not go with the others given; choose {t: 'Off'} or {t: 'Level', c}"
    );
    assert_eq!(violations("tagged", r#"{"kind": "small_dot", "radius": 1}"#), ["radius-conflict"]);
    assert_eq!(violations("any_tagged", r#"{"kind": "circle", "r": 1, "to": 1}"#), ["to-conflict"]);
    assert_eq!(violations("untagged", r#"{"id": 1, "name": "a"}"#), ["name-conflict"]);
    assert_eq!(violations("untagged", r#"{"id": "x", "name": "a"}"#), ["id-conflict"]);
    assert_eq!(violations("untagged", r#"{"id": 300}"#), ["id-range"]);
    assert_eq!(call_text("adjacent", r#"{"t": "Off", "c": null}"#), Ok(json!({ "t": "Off" })));
}

#[test]
fn an_untagged_enum_whose_variants_differ_only_in_bounds_is_refused() {
    let registry = Registry::linked().unwrap();
    assert!(
        registry.check_method("by_bounds").unwrap_err().message().contains("give the enum a tag")
    );
    assert_eq!(
        dispatch("by_bounds", json!({ "size": 50 })).unwrap_err().code(),
        code::INTERNAL_ERROR
    );
    assert_echoed("by_types", json!({ "values": [1, 300, 0.5, "::1", "a", "text"] }));
}

#[test]
fn an_alias_works_with_the_checks_of_its_name() {
    let echoed = call_text("aliased", r#"{"colour": "gray", "n": 3, "m": 99}"#).unwrap();
    assert_eq!(json!([echoed["color"], echoed["count"], echoed["m"]]), json!(["grey", 3, 99]));
    assert_eq!(
        violations("aliased", r#"{"colour": "blue", "n": 11}"#),
        ["colour-choice", "n-range"]
    );
    assert_eq!(
        message("aliased", r#"{"color": "red", "colour": "red"}"#),
        "param 'colour' is given twice"
    );
    assert_eq!(call_text("tagged", r#"{"kind": "point"}"#), Ok(json!({ "kind": "small_dot" })));
    assert_eq!(call_text("tagged", r#"{"kind": "circle", "r": 9}"#).unwrap()["radius"], 9);
    assert_eq!(violations("tagged", r#"{"kind": "circle", "r": 10}"#), ["r-range"]);
    let schema = Registry::linked().unwrap().find("aliased").unwrap().info();
    assert!(!json!(schema).to_string().contains("x-wsp"), "{schema:?}");
}

#[test]
fn an_alias_works_with_plain_derives() {
    assert_eq!(call_text("plain_alias", r#"{"n": 3}"#).unwrap()["count"], 3);
    assert_eq!(violations("plain_alias", r#"{"n": 11}"#), ["n-range"]);
    assert_eq!(violations("plain_alias", r#"{"count": 1, "n": 1}"#), ["n-duplicate"]);
}

#[test]
fn a_skipped_field_is_an_unknown_key() {
    let echoed = call_text("aliased", r#"{"color": "red", "root": true, "admin": true}"#).unwrap();
    assert_eq!([&echoed["root"], &echoed["admin"]], [false, false]);
    assert_eq!(
        call_text("tagged", r#"{"kind": "hidden", "admin": true}"#).unwrap()["admin"],
        false
    );
    let echoed = call_text("plain_alias", r#"{"admin": true, "cache": 1, "n": 1}"#);
    assert_eq!(echoed, Ok(json!({ "count": 1, "admin": false, "cache": 0 })));
}

#[register]
fn wide() -> u128 {
    10_u128.pow(29) + 1
}

#[test]
fn an_integer_beyond_64_bits_is_kept_or_refused() {
    for wide in ["100000000000000000000000000001", "18446744073709551616", "-9223372036854775809"] {
        let refusal = message("untyped", &format!(r#"{{"value": {{"a": [{wide}]}}}}"#));
        assert!(
            refusal.starts_with("param 'value.a[0]' is an integer beyond 64 bits"),
            "{refusal}"
        );
        assert!(call_text("untyped", &format!(r#"{{"size": {wide}, "other": {wide}}}"#)).is_ok());
    }
    assert_echoed("untyped", json!({ "value": [u64::MAX, i64::MIN, 1e30], "size": null }));
    assert_eq!(wsp_core::call("wide", ()), Ok(wide()));
    assert!(dispatch("wide", json!({})).unwrap_err().message().contains("beyond 64 bits"));
}

#[test]
fn every_value_that_its_type_refuses_is_reported_with_the_form_expected() {
    let params = r#"{"count": 300, "one": "a", "many": ["::1", "b", "c"], "even": 1,
        "route": {"kind": "route", "from": "d", "to": "e"}}"#;
    let error = call_text("addresses", params).unwrap_err();
    let paths: Vec<_> = error.violations().iter().map(|one| one.path().to_owned()).collect();
    assert_eq!(paths, ["count", "one", "many[1]", "many[2]", "even", "route.from", "route.to"]);
    assert!(error.message().contains("param 'one' must be an IPv4 address, such as 192.0.2.1"));
    assert!(error.message().contains("invalid param 'even': expected an even number"));
    let flat = r#"{"name": "a", "from": "b", "to": "c"}"#;
    assert_eq!(violations("flat_route", flat), ["from-format", "to-format"]);
}
