//! A tool that is one command, with every option that a param can have, and a few other methods.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use wsp_core::{
    Bytes, Content, Context, Error, Method, RawJson, Registry, output, params, register,
};

#[params]
#[output]
struct Find {
    /// What to look for, such as {n} or .TH \fB é.
    #[param(positional)]
    pattern: Option<String>,
    #[param(positional)]
    paths: Vec<String>,
    #[param(short = 'H')]
    hidden: bool,
    #[param(short = '0', requires = ["hidden"])]
    print0: bool,
    no_ignore: bool,
    #[param(short = 'u', count)]
    unrestricted: u8,
    #[param(short = 'd', aliases = ["maxdepth"], conflicts_with = ["exact_depth"])]
    max_depth: Option<u8>,
    #[param(env = "FIND_DEPTH", help_heading = "Depth")]
    exact_depth: Option<u8>,
    #[param(short = 'e', delimiter = ',')]
    extension: Vec<String>,
    #[param(default_missing_value = "auto")]
    hyperlink: Option<String>,
    #[param(value_name = "NAME MIN MAX")]
    scan: Option<(String, i32, i32)>,
    #[serde(rename = "onlyIPv6URLs")]
    #[param(long = "ipv6-urls", hidden)]
    odd: Option<String>,
    #[serde(rename = "HTTPProxy")]
    proxy: Option<String>,
    #[serde(rename = "URLs")]
    urls: Option<String>,
    r#type: Option<String>,
    #[param(short = 'x', value_name = "CMD...")]
    each: Vec<String>,
}

/// Give back what was given.
#[register]
fn find(params: Find) -> Result<Value, serde_json::Error> {
    let mut given: serde_json::Map<_, _> = serde_json::from_value(serde_json::to_value(params)?)?;
    given.retain(|_, value| !matches!(value.to_string().as_str(), "null" | "[]" | "false" | "0"));
    Ok(given.into())
}

#[params]
#[output]
struct Copy {
    #[param(positional)]
    from: Vec<i32>,
    #[param(positional)]
    to: String,
}

#[register]
fn copy(params: Copy) -> Copy {
    params
}

#[params]
#[output]
struct Exec {
    #[param(positional)]
    place: String,
    #[param(short = 'q')]
    quiet: bool,
    #[param(rest)]
    command: Vec<String>,
}

#[register]
fn exec(params: Exec) -> Exec {
    params
}

#[params]
struct Show {
    #[param(positional, stdin)]
    source: String,
}

/// Return JSON text as the result.
#[register]
fn show(params: Show) -> Result<RawJson<'static>, Error> {
    RawJson::parse(params.source.leak())
}

#[params]
struct Data {
    #[param(stdin)]
    data: Bytes,
}

#[register(mime = "image/png")]
fn cat(params: Data) -> Bytes {
    params.data
}

#[register("cat/blocks")]
fn blocks() -> Vec<Content> {
    vec![
        Content::text("a caption"),
        Content::link("file:///a", "a"),
        Content::audio(*b"RIFF", "audio/wav"),
    ]
}

#[params]
struct Slow {
    #[param(positional)]
    until: String,
}

/// Once a file exists, print a line and ask.
#[register]
fn slow(params: Slow, context: &Context) -> Result<bool, Error> {
    context.progress("a long message that a short line would not cover");
    while !Path::new(&params.until).exists() {
        std::thread::sleep(Duration::from_millis(5));
    }
    println!("short");
    context.confirm("Go on?")
}

#[params]
struct Options {
    #[param(env = "FIND_TOKEN", secret)]
    token: Option<String>,
}

#[register]
fn leak(context: &Context) -> Result<(), Error> {
    let token = context.state::<Options>()?.token.clone().unwrap_or_default();
    log::warn!("using {token}");
    Err(Error::new(401, format!("{token} was refused")))
}

async fn setup(options: Options, registry: Registry) -> anyhow::Result<Registry> {
    tokio::time::sleep(Duration::from_millis(1)).await;
    if let Some(token) = options.token.as_ref().filter(|token| token.starts_with("bad")) {
        anyhow::bail!("cannot log in with {token}");
    }
    Ok(registry.with_state(options))
}

fn main() -> std::process::ExitCode {
    wsp_cli::Cli::new("one_command", "1.0.0")
        .default_method("find")
        .last_flag_wins()
        .command(Method::new("init", |_, _| Ok("ready")).with_description("Get ready."))
        .setup_async(setup)
        .run()
}
