//! The Model Context Protocol, in both its generations: with a handshake, and stateless.

mod call;
mod capabilities;
#[cfg(feature = "mcp-full")]
mod completion;
mod handshake;
#[cfg(feature = "http")]
mod headers;
#[cfg(feature = "mcp-full")]
mod input;
#[cfg(feature = "mcp-full")]
mod lasting;
mod lists;
mod logging;
mod messages;
mod meta;
mod params;
#[cfg(feature = "mcp-full")]
mod prompts;
#[cfg(feature = "mcp-full")]
mod resources;
mod schemas;
#[cfg(feature = "mcp-full")]
mod search;
#[cfg(feature = "mcp-full")]
mod subscriptions;
#[cfg(feature = "mcp-full")]
mod tasks;
mod tools;
#[cfg(feature = "mcp-full")]
mod uri_template;

use std::sync::Arc;

use self::call::McpCall;
pub(crate) use self::handshake::Client;
#[cfg(feature = "http")]
pub(crate) use self::headers::Headers;
#[cfg(feature = "mcp-full")]
pub use self::input::{InputRequest, Root};
#[cfg(feature = "mcp-full")]
pub(crate) use self::lasting::LastingCalls;
use self::lists::ListKind;
pub(super) use self::lists::Lists;
pub use self::logging::LogLevel;
use self::messages::{Caching, Complete, DiscoverResult, Empty, Reply};
pub(crate) use self::meta::{VERSIONS, codes};
use self::params::{Details, Target};
#[cfg(feature = "mcp-full")]
pub use self::prompts::PromptMessage;
use super::caller::Caller;
use super::service::View;
use crate::error::{Error, code};
use crate::json::{self, Reader, Syntax};
use crate::method::context::Context;
use crate::rpc::dialect::Dialect;
use crate::rpc::request::{Action, Call, Request};
use crate::rpc::responder::Responder;
use crate::runtime::registry::Registry;

#[derive(Clone)]
pub(crate) struct Mcp {
    pub(crate) view: Arc<View>,
    /// What a handshake has settled. Absent if there can be none.
    pub(crate) client: Option<Arc<Client>>,
    pub(crate) caller: Option<Caller>,
    /// Those of the HTTP request that brought the message.
    #[cfg(feature = "http")]
    pub(crate) headers: Option<Arc<dyn Headers>>,
}

impl Mcp {
    #[inline]
    fn lists(&self) -> &Lists {
        self.view.catalog.lists()
    }

    /// Checks a request's version, and over HTTP its headers.
    #[inline]
    fn check(&self, request: &Request<'_, Details>) -> Result<(), Error> {
        let meta = &request.details.meta;
        #[cfg(feature = "http")]
        if let Some(headers) = &self.headers {
            return self.check_headers(&**headers, request);
        }
        let is_initialized = self.client.as_ref().is_some_and(|client| client.is_initialized());
        let needs_version = if is_initialized {
            request.method == "server/discover"
        } else {
            request.method.contains('/')
        };
        meta.check_complete(needs_version).and_then(|()| meta.check_version())
    }

    /// What to do about a request that calls no method.
    #[inline(never)]
    fn admit_other(&self, request: &Request<'_, Details>) -> Result<Action, Error> {
        let (method, is_stateless) = (&*request.method, request.details.meta.is_stateless());
        let answer = |result| Ok(Action::Answer(result));
        if let Some(kind) = ListKind::listed_by(method) {
            return self.list(kind, request);
        }
        match (method, self.client.as_ref().filter(|_| !is_stateless)) {
            #[cfg(feature = "mcp-full")]
            ("tools/call", _) if let Target::Tool(Some(proxy)) = request.details.target => {
                Ok(self.call_no_tool(proxy, request))
            }
            ("tools/call", _) => Err(self.lists().tools.unknown("tool", request)),
            #[cfg(feature = "mcp-full")]
            ("prompts/get", _) => Err(self.lists().prompts.unknown("prompt", request)),
            #[cfg(feature = "mcp-full")]
            ("resources/read", _) => Err(resources::unknown(&request.details)),
            #[cfg(feature = "mcp-full")]
            ("completion/complete", _) => self.complete(request),
            ("server/discover", _) => answer(json::result(&Reply {
                result: DiscoverResult::new(&self.view.info),
                caching: Some(Caching::NONE),
                complete: Complete::new(&self.view.info, true),
            })),
            #[cfg(feature = "mcp-full")]
            ("subscriptions/listen", _) if is_stateless => self.listen(request),
            #[cfg(feature = "mcp-full")]
            ("tasks/get" | "tasks/update" | "tasks/cancel", _) if is_stateless => {
                answer(self.serve_task(request))
            }
            ("initialize", Some(client)) => answer(client.initialize(&self.view, request)),
            ("ping", Some(_)) => answer(json::result(&Empty {})),
            ("logging/setLevel", Some(client)) => answer(client.set_log_level(request)),
            #[cfg(feature = "mcp-full")]
            ("resources/subscribe" | "resources/unsubscribe", Some(client)) => {
                answer(self.subscribe(client, request))
            }
            _ => Err(Error::unknown_method(method, [])),
        }
    }

    /// Turns a method's outcome into the result of what the client asked for.
    #[inline]
    fn write_result(
        &self,
        position: usize,
        details: &Details,
        outcome: Result<(), Error>,
        out: &mut Vec<u8>,
        start: usize,
    ) -> Result<(), Error> {
        let is_stateless = details.meta.is_stateless();
        let complete = Complete::new(&self.view.info, is_stateless);
        let (method, state) = (&self.registry().methods()[position], self.lists().tool(position));
        if let (Target::Tool(_), Ok(())) = (&details.target, &outcome) {
            state.write_result(method, complete, out, start);
            return Ok(());
        }
        let result = out.split_off(start);
        match (&details.target, outcome.map(|()| json::as_text(&result))) {
            (Target::Tool(_), Err(error)) if !is_for_the_client(&error, details) => {
                tools::write_failure(&error, complete, out);
                Ok(())
            }
            #[cfg(feature = "mcp-full")]
            (Target::Prompt, Ok(result)) => {
                prompts::write_result(method, state, result, complete, out)
            }
            #[cfg(feature = "mcp-full")]
            (Target::Resource(_), outcome) => {
                resources::write_result(method, state, details, outcome, complete, out)
            }
            (_, outcome) => outcome.map(drop),
        }
    }
}

/// Whether a tool's error is one that the client must act on, as opposed to its model.
fn is_for_the_client(error: &Error, details: &Details) -> bool {
    match error.code() {
        code::INSUFFICIENT_SCOPE | code::BUSY => true,
        codes::MISSING_CAPABILITY => details.meta.is_stateless(),
        #[cfg(feature = "mcp-full")]
        code::INTERNAL_ERROR => details.call.as_ref().is_some_and(|call| call.is_task()),
        _ => false,
    }
}

impl Dialect for Mcp {
    type Details = Details;

    const ANSWERS_CANCELLED: bool = false;
    const UNKNOWN_ID: &str = "";
    const BUSY: i32 = code::BUSY;

    #[inline]
    fn registry(&self) -> &Registry {
        self.view.registry()
    }

    #[inline]
    fn is_outdated(&self) -> bool {
        self.view.is_outdated()
    }

    fn updated(&self) -> Self {
        Self { view: self.view.updated(), ..self.clone() }
    }

    fn allows_batches(&self) -> bool {
        self.client.as_ref().is_some_and(|client| client.allows_batches())
    }

    #[inline]
    fn read<'a>(
        &self,
        request: &mut Request<'a, Details>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax> {
        self.read_params(request, reader)
    }

    #[inline]
    fn admit(&self, request: &mut Request<'_, Details>) -> Action {
        if request.id.is_none() {
            let is_cancel = request.method == "notifications/cancelled";
            return if is_cancel { request.cancel_action("requestId") } else { Action::Ignore };
        }
        let action = self.check(request).and_then(|()| match request.call {
            #[cfg(feature = "mcp-full")]
            Some(_) if request.details.has_input => self.admit_answers(request),
            Some(_) => Ok(Action::Call),
            None => self.admit_other(request),
        });
        action.unwrap_or_else(Action::from)
    }

    #[inline]
    fn configure(
        &self,
        call: &Call<'_>,
        _: Option<&str>,
        details: &mut Details,
        context: &mut Context,
        responder: impl FnOnce() -> Responder,
    ) {
        details.call = Some(McpCall::attach(self, call, details, context, responder()));
    }

    #[inline]
    fn present(
        &self,
        method: usize,
        details: &Details,
        outcome: Result<(), Error>,
        out: &mut Vec<u8>,
        start: usize,
    ) -> Result<(), Error> {
        // The result's shape depends on a schema, and making that runs the author's code.
        let write = || self.write_result(method, details, outcome, out, start);
        let outcome = self.registry().methods()[method].guard(write);
        #[cfg(feature = "mcp-full")]
        if let Some(call) = &details.call {
            call.finish(outcome.as_ref().map(|()| &out[start..]));
        }
        outcome
    }
}
