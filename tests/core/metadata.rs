//! What a method says about itself, and how its result is shown.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use wsp_core::{Content, Context, Error, Method, RawJson, Registry, Reply, params, register};

use crate::support::assert_contains;
use crate::{call_text, violations};

#[params]
struct Name {
    name: String,
}

fn lines(names: &[String]) -> String {
    names.join("\n")
}

#[register(
    "metadata/names",
    title = "Names",
    destructive,
    idempotent,
    scope = "notes:write",
    resource = "notes://{name}",
    mime = "text/plain",
    aliases = ["ls"],
    text = lines
)]
fn names(params: Name) -> Result<Vec<String>, Error> {
    Ok(vec![params.name, "b".into()])
}

#[register("metadata/outer", prompt)]
fn outer(context: &Context) -> Result<Value, Error> {
    context.call("metadata/names", json!({ "name": "a" }))
}

#[register("metadata/picture")]
async fn picture() -> Vec<Content> {
    vec![
        Content::image(*b"hi", "image/png"),
        Content::blob("a://b", *b"hi", "a/b"),
        Content::link("a://b", "b"),
    ]
}

#[test]
fn metadata_is_listed_only_where_it_is_set() {
    let registry = Registry::linked().unwrap();
    let listed = |name| json!(registry.find(name).unwrap().info());
    let expected = json!({
        "title": "Names", "destructive": true, "idempotent": true, "scope": "notes:write",
        "resource": "notes://{name}", "mime": "text/plain", "aliases": ["ls"],
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(
            (&listed("metadata/names")[key], listed("metadata/outer").get(key)),
            (value, None)
        );
    }
    assert_eq!(listed("metadata/outer")["prompt"], true);
    let takes_context = |name| registry.find(name).unwrap().takes_context();
    assert_eq!(
        ["metadata/names", "metadata/outer", "metadata/picture"].map(takes_context),
        [false, true, true]
    );
    registry.check_method("metadata/names").unwrap();
}

#[test]
fn metadata_that_does_not_fit_is_found_by_a_check() {
    let schema =
        json!({ "properties": { "id": {}, "tags": { "type": "array" } }, "required": ["id"] });
    let method = Method::new("m", |_, _| Ok(())).with_input_schema(move || schema.clone());
    let check = |method| {
        Registry::new().with_methods([method, Method::new("n", |_, _| Ok(()))]).unwrap().check()
    };
    assert_eq!(check(method.clone().with_resource("a://{+id}{?tags*}")), Ok(()));
    for (method, expected) in [
        (
            method.clone().with_resource("a://{id}/{name}"),
            "has {name} in its URI, but no such param",
        ),
        (method.clone().with_resource("a://all"), "its URI must have {id}"),
        (method.clone().with_resource("a://{id"), "needs a URI"),
        (method.clone().with_prompt(true), "'tags' cannot be a list"),
        (method.clone().with_read_only(true).with_destructive(true), "both `read_only` and"),
        (method.clone().with_scope("a b"), "one OAuth scope"),
        (method.clone().with_aliases(["n"]), "the alias 'n', which also names 'n'"),
        (method.with_completer("tag", |_, _| vec![]), "a completer for 'tag'"),
    ] {
        assert_contains(check(method).unwrap_err().message(), expected);
    }
}

#[test]
fn text_comes_only_from_the_method_called_and_for_the_result_that_it_gave() {
    let own = Method::new("own", |_, _| Ok(3)).with_text(|count| format!("{count} notes"));
    let registry = Registry::linked().unwrap().with_methods([own]).unwrap();
    let text = |registry: &Registry, name| {
        registry.context().call_with_text(name, r#"{"name": "a"}"#).unwrap().1
    };
    assert_eq!(text(&registry, "metadata/names").unwrap(), "a\nb");
    assert_eq!(text(&registry, "own").unwrap(), "3 notes");
    assert_eq!(text(&registry, "metadata/outer"), None);
    let censored = registry.with_middleware(|call| call.proceed().and_then(|_| Reply::new(&[0])));
    assert_eq!(text(&censored, "metadata/names"), None);
}

#[test]
fn content_is_written_as_mcp_has_it() {
    let blocks = json!([
        { "type": "image", "data": "aGk=", "mimeType": "image/png" },
        { "type": "resource", "resource": { "uri": "a://b", "mimeType": "a/b", "blob": "aGk=" } },
        { "type": "resource_link", "uri": "a://b", "name": "b" },
    ]);
    let registry = Registry::linked().unwrap();
    assert_eq!(registry.dispatch("metadata/picture", json!({})).unwrap(), blocks);
    assert_eq!(json!(registry.call::<Vec<Content>>("metadata/picture", ()).unwrap()), blocks);
    let method = registry.find("metadata/picture").unwrap();
    assert!(jsonschema::is_valid(&method.output_schema().unwrap(), &blocks));
    assert!(
        method.returns_content() && !registry.find("metadata/names").unwrap().returns_content()
    );
}

#[test]
fn an_exit_status_survives_new_data_and_the_wire() {
    let error = Error::new(409, "kept").with_exit_status(3).with_data(json!({ "name": "a" }));
    let sent: Error = serde_json::from_value(json!(error)).unwrap();
    assert_eq!((sent.exit_status(), &sent.data().unwrap()["name"]), (Some(3), &json!("a")));
    assert_eq!(error.with_exit_status(0).exit_status(), None);
}

#[test]
fn raw_json_is_copied_without_its_line_ends() {
    let text = "[\r\n 1.50, {\"b\": \"\\n\",\n\"a\": []}]";
    let method = Method::new("raw", move |_, _| RawJson::parse(text));
    let context = Registry::new().with_methods([method]).unwrap().context();
    assert_eq!(context.call_json("raw", "{}").unwrap(), r#"[ 1.50, {"b": "\n","a": []}]"#);
    let items = RawJson::parse(text).unwrap().items().unwrap();
    assert_eq!((items.len(), items[0].as_str(), items[1].items()), (2, "1.50", None));
}

static SCHEMAS_MADE: AtomicUsize = AtomicUsize::new(0);

#[derive(serde::Deserialize)]
struct Broken {}

impl schemars::JsonSchema for Broken {
    fn schema_name() -> Cow<'static, str> {
        "Broken".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        SCHEMAS_MADE.fetch_add(1, Ordering::Relaxed);
        panic!("no schema")
    }
}

#[test]
fn a_schema_is_not_made_at_the_start_and_its_panic_spoils_only_its_method() {
    let broken = Method::new("broken", |_, _| Ok(()))
        .with_title("Broken")
        .with_resource("a://b")
        .with_input_schema(|| json!(schemars::schema_for!(Broken)));
    let registry =
        Registry::new().with_methods([broken, Method::new("fine", |_, _| Ok(()))]).unwrap();
    assert_eq!(registry.call("fine", ()), Ok(()));
    assert_eq!(SCHEMAS_MADE.load(Ordering::Relaxed), 0);
    assert_contains(
        registry.methods()[0].try_info().unwrap_err().message(),
        "making its schema panicked",
    );
    assert_eq!(registry.list_methods(None).len(), 1);
}

#[params]
#[wsp_core::output]
struct Contact {
    by: Option<String>,
    #[param(secret)]
    phone: Option<String>,
    email: Option<String>,
    address: Option<Value>,
}

fn contact_schema() -> Value {
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": { "place": { "$anchor": "place", "type": "object", "properties": { "city": { "type": "string" } } } },
        "properties": { "by": {}, "phone": { "type": "string" }, "email": {}, "address": { "$ref": "#place" } },
        "allOf": [{ "anyOf": [{ "required": ["phone"] }, { "required": ["email"] }] }],
        "if": { "properties": { "by": { "const": "phone" } }, "required": ["by"] },
        "then": { "required": ["phone"] },
        "else": { "required": ["email"] },
        "additionalProperties": false,
    })
}

#[register("metadata/contact", input_schema = contact_schema)]
fn contact(params: Contact) -> Contact {
    params
}

#[test]
fn a_hand_written_schema_is_enforced_and_keeps_the_options_of_its_type() {
    let all = json!({ "by": "phone", "phone": "5550", "email": "e", "address": { "city": "c" } });
    assert_eq!(call_text("metadata/contact", &all.to_string()).unwrap(), all);
    assert_eq!(
        violations("metadata/contact", r#"{"by": "phone", "email": "e"}"#),
        ["phone-required"]
    );
    assert_eq!(violations("metadata/contact", r#"{"phone": "5550"}"#), ["email-required"]);
    assert_eq!(
        violations("metadata/contact", r#"{"email": "e", "address": {"city": 1}}"#),
        ["address-city-type"]
    );
    let registry = Registry::linked().unwrap();
    let schema = registry.find("metadata/contact").unwrap().input_schema();
    assert_eq!(schema["properties"]["phone"]["x-wsp"]["secret"], true);
}
