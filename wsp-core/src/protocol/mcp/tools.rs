//! Methods as tools: their names, their listing and their results.

use std::sync::OnceLock;

use super::messages::{
    CallToolResult, Complete, StructuredContent, Text, TextContent, Tool, ToolAnnotations,
};
use super::meta::Meta;
use super::schemas::{self, RenamedParams, Shape};
use crate::error::{Error, clip, code};
use crate::json::{self, Reader, Syntax};
use crate::rpc::request::Request;
use crate::runtime::registry::Registry;
use crate::schema::Raw;
use crate::util::names::Names;
use crate::util::suggest::nearest;

pub(super) struct Tools {
    registry: Registry,
    names: Names,
    /// The position of each tool's method.
    positions: Vec<usize>,
    /// By a method's position.
    shapes: Vec<OnceLock<Shape>>,
    renamed: Vec<OnceLock<RenamedParams>>,
    /// The JSON text of the list, by whether the client needs objects.
    listings: [OnceLock<Result<String, Error>>; 2],
}

impl Tools {
    /// Fails if two methods would be one tool.
    pub(super) fn new(registry: Registry) -> Result<Self, Error> {
        let methods = registry.methods();
        let positions: Vec<_> =
            (0..methods.len()).filter(|&at| !methods[at].is_internal()).collect();
        let names = Names::new(
            positions.iter().map(|&position| schemas::tool_name(methods[position].name())),
        );
        let twin =
            |(index, name)| Some((name, names.find(name).filter(|&first| first != index)?, index));
        if let Some((tool, a, b)) = names.iter().enumerate().find_map(twin) {
            let [a, b] = [a, b].map(|index| methods[positions[index]].name());
            return Err(Error::internal(format!(
                "the methods '{a}' and '{b}' would both be the MCP tool '{tool}'; rename one, or \
                 leave one out with --only"
            )));
        }
        let shapes = methods.iter().map(|_| OnceLock::new()).collect();
        let renamed = methods.iter().map(|_| OnceLock::new()).collect();
        Ok(Self { registry, names, positions, shapes, renamed, listings: Default::default() })
    }

    /// The position of the method behind the tool called `name`.
    #[inline]
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.names.find(name).map(|index| self.positions[index])
    }

    /// The error for a call that names no tool. `name` is JSON text.
    #[cold]
    pub(super) fn unknown(&self, name: Option<&str>) -> Error {
        let name = name.and_then(|name| Reader::new(name, 0).string_or_skip().ok()?);
        let Some(name) = name.filter(|name| self.position(name).is_none()) else {
            return Error::new(
                code::INVALID_PARAMS,
                "'tools/call' needs one 'name' and at most one 'arguments'",
            );
        };
        let error = Error::new(code::INVALID_PARAMS, format!("Unknown tool: '{}'", clip(&name)));
        match nearest(&name, self.names.iter()) {
            Some(near) => error.with_field("suggestion", near),
            None => error,
        }
    }

    /// The array of tools, as JSON text.
    pub(super) fn listing(&self, needs_object: bool) -> Result<&str, Error> {
        let listing = self.listings[usize::from(needs_object)].get_or_init(|| {
            let tools = self.names.iter().zip(&self.positions).map(|(name, position)| {
                let method = &self.registry.methods()[*position];
                Tool {
                    name,
                    description: schemas::tool_description(
                        method.name(),
                        method.description(),
                        method.input_schema(),
                    ),
                    input_schema: schemas::input(method.input_schema().clone()),
                    output_schema: schemas::output(method.output_schema(), needs_object),
                    annotations: ToolAnnotations { read_only_hint: method.is_read_only() },
                }
            });
            json::result(&tools.collect::<Vec<_>>())
        });
        listing.as_deref().map_err(Error::clone)
    }

    /// Reads the next value as the arguments of the tool whose method is at a position, or of none.
    #[inline]
    pub(super) fn read_arguments<'a>(
        &self,
        tool: Option<usize>,
        request: &mut Request<'a, Meta>,
        reader: &mut Reader<'a>,
    ) -> Result<(), Syntax> {
        request.read_call(&self.registry, tool, reader)?;
        if self.restore_names(request) || matches!(request.job, Some(Err(_))) {
            self.coerce(request);
        }
        Ok(())
    }

    /// Gives arguments their declared names, and says whether the tool publishes any under another.
    #[inline]
    fn restore_names(&self, request: &mut Request<'_, Meta>) -> bool {
        let Some(call) = &mut request.call else { return false };
        let method = &self.registry.methods()[call.method];
        let renamed = || {
            Ok(self.renamed[call.method].get_or_init(|| RenamedParams::new(method.input_schema())))
        };
        let renamed = method.guard(renamed).ok().filter(|renamed| !renamed.is_empty());
        let Some(restored) = renamed.and_then(|renamed| renamed.restore(&call.params)) else {
            return false;
        };
        (call.params, request.job) = (restored.into(), None);
        true
    }

    /// Models send `"1"` for a number and JSON text for an object. This reads what they meant.
    #[cold]
    fn coerce(&self, request: &mut Request<'_, Meta>) {
        let Some(call) = &mut request.call else { return };
        let method = &self.registry.methods()[call.method];
        let Ok(checker) = method.guard(|| method.checker()) else { return };
        // Each round uncovers one more level of JSON text inside JSON text.
        for _ in 0..4 {
            let Some(coerced) = checker.repair(&call.params, self.registry.limits().nesting) else {
                break;
            };
            (call.params, request.job) = (coerced.into(), None);
        }
    }

    /// Turns the result at `out[start..]` into a tool's. Without `complete`, the client needs objects.
    #[inline]
    pub(super) fn write_result(
        &self,
        position: usize,
        complete: Option<Complete<'_>>,
        out: &mut Vec<u8>,
        start: usize,
    ) -> Result<(), Error> {
        let result = out.split_off(start);
        let result = json::as_text(&result);
        let output_schema = || self.registry.methods()[position].output_schema();
        let shape =
            || *self.shapes[position].get_or_init(|| schemas::shape(output_schema().as_ref()));
        let structured =
            match complete.is_none() && (!result.starts_with('{') || shape() == Shape::Other) {
                true => StructuredContent::Wrapped { result: Raw(result) },
                false => StructuredContent::Bare(Raw(result)),
            };
        // A model reads a string best as it is.
        let text =
            if result.starts_with('"') { Text::Quoted(Raw(result)) } else { Text::Plain(result) };
        let content = [TextContent { text }];
        Ok(json::write(
            &CallToolResult {
                content,
                structured_content: Some(structured),
                is_error: false,
                complete,
            },
            out,
        )?)
    }
}

/// Appends a tool's failure. A model sees only the text, so all is there.
pub(super) fn write_failure(
    error: &Error,
    complete: Option<Complete<'_>>,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let mut text = format!("{} (error {})", error.message(), error.code());
    // Violations only repeat the message.
    if let Some(data) = error.data().filter(|data| data.get("violations").is_none()) {
        text += &format!("\n{data}");
    }
    let content = [TextContent { text: Text::Plain(&text) }];
    Ok(json::write(
        &CallToolResult { content, structured_content: None, is_error: true, complete },
        out,
    )?)
}
