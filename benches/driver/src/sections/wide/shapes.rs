//! Params of other types, and other ways to write them.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Case, TEXT, UNTYPED};
use crate::call::Protocol::{Lines, Wsp};
use crate::call::{Call, Expect, Layout};
use crate::programs::Program;
use crate::routes::{Route, System};
use crate::samples::{self, ESCAPED, NON_ASCII, order_list, orders};

pub fn cases() -> Vec<Case> {
    let text = |name, call| Case { routes: TEXT, ..Case::new(name, call) };
    let wsp_only = |name, call| Case { is_peer: |_| false, ..Case::new(name, call) };
    vec![
        Case::new("structs", |count| Ok(orders(count))),
        Case {
            routes: &[Route::Pipelined(Lines), Route::Client],
            ..Case::new("structs", |count| Ok(orders(count)))
        },
        Case { routes: &TEXT[..3], ..Case::new("params-first", params_first) },
        text("pretty", pretty),
        text("other-keys", other_keys),
        Case::new("escaped", |count| Ok(samples::texts(count, ESCAPED))),
        Case::new("non-ascii", |count| Ok(samples::texts(count, NON_ASCII))),
        text("unicode-escapes", unicode_escapes),
        Case::new("floats", |count| Ok(samples::points(count))),
        Case::new("maps", |count| Ok(samples::labels(count))),
        Case::new("enums", |count| Ok(samples::events(count))),
        Case::new("tagged-enums", |count| Ok(samples::figures(count))),
        Case::new("untagged-enums", |count| Ok(samples::settings(count))),
        Case::new("flattened", |count| Ok(samples::entries(count))),
        Case::new("recursive", |count| Ok(samples::tree(count))),
        Case::new("patterns", |count| Ok(samples::contacts(count))),
        Case {
            routes: UNTYPED,
            ..Case::new("one-bad-type", |count| Ok(invalid(count, 1, json!("many"))))
        },
        wsp_only("one-out-of-range", |count| Ok(invalid(count, 1, json!(0)))),
        wsp_only("all-out-of-range", |count| Ok(invalid(count, count, json!(0)))),
        Case {
            routes: &[Route::Bytes, Route::Pipelined(Wsp)],
            is_peer: |system| system == System::JsonrpseeDirect,
            ..Case::new("batch", batch)
        },
        Case {
            is_peer: |system| !matches!(system, System::LspServer | System::LspServerDirect),
            usual_size: 1,
            ..Case::new("async", asynchronous)
        },
    ]
}

fn params_first(count: usize) -> Result<Call> {
    let mut call = orders(count);
    call.layout = Layout::ParamsFirst;
    Ok(call)
}

fn pretty(count: usize) -> Result<Call> {
    let mut call = orders(count);
    call.layout = Layout::Pretty;
    call.params = serde_json::to_string_pretty(&order_list(count))?;
    Ok(call)
}

/// Keys in another order than the struct's, and one that it does not have.
fn other_keys(count: usize) -> Result<Call> {
    let mut params = order_list(count);
    for order in params["items"].as_array_mut().into_iter().flatten() {
        order["extra"] = json!({"source": "import", "flags": [1, 2]});
    }
    params.sort_all_objects();
    let mut call = orders(count);
    call.params = params.to_string();
    Ok(call)
}

/// Non-ASCII text as Python's `json` writes it.
fn unicode_escapes(count: usize) -> Result<Call> {
    let mut call = samples::texts(count, NON_ASCII);
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    call.params = call.params.encode_utf16().map(escape).collect();
    Ok(call)
}

/// Orders of which the last `bad` have this quantity.
fn invalid(count: usize, bad: usize, quantity: Value) -> Call {
    let mut params = order_list(count);
    for index in count - bad..count {
        params["items"][index]["quantity"] = quantity.clone();
    }
    Call::new(Program::Wide, "orders", &params, Expect::BadParams)
}

fn batch(count: usize) -> Result<Call> {
    let mut call = samples::small();
    call.layout = Layout::Batch(count);
    Ok(call)
}

fn asynchronous(count: usize) -> Result<Call> {
    let mut call = orders(count);
    call.method = "later";
    Ok(call)
}
