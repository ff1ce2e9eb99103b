//! The forms of function that `#[register]` accepts.

use std::borrow::Cow;
use std::time::Duration;

use anyhow::Context as _;
use serde_json::json;
use wsp_core::{Context, Error, Kind, Registry, call, code, dispatch, output, params, register};

#[params]
#[output]
#[derive(Debug, PartialEq)]
struct Word<'a> {
    text: Cow<'a, str>,
}

/// Says whether the text was borrowed.
///
/// A second paragraph.
#[register]
fn borrows(word: Word<'_>) -> bool {
    matches!(word.text, Cow::Borrowed(_))
}

#[register("word/echo", kind = "composite", description = "Echo.", steps = ["a", "b"], read_only)]
fn echo<'a>(word: Word<'a>, _: &Context) -> Result<Word<'a>, String> {
    Ok(word)
}

#[register(name = "word/later")]
async fn later(word: Word<'_>, context: &Context) -> anyhow::Result<bool> {
    tokio::time::sleep(Duration::from_millis(1)).await;
    assert_eq!(tokio::spawn(async { 1 }).await?, 1);
    Ok(context.call_async("borrows", word).await?)
}

#[register]
fn r#type() {}

#[derive(serde::Serialize)]
struct Schemaless(u8);

#[register]
fn schemaless() -> Schemaless {
    Schemaless(3)
}

#[test]
fn the_name_and_description_default_to_the_functions_own() {
    let registry = Registry::linked().unwrap();
    let info = registry.find("borrows").unwrap().info();
    assert_eq!(info.description, "Says whether the text was borrowed.\n\nA second paragraph.");
    assert_eq!((info.kind, info.read_only), (Kind::Command, false));
    assert_eq!(dispatch("type", json!({})), Ok(json!(null)));
}

#[test]
fn the_attributes_keys_are_published() {
    let info = Registry::linked().unwrap().find("word/echo").unwrap().info();
    let word = json!({
        "type": "object", "properties": { "text": { "type": "string" } }, "required": ["text"],
    });
    let expected = json!({
        "name": "word/echo", "kind": "composite", "description": "Echo.", "steps": ["a", "b"],
        "read_only": true, "input_schema": word, "output_schema": word,
    });
    assert_eq!(json!(info), expected);
}

#[test]
fn a_handler_stays_an_ordinary_function() {
    assert!(!borrows(Word { text: String::new().into() }));
}

#[test]
fn fields_borrow_from_the_message_unless_escaped() {
    assert_eq!(call("borrows", json!({ "text": "plain" })), Ok(true));
    assert_eq!(call("borrows", json!({ "text": "a\nb" })), Ok(false));
    assert_eq!(dispatch("word/echo", json!({ "text": "é" })), Ok(json!({ "text": "é" })));
}

#[test]
fn an_async_handler_may_use_tokio_and_call_others() {
    assert_eq!(call("word/later", json!({ "text": "x" })), Ok(true));
    let schema = Registry::linked().unwrap().find("word/later").unwrap().output_schema();
    assert_eq!(schema, Some(json!({ "type": "boolean" })));
}

#[tokio::test]
async fn methods_can_be_called_from_inside_a_running_runtime() {
    let registry = Registry::linked().unwrap();
    let call = registry.call_async::<bool, _>("word/later", json!({ "text": "x" }));
    assert_eq!(tokio::spawn(call).await.unwrap(), Ok(true));
    assert_eq!(registry.call("word/later", json!({ "text": "x" })), Ok(true));
}

#[test]
fn a_result_needs_no_schema() {
    assert_eq!(call("schemaless", ()), Ok(3));
    assert_eq!(Registry::linked().unwrap().find("schemaless").unwrap().output_schema(), None);
}

fn coded() -> Error {
    Error::new(42, "coded").with_data(json!({ "a": 1 }))
}

macro_rules! failing {
    ($($name:ident: $type:ty = $error:expr;)*) => {$(
        #[register]
        fn $name() -> Result<u8, $type> {
            $error
        }
    )*};
}

failing! {
    fails_own: Error = Err(coded());
    fails_wrapped: anyhow::Error = Err(coded()).context("outer");
    fails_as_context: anyhow::Error = "x".parse::<u8>().context(coded());
    fails_boxed: Box<dyn std::error::Error> = Err(coded().into());
    fails_sendable: Box<dyn std::error::Error + Send + Sync> = Err("plain".into());
    fails_string: String = Err("plain".into());
    fails_str: &'static str = Err("plain");
    fails_std: std::io::Error = Err(std::io::Error::other("plain"));
    fails_anyhow: anyhow::Error = Err(anyhow::anyhow!("plain"));
}

#[test]
fn an_errors_code_survives_wrapping() {
    let error = |name| call::<u8>(name, ()).unwrap_err();
    assert_eq!(error("fails_own"), coded());
    assert_eq!(error("fails_boxed"), coded());
    assert_eq!(error("fails_wrapped"), coded().with_message("outer: coded"));
    assert_eq!(error("fails_as_context").code(), 42);
}

#[test]
fn any_other_error_is_a_failed_execution() {
    for name in ["fails_sendable", "fails_string", "fails_str", "fails_std", "fails_anyhow"] {
        let error = call::<u8>(name, ()).unwrap_err();
        assert_eq!((error.code(), error.message()), (code::EXECUTION_FAILED, "plain"), "{name}");
        assert_eq!(error.data().unwrap()["reason"], "handler-error");
    }
}

#[derive(Debug)]
struct NotFound;

impl std::fmt::Display for NotFound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("not found")
    }
}

impl std::error::Error for NotFound {}

impl From<NotFound> for Error {
    fn from(error: NotFound) -> Self {
        Self::new(404, error.to_string())
    }
}

/// Converts, and is no standard error.
struct Gone;

impl From<Gone> for Error {
    fn from(Gone: Gone) -> Self {
        Self::new(410, "gone")
    }
}

#[register]
fn fails_converted() -> Result<u8, NotFound> {
    Err(NotFound)
}

#[register]
async fn fails_converted_later() -> Result<u8, Gone> {
    Err(Gone)
}

#[test]
fn an_errors_own_conversion_gives_its_code() {
    assert_eq!(call::<u8>("fails_converted", ()).unwrap_err().code(), 404);
    assert_eq!(call::<u8>("fails_converted_later", ()).unwrap_err().code(), 410);
}

#[test]
fn what_newcomers_write_works_where_it_can() {
    #[params]
    #[params]
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Derived {
        count: u8,
        #[cfg(any())]
        #[param(default = 1)]
        absent: Unknown,
    }

    #[params]
    struct Wrapper(Derived);

    type Shared<'a> = &'a Context;

    #[register("twice/one")]
    #[register("twice/two")]
    fn twice(params: Wrapper, _: Shared<'_>) -> impl serde::Serialize {
        params.0.count
    }

    assert_eq!(call("twice/one", json!({ "count": 1 })), Ok(1));
    assert_eq!(call("twice/two", json!({ "count": 2 })), Ok(2));
}
