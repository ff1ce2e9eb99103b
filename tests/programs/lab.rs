//! A tool whose methods do everything that a server must withstand.

use std::collections::BTreeSet;
use std::io::Read;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use serde_json::Value;
use wsp_core::{Context, Error, Output, Progress, output, params, register};

#[path = "../support/shapes.rs"]
mod shapes;

#[params]
struct Pair {
    #[param(max = 1_000_000)]
    a: i64,
    b: i64,
}

/// Add two numbers.
#[register(name = "math/add", read_only)]
fn add(Pair { a, b }: Pair) -> i64 {
    a + b
}

#[params]
#[output]
struct Note {
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    serial: Option<u64>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    extra: Value,
}

#[register]
fn echo(note: Note) -> Note {
    note
}

#[params]
struct Gate {
    gate: u32,
}

static OPEN: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());
static OPENED: Condvar = Condvar::new();

/// Block, deaf to cancellation, until `open` is called for the same gate.
#[register]
fn block(Gate { gate }: Gate, context: &Context) -> u32 {
    context.progress("blocked");
    drop(OPENED.wait_while(OPEN.lock().unwrap(), |open| !open.contains(&gate)));
    gate
}

#[register]
fn open(Gate { gate }: Gate) -> bool {
    let fresh = OPEN.lock().unwrap().insert(gate);
    OPENED.notify_all();
    fresh
}

#[params]
struct Nap {
    micros: u64,
}

#[register]
fn nap(Nap { micros }: Nap) {
    std::thread::sleep(Duration::from_micros(micros));
}

#[register]
fn count(context: &Context) -> u8 {
    (1..=3).for_each(|done| context.progress(Progress::step("counting", done, 3)));
    3
}

#[params]
struct Script {
    script: String,
    seconds: Option<f64>,
    /// The words that run it. By default, `sh -c`.
    with: Option<Vec<String>>,
}

#[register]
fn shell(Script { script, seconds, with }: Script, context: &Context) -> Result<Output, Error> {
    let words = with.unwrap_or_else(|| vec!["sh".into(), "-c".into()]);
    context
        .command(words.into_iter().chain([script]))
        .timeout(seconds.map(Duration::from_secs_f64))
        .exec()
}

#[register]
async fn forever(context: &Context) {
    context.progress("waiting");
    std::future::pending::<()>().await;
}

#[register]
async fn at_once() {}

#[register]
fn fail() -> Result<(), Error> {
    Err(Error::new(7, "as asked").with_field("why", "testing"))
}

#[register]
fn explode() {
    panic!("boom");
}

#[register]
fn nan() -> (u8, f64) {
    (1, f64::NAN)
}

#[register]
fn noisy() -> std::io::Result<usize> {
    println!("printed by a handler");
    std::process::Command::new("echo").arg("printed by a library").status()?;
    std::io::stdin().read_to_end(&mut Vec::new())
}

#[register(internal)]
fn hidden() {}

fn main() -> std::process::ExitCode {
    wsp_cli::run!()
}
