//! The Model Context Protocol, tools only, in both its generations.

mod schemas;
mod tools;

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;
use serde_json::json;
use tools::Tools;

use crate::error::code;
use crate::error::{Error, clip};
use crate::json::{Reader, Syntax};
use crate::rpc::dialect::{Dialect, Reporter};
use crate::rpc::message::{read_id, write_notification};
use crate::rpc::request::{Action, Call, Request};
use crate::runtime::registry::Registry;
use crate::task::progress::Progress;
use crate::util::suggest;

/// Newest first. Only the first has no handshake.
const VERSIONS: [&str; 5] = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const UNSUPPORTED_VERSION: i32 = -32022;
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
/// Tools may differ the next time the server starts, so nothing may be kept.
const CACHING: &str = r#""ttlMs":0,"cacheScope":"private""#;

pub(crate) struct Mcp {
    tools: Arc<Tools>,
    /// Our name and version, as JSON text.
    identity: String,
    /// What ends each result of the generation without a handshake.
    modern_ending: String,
    initialized: AtomicBool,
}

/// What a request's `_meta` says.
#[derive(Default)]
struct Meta<'a> {
    version: Option<Cow<'a, str>>,
    has_capabilities: bool,
    progress_token: Option<&'a str>,
}

impl Mcp {
    pub(crate) fn new(registry: Registry, name: &str, version: &str) -> Result<Self, Error> {
        let identity = json!({ "name": name, "version": version }).to_string();
        let modern_ending = format!(
            r#","resultType":"complete","_meta":{{"io.modelcontextprotocol/serverInfo":{identity}}}}}"#
        );
        let tools = Arc::new(Tools::new(registry)?);
        Ok(Self { tools, identity, modern_ending, initialized: AtomicBool::new(false) })
    }

    fn initialize(&self, request: &Request<'_>) -> String {
        self.initialized.store(true, Relaxed);
        let asked = request.param("protocolVersion").unwrap_or_default().trim_matches('"');
        let version =
            VERSIONS[1..].iter().find(|version| **version == asked).unwrap_or(&VERSIONS[1]);
        let identity = &self.identity;
        format!(
            r#"{{"protocolVersion":"{version}","capabilities":{{"tools":{{}}}},"serverInfo":{identity}}}"#
        )
    }

    /// Whether a request belongs to the generation with a handshake.
    #[inline]
    fn is_legacy(&self, method: &str, meta: &Meta<'_>) -> Result<bool, Error> {
        let lacks = |key| {
            let message = format!("'_meta' lacks '{key}'; add it, or send 'initialize' first");
            Err(Error::new(code::INVALID_PARAMS, message))
        };
        match meta.version.as_deref() {
            Some(version) if version == VERSIONS[0] => {
                if meta.has_capabilities {
                    Ok(false)
                } else {
                    lacks(CAPABILITIES_KEY)
                }
            }
            Some(version) if !VERSIONS.contains(&version) => {
                let data = json!({ "supported": VERSIONS, "requested": clip(version) });
                Err(Error::new(UNSUPPORTED_VERSION, "Unsupported protocol version").with_data(data))
            }
            None if !self.initialized.load(Relaxed) && method.starts_with("tools/") => {
                lacks(VERSION_KEY)
            }
            _ => Ok(true),
        }
    }

    fn list(&self, legacy: bool) -> Action {
        let tools = self.tools.clone();
        let ending = if legacy { "}".into() } else { format!(",{CACHING}{}", self.modern_ending) };
        Action::Describe(Box::new(move || {
            Ok([r#"{"tools":"#, tools.listing(legacy)?, &ending].concat())
        }))
    }

    #[cold]
    fn unknown_tool(&self, request: &Request<'_>) -> Error {
        let name =
            request.param("name").and_then(|name| Reader::new(name, 0).string_or_skip().ok()?);
        let Some(name) = name.filter(|name| self.tools.position(name).is_none()) else {
            return Error::new(
                code::INVALID_PARAMS,
                "'tools/call' needs one 'name' and at most one 'arguments'",
            );
        };
        let error = Error::new(code::INVALID_PARAMS, format!("Unknown tool: '{}'", clip(&name)));
        match suggest::nearest(&name, self.tools.names()) {
            Some(near) => error.with_field("suggestion", near),
            None => error,
        }
    }

    /// Clients send `"1"` for a number and JSON text for an object. This reads what they meant.
    #[cold]
    fn unquote(&self, request: &mut Request<'_>) {
        let (registry, Some(call)) = (&self.tools.registry, &mut request.task.call) else { return };
        let (Ok(checker), nesting) =
            (registry.methods()[call.method].checker(), registry.limits().nesting)
        else {
            return;
        };
        // Each round uncovers one more level of JSON text inside JSON text.
        for _ in 0..4 {
            let Some(mended) = checker.unquote(&call.params, nesting) else { break };
            (call.params, request.job) = (mended.into(), None);
        }
    }
}

impl Dialect for Mcp {
    fn read<'a>(&self, request: &mut Request<'a>, reader: &mut Reader<'a>) -> Result<(), Syntax> {
        if reader.peek() != b'{' {
            return reader.skip();
        }
        let (registry, is_call) = (&self.tools.registry, request.method == "tools/call");
        let (mut tool, mut unread, mut names, mut arguments) = (None, None, 0, 0);
        reader.members(|reader, key| {
            match &*key {
                "_meta" => request.meta = Some(reader.raw()?),
                "name" if is_call => {
                    names += 1;
                    tool = reader.string_or_skip()?.and_then(|name| self.tools.position(&name));
                }
                "arguments" => {
                    arguments += 1;
                    unread = (names == 0).then_some(*reader);
                    request.read_call(registry, tool, reader)?;
                }
                _ => reader.skip()?,
            }
            Ok(())
        })?;
        if names > 1 || arguments > 1 {
            request.task.call = None;
        } else if unread.is_some() || arguments == 0 {
            request.read_call(registry, tool, &mut unread.unwrap_or(Reader::new("null", 0)))?;
        }
        if matches!(request.job, Some(Err(_))) {
            self.unquote(request);
        }
        Ok(())
    }

    fn admit(&self, request: &mut Request<'_>) -> Action {
        let method = &*request.method;
        if request.task.id.is_none() {
            let is_cancel = method == "notifications/cancelled";
            return if is_cancel { request.cancelling("requestId") } else { Action::Ignore };
        }
        let meta = request.meta.map(Meta::read).unwrap_or_default();
        let legacy = match self.is_legacy(method, &meta) {
            Ok(legacy) => legacy,
            Err(error) => return error.into(),
        };
        if let Some(call) = &mut request.task.call {
            (call.progress_token, call.needs_object) =
                (meta.progress_token.map(Into::into), legacy);
            return Action::Call;
        }
        match method {
            "tools/call" => self.unknown_tool(request).into(),
            "tools/list" => self.list(legacy),
            "initialize" => Action::Answer(Ok(self.initialize(request))),
            "ping" if legacy => Action::Answer(Ok("{}".into())),
            "server/discover" => Action::Answer(Ok(format!(
                r#"{{"supportedVersions":{},"capabilities":{{"tools":{{}}}},{CACHING}{}"#,
                json!(VERSIONS),
                self.modern_ending
            ))),
            _ => Error::unknown_method(method, []).into(),
        }
    }

    fn present(
        &self,
        call: &Call<'_>,
        outcome: Result<(), Error>,
        out: &mut Vec<u8>,
        start: usize,
    ) -> Result<(), Error> {
        match outcome {
            Ok(()) => self.tools.write_result(call.method, call.needs_object, out, start),
            Err(error) => tools::write_failure(&error, out),
        }
        out.extend_from_slice(if call.needs_object { b"}" } else { self.modern_ending.as_bytes() });
        Ok(())
    }

    fn reporter(&self, token: String) -> Reporter {
        #[derive(Serialize)]
        struct Report<'a> {
            progress: f64,
            #[serde(skip_serializing_if = "Option::is_none")]
            total: Option<f64>,
            message: Cow<'a, str>,
        }

        let mut last: Option<f64> = None;
        Box::new(move |progress, out| {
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
            let report = Report { progress, total, message };
            write_notification("notifications/progress", ("progressToken", &token), &report, out)
        })
    }

    fn answers_cancelled(&self) -> bool {
        false
    }
}

impl<'a> Meta<'a> {
    fn read(text: &'a str) -> Self {
        let (mut reader, mut meta) = (Reader::new(text, usize::MAX), Self::default());
        if reader.peek() == b'{' {
            // The text has parsed once already.
            let _ = reader.members(|reader, key| {
                match &*key {
                    VERSION_KEY => meta.version = reader.string_or_skip()?,
                    CAPABILITIES_KEY => meta.has_capabilities = reader.raw()?.starts_with('{'),
                    "progressToken" => {
                        meta.progress_token = read_id(reader)?.filter(|token| *token != "null")
                    }
                    _ => reader.skip()?,
                }
                Ok(())
            });
        }
        meta
    }
}
