//! Resources and prompts.

use serde_json::{Value, json};
use wsp_core::{Bytes, Content, Context, params, register};

use crate::tools::PNG;

/// Some text.
#[register(resource = "test://static-text", mime = "text/plain")]
fn static_text() -> &'static str {
    "This is the content of the static text resource."
}

/// A picture.
#[register(resource = "test://static-binary", mime = "image/png")]
fn static_binary() -> Bytes {
    PNG.to_vec().into()
}

/// Something to subscribe to.
#[register(resource = "test://watched-resource")]
fn watched_resource() -> &'static str {
    "Watch this."
}

#[params]
struct Id {
    id: String,
}

/// Data by its id.
#[register(resource = "test://template/{id}/data")]
fn template(Id { id }: Id) -> Value {
    json!({ "id": id, "templateTest": true, "data": format!("Data for ID: {id}") })
}

/// A prompt without arguments.
#[register(prompt)]
fn test_simple_prompt() -> &'static str {
    "This is a simple prompt for testing."
}

#[params]
struct Arguments {
    /// First test argument
    #[param(complete = places)]
    arg1: String,
    /// Second test argument
    arg2: String,
}

fn places(typed: &str, _: &Context) -> Vec<String> {
    let places = ["paris", "park", "party"].into_iter();
    places.filter(|place| place.starts_with(typed)).map(String::from).collect()
}

/// A prompt with two arguments.
#[register(prompt)]
fn test_prompt_with_arguments(Arguments { arg1, arg2 }: Arguments) -> String {
    format!("Prompt with arguments: arg1='{arg1}', arg2='{arg2}'")
}

#[params]
#[serde(rename_all = "camelCase")]
struct Embedded {
    /// URI of the resource to embed
    resource_uri: String,
}

/// A prompt with a resource in it.
#[register(prompt)]
fn test_prompt_with_embedded_resource(params: Embedded) -> Vec<Content> {
    vec![
        Content::resource(
            params.resource_uri,
            "Embedded resource content for testing.",
            "text/plain",
        ),
        Content::text("Please process the embedded resource above."),
    ]
}

/// A prompt with a picture in it.
#[register(prompt)]
fn test_prompt_with_image() -> Vec<Content> {
    vec![Content::image(PNG, "image/png"), Content::text("Please analyze the image above.")]
}
