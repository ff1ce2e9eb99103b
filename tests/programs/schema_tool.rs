//! A tool whose params and results have the shapes that models and validators find hard.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use serde_json::{Value, json};
use wsp_core::{Method, Registry, output, params, register};

#[path = "../support/shapes.rs"]
mod shapes;

#[params]
#[output]
struct Formats {
    id: uuid::Uuid,
    url: url::Url,
    address: IpAddr,
    at: DateTime<Utc>,
    day: NaiveDate,
    local: NaiveDateTime,
    time: NaiveTime,
    took: Duration,
}

#[register]
fn formats(params: Formats) -> Formats {
    params
}

#[params]
#[output]
struct Numbers {
    small: u8,
    signed: i32,
    wide: u64,
    #[param(min = -5, max = 5_000_000_000_i64)]
    bounded: i64,
    #[param(default = u64::MAX)]
    limit: u64,
    count: Option<NonZeroU32>,
    ratio: f32,
    distinct: BTreeSet<u64>,
    by_number: BTreeMap<i32, Vec<Option<f64>>>,
    nothing: (),
}

#[register("3d/numbers")]
fn numbers(params: Numbers) -> Numbers {
    params
}

#[params]
#[output]
struct Query {
    #[serde(rename = "$top")]
    top: u8,
    _top: Option<u8>,
    inner: Option<Box<Query>>,
}

#[register]
fn query(params: Query) -> Query {
    params
}

#[params]
#[output]
struct Routed {
    #[param(header = "Region", positional)]
    region: String,
    #[param(env = "SCHEMA_TOOL_TOKEN", secret)]
    token: Option<String>,
    #[param(secret, default = "open sesame", short)]
    password: String,
}

#[register]
fn routed(params: Routed) -> Routed {
    params
}

#[register]
fn far_future() -> Vec<Option<DateTime<Utc>>> {
    vec![None, Some(DateTime::UNIX_EPOCH + TimeDelta::days(4_000_000))]
}

/// What no Rust type gives, and another server may.
fn hand_written() -> Value {
    let deep = (0..30)
        .fold(json!({}), |inner, _| json!({ "type": "object", "properties": { "a": inner } }));
    let codes: Vec<_> = (0..2000).map(|number| format!("c{number}")).collect();
    json!({
        "type": "object",
        "$defs": { "a base": { "properties": { "id": { "type": "integer", "exclusiveMinimum": 0 } } } },
        "allOf": [{ "$ref": "#/$defs/a%20base" }, { "required": ["id"] }],
        "properties": {
            "deep": deep,
            "code": { "enum": codes },
            "level": { "enum": [1, 2, 3] },
            "mixed": { "enum": ["", "auto", true, 1.5, null], "default": null },
            "share": { "type": "number", "exclusiveMaximum": 1, "description": "" },
            "bare": { "type": "array" },
            "either": { "type": ["string", "array"], "description": "One or many.", "default": "a" },
            "never": false,
        },
    })
}

fn main() -> anyhow::Result<std::process::ExitCode> {
    let echo = Method::new("hand_written", |params, _| Ok(params))
        .with_input_schema(hand_written)
        .with_output_schema(hand_written);
    // Not every model's API accepts this one, so it is served only to the test that asks for it.
    let verbatim = std::env::var("VERBATIM_SCHEMA").ok().map(|schema| {
        let schema = move || serde_json::from_str(&schema).unwrap();
        Method::new("verbatim", |params, _| Ok(params)).with_input_schema(schema)
    });
    let registry = Registry::linked()?.with_methods([echo].into_iter().chain(verbatim))?;
    Ok(wsp_cli::Cli::new("schema_tool", "1").registry(registry).run())
}
