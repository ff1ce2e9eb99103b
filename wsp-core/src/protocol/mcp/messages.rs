//! MCP's messages, as we write them. [`Raw`] is a part that is JSON text already.

use std::borrow::Cow;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use serde_json::{Value, json};

use super::capabilities::TASKS_EXTENSION;
use super::meta::VERSIONS;
use crate::json;
use crate::protocol::service::Info;
use crate::schema::Raw;

/// A result, with what the stateless generation adds to it.
#[derive(Serialize)]
pub(super) struct Reply<'a, T> {
    #[serde(flatten)]
    pub(super) result: T,
    #[serde(flatten)]
    pub(super) caching: Option<Caching>,
    #[serde(flatten)]
    pub(super) complete: Option<Complete<'a>>,
}

/// What every result has in the stateless generation.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Complete<'a> {
    result_type: &'a str,
    #[serde(rename = "_meta")]
    meta: Raw<'a>,
}

impl<'a> Complete<'a> {
    #[inline]
    pub(super) fn new(info: &'a Info, is_stateless: bool) -> Option<Self> {
        is_stateless.then(|| Self::of_type(info, "complete"))
    }

    #[inline]
    pub(super) fn of_type(info: &'a Info, result_type: &'a str) -> Self {
        let meta = || json!({ SERVER_INFO_KEY: Implementation::new(info) }).to_string();
        Self { result_type, meta: Raw(info.result_meta.get_or_init(meta)) }
    }

    /// `result`, with this added.
    pub(super) fn with<T>(self, result: T) -> Reply<'a, T> {
        Reply { result, caching: None, complete: Some(self) }
    }
}

pub(super) const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";

/// How long a client may keep a result, and for whom.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Caching {
    ttl_ms: u64,
    cache_scope: &'static str,
}

impl Caching {
    /// Methods may differ the next time the server starts, and results from caller to caller.
    pub(super) const NONE: Self = Self { ttl_ms: 0, cache_scope: "private" };
}

#[derive(Serialize)]
pub(super) struct Implementation<'a> {
    name: &'a str,
    version: &'a str,
}

impl<'a> Implementation<'a> {
    pub(super) fn new(info: &'a Info) -> Self {
        Self { name: &info.name, version: &info.version }
    }
}

#[derive(Default, Serialize)]
pub(super) struct Empty {}

/// All are declared whatever the methods are, since those can change while the server runs.
fn server_capabilities(is_stateless: bool) -> Value {
    if cfg!(not(feature = "mcp-full")) {
        return json!({ "tools": {}, "logging": {} });
    }
    let mut capabilities = json!({
        "tools": { "listChanged": true },
        "prompts": { "listChanged": true },
        "resources": { "listChanged": true, "subscribe": true },
        "completions": {},
        "logging": {},
    });
    if is_stateless {
        capabilities["extensions"] = json!({ TASKS_EXTENSION: {} });
    }
    capabilities
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct InitializeResult<'a> {
    protocol_version: &'a str,
    capabilities: Value,
    server_info: Implementation<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<&'a str>,
}

impl<'a> InitializeResult<'a> {
    pub(super) fn new(info: &'a Info, protocol_version: &'a str) -> Self {
        Self {
            protocol_version,
            capabilities: server_capabilities(false),
            server_info: Implementation::new(info),
            instructions: info.instructions.as_deref(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DiscoverResult<'a> {
    supported_versions: &'a [&'a str],
    capabilities: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<&'a str>,
}

impl<'a> DiscoverResult<'a> {
    pub(super) fn new(info: &'a Info) -> Self {
        Self {
            supported_versions: &VERSIONS,
            capabilities: server_capabilities(true),
            instructions: info.instructions.as_deref(),
        }
    }
}

/// A part of one of the four lists.
pub(super) struct Page<'a> {
    pub(super) key: &'a str,
    /// An array, as JSON text.
    pub(super) items: &'a str,
    pub(super) next_cursor: Option<String>,
}

impl Serialize for Page<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry(self.key, &Raw(self.items))?;
        if let Some(cursor) = &self.next_cursor {
            map.serialize_entry("nextCursor", cursor)?;
        }
        map.end()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tool<'a> {
    pub(super) name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) title: Option<&'a str>,
    pub(super) description: String,
    pub(super) input_schema: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) output_schema: Option<Value>,
    pub(super) annotations: ToolAnnotations,
}

/// A hint that is left out means the worst: destructive, and not idempotent.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolAnnotations {
    pub(super) read_only_hint: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) destructive_hint: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) idempotent_hint: bool,
}

/// It is written by hand, since going through serde would add a fifth to a small call.
pub(super) struct CallToolResult<'a> {
    pub(super) is_error: bool,
    pub(super) complete: Option<Complete<'a>>,
}

/// Where a method's result goes in a tool's.
#[derive(Clone, Copy)]
pub(super) enum Placement {
    /// It is one content block, or an array of them.
    Content,
    /// It is the structured content, and is repeated as text.
    Structured,
    /// Likewise, but under the key `result`, for the handshake generation, which takes only objects.
    Wrapped,
}

const TEXT: &str = r#"{"content":[{"type":"text","text":"#;

#[inline(always)]
fn put<const N: usize>(parts: [&str; N], out: &mut Vec<u8>) {
    parts.into_iter().for_each(|part| out.extend_from_slice(part.as_bytes()));
}

impl CallToolResult<'_> {
    /// Appends it, with one text as its content.
    pub(super) fn write_text(&self, text: &str, out: &mut Vec<u8>) {
        put([TEXT], out);
        json::write_string(text, out);
        put(["}]"], out);
        self.close(out);
    }

    /// Writes it around the result at `out[start..]`, so that a large one needs no second buffer.
    #[inline]
    pub(super) fn write_around(&self, placement: Placement, out: &mut Vec<u8>, start: usize) {
        let (result, first) = (start..out.len(), out[start]);
        if !matches!(placement, Placement::Content) {
            put([TEXT], out);
            // A model reads a string best as it is.
            match first {
                b'"' => out.extend_from_within(result.clone()),
                _ => json::write_string_within(result.clone(), out),
            }
        }
        let (before, after) = match placement {
            Placement::Content if first == b'[' => (r#"{"content":"#, ""),
            Placement::Content => (r#"{"content":["#, "]"),
            Placement::Structured => (r#"}],"structuredContent":"#, ""),
            Placement::Wrapped => (r#"}],"structuredContent":{"result":"#, "}"),
        };
        put([before], out);
        out[start..].rotate_left(result.len());
        out.extend(after.bytes());
        self.close(out);
    }

    #[inline]
    fn close(&self, out: &mut Vec<u8>) {
        if self.is_error {
            put([r#","isError":true"#], out);
        }
        if let Some(Complete { result_type, meta: Raw(meta) }) = self.complete {
            put([r#","resultType":""#, result_type, r#"","_meta":"#, meta], out);
        }
        out.push(b'}');
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ProgressParams<'a> {
    pub(super) progress_token: Raw<'a>,
    pub(super) progress: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) total: Option<f64>,
    pub(super) message: Cow<'a, str>,
}
