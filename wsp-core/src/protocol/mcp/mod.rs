//! The Model Context Protocol, tools only, in both its generations.

mod messages;
mod meta;
mod schemas;
mod tools;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use self::messages::{
    Caching, Complete, DiscoverResult, Empty, Implementation, InitializeResult, ListToolsResult,
    ProgressParams, ResultMeta,
};
use self::meta::{Meta, VERSIONS};
use self::tools::Tools;
use crate::error::Error;
use crate::json::{self, Reader, Syntax};
use crate::rpc::dialect::{Dialect, ProgressEncoder};
use crate::rpc::envelope::outgoing;
use crate::rpc::request::{Action, Request};
use crate::runtime::registry::Registry;
use crate::schema::Raw;
use crate::task::progress::Progress;

pub(crate) struct Mcp {
    catalog: Arc<Catalog>,
    is_initialized: AtomicBool,
}

/// What the server offers, which is the same for every client.
struct Catalog {
    tools: Tools,
    name: String,
    version: String,
    /// A [`ResultMeta`], as JSON text.
    result_meta: String,
}

impl Catalog {
    fn server_info(&self) -> Implementation<'_> {
        Implementation { name: &self.name, version: &self.version }
    }

    fn complete(&self) -> Complete<'_> {
        Complete { result_type: "complete", meta: Raw(&self.result_meta) }
    }
}

impl Mcp {
    pub(crate) fn new(registry: Registry, name: &str, version: &str) -> Result<Self, Error> {
        let result_meta =
            json::result(&ResultMeta { server_info: Implementation { name, version } })?;
        let catalog = Catalog {
            tools: Tools::new(registry)?,
            name: name.into(),
            version: version.into(),
            result_meta,
        };
        Ok(Self { catalog: Arc::new(catalog), is_initialized: false.into() })
    }

    #[inline(never)]
    fn admit_other(&self, request: &Request<'_, Meta>) -> Action {
        let (catalog, is_stateless) = (&self.catalog, request.details.is_stateless());
        Action::Answer(match &*request.method {
            "tools/call" => Err(catalog.tools.unknown(request.param("name"))),
            "tools/list" => {
                let catalog = catalog.clone();
                return Action::Compute(Box::new(move || {
                    json::result(&ListToolsResult {
                        tools: Raw(catalog.tools.listing(!is_stateless)?),
                        caching: is_stateless.then_some(Caching::NONE),
                        complete: is_stateless.then(|| catalog.complete()),
                    })
                }));
            }
            "initialize" => {
                self.is_initialized.store(true, Relaxed);
                let asked = request.param("protocolVersion").unwrap_or_default().trim_matches('"');
                json::result(&InitializeResult {
                    protocol_version: VERSIONS[1..]
                        .iter()
                        .find(|known| **known == asked)
                        .unwrap_or(&VERSIONS[1]),
                    capabilities: Default::default(),
                    server_info: catalog.server_info(),
                })
            }
            "ping" if !is_stateless => json::result(&Empty {}),
            "server/discover" => json::result(&DiscoverResult {
                supported_versions: &VERSIONS,
                capabilities: Default::default(),
                caching: Caching::NONE,
                complete: catalog.complete(),
            }),
            method => Err(Error::unknown_method(method, [])),
        })
    }
}

impl Dialect for Mcp {
    type Details = Meta;

    const ANSWERS_CANCELLED: bool = false;
    const UNKNOWN_ID: &str = "";

    fn read<'a>(
        &self,
        request: &mut Request<'a, Meta>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax> {
        if reader.peek() != b'{' {
            return reader.skip();
        }
        let (tools, is_call) = (&self.catalog.tools, request.method == "tools/call");
        let (mut tool, mut unread, mut names, mut arguments) = (None, None, 0, 0);
        reader.members(|reader, key| {
            match &*key {
                "_meta" => request.details.read(reader)?,
                "name" if is_call => {
                    names += 1;
                    tool = reader.string_or_skip()?.and_then(|name| tools.position(&name));
                }
                "arguments" => {
                    arguments += 1;
                    unread = (names == 0).then_some(*reader);
                    tools.read_arguments(tool, request, reader)?;
                }
                _ => reader.skip()?,
            }
            Ok(())
        })?;
        if names > 1 || arguments > 1 {
            request.call = None;
        } else if unread.is_some() || arguments == 0 {
            tools.read_arguments(tool, request, &mut unread.unwrap_or(Reader::new("null", 0)))?;
        }
        Ok(())
    }

    #[inline]
    fn admit(&self, request: &mut Request<'_, Meta>) -> Action {
        if request.id.is_none() {
            let is_cancel = request.method == "notifications/cancelled";
            return if is_cancel { request.cancel_action("requestId") } else { Action::Ignore };
        }
        match request
            .details
            .check(!self.is_initialized.load(Relaxed) && request.method.starts_with("tools/"))
        {
            Err(error) => error.into(),
            Ok(()) if request.call.is_some() => Action::Call,
            Ok(()) => self.admit_other(request),
        }
    }

    #[inline]
    fn progress_encoder(&self, _: Option<&str>, meta: &mut Meta) -> Option<ProgressEncoder> {
        meta.progress_token.take().map(progress_encoder)
    }

    fn present(
        &self,
        method: usize,
        meta: &Meta,
        outcome: Result<(), Error>,
        out: &mut Vec<u8>,
        start: usize,
    ) -> Result<(), Error> {
        let complete = meta.is_stateless().then(|| self.catalog.complete());
        match outcome {
            Ok(()) => self.catalog.tools.write_result(method, complete, out, start),
            Err(error) => tools::write_failure(&error, complete, out),
        }
    }
}

fn progress_encoder(token: Box<str>) -> ProgressEncoder {
    let mut last: Option<f64> = None;
    Box::new(move |progress| {
        let (message, done, total) = match progress {
            Progress::Step { message, done, total } => (message.into(), *done, *total),
            Progress::Output { bytes, .. } => (String::from_utf8_lossy(bytes), None, None),
        };
        // The number must grow every time, also when there is only a message to give.
        let progress = match (done.filter(|done| done.is_finite()), last) {
            (done, None) => done.unwrap_or(0.0),
            (done, Some(last)) => done.unwrap_or(last).max((last + 1e-6).next_up()),
        };
        last = Some(progress);
        outgoing(
            None,
            "notifications/progress",
            &ProgressParams { progress_token: Raw(&token), progress, total, message },
        )
        .ok()
    })
}
