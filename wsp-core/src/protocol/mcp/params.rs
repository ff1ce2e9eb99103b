//! From a request's params to the call that they make.

use std::borrow::Cow;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::Mcp;
use super::call::McpCall;
use super::meta::Meta;
#[cfg(feature = "mcp-full")]
use super::search::Proxy;
use crate::error::{Error, code};
use crate::json::{Reader, Syntax};
use crate::rpc::dialect::Dialect;
use crate::rpc::request::{Call, Request};
use crate::schema;

#[cfg(not(feature = "mcp-full"))]
type Proxy = std::convert::Infallible;

/// What is kept of a request while it is served.
#[derive(Default)]
pub(crate) struct Details {
    pub(super) meta: Meta,
    pub(super) target: Target,
    /// Whether it has `requestState` or `inputResponses`.
    pub(super) has_input: bool,
    /// Answers that came before their questions.
    #[cfg(feature = "mcp-full")]
    pub(super) answers: Option<Box<super::call::Answers>>,
    pub(super) call: Option<Arc<McpCall>>,
}

/// What the client takes a method for.
#[derive(Default)]
pub(super) enum Target {
    #[default]
    Nothing,
    /// With the tool that it was called through, if any.
    Tool(Option<Proxy>),
    Prompt,
    /// With its URI.
    Resource(Box<str>),
}

impl Mcp {
    #[inline]
    pub(super) fn read_params<'a>(
        &self,
        request: &mut Request<'a, Details>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax> {
        if reader.peek() != b'{' {
            return reader.skip();
        }
        let list = match &*request.method {
            "tools/call" => Some((&self.lists().tools, Target::Tool(None))),
            "prompts/get" => Some((&self.lists().prompts, Target::Prompt)),
            _ => None,
        };
        let list = list.map(|(list, target)| {
            request.details.target = target;
            list
        });
        let (mut method, mut unread, mut names, mut arguments) = (None, None, 0, 0);
        reader.members_usually(
            &["name", "arguments"],
            #[inline(always)]
            |reader, key| {
                match (key, list) {
                    ("_meta", _) => request.details.meta.read(reader)?,
                    ("name", Some(list)) => {
                        names += 1;
                        let name = reader.string_or_skip()?.unwrap_or_default();
                        method = list.position(&name);
                        #[cfg(feature = "mcp-full")]
                        if let (None, Target::Tool(proxy)) = (method, &mut request.details.target) {
                            *proxy = Proxy::named(&name).filter(|_| self.view.info.has_search);
                        }
                    }
                    ("arguments", Some(_)) => {
                        arguments += 1;
                        unread = (names == 0).then_some(*reader);
                        self.read_arguments(method, request, reader)?;
                    }
                    #[cfg(feature = "mcp-full")]
                    ("uri", None) if request.method == "resources/read" => {
                        names += 1;
                        self.read_uri(reader.string_or_skip()?, request);
                    }
                    ("requestState" | "inputResponses", _) => {
                        request.details.has_input = true;
                        reader.skip()?;
                    }
                    _ => reader.skip()?,
                }
                Ok(())
            },
        )?;
        if names > 1 || arguments > 1 {
            (request.call, request.details.target) = (None, Target::Nothing);
        } else if list.is_some() && (unread.is_some() || arguments == 0) {
            self.read_arguments(method, request, &mut unread.unwrap_or(Reader::new("null", 0)))?;
        }
        Ok(())
    }

    /// Reads the next value as the arguments of the method at a position, or of none.
    #[inline]
    pub(super) fn read_arguments<'a>(
        &self,
        method: Option<usize>,
        request: &mut Request<'a, Details>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax> {
        if !matches!(reader.peek(), b'{' | b'n') {
            return reader.skip();
        }
        #[cfg(feature = "mcp-full")]
        if let (None, Target::Tool(Some(proxy))) = (method, &request.details.target) {
            return self.read_proxied(*proxy, request, reader);
        }
        request.read_call(self.registry(), method, reader)?;
        if self.restore_names(request) || matches!(request.job, Some(Err(_))) {
            self.repair(request);
        }
        Ok(())
    }

    #[cfg(feature = "mcp-full")]
    fn read_uri(&self, uri: Option<Cow<'_, str>>, request: &mut Request<'_, Details>) {
        let Some(uri) = uri else { return };
        let found = self.lists().find_resource(self.registry(), &uri);
        request.call = found.map(|(method, params)| Call { method, params: params.into() });
        request.details.target = Target::Resource(uri.into());
        self.repair(request);
    }

    /// Gives arguments their declared names, and says whether the tool publishes any under another.
    #[inline]
    fn restore_names(&self, request: &mut Request<'_, Details>) -> bool {
        let Some(call) = &mut request.call else { return false };
        let method = &self.registry().methods()[call.method];
        let renamed = self.lists().tool(call.method).renamed(method);
        let Some(restored) = renamed.and_then(|renamed| renamed.restore(&call.params)) else {
            return false;
        };
        (call.params, request.job) = (restored.into(), None);
        true
    }

    /// Models send `"1"` for a number and JSON text for an object, and prompts and URIs have nothing
    /// but strings. This reads what was meant.
    #[cold]
    fn repair(&self, request: &mut Request<'_, Details>) {
        let Some(call) = &mut request.call else { return };
        let method = &self.registry().methods()[call.method];
        let Ok(checker) = method.guard(|| method.checker()) else { return };
        // Each round uncovers one more level of JSON text inside JSON text.
        for _ in 0..4 {
            let nesting = self.registry().limits().nesting;
            let Some(repaired) = checker.repair(&call.params, nesting) else { break };
            (call.params, request.job) = (repaired.into(), None);
        }
    }
}

/// The params of a request that calls no method.
pub(super) fn parse<T: DeserializeOwned>(request: &Request<'_, Details>) -> Result<T, Error> {
    let params = if request.params == "null" { "{}" } else { request.params };
    schema::from_json_lenient(params)
        .map_err(|error| invalid(format!("Invalid params for '{}': {error}", request.method)))
}

/// One of a request's params, if it is a string.
pub(super) fn string<'a>(request: &Request<'a, Details>, key: &str) -> Option<Cow<'a, str>> {
    Reader::new(request.param(key)?, usize::MAX).string_or_skip().ok()?
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(code::INVALID_PARAMS, message)
}
