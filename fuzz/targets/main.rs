//! Fuzzes what wsp parses for itself. `FUZZ_TARGET` says which part.

#![no_main]

#[path = "../../tests/support/samples.rs"]
mod samples;
#[path = "../../tests/support/shapes.rs"]
mod shapes;

mod checker;
mod envelope;
mod framing;
mod template;
mod uri;

use std::sync::LazyLock;

static TARGET: LazyLock<fn(u8, &[u8])> =
    LazyLock::new(|| match std::env::var("FUZZ_TARGET").as_deref() {
        Ok("checker") => checker::fuzz,
        Ok("envelope") => envelope::fuzz,
        Ok("framing") => framing::fuzz,
        Ok("template") => template::fuzz,
        Ok("uri") => uri::fuzz,
        _ => panic!("FUZZ_TARGET must be checker, envelope, framing, template or uri"),
    });

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let [choice, rest @ ..] = data {
        TARGET(*choice, rest);
    }
});

/// Whether serde_json's verdict on `text` may rightly differ from ours: it nests deeper than our
/// limit, or has a number too large for a float, which is well-formed but which serde_json refuses.
fn is_beyond_comparing(text: &[u8], parsed: &serde_json::Result<serde_json::Value>) -> bool {
    text.iter().filter(|byte| b"[{".contains(byte)).count() > 98
        || parsed.as_ref().is_err_and(|error| error.to_string().starts_with("number out of range"))
}
