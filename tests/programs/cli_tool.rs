//! An author's tool with a param of every form, for the command line's tests.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wsp_core::{Cancel, Context, Error, Output, Progress, output, params, register};

#[params]
struct Greet {
    /// Who to greet.
    name: String,
    /// How often.
    #[param(default = 1, min = 1, max = 10)]
    times: u32,
}

/// Greet someone.
///
/// The greeting is in English, and is repeated with a space after each one so that it can be
/// read aloud.
#[register(read_only)]
fn greet(params: Greet) -> String {
    format!("Hello, {}! ", params.name).repeat(params.times as usize)
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Colour {
    Red,
    Green,
    #[serde(rename = "it's $(touch hacked):blue")]
    Odd,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Point {
    /// Distance from the left edge.
    #[schemars(range(min = 0, max = 99))]
    x: i32,
    y: Option<i32>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Tree {
    #[serde(default)]
    children: Vec<Tree>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Everything {
    python_version: Option<String>,
    offset: Option<i64>,
    serial: Option<u64>,
    ratio: Option<f64>,
    dry_run: Option<bool>,
    /// The colour of the ink.
    colour: Option<Colour>,
    tags: Vec<String>,
    sizes: Vec<i32>,
    grid: Vec<Vec<u8>>,
    pair: Option<(u8, String)>,
    env: BTreeMap<String, String>,
    weights: BTreeMap<String, f64>,
    origin: Option<Point>,
    points: Vec<Point>,
    tree: Option<Tree>,
    anything: Value,
    config: Option<String>,
    argv: Vec<String>,
}

/// Return the params that were given.
#[register]
fn echo(params: Everything) -> Result<BTreeMap<String, Value>, serde_json::Error> {
    let mut given: BTreeMap<String, Value> = serde_json::from_value(serde_json::to_value(params)?)?;
    given.retain(|_, value| !matches!(value.to_string().as_str(), "null" | "[]" | "{}"));
    Ok(given)
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
struct Clashes {
    id: u8,
    _id: u8,
    help: String,
    cache: bool,
    no_cache: bool,
}

#[register(name = "db:clash")]
fn clash(params: Clashes) -> Clashes {
    params
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "shape", rename_all = "snake_case")]
enum Shape {
    Circle { radius: f64 },
    Square { side: u32 },
}

#[register]
fn draw(params: Shape) -> Shape {
    params
}

#[output]
struct Report {
    /// Comes first.
    zebra: u128,
    apple: Vec<String>,
    none: Vec<String>,
}

/// Greet twice.
#[register(kind = "composite", steps = ["greet"])]
fn report(context: &Context) -> Result<Report, Error> {
    let greeting = context.call("greet", serde_json::json!({"name": "\"{[,\u{9b}"}))?;
    Ok(Report { zebra: u128::MAX, apple: vec![greeting], none: Vec::new() })
}

#[register(kind = "composite")]
fn dangling(context: &Context) -> Result<Value, Error> {
    context.call("missing", serde_json::json!({}))
}

#[register(internal)]
fn secret() {}

#[register]
fn noisy() -> std::io::Result<String> {
    println!("a stray line");
    print!("and half of one");
    log::warn!("a warning\x1b[2J");
    log::debug!("a detail");
    let mut input = String::new();
    std::io::stdin().read_to_string(&mut input)?;
    Ok(input)
}

#[params]
struct Words {
    /// Such as:
    ///
    /// - `a b`
    /// - `c`
    text: String,
}

/// Count words.
///
/// - by spaces
///   - or tabs
///
/// ```text
/// a b
/// ```
#[register]
fn count_words(params: Words) -> usize {
    params.text.split_whitespace().count()
}

/// Fail with <b>*no*</b> [grace](at) `all` | $(touch hacked) 'ever' \
#[register]
fn fail() -> Result<(), Error> {
    Err(Error::new(7, "out of\x1b]0;title\x07 luck").with_field("stderr", "\x1b[31mred\x1b[0m\n"))
}

#[register]
fn crash() {
    eprintln!("last words");
    std::process::exit(3);
}

#[params]
struct Run {
    argv: Vec<String>,
}

/// Run a command.
#[register]
fn run(params: Run, context: &Context) -> Result<Output, Error> {
    context.command(["echo", "preparing"]).run()?;
    context.command(params.argv).timeout(None).exec()
}

/// Run a command, then slowly undo its work.
#[register]
fn tidy(params: Run, context: &Context) -> Result<Output, Error> {
    let output = context.command(params.argv).run();
    let context = context.with_cancel(Cancel::new());
    context.command(["sleep", "0.5"]).run()?;
    context.command(["touch", "undone"]).run()?;
    output
}

#[params]
struct Canned {
    status: i32,
}

#[register]
fn canned(params: Canned) -> Output {
    Output { exit_code: params.status, stdout: "out".into(), stderr: "err".into() }
}

#[params]
#[serde(rename_all = "kebab-case")]
enum Paper {
    /// For letters.
    PlainWhite,
    /// For posters.
    Glossy,
}

#[params]
struct Print {
    #[param(default = Paper::PlainWhite)]
    paper: Paper,
}

#[register]
fn stationery(params: Print) -> bool {
    matches!(params.paper, Paper::Glossy)
}

#[params]
struct Wait {
    until: String,
    #[param(default = false)]
    silent: bool,
}

/// Wait for a file to exist.
#[register]
fn wait(params: Wait, context: &Context) -> Result<&'static str, Error> {
    if !params.silent {
        context.progress(Progress::step("half\x1b]0;title\x07 way ".repeat(20), 1, 2));
    }
    while !Path::new(&params.until).exists() {
        if context.is_cancelled() {
            return Err(Error::cancelled());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok("done")
}

fn main() -> std::process::ExitCode {
    wsp_cli::run!()
}
