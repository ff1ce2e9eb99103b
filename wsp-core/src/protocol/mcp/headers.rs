//! Over HTTP, a request's headers must say what its body does, since proxies act on them.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::Mcp;
use super::meta::{VERSIONS, codes, unsupported_version};
use super::params::{self, Details, Target};
use crate::error::{Error, clip};
use crate::json::Reader;
use crate::rpc::dialect::Dialect;
use crate::rpc::request::Request;

pub(crate) trait Headers: Send + Sync {
    /// The value of the header with this lower-case name. One that is given twice has none that is valid.
    fn get(&self, name: &str) -> Option<&[u8]>;
}

/// A param that has `x-mcp-header`.
pub(super) struct MirroredParam {
    header: String,
    path: Vec<String>,
}

pub(super) fn mirrored_params(schema: &Value) -> Vec<MirroredParam> {
    let mut found = Vec::new();
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        let header = property["x-mcp-header"].as_str().map(str::to_ascii_lowercase);
        let own =
            header.map(|name| MirroredParam { header: format!("mcp-param-{name}"), path: vec![] });
        found.extend(own.into_iter().chain(mirrored_params(property)).map(|mut param| {
            param.path.insert(0, key.clone());
            param
        }));
    }
    found
}

impl Mcp {
    pub(super) fn check_headers(
        &self,
        headers: &dyn Headers,
        request: &Request<'_, Details>,
    ) -> Result<(), Error> {
        let (meta, version) = (&request.details.meta, headers.get("mcp-protocol-version"));
        let is = |known: &&str| Some(known.as_bytes()) == version;
        meta.check_complete(is(&VERSIONS[0]) || request.method == "server/discover")?;
        match (meta.version(), version) {
            (None, Some(named)) if !VERSIONS.iter().any(is) && request.method != "initialize" => {
                return Err(unsupported_version(&String::from_utf8_lossy(named)));
            }
            (None, _) => return Ok(()),
            (in_body, _) => compare(headers, "mcp-protocol-version", in_body)?,
        }
        meta.check_version()?;
        if !meta.is_stateless() {
            return Ok(());
        }
        compare(headers, "mcp-method", Some(&request.method))?;
        if let Some(name) = self.name_in(request) {
            compare(headers, "mcp-name", Some(&name))?;
        }
        match (&request.call, &request.details.target) {
            (Some(call), Target::Tool(None)) => {
                let method = &self.registry().methods()[call.method];
                let mirrored = self.lists().tool(call.method).mirrored(method)?;
                mirrored.iter().try_for_each(|param| param.compare(headers, request))
            }
            _ => Ok(()),
        }
    }

    /// What `Mcp-Name` must be. Where it is known already, the params are not read again.
    fn name_in<'a>(&'a self, request: &'a Request<'_, Details>) -> Option<Cow<'a, str>> {
        match (&request.details.target, &request.call) {
            (Target::Tool(Some(proxy)), _) => Some(proxy.name().into()),
            (Target::Tool(None), Some(call)) => {
                self.lists().tools.name(call.method).map(Into::into)
            }
            (Target::Tool(_) | Target::Prompt, _) => params::string(request, "name"),
            (Target::Resource(uri), _) => Some((&**uri).into()),
            _ if ["tasks/get", "tasks/update", "tasks/cancel"].contains(&&*request.method) => {
                params::string(request, "taskId")
            }
            _ => None,
        }
    }
}

impl MirroredParam {
    fn compare(&self, headers: &dyn Headers, request: &Request<'_, Details>) -> Result<(), Error> {
        let arguments = request.param("arguments").map(|text| Reader::new(text, usize::MAX));
        let value = self.path.iter().fold(arguments, |outer, key| outer?.member(key));
        let text = value.and_then(|mut value| match value.peek() {
            b'"' => value.string().ok(),
            b'n' => None,
            _ => value.raw().ok().map(|raw| raw.strip_suffix(".0").unwrap_or(raw).into()),
        });
        compare(headers, &self.header, text.as_deref())
    }
}

fn compare(headers: &dyn Headers, name: &str, in_body: Option<&str>) -> Result<(), Error> {
    let value = headers.get(name).map(<[u8]>::trim_ascii);
    let mistake = match (value.map(decode), in_body) {
        (None, None) => return Ok(()),
        (Some(Some(value)), Some(in_body)) if *value == *in_body.as_bytes() => return Ok(()),
        (None, _) => "is missing".into(),
        (Some(None), _) => "is neither plain ASCII nor valid base64".into(),
        (_, None) => "is given, but the body has no such value".into(),
        (_, Some(in_body)) => format!("differs from the body, which has '{}'", clip(in_body)),
    };
    Err(Error::new(codes::HEADER_MISMATCH, format!("Header mismatch: '{name}' {mistake}")))
}

fn decode(value: &[u8]) -> Option<Cow<'_, [u8]>> {
    match value.strip_prefix(b"=?base64?").and_then(|rest| rest.strip_suffix(b"?=")) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok().map(Into::into),
        None => value.is_ascii().then_some(value.into()),
    }
}
