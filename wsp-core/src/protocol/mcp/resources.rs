//! Methods as resources: their listing, their URIs and their contents.

use serde::Serialize;
use serde_json::{Value, json};

use super::lists::{ListKind, Lists};
use super::messages::{Caching, Complete, Reply};
use super::meta::codes;
use super::params::{Details, Target, invalid};
use super::tools::ToolState;
use crate::error::{Error, clip, code};
use crate::json;
use crate::method::Method;
use crate::runtime::registry::Registry;
use crate::schema::RawJson;

/// A longer URI names no resource. Matching takes time in its length for each template.
pub(super) const MAX_URI_BYTES: usize = 8 << 10;
/// What a handler says when there is no such thing.
const NOT_FOUND: i32 = 404;

/// An array of resources or of templates, as JSON text.
pub(super) fn listing<'a>(
    resources: impl Iterator<Item = (&'a str, &'a Method)>,
) -> Result<String, Error> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Resource<'a> {
        #[serde(skip_serializing_if = "Option::is_none")]
        uri: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        uri_template: Option<&'a str>,
        name: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        title: Option<&'a str>,
        description: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        mime_type: Option<&'a str>,
    }

    json::result(&Vec::from_iter(resources.map(|(uri, method)| Resource {
        uri: (ListKind::of(method) == ListKind::Resources).then_some(uri),
        uri_template: (ListKind::of(method) == ListKind::Templates).then_some(uri),
        name: method.name(),
        title: method.title(),
        description: method.description(),
        mime_type: method.mime(),
    })))
}

impl Lists {
    /// The position of the method behind `uri`, and its params. Of the templates that match, the one
    /// with the most fixed text wins.
    pub(super) fn find_resource(&self, registry: &Registry, uri: &str) -> Option<(usize, String)> {
        if let Some(position) = self.resources.position(uri) {
            return Some((position, "{}".into()));
        }
        let templates = self.parsed_templates.iter().zip(&self.templates.positions);
        let matches = templates
            .filter(|_| uri.len() <= MAX_URI_BYTES)
            .filter_map(|(template, &position)| Some((position, template.capture(uri)?)));
        let variable_bytes = |(position, values): &(usize, serde_json::Map<_, Value>)| {
            let bytes: usize = values.values().filter_map(Value::as_str).map(str::len).sum();
            (bytes, registry.methods()[*position].name())
        };
        let (position, values) = matches.min_by_key(variable_bytes)?;
        Some((position, Value::Object(values).to_string()))
    }
}

/// The error for a request that reads no resource.
pub(super) fn unknown(details: &Details) -> Error {
    match &details.target {
        Target::Resource(uri) => not_found(uri, details.meta.is_stateless()),
        _ => invalid("'resources/read' needs one 'uri', a string"),
    }
}

pub(super) fn not_found(uri: &str, is_stateless: bool) -> Error {
    let code = if is_stateless { code::INVALID_PARAMS } else { codes::RESOURCE_NOT_FOUND };
    let whole = Some(uri).filter(|uri| uri.len() <= MAX_URI_BYTES);
    Error::new(code, format!("Resource not found: '{}'", clip(uri)))
        .with_field("uri", whole.unwrap_or(clip(uri)))
}

/// Appends a method's outcome as the contents of the resource that was asked for.
pub(super) fn write_result(
    method: &Method,
    state: &ToolState,
    details: &Details,
    outcome: Result<&str, Error>,
    complete: Option<Complete<'_>>,
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    let (result, uri) = match (outcome, &details.target) {
        (Err(error), _) if [NOT_FOUND, codes::RESOURCE_NOT_FOUND].contains(&error.code()) => {
            return Err(unknown(details).with_message(error.message()));
        }
        (Err(error), _) => return Err(error),
        (Ok(result), Target::Resource(uri)) if result != "null" => (result, &**uri),
        _ => return Err(unknown(details)),
    };
    let reply = |contents| {
        let caching = complete.as_ref().map(|_| Caching::NONE);
        Ok(json::write(&Reply { result: Read { contents }, caching, complete }, out)?)
    };
    let mime = |usual| method.mime().unwrap_or(usual);
    if !state.returns_content(method) {
        // A string is passed on as the method wrote it.
        let raw = RawJson::trusted(result);
        let (mime_type, body) = match result.starts_with('"') {
            false => (mime("application/json"), Body::Json(result)),
            true if state.returns_bytes(method) => {
                (mime("application/octet-stream"), Body::Blob(raw))
            }
            true => (mime("text/plain"), Body::Text(raw)),
        };
        return reply(vec![Contents::Whole { uri, mime_type, body }]);
    }
    let contents = |mut block: Value| match block["type"].as_str() {
        Some("resource") => block["resource"].take(),
        Some("text") => {
            json!({ "uri": uri, "mimeType": mime("text/plain"), "text": block["text"].take() })
        }
        Some("resource_link") => {
            json!({ "uri": uri, "mimeType": "text/uri-list", "text": block["uri"] })
        }
        _ => json!({ "uri": uri, "mimeType": block["mimeType"], "blob": block["data"].take() }),
    };
    let blocks: Vec<_> = items(result)?.into_iter().map(contents).map(Contents::Block).collect();
    if blocks.is_empty() { Err(unknown(details)) } else { reply(blocks) }
}

#[derive(Serialize)]
struct Read<'a> {
    contents: Vec<Contents<'a>>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Contents<'a> {
    Whole {
        uri: &'a str,
        mime_type: &'a str,
        #[serde(flatten)]
        body: Body<'a>,
    },
    Block(Value),
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Body<'a> {
    Text(RawJson<'a>),
    Blob(RawJson<'a>),
    #[serde(rename = "text")]
    Json(&'a str),
}

fn parse(result: &str) -> Result<Value, Error> {
    crate::schema::from_json_lenient(result).map_err(|error| Error::internal(error.to_string()))
}

/// The items of a result that is a list, and otherwise the result alone.
pub(super) fn items(result: &str) -> Result<Vec<Value>, Error> {
    Ok(match parse(result)? {
        Value::Array(items) => items,
        single => vec![single],
    })
}
