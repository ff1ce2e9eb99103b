//! Methods as tools: their names, their listing and their results.

use std::sync::OnceLock;

use serde::Serialize;
use serde_json::{Value, json};

use super::schemas::{self, Shape};
use crate::error::Error;
use crate::json::{self, write_string};
use crate::method::Method;
use crate::runtime::registry::Registry;
use crate::util::names::Names;

const LONGEST_NAME: usize = 64;

pub(super) struct Tools {
    pub(super) registry: Registry,
    names: Names,
    /// The position of each tool's method.
    positions: Vec<usize>,
    /// By a method's position.
    shapes: Vec<OnceLock<Shape>>,
    /// The JSON text of the list, by whether the client needs objects.
    listings: [OnceLock<Result<String, Error>>; 2],
}

impl Tools {
    /// Fails if two methods would be one tool.
    pub(super) fn new(registry: Registry) -> Result<Self, Error> {
        let methods = registry.methods();
        let positions: Vec<_> =
            (0..methods.len()).filter(|&at| !methods[at].is_internal()).collect();
        let names = Names::new(positions.iter().map(|&position| tool_name(&methods[position])));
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
        Ok(Self { registry, names, positions, shapes, listings: Default::default() })
    }

    /// The position of the method behind the tool called `name`.
    #[inline]
    pub(super) fn position(&self, name: &str) -> Option<usize> {
        self.names.find(name).map(|index| self.positions[index])
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter()
    }

    /// The array of tools, as JSON text.
    pub(super) fn listing(&self, needs_object: bool) -> Result<&str, Error> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Tool<'a> {
            name: &'a str,
            description: &'a str,
            input_schema: Value,
            #[serde(skip_serializing_if = "Option::is_none")]
            output_schema: Option<Value>,
            annotations: Value,
        }

        let listing = self.listings[usize::from(needs_object)].get_or_init(|| {
            let tools = self.names.iter().zip(&self.positions).map(|(name, position)| {
                let method = &self.registry.methods()[*position];
                json::result(&Tool {
                    name,
                    description: method.description(),
                    input_schema: schemas::input(method.input_schema().clone()),
                    output_schema: schemas::output(method.output_schema(), needs_object),
                    annotations: json!({ "readOnlyHint": method.is_read_only() }),
                })
            });
            Ok(format!("[{}]", tools.collect::<Result<Vec<_>, _>>()?.join(",")))
        });
        listing.as_deref().map_err(Error::clone)
    }

    /// Turns the result at `out[start..]` into a tool's, all but its closing brace.
    #[inline]
    pub(super) fn write_result(
        &self,
        position: usize,
        needs_object: bool,
        out: &mut Vec<u8>,
        start: usize,
    ) {
        let result = out.split_off(start);
        let method = &self.registry.methods()[position];
        let shape = || {
            self.shapes[position].get_or_init(|| schemas::shape(method.output_schema().as_ref()))
        };
        let wrap = needs_object && (result.first() != Some(&b'{') || *shape() == Shape::Other);
        out.extend_from_slice(br#"{"content":[{"type":"text","text":"#);
        match result.first() {
            // A model reads a string best as it is.
            Some(b'"') => out.extend_from_slice(&result),
            _ => write_string(json::as_text(&result), out),
        }
        out.extend_from_slice(br#"}],"structuredContent":"#);
        if wrap {
            out.extend_from_slice(br#"{"result":"#);
        }
        out.extend_from_slice(&result);
        if wrap {
            out.push(b'}');
        }
    }
}

/// Appends a tool's failure, all but its closing brace. A model sees only the text, so all is there.
pub(super) fn write_failure(error: &Error, out: &mut Vec<u8>) {
    let mut text = format!("{} (error {})", error.message(), error.code());
    // Violations only repeat the message.
    if let Some(data) = error.data().filter(|data| data.get("violations").is_none()) {
        text += &format!("\n{data}");
    }
    out.extend_from_slice(br#"{"content":[{"type":"text","text":"#);
    write_string(&text, out);
    out.extend_from_slice(br#"}],"isError":true"#);
}

/// Real clients refuse any other character, and any longer name.
fn tool_name(method: &Method) -> String {
    let plain = |character: char| {
        if character.is_ascii_alphanumeric() || character == '-' { character } else { '_' }
    };
    method.name().chars().map(plain).take(LONGEST_NAME).collect()
}
