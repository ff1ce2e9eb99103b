//! The checking deserialiser agrees with serde_json on what is JSON and what it says, and with the
//! `jsonschema` crate on what is valid.

use std::sync::LazyLock;

use serde_json::Value;
use wsp_core::{Method, Registry, code};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let echo = Method::new("echo", |params, _| Ok(params));
    Registry::linked().unwrap().with_methods([echo]).unwrap()
});

static ORACLES: LazyLock<Vec<jsonschema::Validator>> = LazyLock::new(|| {
    REGISTRY
        .methods()
        .iter()
        .map(|method| jsonschema::validator_for(method.input_schema()).unwrap())
        .collect()
});

pub fn fuzz(choice: u8, data: &[u8]) {
    let index = usize::from(choice) % ORACLES.len();
    let (method, oracle) = (&REGISTRY.methods()[index], &ORACLES[index]);
    let text = match data {
        // A value near the schema, with the fuzzer's bytes spliced into it.
        [a, b, c, at, length, splice @ ..] if choice > 127 => {
            let (mut random, schema) = (
                fastrand::Rng::with_seed(u32::from_le_bytes([*a, *b, *c, 0]).into()),
                method.input_schema(),
            );
            let mut text =
                crate::samples::near(&mut random, schema, schema, 6).to_string().into_bytes();
            let start = usize::from(*at).min(text.len());
            text.splice(
                start..(start + usize::from(length % 8)).min(text.len()),
                splice.iter().copied(),
            );
            text
        }
        _ => data.to_vec(),
    };
    let Ok(text) = String::from_utf8(text) else { return };
    let outcome = REGISTRY.context().call_json(method.name(), &text);
    let parsed = serde_json::from_str::<Value>(&text);
    if crate::is_beyond_comparing(text.as_bytes(), &parsed) {
        return;
    }
    let code = outcome.as_ref().err().map(wsp_core::Error::code);
    assert_eq!(code == Some(code::PARSE_ERROR), parsed.is_err(), "{text}: {outcome:?}");
    let Ok(params @ Value::Object(_)) = parsed else { return };
    assert!(code.is_none_or(|code| code == code::INVALID_PARAMS), "{text}: {outcome:?}");
    // The oracle sees neither a value that a repeated key replaced, nor digits beyond a float's.
    let colons = |text: &str| text.matches(':').count();
    if colons(&text) != colons(&params.to_string())
        || text.to_lowercase().contains("\\u003a")
        || is_rounded(&text)
    {
        return;
    }
    // A key that differs from a declared one only in style is refused, though the schema allows it.
    if outcome.as_ref().is_err_and(|error| error.message().contains("did you mean")) {
        return;
    }
    let is_allowed = crate::samples::is_allowed_by_schema(&outcome);
    assert_eq!(is_allowed, oracle.is_valid(&params), "{}: {text}: {outcome:?}", method.name());
    if let (Ok(echoed), "echo") = (outcome, method.name()) {
        assert_eq!(serde_json::from_str::<Value>(&echoed).unwrap(), params);
    }
}

/// Whether a number in `text` may be whole as a float and not as it is written, or the reverse.
fn is_rounded(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit() && !".eE+-".contains(c)).any(|word| {
        let is_short =
            word.len() < 16 && word.parse::<f64>().is_ok_and(|n| (1e-15..1e15).contains(&n.abs()));
        word.parse::<f64>().is_ok()
            && !(is_short || word.parse::<u64>().is_ok() || ["0.0", "-0"].contains(&word))
    })
}
