//! MCP's messages, as we write them. [`Raw`] is a part that is JSON text already.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;

use crate::schema::Raw;

#[derive(Serialize)]
pub(super) struct Implementation<'a> {
    pub(super) name: &'a str,
    pub(super) version: &'a str,
}

#[derive(Default, Serialize)]
pub(super) struct Empty {}

#[derive(Default, Serialize)]
pub(super) struct ServerCapabilities {
    tools: Empty,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct InitializeResult<'a> {
    pub(super) protocol_version: &'a str,
    pub(super) capabilities: ServerCapabilities,
    pub(super) server_info: Implementation<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DiscoverResult<'a> {
    pub(super) supported_versions: &'a [&'a str],
    pub(super) capabilities: ServerCapabilities,
    #[serde(flatten)]
    pub(super) caching: Caching,
    #[serde(flatten)]
    pub(super) complete: Complete<'a>,
}

/// What every result has in the generation without a handshake.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Complete<'a> {
    pub(super) result_type: &'a str,
    /// A [`ResultMeta`].
    #[serde(rename = "_meta")]
    pub(super) meta: Raw<'a>,
}

#[derive(Serialize)]
pub(super) struct ResultMeta<'a> {
    #[serde(rename = "io.modelcontextprotocol/serverInfo")]
    pub(super) server_info: Implementation<'a>,
}

/// How long a client may keep a result, and for whom.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Caching {
    ttl_ms: u64,
    cache_scope: &'static str,
}

impl Caching {
    /// Tools may differ the next time the server starts.
    pub(super) const NONE: Self = Self { ttl_ms: 0, cache_scope: "private" };
}

#[derive(Serialize)]
pub(super) struct ListToolsResult<'a> {
    /// A list of [`Tool`]s.
    pub(super) tools: Raw<'a>,
    #[serde(flatten)]
    pub(super) caching: Option<Caching>,
    #[serde(flatten)]
    pub(super) complete: Option<Complete<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tool<'a> {
    pub(super) name: &'a str,
    pub(super) description: String,
    pub(super) input_schema: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) output_schema: Option<Value>,
    pub(super) annotations: ToolAnnotations,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ToolAnnotations {
    pub(super) read_only_hint: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CallToolResult<'a> {
    pub(super) content: [TextContent<'a>; 1],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) structured_content: Option<StructuredContent<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_error: bool,
    #[serde(flatten)]
    pub(super) complete: Option<Complete<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "text")]
pub(super) struct TextContent<'a> {
    pub(super) text: Text<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Text<'a> {
    Plain(&'a str),
    /// A JSON string.
    Quoted(Raw<'a>),
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum StructuredContent<'a> {
    Bare(Raw<'a>),
    /// For the handshake generation, which takes only objects.
    Wrapped {
        result: Raw<'a>,
    },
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
