//! Methods as tools: their listing and their results.

use std::sync::OnceLock;

#[cfg(feature = "http")]
use super::headers::{MirroredParam, mirrored_params};
use super::messages::{CallToolResult, Complete, Placement, Tool, ToolAnnotations};
use super::schemas::{self, RenamedParams, Shape};
use crate::error::Error;
use crate::json;
use crate::method::Method;

/// What has been worked out from a method's schemas, each part when it was first needed.
#[derive(Default)]
pub(super) struct ToolState {
    shape: OnceLock<Shape>,
    returns_content: OnceLock<bool>,
    #[cfg(feature = "mcp-full")]
    returns_bytes: OnceLock<bool>,
    renamed: OnceLock<RenamedParams>,
    #[cfg(feature = "http")]
    mirrored: OnceLock<Vec<MirroredParam>>,
}

pub(super) fn describe<'a>(name: &'a str, method: &'a Method, is_stateless: bool) -> Tool<'a> {
    let output_schema = method.output_schema().filter(|_| !method.returns_content());
    Tool {
        name,
        title: method.title(),
        description: schemas::tool_description(
            method.name(),
            method.description(),
            method.input_schema(),
        ),
        input_schema: schemas::input(method.input_schema().clone()),
        output_schema: schemas::output(output_schema, !is_stateless),
        annotations: ToolAnnotations {
            read_only_hint: method.is_read_only(),
            destructive_hint: method.is_destructive(),
            idempotent_hint: method.is_idempotent(),
        },
    }
}

/// An array of tools, as JSON text.
pub(super) fn listing<'a>(
    tools: impl Iterator<Item = (&'a str, &'a Method)>,
    is_stateless: bool,
) -> Result<String, Error> {
    let mut out = Vec::new();
    json::write_each(tools.map(|(name, method)| describe(name, method, is_stateless)), &mut out)?;
    Ok(json::into_text(out))
}

impl ToolState {
    #[inline]
    pub(super) fn returns_content(&self, method: &Method) -> bool {
        *self.returns_content.get_or_init(|| method.returns_content())
    }

    #[cfg(feature = "mcp-full")]
    pub(super) fn returns_bytes(&self, method: &Method) -> bool {
        let is_bytes = |schema| {
            crate::schema::view::SchemaView::new(&schema).keyword("contentEncoding").is_some()
        };
        *self.returns_bytes.get_or_init(|| method.output_schema().is_some_and(is_bytes))
    }

    /// The params that are published under another name, if there are any.
    #[inline]
    pub(super) fn renamed(&self, method: &Method) -> Option<&RenamedParams> {
        let find = || Ok(self.renamed.get_or_init(|| RenamedParams::new(method.input_schema())));
        self.renamed.get().or_else(|| method.guard(find).ok()).filter(|renamed| !renamed.is_empty())
    }

    /// The params that a client repeats in headers.
    #[cfg(feature = "http")]
    pub(super) fn mirrored(&self, method: &Method) -> Result<&[MirroredParam], Error> {
        let find = || mirrored_params(&schemas::input(method.input_schema().clone()));
        method.guard(|| Ok(&self.mirrored.get_or_init(find)[..]))
    }

    /// Makes a tool's result of the method's, at `out[start..]`. Without `complete`, the client needs objects.
    #[inline]
    pub(super) fn write_result(
        &self,
        method: &Method,
        complete: Option<Complete<'_>>,
        out: &mut Vec<u8>,
        start: usize,
    ) {
        let shape = || *self.shape.get_or_init(|| schemas::shape(method.output_schema().as_ref()));
        let placement = if self.returns_content(method) {
            Placement::Content
        } else if complete.is_none() && (out[start] != b'{' || shape() == Shape::Other) {
            Placement::Wrapped
        } else {
            Placement::Structured
        };
        CallToolResult { is_error: false, complete }.write_around(placement, out, start);
    }
}

/// Appends a tool's failure. A model sees only the text, so all is there.
pub(super) fn write_failure(error: &Error, complete: Option<Complete<'_>>, out: &mut Vec<u8>) {
    let mut text = format!("{} (error {})", error.message(), error.code());
    // Violations only repeat the message.
    if let Some(data) = error.data().filter(|data| data.get("violations").is_none()) {
        text += &format!("\n{data}");
    }
    CallToolResult { is_error: true, complete }.write_text(&text, out);
}
