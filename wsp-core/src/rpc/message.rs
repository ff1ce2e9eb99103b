//! The JSON-RPC envelope: reading a request's, and writing a reply's.

use super::dialect::Dialect;
use super::request::{Action, Request};
use crate::error::Error;
use crate::error::code;
use crate::json::{self, Number, Reader, Syntax};

/// The id of a reply to a message whose own is unknown.
pub(crate) const NO_ID: &str = "null";

/// How often a key has been met.
#[derive(Default)]
struct Counts {
    version: usize,
    id: usize,
    method: usize,
    params: usize,
}

/// Reads one element of a message into `request`. Where the method comes before the params, as it
/// nearly always does, the dialect's pass over those is the only one.
pub(super) fn read<'a>(
    reader: &mut Reader<'a>,
    request: &mut Request<'a>,
    dialect: &dyn Dialect,
) -> Result<(), Syntax> {
    if reader.peek() != b'{' {
        return reader.skip().map(|()| refuse(request, None, "a request must be an object"));
    }
    let (mut counts, mut id, mut unread) = (Counts::default(), None, None);
    let (mut has_version, mut has_method, mut is_response) = (false, false, false);
    let read_params = |request: &mut Request<'a>, reader: &mut Reader<'a>| {
        let start = reader.position();
        dialect.read(request, reader).map(|()| request.params = reader.since(start))
    };
    reader.members(|reader, key| {
        match &*key {
            "jsonrpc" => {
                counts.version += 1;
                has_version = reader.string_or_skip()?.is_some_and(|version| version == "2.0");
            }
            "id" => {
                counts.id += 1;
                id = Some(read_id(reader)?);
            }
            "method" => {
                counts.method += 1;
                has_method =
                    reader.string_or_skip()?.map(|method| request.method = method).is_some();
            }
            "params" if has_method && counts.params == 0 => {
                counts.params += 1;
                read_params(request, reader)?;
            }
            "params" => {
                counts.params += 1;
                unread = Some(*reader);
                reader.skip()?;
            }
            other => {
                is_response |= matches!(other, "result" | "error");
                reader.skip()?;
            }
        }
        Ok(())
    })?;
    if is_response && counts.method == 0 {
        request.task.action = Action::Ignore;
    } else if counts.id > 1 || id == Some(None) {
        refuse(request, None, "there must be one 'id', a string, an integer or null");
    } else if counts.version.max(counts.method).max(counts.params) > 1 {
        refuse(
            request,
            id.flatten(),
            "'jsonrpc', 'method' and 'params' may each be given only once",
        );
    } else if !has_version {
        refuse(request, id.flatten(), "'jsonrpc' must be \"2.0\"");
    } else if !has_method {
        refuse(request, id.flatten(), "'method' must be a string");
    } else {
        request.task.id = id.flatten().map(Into::into);
        if unread.is_some() || counts.params == 0 {
            read_params(request, &mut unread.unwrap_or(Reader::new("null", 0)))?;
        }
    }
    Ok(())
}

#[cold]
fn refuse<'a>(request: &mut Request<'a>, id: Option<&'a str>, mistake: &str) {
    request.task.id = Some(id.unwrap_or(NO_ID).into());
    request.task.action = invalid_request(mistake).into();
}

pub(crate) fn invalid_request(mistake: &str) -> Error {
    Error::new(code::INVALID_REQUEST, format!("Invalid Request: {mistake}"))
}

/// Reads one value, and gives its JSON text if it may serve as an id.
#[inline(always)]
pub(crate) fn read_id<'a>(reader: &mut Reader<'a>) -> Result<Option<&'a str>, Syntax> {
    let start = reader.position();
    let is_id = match reader.peek() {
        b'-' | b'0'..=b'9' => match reader.number()? {
            Number::Integer(_) => true,
            _ => !reader.since(start).contains(['.', 'e', 'E']),
        },
        first => reader.skip().map(|()| matches!(first, b'"' | b'n'))?,
    };
    Ok(is_id.then(|| reader.since(start)))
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
