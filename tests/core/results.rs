//! The one boundary at which results are serialised.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;
use wsp_core::{Bytes, Error, Method, Registry, code, output};

/// What a method gives that returns `make()`.
fn result_of<T: serde::Serialize + 'static>(make: fn() -> T) -> Result<serde_json::Value, Error> {
    Registry::new().with_methods([Method::new("m", move |_, _| Ok(make()))])?.call("m", ())
}

#[output]
#[derive(PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
enum Fuel {
    Diesel,
    Mixed(u8, u8),
    Named { brand: &'static str },
}

#[test]
fn enums_bytes_tuples_and_paths_become_plain_json() {
    let result = result_of(|| {
        let fuels = [Fuel::Diesel, Fuel::Mixed(1, 2), Fuel::Named { brand: "\"\u{1}\\" }];
        (fuels, Bytes(vec![255]), PathBuf::from("a/b"), BTreeMap::from([(1, ()), (2, ())]), 0.1_f32)
    });
    let fuels = json!(["diesel", { "mixed": [1, 2] }, { "named": { "brand": "\"\u{1}\\" } }]);
    assert_eq!(result, Ok(json!([fuels, "/w==", "a/b", { "1": null, "2": null }, 0.1])));
}

#[test]
fn what_json_cannot_hold_is_an_error_and_never_null() {
    for result in [
        result_of(|| vec![Some(1.0), Some(f64::NAN)]),
        result_of(|| f32::INFINITY),
        result_of(|| BTreeMap::from([(Fuel::Mixed(1, 2), 1)])),
        result_of(|| BTreeMap::from([(None::<u8>, 1)])),
    ] {
        assert_eq!(result.unwrap_err().code(), code::INTERNAL_ERROR);
    }
}

#[test]
fn floats_keep_their_last_digit() {
    let registry =
        Registry::new().with_methods([Method::new("echo", |params, _| Ok(params))]).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let floats =
        (0..5000).map(|_| f64::from_bits(random.u64(..))).filter(|float| float.is_finite());
    let params = json!({ "floats": floats.collect::<Vec<_>>() });
    assert_eq!(registry.dispatch("echo", params.clone()), Ok(params));
}

#[test]
fn a_result_of_another_type_than_asked_for_is_an_error() {
    let error = wsp_core::call::<String>("schemaless", ()).unwrap_err();
    assert_eq!(error.data().unwrap()["reason"], "invalid-result");
}

#[test]
fn a_typed_call_reads_a_struct_from_the_result() {
    let output: wsp_core::Output =
        wsp_core::call("shell", json!({ "script": r"out('hi\n')" })).unwrap();
    assert_eq!(output.stdout, "hi\n");
}

#[test]
fn strings_are_escaped_and_read_back_at_every_length_and_position() {
    let registry =
        Registry::new().with_methods([Method::new("echo", |params, _| Ok(params))]).unwrap();
    for length in 0..70 {
        for (position, special) in
            (0..=length).flat_map(|at| ["", "\"", "\\", "\n", "\0", "é", "\x7f"].map(|s| (at, s)))
        {
            let text = ["!".repeat(position), "]".repeat(length - position)].join(special);
            let params = json!({ text.clone(): text }).to_string();
            assert_eq!(registry.context().call_json("echo", &params), Ok(params));
        }
    }
}
