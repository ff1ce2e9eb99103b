//! What a handler can ask of an MCP client: its user, its model and its roots.

use serde::Deserialize;
use serde_json::{Value, json};

use super::call::McpCall;
use super::capabilities::Capability;
use crate::error::Error;
use crate::method::context::Context;
use crate::method::question::{Answer, Question, invalid_answer};
use crate::schema::options::remove_annotations;

/// Something to ask of an MCP client, with [`Context::request_input`].
///
/// ```
/// use wsp_core::{Context, Error, InputRequest, register};
///
/// #[register]
/// fn connect(context: &Context) -> Result<bool, Error> {
///     let sign_in = InputRequest::url("Sign in to the archive.", "https://example.com/sign-in");
///     let [answer] = context.request_input([sign_in])?;
///     Ok(answer["action"] == "accept")
/// }
/// ```
#[derive(Clone, Debug)]
pub struct InputRequest {
    pub(super) key: Option<String>,
    pub(super) capability: Capability,
    pub(super) params: Value,
}

/// A folder or file that the client is working in.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct Root {
    /// A `file:` URI.
    pub uri: String,
    /// What the client calls it.
    pub name: Option<String>,
}

impl InputRequest {
    fn new(capability: Capability, params: Value) -> Self {
        Self { key: None, capability, params }
    }

    /// A form for the user, given as a flat JSON Schema. The answer is not checked against it, as
    /// that of [`Context::ask`] is.
    pub fn form(message: &str, mut schema: Value) -> Self {
        remove_annotations(&mut schema);
        Self::new(Capability::Forms, json!({ "message": message, "requestedSchema": schema }))
    }

    /// A page for the user to open, for what must not pass through the client, such as a password.
    pub fn url(message: &str, url: &str) -> Self {
        Self::new(Capability::Urls, json!({ "mode": "url", "message": message, "url": url }))
    }

    /// A request to the client's model, with the params of `sampling/createMessage`.
    pub fn sampling(params: Value) -> Self {
        let has_tools = params.get("tools").is_some();
        Self::new(
            if has_tools { Capability::SamplingWithTools } else { Capability::Sampling },
            params,
        )
    }

    /// A request for the client's roots.
    pub fn roots() -> Self {
        Self::new(Capability::Roots, json!({}))
    }

    /// Names the request. A client that knows the name can answer before it is asked.
    #[must_use]
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    pub(super) fn method(&self) -> &'static str {
        match self.capability {
            Capability::Forms | Capability::Urls => "elicitation/create",
            Capability::Roots => "roots/list",
            _ => "sampling/createMessage",
        }
    }

    /// Whether `answer` has the shape of an answer to this.
    pub(super) fn is_answered_by(&self, answer: &Value) -> bool {
        match self.capability {
            Capability::Forms | Capability::Urls => {
                matches!(answer["action"].as_str(), Some("accept" | "decline" | "cancel"))
            }
            Capability::Roots => answer["roots"].is_array(),
            _ => answer.get("content").is_some(),
        }
    }
}

impl Context {
    /// Asks the MCP client for several things at once, and gives its results in the same order.
    /// It fails, with the reason `cannot-ask`, if the caller [cannot answer](Self::can_request).
    pub fn request_input<const N: usize>(
        &self,
        requests: [InputRequest; N],
    ) -> Result<[Value; N], Error> {
        let mut answers = self.request_inputs(&requests)?.into_iter();
        Ok(requests.map(|_| answers.next().unwrap_or_default()))
    }

    /// As [`request_input`](Self::request_input), for any number of requests.
    pub fn request_inputs(&self, requests: &[InputRequest]) -> Result<Vec<Value>, Error> {
        let no_client = || Error::failed("cannot-ask", "only an MCP client can answer this");
        McpCall::of(self).ok_or_else(no_client)?.request_input(requests, &self.cancel)
    }

    /// Whether the call came from an MCP client that has said that it can answer `request`.
    pub fn can_request(&self, request: &InputRequest) -> bool {
        McpCall::of(self).is_some_and(|call| call.capabilities().has(request.capability))
    }

    /// Has the MCP client's model answer `prompt`, and gives the text.
    pub fn sample(&self, prompt: &str, max_tokens: u32) -> Result<String, Error> {
        let message = json!({ "role": "user", "content": { "type": "text", "text": prompt } });
        let params = json!({ "messages": [message], "maxTokens": max_tokens });
        let [result] = self.request_input([InputRequest::sampling(params)])?;
        let content = &result["content"];
        let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
        let texts: Vec<_> = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
        if texts.is_empty() { Err(invalid_answer("it has no text")) } else { Ok(texts.concat()) }
    }

    /// The folders that the MCP client is working in.
    pub fn roots(&self) -> Result<Vec<Root>, Error> {
        let [result] = self.request_input([InputRequest::roots()])?;
        Vec::deserialize(&result["roots"]).map_err(invalid_answer)
    }
}

/// Puts a question to the client's user.
pub(super) fn elicit(question: &Question, context: &Context) -> Result<Answer, Error> {
    let form = InputRequest::form(&question.message, question.schema.clone());
    let [answer] = context.request_input([form])?;
    Answer::deserialize(answer).map_err(invalid_answer)
}
