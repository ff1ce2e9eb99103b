//! Tools: content of every type, errors, progress, logs and schemas.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use wsp_core::{Content, Context, Error, LogLevel, Progress, params, register};

/// One red pixel.
pub const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x02\0\0\0\x90wS\xde\
    \0\0\0\x0cIDATx\x9cc\xf8\xcf\xc0\0\0\x03\x01\x01\0\xc9\xfe\x92\xef\0\0\0\0IEND\xaeB`\x82";
/// One sample of silence.
const WAV: &[u8] =
    b"RIFF\x26\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x80\x3e\0\0\x02\0\x10\0\
    data\x02\0\0\0\0\0";
const PAUSE: Duration = Duration::from_millis(50);

/// Give some text.
#[register(read_only)]
fn test_simple_text() -> &'static str {
    "This is a simple text response for testing."
}

/// Give a picture.
#[register(read_only)]
fn test_image_content() -> Content {
    Content::image(PNG, "image/png")
}

/// Give a sound.
#[register(read_only)]
fn test_audio_content() -> Content {
    Content::audio(WAV, "audio/wav")
}

/// Give a resource's contents.
#[register(read_only)]
fn test_embedded_resource() -> Content {
    Content::resource(
        "test://embedded-resource",
        "This is an embedded resource content.",
        "text/plain",
    )
}

/// Give text, a picture and a resource.
#[register(read_only)]
fn test_multiple_content_types() -> Vec<Content> {
    let data = json!({ "test": "data", "value": 123 }).to_string();
    vec![
        Content::text("Multiple content types test:"),
        test_image_content(),
        Content::resource("test://mixed-content-resource", data, "application/json"),
    ]
}

/// Fail.
#[register(read_only)]
fn test_error_handling() -> Result<(), Error> {
    Err(Error::failed("on-purpose", "This tool intentionally returns an error for testing"))
}

/// Log three messages.
#[register(read_only)]
fn test_tool_with_logging(context: &Context) -> &'static str {
    for message in ["Tool execution started", "Tool processing data", "Tool execution completed"] {
        context.log(LogLevel::Info, message);
        sleep(PAUSE);
    }
    "Logged three messages."
}

/// Log one message.
#[register(read_only)]
fn test_logging_tool(context: &Context) -> &'static str {
    context.log(LogLevel::Info, "A message for whoever asked for logs");
    "Logged one message."
}

/// Report progress three times.
#[register(read_only)]
fn test_tool_with_progress(context: &Context) -> &'static str {
    for done in [0.0, 50.0, 100.0] {
        context.progress(Progress::Step {
            message: "working".into(),
            done: Some(done),
            total: Some(100.0),
        });
        sleep(PAUSE);
    }
    "Done."
}

#[params]
struct Regional {
    /// Where to act.
    #[param(header = "Region")]
    region: String,
}

/// Name a region, which a proxy can see in a header.
#[register(read_only)]
fn test_header_param(params: Regional) -> String {
    format!("The region is {}.", params.region)
}

#[params]
struct Contact {
    name: Option<String>,
}

fn contact_schema() -> Value {
    let text = json!({ "type": "string" });
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {
            "address": {
                "$anchor": "addressDef",
                "type": "object",
                "properties": { "street": text, "city": text },
            },
        },
        "properties": {
            "name": text,
            "address": { "$ref": "#/$defs/address" },
            "contactMethod": { "type": "string", "enum": ["phone", "email"] },
            "phone": text,
            "email": text,
        },
        "allOf": [{ "anyOf": [{ "required": ["phone"] }, { "required": ["email"] }] }],
        "if": { "properties": { "contactMethod": { "const": "phone" } }, "required": ["contactMethod"] },
        "then": { "required": ["phone"] },
        "else": { "required": ["email"] },
        "additionalProperties": false,
    })
}

/// Tool with JSON Schema 2020-12 features
#[register(read_only, input_schema = contact_schema)]
fn json_schema_2020_12_tool(params: Contact) -> String {
    format!("Noted how to reach {}.", params.name.as_deref().unwrap_or("someone"))
}
