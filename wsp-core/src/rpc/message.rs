//! The JSON-RPC envelope: reading a request's, and writing a reply's.

use std::borrow::Cow;

use crate::code;
use crate::error::Error;
use crate::json::{self, Reader, Syntax};

/// One element of a message, with `P` made of its params.
pub(crate) enum Envelope<'a, P> {
    /// A request, or without an id a notification.
    Request {
        id: Option<&'a str>,
        method: Cow<'a, str>,
        params: P,
    },
    Invalid {
        id: &'a str,
        error: Error,
    },
    /// A reply, though we ask nothing.
    Response,
}

/// The id of a reply to a message whose own is unknown.
pub(crate) const NO_ID: &str = "null";

/// Reads one element. `read_params` gets the method's name and must read one value; where the
/// name comes first, as it nearly always does, that is the only pass over the params.
#[inline]
pub(crate) fn read<'a, P>(
    reader: &mut Reader<'a>,
    read_params: impl Fn(&str, &mut Reader<'a>) -> Result<P, Syntax>,
) -> Result<Envelope<'a, P>, Syntax> {
    if reader.peek() != b'{' {
        return reader.skip().map(|()| invalid(NO_ID, "a request must be an object"));
    }
    let (mut id, mut method, mut version, mut params, mut unread) = (None, None, None, None, None);
    let (mut is_response, mut repeated, mut repeated_id) = (false, false, false);
    reader.members(|reader, key| {
        match &*key {
            "jsonrpc" => {
                repeated |=
                    version.replace(reader.string_or_skip()?.is_some_and(|v| v == "2.0")).is_some()
            }
            "id" => repeated_id |= id.replace(reader.raw()?).is_some(),
            "method" => repeated |= method.replace(reader.string_or_skip()?).is_some(),
            "params" => {
                repeated |= params.is_some() || unread.is_some();
                match &method {
                    Some(Some(method)) if !repeated => params = Some(read_params(method, reader)?),
                    _ => (unread, ()) = (Some(*reader), reader.skip()?),
                }
            }
            other => {
                (is_response, ()) =
                    (is_response || matches!(other, "result" | "error"), reader.skip()?)
            }
        }
        Ok(())
    })?;
    if is_response && method.is_none() {
        return Ok(Envelope::Response);
    }
    if repeated_id || id.is_some_and(|id| !is_id(id)) {
        return Ok(invalid(NO_ID, "there must be one 'id', a string, an integer or null"));
    }
    let mistake = match method {
        _ if repeated => "'jsonrpc', 'method' and 'params' may each be given only once",
        _ if version != Some(true) => "'jsonrpc' must be \"2.0\"",
        Some(Some(method)) => {
            let params = match params {
                Some(params) => params,
                None => read_params(&method, &mut unread.unwrap_or(Reader::new("null", 0)))?,
            };
            return Ok(Envelope::Request { id, method, params });
        }
        _ => "'method' must be a string",
    };
    Ok(invalid(id.unwrap_or(NO_ID), mistake))
}

#[cold]
fn invalid<'a, P>(id: &'a str, mistake: &str) -> Envelope<'a, P> {
    Envelope::Invalid { id, error: invalid_request(mistake) }
}

pub(crate) fn invalid_request(mistake: &str) -> Error {
    Error::new(code::INVALID_REQUEST, format!("Invalid Request: {mistake}"))
}

/// Whether some valid JSON may serve as an id.
#[inline]
pub(crate) fn is_id(json: &str) -> bool {
    json.starts_with(['"', 'n']) || json.bytes().all(|byte| matches!(byte, b'-' | b'0'..=b'9'))
}

/// Whether two ids are one, however their strings are escaped.
pub(crate) fn same_id(a: &str, b: &str) -> bool {
    let text = |id| Reader::new(id, 0).string_or_skip();
    a == b
        || (a.starts_with('"')
            && b.starts_with('"')
            && (a.contains('\\') || b.contains('\\'))
            && text(a) == text(b))
}

/// Appends a reply, whose result `write_result` appends.
#[inline]
pub(crate) fn write_reply(
    id: &str,
    out: &mut Vec<u8>,
    write_result: impl FnOnce(&mut Vec<u8>) -> Result<(), Error>,
) {
    out.extend_from_slice(br#"{"jsonrpc":"2.0","id":"#);
    out.extend_from_slice(id.as_bytes());
    let after_id = out.len();
    out.extend_from_slice(br#","result":"#);
    if let Err(error) = write_result(out) {
        out.truncate(after_id);
        out.extend_from_slice(br#","error":"#);
        json::write(&error, out).expect("an error holds only JSON");
    }
    out.push(b'}');
}

/// Appends a notification whose params are `token`, as JSON text under `key`, and those of `rest`.
pub(crate) fn write_notification(
    method: &str,
    (key, token): (&str, &str),
    rest: &impl serde::Serialize,
    out: &mut Vec<u8>,
) -> Result<(), json::Unwritable> {
    let head = format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{{"{key}":{token}"#);
    out.extend_from_slice(head.as_bytes());
    let brace = out.len();
    json::write(rest, out)?;
    out[brace] = b',';
    out.push(b'}');
    Ok(())
}
