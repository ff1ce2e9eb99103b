//! What is checked before a handler runs, and what the caller is told.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use wsp_core::{
    Bytes, Error, Limits, Method, Registry, Subject, code, dispatch, output, params, register,
};

use crate::{call_text, violations};

/// Declares a type for params, and a method that gives them back.
macro_rules! echoed {
    ($name:ident, $(#[$meta:meta])* $keyword:ident $type:ident $body:tt) => {
        #[params]
        #[output]
        $(#[$meta])*
        $keyword $type $body

        #[register]
        fn $name(params: $type) -> $type {
            params
        }
    };
}

echoed!(
    identify,
    struct Identify {
        path: String,
        #[param(default = false)]
        include_vin: bool,
    }
);

echoed!(
    optional,
    struct Optional {
        #[param(default = 1, min = 1, max = 10)]
        times: u32,
        #[param(default = "plain")]
        style: String,
        #[param(default = 5)]
        limit: Option<u64>,
        #[param(default, max = 2, pattern = "^[a-z]+$")]
        tags: Vec<String>,
    }
);

#[params]
#[output]
struct Owner {
    #[param(min = 2, max = 4)]
    name: String,
}

echoed!(
    nested,
    struct Nested {
        count: Option<u32>,
        owner: Option<Owner>,
        #[param(default)]
        owners: Vec<Owner>,
        #[param(pattern = r"^\d+\.\d+$")]
        python_version: Option<String>,
    }
);

#[test]
fn a_missing_param_gives_the_literal_message() {
    let error = dispatch("identify", json!({})).unwrap_err();
    let expected = json!({
        "code": -32602,
        "message": "identify: missing required param 'path'",
        "data": {
            "violations": ["path-required"],
            "details": [{ "pointer": "/path", "path": "path", "rule": "required", "message": "missing required param 'path'" }],
        },
    });
    assert_eq!(json!(error), expected);
}

#[test]
fn defaults_fill_params_that_are_absent_or_empty() {
    let defaults = json!({ "times": 1, "style": "plain", "limit": 5, "tags": [] });
    for empty in ["{}", "[]", " [ ] ", "null"] {
        assert_eq!(call_text("optional", empty).as_ref(), Ok(&defaults));
    }
    assert_eq!(violations("optional", "[1]"), ["params-type"]);
    assert_eq!(violations("identify", "[]"), ["path-required"]);
}

#[test]
fn an_enums_default_is_published_without_serialize() {
    #[params]
    #[derive(Default)]
    #[serde(rename_all = "lowercase")]
    enum Size {
        Small,
        /// Feeds two.
        #[default]
        Medium,
        #[serde(rename = "xl", alias = "huge")]
        Large,
    }

    type MaybeSize = Option<Size>;

    #[params]
    #[expect(dead_code)]
    struct Order<T: Default> {
        #[param(default = Size::Large)]
        given: Size,
        #[param(default)]
        own: Size,
        #[param(default = Size::Small)]
        optional: MaybeSize,
        #[param(default)]
        absent: Option<Size>,
        #[param(default)]
        generic: T,
    }

    let schema = schemars::schema_for!(Order<u8>).to_value();
    let default = |name| schema["properties"][name]["default"].clone();
    let defaults = ["given", "own", "optional", "absent"].map(default);
    assert_eq!(json!(defaults), json!(["xl", "medium", "small", null]));
}

#[test]
fn defaults_and_bounds_are_published() {
    let registry = Registry::linked().unwrap();
    let times = &registry.find("optional").unwrap().input_schema()["properties"]["times"];
    assert_eq!([&times["default"], &times["minimum"], &times["maximum"]], [1, 1, 10]);
    let count = &registry.find("nested").unwrap().input_schema()["properties"]["count"];
    assert_eq!(count["maximum"], u32::MAX);
}

#[test]
fn undeclared_params_are_ignored() {
    let result = call_text("identify", r#"{"x": [{"y": 1}], "path": "a"}"#);
    assert_eq!(result, Ok(json!({ "path": "a", "include_vin": false })));
}

#[test]
fn only_a_whole_number_in_range_is_an_integer() {
    for (bad, rule) in [
        ("true", "type"),
        ("\"1\"", "type"),
        ("1.5", "type"),
        ("1099511627776", "range"),
        ("-1", "range"),
        ("1e999", "range"),
    ] {
        assert_eq!(
            violations("nested", &format!(r#"{{"count": {bad}}}"#)),
            [format!("count-{rule}")]
        );
    }
    for three in ["3", "3.0", "0.3e1", "300e-2"] {
        assert_eq!(call_text("nested", &format!(r#"{{"count": {three}}}"#)).unwrap()["count"], 3);
    }
    let exact = call_text("optional", r#"{"limit": 9007199254740993.0}"#).unwrap();
    assert_eq!(exact["limit"], 9_007_199_254_740_993_u64);
}

#[test]
fn an_array_is_no_struct() {
    assert_eq!(violations("nested", r#"{"owner": ["Ada"]}"#), ["owner-type"]);
}

#[test]
fn every_violation_is_reported_with_its_path() {
    let params =
        r#"{"count": "x", "owners": [{"name": "ok"}, {"name": "a"}, {}], "python_version": "3"}"#;
    let error = call_text("nested", params).unwrap_err();
    assert_eq!(
        error.message(),
        "nested: param 'count' must be an integer or null; \
         param 'owners[1].name' must have 2 to 4 characters; \
         missing required param 'owners[2].name'; \
         param 'python_version' must match ^\\d+\\.\\d+$"
    );
    assert_eq!(error.data().unwrap()["details"][1]["pointer"], "/owners/1/name");
    let expected =
        ["count-type", "owners-name-length", "owners-name-required", "python-version-format"];
    assert_eq!(violations("nested", params), expected);
}

#[test]
fn a_violation_from_the_wire_is_worded_for_any_subject() {
    let error = call_text("nested", r#"{"owners": [{"name": "a"}, {}]}"#).unwrap_err();
    let received: Error = serde_json::from_str(&json!(error).to_string()).unwrap();
    let [short, missing] = &received.violations()[..] else { panic!("{received:?}") };
    assert_eq!(short.describe(Subject::Param), short.message());
    assert_eq!(short.describe(Subject::Named("--name")), "--name must have 2 to 4 characters");
    assert_eq!(missing.describe(Subject::Field), "missing required field 'owners[1].name'");
}

#[test]
fn length_counts_characters_and_digits_are_ascii() {
    assert!(call_text("nested", r#"{"owner": {"name": "😀😀😀😀"}}"#).is_ok());
    assert_eq!(violations("nested", r#"{"owner": {"name": "😀"}}"#), ["owner-name-length"]);
    for version in ["٣.٣", r"3.1\n"] {
        let params = format!(r#"{{"python_version": "{version}"}}"#);
        assert_eq!(violations("nested", &params), ["python-version-format"]);
    }
}

#[test]
fn a_lists_bounds_count_items_and_its_pattern_holds_for_each() {
    assert_eq!(
        violations("optional", r#"{"tags": ["a", "B", "c"]}"#),
        ["tags-length", "tags-format"]
    );
}

#[test]
fn the_list_of_violations_stops_at_the_limit() {
    let owners = |count| json!({ "owners": vec![json!({}); count] });
    let error = |count| dispatch("nested", owners(count)).unwrap_err();
    assert_eq!(violations("nested", &owners(5000).to_string()).len(), 100);
    assert!(error(101).message().ends_with("past the limit 'violations' of 100)"));
    assert!(error(100).message().ends_with("'owners[99].name'"));
}

#[test]
fn a_param_given_twice_is_refused() {
    assert_eq!(violations("identify", r#"{"path": "a", "p\u0061th": "b"}"#), ["path-duplicate"]);
    assert_eq!(violations("open", r#"{"x": 1, "x": 2}"#), ["x-duplicate"]);
}

#[params]
#[output]
struct Counted {
    #[param(max = 10)]
    count: Option<u32>,
}

echoed!(
    open,
    struct Open {
        #[serde(alias = "n")]
        #[param(max = 10)]
        count: Option<u32>,
        #[serde(flatten)]
        rest: BTreeMap<String, Value>,
    }
);

echoed!(
    flat,
    struct Flat {
        #[serde(flatten)]
        inner: Counted,
        #[serde(flatten)]
        shape: Shape,
    }
);

echoed!(
    shape,
    #[serde(tag = "kind", rename_all = "lowercase")]
    enum Shape {
        Dot,
        Circle {
            #[param(max = 9)]
            radius: u8,
        },
        Pair {
            left: Box<Shape>,
            right: Option<Box<Shape>>,
        },
    }
);

#[test]
fn a_tagged_enum_is_checked_as_the_variant_that_it_names() {
    let circle = json!({ "kind": "circle", "radius": 3 });
    assert_eq!(call_text("shape", r#"{"radius": 3.0, "kind": "circle"}"#), Ok(circle));
    assert_eq!(violations("shape", r#"{"kind": "circle", "radius": 10}"#), ["radius-range"]);
    assert_eq!(
        violations("flat", r#"{"kind": "circle", "radius": 10, "count": 11}"#),
        ["radius-range", "count-range"]
    );
    assert_eq!(violations("shape", "{}"), ["kind-required"]);
    let error = call_text("shape", r#"{"kind": "square"}"#).unwrap_err();
    assert_eq!(error.message(), "shape: param 'kind' must be one of 'dot', 'circle', 'pair'");
}

#[test]
fn a_deep_union_whose_branches_all_recurse_is_refused_promptly() {
    let branch = |other| json!({ "properties": { "a": { "$ref": "#" } }, "required": [other] });
    let schema = json!({ "type": "object", "oneOf": [branch("x"), branch("y"), branch("z")] });
    let method = Method::new("deep", |_, _| Ok(())).with_input_schema(move || schema.clone());
    let registry = Registry::new().with_methods([method]).unwrap();
    let nest = |leaf| (0..90).fold(leaf, |inner, _| json!({ "a": inner, "z": 1 }));
    assert_eq!(registry.dispatch("deep", nest(json!({ "x": 1 }))), Ok(json!(null)));
    assert_eq!(
        registry.dispatch("deep", nest(json!({}))).unwrap_err().code(),
        code::INVALID_PARAMS
    );
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Plain {
    #[schemars(range(min = 0.5))]
    heart_rate: f32,
    #[schemars(email)]
    contact: Option<String>,
    address: Option<IpAddr>,
    #[serde(default)]
    seats: BTreeSet<u8>,
    #[serde(default)]
    names: BTreeMap<u8, (char, i128)>,
}

#[register]
fn plain(params: Plain) -> String {
    let Plain { heart_rate, contact, address, seats, names } = params;
    format!("{heart_rate} {contact:?} {address:?} {seats:?} {names:?}")
}

#[test]
fn plain_derives_are_enforced_too() {
    let good = r#"{"heartRate": 1, "address": "::1", "seats": [2, 1], "names": {"7": ["é", -100000000000000000000]}}"#;
    let expected = "1 None Some(::1) {1, 2} {7: ('é', -100000000000000000000)}";
    assert_eq!(call_text("plain", good), Ok(expected.into()));
    let bad = r#"{"address": "here", "heartRate": 0.1, "contact": "me", "seats": [1, 1.0], "names": {"x": 1}}"#;
    let expected =
        ["address-format", "heart-rate-range", "contact-format", "seats-unique", "names-x-unknown"];
    assert_eq!(violations("plain", bad), expected);
    assert_eq!(violations("plain", r#"{"heartRate": 1e39}"#), ["heart-rate-format"]);
    let error = call_text("plain", r#"{"heartRate": 1, "seat": []}"#).unwrap_err();
    assert_eq!(error.message(), "plain: unknown param 'seat' (did you mean 'seats'?)");
}

echoed!(
    binary,
    struct Binary {
        data: Bytes,
    }
);

#[test]
fn bytes_are_base64_in_both_directions() {
    assert_eq!(call_text("binary", r#"{"data": "\/wA="}"#), Ok(json!({ "data": "/wA=" })));
    assert_eq!(violations("binary", r#"{"data": "?"}"#), ["data-format"]);
}

#[test]
fn broken_json_outranks_bad_params() {
    for broken in
        [r#"{"path": 1, "x": tru}"#, r#"{"path": "a"} x"#, r#"{"path": "a", "x": "\ud800"}"#]
    {
        assert_eq!(
            call_text("identify", broken).unwrap_err().code(),
            code::PARSE_ERROR,
            "{broken}"
        );
    }
}

#[test]
fn nesting_is_limited_in_ignored_params_too() {
    let nested =
        |depth| format!(r#"{{"path": "a", "x": {}{}}}"#, "[".repeat(depth), "]".repeat(depth));
    // The message and its params are the first two levels.
    assert!(call_text("identify", &nested(98)).is_ok());
    let error = call_text("identify", &nested(99)).unwrap_err();
    assert!(error.data().unwrap()["detail"].as_str().unwrap().contains("limit 'nesting' of 100"));
    let mut limits = Limits::default();
    limits.nesting = 101;
    let roomier = Registry::linked().unwrap().with_limits(limits);
    assert!(roomier.context().call_json("identify", &nested(99)).is_ok());
}

#[test]
fn a_struct_of_many_fields_is_checked_in_full() {
    let names: Vec<_> =
        (0..200).map(|n| format!("a_name_that_differs_{n:03}_only_in_the_middle")).collect();
    let schema = json!({ "required": names });
    let method =
        Method::new("wide", |params, _| Ok(params.len())).with_input_schema(move || schema.clone());
    let registry = Registry::new().with_methods([method]).unwrap();
    let given = |count| names[..count].iter().map(|name| (name.clone(), 1)).collect::<Value>();
    assert_eq!(registry.dispatch("wide", given(200)), Ok(200.into()));
    let error = registry.dispatch("wide", given(199)).unwrap_err();
    assert_eq!(error.message(), format!("wide: missing required param '{}'", names[199]));
}

#[test]
fn a_schema_that_cannot_be_enforced_is_refused() {
    for (schema, reason) in [
        (json!({ "properties": { "n": { "multipleOf": 2 } } }), "cannot enforce 'multipleOf'"),
        (json!({ "properties": { "s": { "pattern": "(" } } }), "'(' is not a valid pattern"),
        (json!({ "properties": { "n": { "minimum": 1, "default": 0 } } }), "default of 'n' breaks"),
        (json!({ "$ref": "#/nowhere" }), "leads nowhere"),
        (json!({ "allOf": [{ "$ref": "#" }] }), "leads back to itself"),
    ] {
        let method = Method::new("odd", |_, _| Ok(())).with_input_schema(move || schema.clone());
        let registry = Registry::new().with_methods([method]).unwrap();
        assert!(registry.check().unwrap_err().message().contains(reason), "{reason}");
        assert_eq!(registry.call::<()>("odd", ()).unwrap_err().code(), code::INTERNAL_ERROR);
    }
}

#[test]
fn bounds_that_no_value_fits_are_refused() {
    const LEAST: u16 = 300;
    echoed!(
        crossed,
        struct Crossed {
            #[param(min = LEAST)]
            count: u8,
        }
    );
    let error = Registry::linked().unwrap().check_method("crossed").unwrap_err();
    assert!(
        error.message().ends_with("no value is at least 300 and at most 255; change one bound")
    );
}

#[test]
fn a_raised_limit_lists_every_violation() {
    let mut limits = Limits::default();
    limits.violations = 100_000;
    let registry = Registry::linked().unwrap().with_limits(limits);
    for (method, params) in [
        ("nested", json!({ "owners": vec![json!({}); 2000] })),
        ("addresses", json!({ "many": vec!["here"; 2000] })),
    ] {
        assert_eq!(registry.dispatch(method, params).unwrap_err().violations().len(), 2000);
    }
}

#[test]
fn a_panic_in_a_default_or_a_schema_is_an_internal_error() {
    fn broken() -> Option<u8> {
        panic!("no default")
    }
    #[derive(Deserialize, JsonSchema)]
    struct Panicky {
        #[serde(default = "broken")]
        #[schemars(!default)]
        count: Option<u8>,
    }
    #[register]
    fn panicky(params: Panicky) -> Option<u8> {
        params.count
    }
    for absent in ["null", "[]", "{}"] {
        assert_eq!(call_text("panicky", absent).unwrap_err().code(), code::INTERNAL_ERROR);
    }
    let method = Method::new("odd", |_, _| Ok(())).with_input_schema(|| panic!("no schema"));
    let registry = Registry::new().with_methods([method]).unwrap();
    assert_eq!(registry.call::<()>("odd", ()).unwrap_err().code(), code::INTERNAL_ERROR);
    assert!(registry.check().is_err());
}

#[test]
fn a_range_names_the_end_of_a_64_bit_type_only_to_a_number_near_it() {
    echoed!(
        counted,
        struct Counted {
            #[param(min = 1)]
            count: u64,
        }
    );
    let message = |params| call_text("counted", params).unwrap_err().message().to_owned();
    assert_eq!(message(r#"{"count":0}"#), "counted: param 'count' must be at least 1");
    assert!(message(r#"{"count":18446744073709551616}"#).ends_with("at most 18446744073709551615"));
}

#[test]
fn keys_are_told_apart_whatever_order_the_last_call_had() {
    echoed!(
        alike,
        struct Alike {
            #[param(max = 1)]
            a_long_name_1: u8,
            a_long_name_2: u8,
            a_name_that_is_longer_than_16: u8,
            #[serde(rename = "a\"b")]
            quoted: u8,
        }
    );
    let registry = Registry::linked().unwrap();
    let mut members = [
        r#""a_long_name_1":1"#,
        r#""a_long_name_2" : 2"#,
        r#""a_long_name_3":9"#,
        r#""a_name_that_is_longer_than_16":3"#,
        r#""a_name_that_is_longer_than_17":9"#,
        r#""a\"b":4"#,
    ];
    let expected =
        r#"{"a_long_name_1":1,"a_long_name_2":2,"a_name_that_is_longer_than_16":3,"a\"b":4}"#;
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        random.shuffle(&mut members);
        let params = format!("{{{}}}", members.join(","));
        for _ in 0..2 {
            assert_eq!(registry.context().call_json("alike", &params).unwrap(), expected);
        }
    }
}
