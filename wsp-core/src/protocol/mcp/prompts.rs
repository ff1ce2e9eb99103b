//! Methods as prompts: their listing and their messages.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::messages::{Complete, Reply};
use super::tools::ToolState;
use super::{resources, schemas};
use crate::error::Error;
use crate::json;
use crate::method::Method;
use crate::method::content::Content;
use crate::schema::RawJson;
use crate::schema::view::SchemaView;

/// One turn of a conversation, for a prompt that has more than the user's to give.
///
/// ```
/// use wsp_core::{Content, PromptMessage, register};
///
/// #[register(prompt)]
/// fn interview() -> Vec<PromptMessage> {
///     vec![
///         PromptMessage::User(Content::text("Help me to describe a bug.")),
///         PromptMessage::Assistant(Content::text("What did you expect to happen?")),
///     ]
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "role", content = "content", rename_all = "lowercase")]
pub enum PromptMessage {
    /// What the user says.
    User(Content),
    /// What the model says.
    Assistant(Content),
}

/// An array of prompts, as JSON text.
pub(super) fn listing<'a>(
    prompts: impl Iterator<Item = (&'a str, &'a Method)>,
) -> Result<String, Error> {
    let describe = |(name, method): (&str, &Method)| {
        let schema = schemas::input(method.input_schema().clone());
        let arguments = SchemaView::new(&schema).fields().into_iter().map(|field| {
            let description = field.schema.description();
            json!({ "name": field.name, "description": description, "required": field.is_required })
        });
        let arguments = Vec::from_iter(arguments);
        let mut prompt =
            json!({ "name": name, "description": method.description(), "arguments": arguments });
        method.title().inspect(|&title| prompt["title"] = title.into());
        prompt
    };
    json::result(&Vec::from_iter(prompts.map(describe)))
}

/// Appends a method's result as a prompt. What is not a list of messages is the user's to say.
pub(super) fn write_result(
    method: &Method,
    state: &ToolState,
    result: &str,
    complete: Option<Complete<'_>>,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let description = method.description();
    if result.starts_with('"') {
        let content = Text { text: RawJson::trusted(result) };
        let result = Prompt { description, messages: [Message { role: "user", content }] };
        return Ok(json::write(&Reply { result, caching: None, complete }, out)?);
    }
    let text = |text: &str| json!({ "type": "text", "text": text });
    let by_user = |content| json!({ "role": "user", "content": content });
    let message = |item: &Value| match (item["role"].as_str()?, &item["content"]) {
        (role @ ("user" | "assistant"), Value::String(content)) => {
            Some(json!({ "role": role, "content": text(content) }))
        }
        _ => PromptMessage::deserialize(item).ok().map(|_| item.clone()),
    };
    let items = resources::items(result)?;
    let messages: Vec<_> = match state.returns_content(method) {
        true => items.into_iter().map(by_user).collect(),
        false => Option::from_iter(items.iter().map(message))
            .unwrap_or_else(|| vec![by_user(text(result))]),
    };
    let result = Prompt { description, messages };
    Ok(json::write(&Reply { result, caching: None, complete }, out)?)
}

#[derive(Serialize)]
struct Prompt<'a, M> {
    description: &'a str,
    messages: M,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'a str,
    content: Text<'a>,
}

/// A block whose text is passed on as the method wrote it.
#[derive(Serialize)]
#[serde(tag = "type", rename = "text")]
struct Text<'a> {
    text: RawJson<'a>,
}
